# Slurm. As it stands it uses your default account and the default partition.
# `varimap init --profile slurm` makes a copy to edit.
executor: slurm

# For every job.
default-resources:
  runtime: 30m  # a block that needs longer is cut into several jobs
  # slurm_account: my-project
  # slurm_partition: compute

# For measuring jobs alone. The study's own factors set their nodes, ranks and threads.
# set-resources:
#   measure:
#     runtime: 4h
#     constraint: icelake
#     qos: benchmarking
#     gres: gpu:4
#     slurm_extra: "'--exclusive --reservation=acceptance'"

# config:
#   system: my-cluster  # left out: Slurm's name for the cluster
#   variables: {scratch: $SCRATCH/varimap}  # {scratch} in a study
#   launcher: srun --mpi=pmix --nodes={nodes} --ntasks={ranks}

# One measuring job at a time, so that they cannot disturb each other. Each takes 1000.
# resources:
#   measuring: 3000

jobs: 20
local-cores: 2  # on the login node
latency-wait: 60  # NFS can take this long to show a new file
slurm-jobname-prefix: varimap
# sacct would serve too, but it lags and needs accounting.
slurm-status-command: squeue
# One squeue call for all jobs. While none ends, the pause grows to three minutes.
slurm-init-seconds-before-status-checks: 10
