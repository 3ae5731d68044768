# What this node's noise would cost a large job. Needs only a C compiler.
# Rare noise decides the answer, so for real use watch for minutes: `duration: 1min`.
name: detour
experiments:
  node:
    benchmark: detour                  # as root, `ftrace` also names the tasks to blame
    options: {duration: 2s}
    repeat: {runs: 3}
