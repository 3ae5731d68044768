# The demo: how fast, and how steady, are writes to this disk? 576 runs of the built-in probe.
name: demo
seed: 7
experiments:
  writes:
    benchmark: fileio
    options: {fsync: true}             # time the way to the disk, not only to the page cache
    factors:
      mode: [write, random_write]
      threads: [1, 2, 4]
      file_size: [256KiB, 1MiB, 4MiB]
      record_size: [4KiB, 64KiB, 1MiB]
    where: record_size <= file_size
    repeat: {runs: 12, blocks: 3}
    timeout: 1min
