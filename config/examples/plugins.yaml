# A design and an analysis from files of your own: see docs/plugins.md.
name: plugins
experiments:
  sorting:
    command: seq {lines} | sort --{order}-sort > /dev/null
    factors:
      lines: [20000, 40000, 80000]
      order: [numeric, version]
    design: one_at_a_time.py:OneAtATime
    repeat: 6
analyses:
  slow:
    method: slow_runs.py:SlowRuns
    times: 1.2
