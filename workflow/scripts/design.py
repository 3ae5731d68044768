from varimap.run.jobs import begin
from varimap.run.progress import ExperimentProgress
from varimap.run.rounds import design

experiment = ExperimentProgress(begin(snakemake.log[0]), snakemake.wildcards.experiment)
design(experiment, int(snakemake.wildcards.round))
