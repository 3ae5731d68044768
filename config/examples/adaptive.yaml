# Map gzip's run time from 20 of its 810 configurations, chosen as the results come in.
name: adaptive
seed: 1
experiments:
  compress:
    command: seq {lines} | {order} | gzip -{level} > /dev/null
    factors:
      level: {from: 1, to: 9}
      lines: {from: 20000, to: 240000, step: 5000}
      order: [cat, tac]
    design:
      kind: adaptive
      metric: seconds
      statistic: median
      configurations: 20
      rounds: 3
      error: 5%           # stop sooner if the map is this good; or search, with `goal: min`
    repeat: 3
    budget: 2min
analyses:
  progress: {method: adaptive_design}
  time_map: {method: variability_map, metric: seconds, statistic: median}
