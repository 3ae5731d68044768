# A file format of your own: the class is in the file beside this one.
# The log is synthetic. Put your own outputs of STREAM in its place.
name: format
experiments:
  memory:
    data:
      path: stream_synthetic.log
      format: stream_format.py:Stream
      credit: Synthetic numbers, made up for this example
