# What synthetic noise costs at scale. Nothing is measured.
name: interference
analyses:
  sources:
    method: noise
    profile: &profiles [gaussian, checkpoint, predata]
  cost:
    method: interference
    profile: *profiles
    intervals: [1ms, 30ms, 700ms]
    ranks: [64, 1024, 16384, 262144]
