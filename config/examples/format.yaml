# A file format of your own: the class is in the file beside this one.
# The log is synthetic. Change the class to read your own program's.
name: format
experiments:
  solver:
    data:
      path: solver_synthetic.log
      format: solver_format.py:Solver
      credit: Synthetic numbers, made up for this example
