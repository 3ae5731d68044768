# How long will a checkpoint take on 512 nodes, and how often can the application afford one?
# The machine is simulated. For yours, use `benchmark: burst` with `options: {folder: ...}`, add
# `before_run: sleep 3`, and give your own counts under `lustre`.
name: checkpoint
experiments:
  bursts:
    benchmark: simulated_titan
    factors:
      nodes: [4, 8, 16, 32, 64, 128, 256]
      ranks_per_node: [4, 16]
      size: [32MiB, 128MiB, 512MiB]
      stripe_count: [4, 16]
    repeat: {precision: 10%, rule: steady_state, metric: burst_time, min_runs: 10, max_runs: 20}
    metrics:
      effective_bandwidth: {expression: bandwidth / highest(bandwidth), better: higher}
    keep: open_time <= 30s
analyses:
  model:
    method: model_search
    metric: burst_time
    lustre: {servers: 144, targets: 1008}
    application:
      iterations: 10000
      iteration_time: 2s
      io_share: 0.1
      writes:
        checkpoint: {at: {nodes: 512, ranks_per_node: 16, size: 512MiB, stripe_count: 4}}
