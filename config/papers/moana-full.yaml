# The MOANA paper's whole design: 94,770 configurations x 40 runs, which took six machines eight
# months. `varimap plan` counts it anywhere. To run it you need IOzone in a virtual machine, sudo
# there and on its host, and three environment variables:
#   MOANA_HOST       the host, reached by ssh without a password
#   MOANA_HOST_DISK  the host's disk under the VM, such as sda
#   MOANA_VM_DISK    the VM's disk under the working folder, such as xvda
# `setup` leaves the last frequency and schedulers in place. Since Linux 5.0 the nearest schedulers
# are bfq, mq-deadline and none. On bare metal, drop `vm_scheduler`, its line and the ssh.
name: moana-full
seed: 1

experiments:
  grid:
    benchmark: iozone
    factors:
      frequency: [1.2GHz, 1.4GHz, 1.5GHz, 1.6GHz, 1.8GHz, 1.9GHz, 2.0GHz, 2.1GHz,
                  2.3GHz, 2.4GHz, 2.5GHz, 2.7GHz, 2.8GHz, 2.9GHz, 3.0GHz]
      host_scheduler: [cfq, deadline, noop]
      vm_scheduler: [cfq, deadline, noop]
      threads: {from: 1, to: 256, times: 2}
      file_size: [64KiB, 256KiB, 1024KiB]
      record_size: [32KiB, 128KiB, 512KiB]
      mode: [write, rewrite, read, reread, reverse_read, stride_read, random_read, random_write,
             mixed, pwrite, pread, fwrite, fread]
    where: record_size < file_size
    derived: {khz: frequency // 1000}
    setup: |
      set -eu
      ssh "$MOANA_HOST" sudo cpupower frequency-set --freq {khz}
      echo {host_scheduler} | ssh "$MOANA_HOST" sudo tee "/sys/block/$MOANA_HOST_DISK/queue/scheduler"
      echo {vm_scheduler} | sudo tee "/sys/block/$MOANA_VM_DISK/queue/scheduler"
    repeat: {runs: 40, blocks: 4}

analyses:
  paper: {method: paper, paper: moana, uses: [grid, anova, maps, convergence]}
  anova: {method: effects}
  maps: {method: variability_map}
  convergence: {method: convergence, model: delaunay}
