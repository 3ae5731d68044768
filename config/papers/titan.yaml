# Xie et al., "Predicting Output Performance of a Petascale Supercomputer", HPDC 2017, on a
# simulated Titan (synthetic data), and its method on public runs of a VAST file system.
# It needs a C compiler. titan-full.yaml measures the same designs on a real Lustre system.
name: titan
seed: 1

experiments:
  # Table 2: 119 configuration sets.
  client:
    <<: &rounds
      benchmark: simulated_titan
      repeat: {runs: 30, blocks: 1}
      metrics:
        effective_bandwidth: {expression: bandwidth / highest(bandwidth), better: higher}
      keep: open_time <= 30s
    options: {nodes: 1, stripe_count: 1}
    factors:
      ranks_per_node: [2, 4, 6, 7, 8, 10, 12, 14, 16]
      size: [64MiB, 256MiB, 1GiB, 4GiB]
  target:
    <<: *rounds
    options: {ranks_per_node: 1, stripe_count: 1, target_stride: 0}
    factors:
      nodes: [2, 4, 8, 16, 32, 64, 128]
      size: [64MiB, 256MiB, 1GiB]
  server:
    <<: *rounds
    options: {ranks_per_node: 1, stripe_count: 1, target_stride: 144}
    factors:
      nodes: [2, 4, 7, 8, 14, 16, 28, 32, 56]
      total_size: [7GiB, 14GiB, 28GiB]
    derived: {size: total_size // nodes}
  striping:
    <<: *rounds
    options: {nodes: 1, ranks_per_node: 16}
    factors:
      size: [60MiB, 240MiB, 960MiB]
      stripe_count: [2, 4, 6, 8, 10, 12, 16, 32, 64]
  pairs_1:
    <<: *rounds
    options: {ranks_per_node: 1, size: 64MiB, stripe_count: 1}
    factors:
      nodes: [50, 100, 200, 300, 336]
  pairs_2:
    <<: *rounds
    options: {nodes: 1008, ranks_per_node: 1, stripe_count: 1}
    factors:
      size: [16MiB, 256MiB, 4GiB]

  # Tables 5 and 6: 3,578 samples, each the mean of ten bursts.
  samples:
    benchmark: simulated_titan
    options: {bursts: 10}
    repeat: {runs: 1}
    keep: open_time <= 30s
    factors:
      nodes: {from: 1, to: 1000}
      ranks_per_node: {from: 1, to: 16}
      size: {from: 1MiB, to: 10240MiB, step: 1MiB}
      stripe_count: {from: 1, to: 100}
    design:
      kind: semi_random
      templates:
        - scales: {nodes: [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 800]}
          draw:
            ranks_per_node: 8
            size: [[1MiB, 5MiB], [6MiB, 25MiB], [25MiB, 100MiB], [101MiB, 250MiB],
                   [251MiB, 500MiB], [501MiB, 1024MiB], [1025MiB, 2560MiB]]
            stripe_count: &widths [[1, 4], [5, 8], [9, 16], [17, 32], [33, 64]]
        - scales: {nodes: [1, 2, 4, 8, 16, 32, 64, 128]}
          draw:
            ranks_per_node: 4
            size: [[2561MiB, 5120MiB], [5121MiB, 7680MiB], [7681MiB, 10240MiB]]
            stripe_count: *widths
        - scales: {nodes: 1000}
          paired:
            - {ranks_per_node: 1, size: 59MiB}
            - {ranks_per_node: 4, size: 69MiB}
            - {ranks_per_node: 4, size: 4MiB}
            - {ranks_per_node: 4, size: 1024MiB}
            - {ranks_per_node: 16, size: 23MiB}
            - {ranks_per_node: 16, size: 121MiB}
            - {ranks_per_node: 16, size: 376MiB}
            - {ranks_per_node: 16, size: 750MiB}
            - {ranks_per_node: 16, size: 1280MiB}
          draw:
            stripe_count: [[4, 4], [5, 100]]

  # The runs were stonewalled, so a burst is one transfer by every rank at the measured bandwidth.
  vast:
    data:
      url: https://raw.githubusercontent.com/glennklockwood/vast-eval-public/d4eb422d5366ceddbaaefc207a534ff2822dfde5/ior-scaling-rdma.vast.v4/ior-out.tgz.csv
      sha256: f1ba9798a43f04a6e3ed66d79ff03cfea1c036daebdf50654141318eab35973c
      credit: Glenn Lockwood and others at NERSC (github.com/glennklockwood/vast-eval-public)
    factors:
      nodes: nodes
      ranks_per_node: ppn
      size: {column: xfersize, unit: B}
    metrics:
      burst_time: {expression: nodes * ranks_per_node * size / bandwidth, unit: s, better: lower}
      bandwidth: {column: bw, better: higher}
    where: access == 'write'

analyses:
  search: &search
    method: model_search
    experiment: samples
    metric: burst_time
    lustre: {servers: 144, targets: 1008}
    test: nodes > 128
    loss: squared  # as in the paper
  relative_search:
    <<: *search
    loss: relative
    application:  # like XGC in section 2.1, with figures of our own choosing
      iterations: 20000
      iteration_time: 4s
      writes:
        snapshot: {at: {nodes: 1000, ranks_per_node: 16, size: 750MiB, stripe_count: 4}}
        diagnostics: {at: {nodes: 32, ranks_per_node: 1, size: 100MiB, stripe_count: 4}, every: 10}
  vast_search:
    method: model_search
    experiment: vast
    test: nodes > 4
    features:  # Table 3, less the striping that VAST does not have
      metadata: nodes * ranks_per_node
      client: [ranks_per_node * size, {node: ranks_per_node * size, rank: size}]
      network: nodes * ranks_per_node * size
      noise: [null, 1 / (ranks_per_node * size)]
  paper:
    method: paper
    paper: titan
    uses: [client, target, server, striping, pairs_1, pairs_2, samples,
           search, relative_search, vast_search]
