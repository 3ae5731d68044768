from varimap.pipeline.collecting import collect
from varimap.pipeline.jobs import begin

collect(begin(snakemake.log[0]), snakemake.wildcards.experiment)
