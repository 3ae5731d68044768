from varimap.pipeline.analysing import Steps
from varimap.pipeline.jobs import begin

Steps(begin(snakemake.log[0]), snakemake.wildcards.analysis, snakemake.resources.attempt).fit()
