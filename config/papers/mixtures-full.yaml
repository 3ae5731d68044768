# The whole experiment of Xu et al., JPDC 2020: 22,734 configurations of IOzone, 150 runs each.
# It takes months of node time, so start with `varimap plan`. It needs IOzone, and the right to set
# the CPU's clock; change `setup` and `teardown` to your site's way.
name: mixtures-full
experiments:
  io:
    benchmark: iozone
    options: {folder: .}
    design:
      kind: list
      table:
        data:
          url: https://raw.githubusercontent.com/tchlux/VarSys/313a3029d838520d30ce960fa56a897ba9180037/Documents_%5B2019%5D/EM_result_havesingle.csv
          sha256: a2f55b56c5be4f09442f28fc3a964d8031c1ed43833dd2f29c7253838910b750
          credit: The VarSys project, Virginia Tech
        factors:
          frequency: {column: Frequency, unit: kHz}
          file_size: {column: File.Size, unit: KiB}
          record_size: {column: Record.Size, unit: KiB}
          threads: Num.Threads
          mode:
        metrics: [runs]
        derived:
          mode: >-
            {'initial_writers': 'write', 'rewriters': 'rewrite',
            'readers': 'read', 're-readers': 'reread',
            'random_readers': 'random_read', 'random_writers': 'random_write'}[Test]
    derived: {khz: frequency // 1000}
    setup: >-
      echo userspace | tee /sys/devices/system/cpu/cpu*/cpufreq/scaling_governor &&
      echo {khz} | tee /sys/devices/system/cpu/cpu*/cpufreq/scaling_setspeed
    teardown: echo performance | tee /sys/devices/system/cpu/cpu*/cpufreq/scaling_governor
    repeat: {runs: 150, blocks: 3}
analyses:
  shapes: {method: mixtures, metric: throughput}
  runs_needed: {method: sample_size, metric: throughput}
  paper:
    method: paper
    paper: mixtures
    uses: {stand_in_runs: io, stand_in: shapes}
