# Needs fio. `batch` is not one of the adapter's settings: it reaches fio through `flags`.
name: fio
experiments:
  random:
    benchmark: fio
    options:
      folder: .
      rw: randread
      ioengine: libaio
      iodepth: 8
      direct: true
      size: 8MiB
      runtime: 100ms
      flags: --iodepth_batch={batch}
    factors:
      bs: [4KiB, 64KiB]
      batch: [1, 8]
    repeat: {runs: 3}
