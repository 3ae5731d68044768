from varimap.pipeline.analysing import analyse
from varimap.pipeline.jobs import begin

log = snakemake.log[0]
analyse(begin(log), snakemake.wildcards.analysis, log=log, attempt=snakemake.resources.attempt)
