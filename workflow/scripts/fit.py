from varimap.run.analysing import analyse
from varimap.run.jobs import begin

log = snakemake.log[0]
analyse(begin(log), snakemake.wildcards.analysis, log=log, attempt=snakemake.resources.attempt)
