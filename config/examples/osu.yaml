# Needs MPI, and the OSU Micro-Benchmarks on the PATH or in `program: /their/folder/`.
name: osu
experiments:
  latency:
    benchmark: osu
    options: {ranks: 2, min_size: 8B, max_size: 1KiB, iterations: 100, warmup_iterations: 10}
    factors:
      test: [latency, allreduce]
    repeat: {runs: 3}
  bandwidth:
    benchmark: osu
    options: {test: bw, ranks: 2, iterations: 10, warmup_iterations: 2}
    factors:
      message_size: [1KiB, 64KiB]
    repeat: {runs: 3}
