# Needs MPI and the Intel MPI Benchmarks.
name: imb
experiments:
  collectives:
    benchmark: imb
    options: {ranks: 2, min_size: 8B, max_size: 1KiB, iterations: 100}
    factors:
      test: [Allreduce, Alltoall]
    repeat: {runs: 3}
