"""The readers of what this machine lacks, on synthetic trees in the kernel's layouts."""

import os
import subprocess
import sys

import pytest
from support import program

from varimap.measure.vitals import node
from varimap.measure.vitals.devices import Devices

CPU, RAPL = "sys/devices/system/cpu", "sys/class/powercap/intel-rapl"


def write_tree(root, step):
    """The counters after `step` intervals, which the test takes to be 2 s."""
    files = {
        "proc/stat": f"cpu  {500 * step} 0 {100 * step} 7 7 0 0 {200 * step} 0 0\ncpu0 1 1 1\n",
        "proc/pressure/io": f"some avg10=0.00 total={500_000 * step}\nfull avg10=0.00 total=1\n",
        "proc/vmstat": f"nr_free 1\npgpgin {4 * step}\npgpgout {8 * step}\npswpin 0\npswpout 0\n",
        "proc/meminfo": "MemTotal: 9 kB\nMemFree: 1 kB\nMemAvailable:    5 kB\n",
        "proc/net/dev": "Inter-| Receive\n face |bytes\n"
        + "".join(
            f"{name:>6}: {100 * step} 1 0 0 0 0 0 0 {20 * step} 1 0 0 0 0 0 0\n"
            for name in ("lo", "eth0", "bond0", "eth0.7")
        ),
        "proc/mounts": "server:/home /home nfs4 rw 0 0\n",
        "proc/self/mountstats": "device server:/home mounted on /home with fstype nfs4\n"
        f"\tbytes:\t9 9 0 0 {3000 * step} {1000 * step} 9 9 \n\tper-op statistics\n"
        f"\t        READ: {3 * step} 9 0 9 9 9 9 {50 * step} 0\n"
        f"\t     GETATTR: {7 * step} 9 0 9 9 9 9 {10 * step}\n",
        "proc/fs/lustre/llite/scratch-1/stats": "snapshot_time  1.5 secs.nsecs\n"
        f"read_bytes    4 samples [bytes] 1 9 {600 * step} 77\n"
        f"write_bytes   4 samples [bytes] 1 9 {200 * step}\n"
        f"open   {6 * step} samples [usecs] 1 2 3\n",
        "sys/class/infiniband/mlx5_0/ports/1/counters/port_rcv_data": 10 * step,
        "sys/class/drm/card0/device/hwmon/hwmon3/freq1_input": 1_700_000_000,
        f"{CPU}/cpu0/cpufreq/scaling_cur_freq": 3_000_000,
        f"{CPU}/cpu1/cpufreq/scaling_cur_freq": 2_000_000,
        f"{CPU}/cpu1/thermal_throttle/core_throttle_count": 4 * step,
        f"{RAPL}:0/name": "package-0",
        f"{RAPL}:0/max_energy_range_uj": 10**11,
        f"{RAPL}:0/energy_uj": (10**11 - 10**8 + 3 * 10**8 * step) % 10**11,
        f"{RAPL}:0:0/name": "core",
        f"{RAPL}:0:0/energy_uj": 10**8 * step,
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")


def test_counters_become_rates_less_the_runs_own_part(tmp_path):
    write_tree(tmp_path, 0)
    devices = Devices(str(tmp_path))
    before = node.reading(devices)
    write_tree(tmp_path, 1)
    later = node.reading(devices)._replace(time=before.time + 2)
    own = {"user": 1.5, "system": 0.5, "read_bytes": 1024, "write_bytes": 10**6}
    expected = {"other_load": 2, "steal": 0.25, "io_pressure": 0.25, "other_reads": 1536}
    expected |= {"other_writes": 0, "swapping": 0, "network": 80, "free_memory": 5120}
    expected |= {"nfs_traffic": 2000, "nfs_latency": 0.006, "lustre_traffic": 400}
    expected |= {"lustre_opens": 3, "throttling": 2, "energy": 300}
    assert node.state_between(before, later, own, devices) == pytest.approx(expected)
    assert devices.gauges([1]) == {"clock": 2e9, "gpu_clock": 1.7e9}
    # In an hour the counter could have wrapped round any number of times.
    assert "energy" not in node.state_between(before, later._replace(time=1e9), own, devices)


def test_what_is_absent_is_left_out(tmp_path):
    devices = Devices(str(tmp_path))
    assert node.state_between(node.reading(devices), node.reading(devices), {}, devices) == {}
    assert devices.gauges([0]) == {}


@pytest.mark.slow
def test_nvidia_clocks_come_from_a_stand_in_for_nvml(tmp_path):
    (tmp_path / "nvml.c").write_text(
        "int nvmlInit_v2(void) { return 0; }\n"
        "int nvmlDeviceGetCount_v2(unsigned *count) { *count = 2; return 0; }\n"
        "int nvmlDeviceGetHandleByIndex_v2(unsigned n, long *gpu) { *gpu = 10L + n; return 0; }\n"
        "int nvmlDeviceGetClockInfo(long gpu, int kind, unsigned *mhz)\n"
        "{ *mhz = 100 * gpu; return kind != 1; }\n"
    )
    build = [program("cc"), "-shared", "-fPIC", "nvml.c", "-o", "libnvidia-ml.so.1"]
    subprocess.run(build, cwd=tmp_path, check=True)
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev" / "nvidiactl").touch()
    code = "from varimap.measure.vitals.devices import Devices; print(Devices('.').gauges([]))"
    env = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=env, text=True
    )
    assert printed.strip() == "{'gpu_clock': 1100000000}"
