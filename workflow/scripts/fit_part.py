from varimap.run.analysing import fit_part
from varimap.run.jobs import begin

name, part = snakemake.wildcards.analysis, int(snakemake.wildcards.part)
fit_part(begin(snakemake.log[0]), name, part, attempt=snakemake.resources.attempt)
