# Which ROMIO hints write a checkpoint fastest? Needs only MPI. Afterwards, to measure the gain:
#   varimap run results/tuning/hints/verify.yaml
name: tuning
experiments:
  checkpoints:
    benchmark: burst
    options: {folder: ., layout: collective, ranks: 2, romio_cb_write: enable}
    factors:
      size: [1MiB, 4MiB, 16MiB]
      cb_nodes: [1, 2]
      cb_buffer_size: [64KiB, 256KiB, 1MiB, 16MiB]
    design: {kind: fractional, configurations: 16}
    repeat: {runs: 3}
analyses:
  hints:
    method: tuning
    tune: [cb_nodes, cb_buffer_size]
    default: {cb_nodes: 1, cb_buffer_size: 16MiB}
