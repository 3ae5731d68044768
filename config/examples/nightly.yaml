# A nightly check of a file system. `varimap schedule nightly.yaml` prints the crontab line.
name: nightly
experiments:
  files:
    benchmark: fileio
    options:
      folder: .          # a folder on the file system to watch
      direct: true       # without it, files this small measure the page cache
      file_size: 4MiB    # raise it until a run takes some seconds
    factors:
      mode: [write, random_read]
      record_size: [64KiB, 1MiB]
    repeat: {runs: 9}
analyses:
  history: {method: changes}
  last-night: {method: compare}
