# Repeat each configuration until its mean run time is known to 5%.
name: precision
seed: 1
experiments:
  compress:
    command: seq {lines} | gzip -{level} > /dev/null
    factors:
      level: [1, 6]
      lines: [100000, 200000]
    repeat:
      precision: 5%       # of the 95% interval, on each side
      statistic: mean     # or median, std, cv, p90, ...
      min_runs: 15
      max_runs: 60
    budget: 2min          # whatever happens, measure no longer than this
analyses:
  speed: {method: summary}
  cost: {method: stopping}
