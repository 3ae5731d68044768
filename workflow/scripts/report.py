from varimap.pipeline.jobs import begin
from varimap.pipeline.reporting import report

report(begin(snakemake.log[0]))
