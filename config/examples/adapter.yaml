# A benchmark of your own: the class is in the file beside this one.
name: adapter
experiments:
  copies:
    benchmark: adapter.py:Copy
    options: {size: 64MiB}
    factors:
      block_size: [4KiB, 64KiB, 1MiB]
    repeat: {runs: 6}
