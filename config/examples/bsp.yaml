# Work between barriers, with and without injected noise. Needs only MPI.
name: bsp
experiments:
  barriers:
    benchmark: bsp
    options: {ranks: 2, work: 1ms, iterations: 100, noise_period: 20ms}
    factors:
      distribution: [deterministic, exponential]
      noise_duration: [0ms, 2ms]
    repeat: {runs: 3}
