# File throughput with nothing installed but a C compiler.
name: fileio
experiments:
  files:
    benchmark: fileio
    options:
      folder: .          # a folder on the file system to measure
      direct: true       # without it, files this small measure the page cache
      file_size: 2MiB
    factors:
      mode: [write, random_write, random_read]
      threads: [1, 2]
      record_size: [16KiB, 128KiB, 1MiB]
    repeat: {runs: 6}
