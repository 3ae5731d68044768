# Needs IOzone. Add `threads` for its throughput mode, which sleeps for seconds in each test.
name: iozone
experiments:
  files:
    benchmark: iozone
    options: {folder: ., direct: true, file_size: 2MiB}
    factors:
      mode: [write, random_read]
      record_size: [16KiB, 128KiB, 1MiB]
    repeat: {runs: 6}
