from varimap.run.collecting import collect
from varimap.run.jobs import begin

collect(begin(snakemake.log[0]), snakemake.wildcards.experiment)
