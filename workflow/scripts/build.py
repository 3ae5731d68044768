from varimap.run.jobs import begin
from varimap.run.rounds import build

# Half a build could pass for a whole one.
session = begin(snakemake.log[0], may_be_cut_short=False)
build(session, snakemake.wildcards.experiment)
