# Read for every run, and it wins over --profile. So it holds nothing that a cluster profile sets.
cores: all
keep-going: true
rerun-incomplete: true
scheduler: greedy
# The journal's owner file keeps a second driver out. Unlike a lock, it knows when the first is dead.
nolock: true
# Settings are files, so their times say what is out of date.
rerun-triggers: [mtime]
# All but Snakemake's cache of sources, which is in the home folder. A node may not write there.
shared-fs-usage:
  - persistence
  - input-output
  - software-deployment
  - software-deployment-cache
  - sources
  - storage-local-copies
# Quick steps run in the driver's own process, which has the libraries loaded already.
force-use-threads: true
