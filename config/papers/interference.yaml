# Mondragon, "Scheduling heterogeneous HPC applications in next-generation exascale systems", 2016.
# The noise is this machine's, public traces of others, or synthetic from the published statistics.
# It needs a C compiler.
# The applications are LAMMPS where `lmp` is on the PATH, beside its own `mpicc` and `mpiexec`;
# otherwise they are synthetic.
name: interference-paper
seed: 1

experiments:
  node:
    benchmark: detour
    options: {duration: 10s}
    repeat: {runs: 2}
  lammps:
    if_installed: lmp
    command: "{launcher} lmp -log none -in {study_dir}/interference/{deck}.in"
    options: {ranks: 2}
    factors:
      deck: [crack, lj]
    record_mpi: true
    repeat: {runs: 1}
  # The same work, with more steps from one collective to the next.
  crack:
    if_installed: lmp
    command: "{launcher} lmp -log none -var steps {steps} -in {study_dir}/interference/crack.in"
    options: {ranks: 2}
    factors:
      steps: [1, 2, 4, 8, 16, 32]
    record_mpi: true
    repeat: {runs: 1}
  # Netgauge on two Cray systems and in a cloud, from "Noise in the Clouds", 2022.
  traces:
    data:
      - url: https://raw.githubusercontent.com/DanieleDeSensi/cloud_noise_data/8ecb8213d86cec9fc238487c56f1e69198718487/alps/2022_07_13_16_53_49.tar.xz
        member: 2022_07_13_16_53_49/ng_osnoise.out
        save_as: alps.out
        sha256: 5b79c23f59432f27603a995cad90710bab17f3b60345a49efc05fff7c9d92839
        credit: &credit De Sensi and others (github.com/DanieleDeSensi/cloud_noise_data)
      - url: https://raw.githubusercontent.com/DanieleDeSensi/cloud_noise_data/8ecb8213d86cec9fc238487c56f1e69198718487/daint/2022_05_19_13_03_39.tar.xz
        member: 2022_05_19_13_03_39/ng_osnoise.out
        save_as: daint.out
        sha256: 2d78310396296a8ca007ce1f13a8ee575773586fc47c3044b2a9cf9c09ced0c6
        credit: *credit
      - url: https://raw.githubusercontent.com/DanieleDeSensi/cloud_noise_data/8ecb8213d86cec9fc238487c56f1e69198718487/daint_mc_rush_hour_same_slot_default/2022_03_30_18_14_05.tar.xz
        member: 2022_03_30_18_14_05/ng_osnoise.out
        save_as: daint-march.out
        sha256: d1a31499a7a87c7d7557cc9bb93a210307004fe62cf4053576d5dff2db53fa81
        credit: *credit
      - url: https://raw.githubusercontent.com/DanieleDeSensi/cloud_noise_data/8ecb8213d86cec9fc238487c56f1e69198718487/gcp/2022_06_08_17_01_09.tar.xz
        member: 2022_06_08_17_01_09/ng_osnoise.out
        save_as: gcp.out
        sha256: cca7ac7e9f852619b6ce875254bc35467b569213d185c150c54b0a3eb994b77e
        credit: *credit

analyses:
  sources:
    method: noise
    experiment: node
    profile: [predata, bonds, volta, chester, redsky, muzia]
  real_sources: {method: noise, experiment: traces}

  # Chapter 4, with its block size and threshold.
  benchmark:
    <<: &model
      method: interference
      experiment: node
      profile: [gaussian, checkpoint, predata, bonds]
      block_size: 512
      smooth_below: 600ms
    intervals: &intervals [100us, 1ms, 10ms, 100ms, 1s, 10s]
    ranks: [512, 2048, 16384]
  costs:
    <<: *model
    application: lammps
    ranks: &sizes [512, 4096, 65536]
  synthetic_costs:
    <<: *model
    intervals: &synthetic [1ms, 300ms]
    ranks: *sizes
  real_benchmark:
    <<: &real
      method: interference
      experiment: traces
      block_size: 512
      smooth_below: 600ms
    intervals: [100us, 10ms, 100ms, 1s]
    ranks: [512, 2048, 16384]
  real_costs:
    <<: *real
    application: lammps
    ranks: *sizes
  messages:
    method: interference
    profile: predata
    application: lammps
    schedule: recorded
    ranks: [64, 512, 2048]

  # Chapters 3 and 5. The dissertation's scheduler stops work the moment its budget is spent.
  policies:
    <<: &policies
      method: mitigation
      profile: [predata, bonds]
      ranks: *sizes
      periods: 10ms
      utilisations: 3%
      skews: [0, 300us, 1.5ms, 3ms, 10ms, 100ms, 1s]
      tick: 0
    application: lammps
  synthetic_policies:
    <<: *policies
    intervals: *synthetic
  spacing:
    <<: *policies
    application: crack
    ranks: 65536
    skews: []
    space_shared: []
  reservations:
    method: mitigation
    profile: predata
    intervals: *intervals
    ranks: [512, 2048, 16384]
    periods: [10ms, 100ms, 1s, 10s]
    utilisations: [3%, 5%, 10%]
    skews: []
    space_shared: []
    tick: 0

  paper:
    method: paper
    paper: interference
    uses: [sources, benchmark, costs, synthetic_costs, messages, policies, synthetic_policies,
           reservations, spacing, real_sources, real_benchmark, real_costs]
