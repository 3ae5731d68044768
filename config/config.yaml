# The demo: 636 runs, in about a minute.
name: demo
seed: 7
experiments:
  # How fast, and how steady, are writes to this disk?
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
  # Why is a checksum sometimes slow? The cause is planted here, and varimap has to find it from
  # the runs alone: before a third of them, the file is dropped from the cache.
  checksum:
    command: cksum demo.dat
    setup: head -c 256M /dev/urandom > demo.dat && sync demo.dat
    before_run: ((RANDOM % 3)) || dd if=demo.dat iflag=nocache count=0
    teardown: rm demo.dat
    repeat: {runs: 60, blocks: 2}
    timeout: 1min
