from varimap.pipeline.jobs import begin
from varimap.pipeline.measured import Measured
from varimap.pipeline.rounds import design

experiment = Measured(begin(snakemake.log[0]), snakemake.wildcards.experiment)
design(experiment, int(snakemake.wildcards.round))
