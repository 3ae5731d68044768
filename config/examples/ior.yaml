# Needs IOR and MPI. On Lustre, add stripe_count, stripe_size or start_targets.
name: ior
experiments:
  posix:
    benchmark: ior
    options: {folder: ., block_size: 4MiB, direct: true, file_per_process: true}
    factors:
      ranks: [1, 2]
      transfer_size: [256KiB, 1MiB]
    repeat: {runs: 3}
  mpiio:
    benchmark: ior
    options:
      folder: .
      api: MPIIO
      collective: true
      ranks: 2
      block_size: 4MiB
      fsync: true
      read: false
      romio_cb_write: enable
    factors:
      cb_nodes: [1, 2]
      cb_buffer_size: [256KiB, 4MiB]
    repeat: {runs: 3}
