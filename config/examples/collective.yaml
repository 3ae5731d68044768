# MPI collectives over message sizes. Needs only MPI.
name: collective
experiments:
  collectives:
    benchmark: collective
    options: {ranks: 2, min_size: 64B, max_size: 4KiB, iterations: 20, warmup_iterations: 5}
    factors:
      operation: [allreduce, alltoall, alltoallv]
    repeat: {runs: 3}
