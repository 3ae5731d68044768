from varimap.pipeline.jobs import begin
from varimap.pipeline.rounds import design

design(begin(snakemake.log[0]), snakemake.wildcards.experiment, int(snakemake.wildcards.round))
