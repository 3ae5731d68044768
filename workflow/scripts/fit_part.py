from varimap.pipeline.analysing import fit_part
from varimap.pipeline.jobs import begin

name, part = snakemake.wildcards.analysis, int(snakemake.wildcards.part)
fit_part(begin(snakemake.log[0]), name, part, attempt=snakemake.resources.attempt)
