"""What only some machines offer: clocks, throttling, energy, InfiniBand, Lustre, NFS and GPUs."""

import contextlib
import ctypes
import re
from collections.abc import Collection
from pathlib import Path

from varimap.measure.vitals import procfs
from varimap.measure.vitals.procfs import Vitals

# Such as `read_bytes 12 samples [bytes] 1 4096 20000`: the count, least, greatest and sum.
_LUSTRE_BYTES = re.compile(rb"^(?:read|write)_bytes +\d+ samples \[\w+\] \d+ \d+ (\d+)", re.M)
# The fifth and sixth are the bytes read from the server and written to it.
_NFS_BYTES = re.compile(rb"^\s*bytes:\s+(?:\d+ ){4}(\d+) (\d+)", re.M)
# For each operation: how many there were and, eighth, the milliseconds that they took.
_NFS_OPERATION = re.compile(rb"^\s*[A-Z_]+: (\d+)(?: \d+){6} (\d+)", re.M)
_MOST_WATTS = 2000
_NVML_SM_CLOCK = 1


class Devices:
    def __init__(self, root: str = "") -> None:
        self.root = root
        self._throttles = self._find(
            "sys/devices/system/cpu/cpu*/thermal_throttle/core_throttle_count"
        )
        self._infiniband = self._find("sys/class/infiniband/*/ports/*/counters/port_*_data")
        self._lustre = self._find("proc/fs/lustre/llite/*/stats") or self._find(
            "sys/kernel/debug/lustre/llite/*/stats"
        )
        self._radeons = self._find("sys/class/drm/card*/device/hwmon/hwmon*/freq1_input")
        self._has_clock = bool(self._find("sys/devices/system/cpu/cpu0/cpufreq/scaling_cur_freq"))
        self._has_nfs = bool(re.search(rb" nfs4? ", procfs.read(f"{root}/proc/mounts", 2**20)))
        # A package's figure holds its cores' and is held in the platform's.
        zones = (
            Path(each).parent for each in self._find("sys/class/powercap/intel-rapl:*/energy_uj")
        )
        self._energy_ranges = {
            f"{zone}/energy_uj": _number(f"{zone}/max_energy_range_uj")
            for zone in zones
            if procfs.read(f"{zone}/name").startswith(b"package")
        }
        self._nvidia = _Nvidia() if Path(f"{root}/dev/nvidiactl").exists() else None

    def _find(self, pattern: str) -> list[str]:
        """Those that can be read: energy and Lustre's figures are often for root alone."""
        with contextlib.suppress(OSError):
            paths = sorted(map(str, Path(f"{self.root}/").glob(pattern)))
            return [path for path in paths if procfs.read(path)]
        return []

    def counters(self) -> Vitals:
        """Energy counters go by their paths, as each wraps round on its own."""
        found: Vitals = {path: _number(path) for path in self._energy_ranges}
        if self._throttles:
            found["throttling"] = sum(map(_number, self._throttles))
        if self._infiniband:
            found["infiniband"] = 4 * sum(map(_number, self._infiniband))  # in words of 4 bytes
        if texts := [procfs.read(path) for path in self._lustre]:
            found["lustre_traffic"] = sum(int(n) for t in texts for n in _LUSTRE_BYTES.findall(t))
            found["lustre_opens"] = sum(procfs.after(text, b"\nopen ") for text in texts)
        if self._has_nfs:
            text = procfs.read(f"{self.root}/proc/self/mountstats", 2**22)
            found["nfs_traffic"] = sum(int(a) + int(b) for a, b in _NFS_BYTES.findall(text))
            operations = _NFS_OPERATION.findall(text)
            found["nfs_requests"] = sum(int(count) for count, _ in operations)
            found["nfs_seconds"] = sum(int(taken) for _, taken in operations) / 1000
        return found

    def energy(self, grown: Vitals, seconds: float) -> Vitals:
        """Left out if a counter may have wrapped round more than once."""
        ranges = self._energy_ranges
        if not grown or any(seconds * _MOST_WATTS * 1e6 > ranges[path] for path in grown):
            return {}
        return {"energy": sum(used % ranges[path] for path, used in grown.items()) / 1e6}

    def gauges(self, cpus: Collection[int]) -> Vitals:
        """Clock speeds now. `cpus` are those that the run is on."""
        found: Vitals = {}
        folder = f"{self.root}/sys/devices/system/cpu"
        if self._has_clock and cpus:
            speeds = [_number(f"{folder}/cpu{cpu}/cpufreq/scaling_cur_freq") for cpu in cpus]
            found["clock"] = 1000 * sum(speeds) / len(speeds)
        if gpus := [*map(_number, self._radeons), *(self._nvidia.clocks() if self._nvidia else ())]:
            found["gpu_clock"] = max(gpus)
        return found


def _number(path: str) -> int:
    text = procfs.read(path).strip()
    return int(text) if text.isdigit() else 0


class _Nvidia:
    """Through NVML, which comes with the driver."""

    def __init__(self) -> None:
        self._gpus: list[ctypes.c_void_p] = []
        with contextlib.suppress(OSError, AttributeError):
            self._nvml, count = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_uint()
            if not self._nvml.nvmlInit_v2():
                self._nvml.nvmlDeviceGetCount_v2(ctypes.byref(count))
            for index in range(count.value):
                gpu = ctypes.c_void_p()
                if not self._nvml.nvmlDeviceGetHandleByIndex_v2(index, ctypes.byref(gpu)):
                    self._gpus.append(gpu)

    def clocks(self) -> list[int]:
        megahertz = ctypes.c_uint()
        return [
            megahertz.value * 10**6
            for gpu in self._gpus
            if not self._nvml.nvmlDeviceGetClockInfo(gpu, _NVML_SM_CLOCK, ctypes.byref(megahertz))
        ]
