# Xu et al., "Modeling I/O performance variability in high-performance computing systems using
# mixture distributions", JPDC 2020, from the files that its authors made public. Nothing is measured.
name: mixtures
experiments:
  design:  # a row for each of the paper's configurations, without its runs
    data:
      url: https://raw.githubusercontent.com/tchlux/VarSys/313a3029d838520d30ce960fa56a897ba9180037/Documents_%5B2019%5D/EM_result_havesingle.csv
      sha256: a2f55b56c5be4f09442f28fc3a964d8031c1ed43833dd2f29c7253838910b750
      credit: &credit The VarSys project, Virginia Tech
    factors:
      frequency: {column: Frequency, unit: kHz}
      file_size: {column: File.Size, unit: KiB}
      record_size: {column: Record.Size, unit: KiB}
      threads: Num.Threads
      mode: Test
    metrics: {runs_made: runs, earlier_components: distcomp}
  example_runs:  # the 900 runs of Table 6, as z-scores
    data:
      url: https://raw.githubusercontent.com/tchlux/VarSys/313a3029d838520d30ce960fa56a897ba9180037/Report_%5B2019-02-03%5D_Sample_Size_Determination/a.txt
      sha256: 14099558366a2d56aa09ac15715d5551da4028f8f3b0c814b9bf70a0ffc06506
      credit: *credit
      format: csv
      header: 0
    factors: []
    metrics: {z_score: value}
  stand_in_runs:  # the paper's own runs are not public; these are from the same project
    data:
      url: https://raw.githubusercontent.com/tchlux/VarSys/313a3029d838520d30ce960fa56a897ba9180037/Report_%5B2019-04-27%5D_New_Data_Analysis/combined-data.csv
      sha256: 7b786ba1a3ac082d6941cb059378cde9516c0d636a4da9e3636d28e7d5727eeb
      credit: *credit
    factors:
      variant: data
      frequency: {column: freq, unit: kHz}
      file_size: {column: fsize, unit: KiB}
      record_size: {column: rsize, unit: KiB}
      threads: threads
      mode: test
    metrics:
      throughput: {unit: KiB/s, better: higher}
analyses:
  stand_in: {method: mixtures, experiment: stand_in_runs}
  example: {method: mixtures, experiment: example_runs, families: normal, max_components: 2}
  paper:
    method: paper
    paper: mixtures
    uses: [design, example_runs, stand_in_runs, stand_in, example]
