# PBS Professional, OpenPBS, Torque and LSF: the scripts beside this file find out which is here.
# `varimap init --profile generic` makes a copy to edit.
executor: cluster-generic
cluster-generic-submit-cmd: submit.sh
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: cancel.sh

# For every job.
default-resources:
  runtime: 30m  # a block that needs longer is cut into several jobs
  # account: my-project
  # queue: normal

# For measuring jobs alone. The study's own factors set their nodes, ranks and threads.
# set-resources:
#   measure:
#     runtime: 4h
#     exclusive: 1
#     node_extra: "'ngpus=4'"  # joins PBS's select or nodes, or is LSF's select[...]
#     submit_extra: "'-U acceptance'"  # any other flags of qsub or bsub

config:
  system: cluster  # its name in the journal: give each cluster its own
  # variables: {scratch: $SCRATCH/varimap}  # {scratch} in a study
  # launcher: aprun -n {ranks} -N {ranks_per_node}

# One measuring job at a time, so that they cannot disturb each other. Each takes 1000.
# resources:
#   measuring: 3000

jobs: 20
local-cores: 2  # on the login node
latency-wait: 60  # NFS can take this long to show a new file
seconds-between-status-checks: 20
max-status-checks-per-second: 1
