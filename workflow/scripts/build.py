from varimap.pipeline.jobs import begin
from varimap.pipeline.rounds import build

build(begin(snakemake.log[0]), snakemake.wildcards.experiment, snakemake.output[0])
