# Cameron et al., "MOANA: Modeling and Analyzing I/O Variability in Parallel System Experimental
# Design", IEEE TPDS 2019, redrawn from the parts of its data that are public. It measures nothing.
name: moana
seed: 1

experiments:
  # One of the paper's 117 maps: fread, with CFQ on the host and NOOP in the VM.
  grid:
    data:
      url: https://raw.githubusercontent.com/tchlux/VarSys/313a3029d838520d30ce960fa56a897ba9180037/Code_%5B2017-11%5D_Algorithm_Comparison/Data_Source/CFQ_NOOP_Fread.pkl
      sha256: bd8b2842b0c0ee34b5a0cf11d8afd5affe7b5ea1be5d1455e7b6e4bdd1b830cf
      credit: &credit The VarSys project at Virginia Tech (github.com/tchlux/VarSys)
    factors:
      frequency: &frequency {column: Freq, unit: kHz}
      threads: Threads
      file_size: {column: F_Size, unit: KiB}
      record_size: &record_size {column: R_Size, unit: KiB}
      host_scheduler: Hyp_Sched
      vm_scheduler: VM_Sched
      mode: Mode
    metrics: &metrics
      throughput: {column: Throughput, unit: KiB/s, better: higher}
    where: frequency <= 3GHz  # the file has a 16th level, 3.001 GHz, which the paper does not

  # All 117 combinations of schedulers and mode, at 2.5 GHz and 128 threads.
  sizes:
    data:
      url: https://raw.githubusercontent.com/tchlux/VarSys/313a3029d838520d30ce960fa56a897ba9180037/Report_%5B2017-09-20%5D_Dangers_of_Exponential_Scaling/Test.txt
      sha256: b91d2039692133c1e32174167e18b901e54561be476ac0120911e20754459c2d
      credit: *credit
    factors:
      file_size: &file_size {column: F_size, unit: KiB}
      record_size: *record_size
      host_scheduler: Hyp_Sched
      vm_scheduler: VM_Sched
      mode: Mode
    metrics: *metrics
    where: not (file_size == 768KiB and record_size == 512KiB)  # in neither of the paper's sets

  # Not runs: the measured and predicted standard deviations behind Figures 7 to 9.
  authors:
    data:
      url: https://raw.githubusercontent.com/tchlux/VarSys/313a3029d838520d30ce960fa56a897ba9180037/Report_%5B2017-09-20%5D_Dangers_of_Exponential_Scaling/predictions.csv
      sha256: 6da95af3a23b84713c49bb0318f3b1342f71c049c923f23e9cf2f7b937b282df
      credit: *credit
    factors:
      file_size: {column: fs, unit: KiB}
      record_size: {column: rs, unit: KiB}
      host_scheduler: {column: io, categorical: true}
      vm_scheduler: {column: vmio, categorical: true}
      mode: Mode
    metrics:
      measured: {column: sd, unit: KiB/s}
      shepard: {column: lsp.pre, unit: KiB/s}
      mars: {column: mars.pre, unit: KiB/s}

  # Section 6's large files, with 80 runs of each configuration.
  large:
    data:
      url: https://raw.githubusercontent.com/tchlux/VarSys/313a3029d838520d30ce960fa56a897ba9180037/Report_%5B2018-11-06%5D_MOANA_Figure_Update/MODIFIED-wendy-virtual.csv
      sha256: 02f5a3d9a652e0f26e58ce8ad0c0007532f1bb79f90ade474c9642110a6c8d56
      credit: *credit
    factors:
      frequency: *frequency
      threads: Threads
      file_size: *file_size
      record_size: *record_size
    metrics: *metrics
    where: file_size >= 200000KiB  # the file has a smaller size too, which the paper does not

analyses:
  paper:
    method: paper
    paper: moana
    uses: [grid, authors, anova, modes_anova, maps, unseen, convergence, large_convergence]
  anova: {method: effects, experiment: grid}
  modes_anova: {method: effects, experiment: sizes}
  maps: {method: variability_map, experiment: grid}
  unseen:
    method: variability_map
    experiment: sizes
    test: file_size == 512KiB or file_size == 768KiB
  convergence: {method: convergence, experiment: grid, model: delaunay}
  large_convergence: {method: convergence, experiment: large, model: delaunay}
