# Your own MPI code: two MPI libraries and two optimisation levels, on one node and on two.
# Change the modules' names to your site's (`module avail`), then add `--profile slurm`.
name: mpi
experiments:
  heat:
    modules: [gcc, '{mpi}']
    # Once for each mpi and opt, so both are in the program's name.
    build: mpicc -O{opt} heat.c -o heat-{mpi}-O{opt}
    # Filled in for each run, in a folder of its own.
    files: [heat.in]
    command: '{launcher} ./heat-{mpi}-O{opt} heat.in'
    options: {ranks_per_node: 1, steps: 200}
    factors:
      mpi: [mpich, openmpi]
      opt: [1, 3]
      nodes: [1, 2]
    derived: {cells: 100000 * nodes}  # weak scaling
    metrics:
      solve: {pattern: 'solved in (\S+) s', unit: s, better: lower}
      # Ranks that were started by another MPI's launcher each believe that they are alone.
      ranks_seen: 'on (\d+) ranks'
    repeat: {runs: 3}
    timeout: 5min
