# Checkpoint-like writes. Needs only MPI.
name: burst
experiments:
  checkpoints:
    benchmark: burst
    options: {folder: ., bursts: 2}
    factors:
      layout: [per_process, collective]
      ranks: [1, 2]
      size: [1MiB, 4MiB]
    repeat: {runs: 3}
