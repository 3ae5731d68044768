from varimap.pipeline.analysing import Steps
from varimap.pipeline.jobs import begin

steps = Steps(begin(snakemake.log[0]), snakemake.wildcards.analysis, snakemake.resources.attempt)
steps.fit_part(int(snakemake.wildcards.part))
