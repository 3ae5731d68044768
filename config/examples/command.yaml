# How do gzip's speed and its result depend on the level and the input's size?
name: my-study
seed: 1
experiments:
  compress:
    # Any program. {name} is filled in with each factor's value.
    command: seq {lines} | gzip -{level} | wc -c
    factors:
      level: [1, 3, 6, 9]
      lines: {from: 100000, to: 400000, times: 2}
    # `seconds` is always recorded. Other metrics come from the output.
    metrics:
      size: {pattern: '(\d+)', unit: B, better: lower}
    repeat: {runs: 9, blocks: 3}
    timeout: 1min
# Left out, every experiment gets the analyses that suit it.
analyses:
  speed: {method: summary}
  drivers: {method: effects, metric: seconds}
  time_map: {method: variability_map, metric: seconds, statistic: mean}
