"""The node's counters before and after a run, as rates less the run's own part."""

import re
import time
from typing import NamedTuple

from varimap.measure.vitals import procfs
from varimap.measure.vitals.devices import Devices
from varimap.measure.vitals.procfs import PAGE, TICK, Vitals, after

_PRESSURES = ("cpu", "io", "memory")
# The loopback is no network, and a bond's or a bridge's traffic is also that of its members.
_INTERFACE = re.compile(
    rb"^\s*(?!lo:|bond|br|veth|docker)[^\s.:]+:\s*(\d+)(?: +\d+){7} +(\d+)", re.M
)


class Reading(NamedTuple):
    time: float
    counters: Vitals
    free_memory: int


def reading(devices: Devices) -> Reading:
    proc = f"{devices.root}/proc"
    counters = devices.counters()
    if ticks := [int(word) for word in procfs.read(f"{proc}/stat", 256).split()[1:9]]:
        user, nice, system, _, _, interrupts, soft_interrupts, steal = ticks
        counters["busy"] = (user + nice + system + interrupts + soft_interrupts) * TICK
        counters["steal"] = steal * TICK
    for name in _PRESSURES:
        if text := procfs.read(f"{proc}/pressure/{name}"):
            counters[f"{name}_pressure"] = after(text, b"total=") / 1e6
    if text := procfs.read(f"{proc}/vmstat", 2**15):
        counters["other_reads"] = 1024 * after(text, b"\npgpgin ")
        counters["other_writes"] = 1024 * after(text, b"\npgpgout ")
        counters["swapping"] = PAGE * (after(text, b"\npswpin ") + after(text, b"\npswpout "))
    if text := procfs.read(f"{proc}/net/dev", 2**16):
        traffic = sum(int(got) + int(sent) for got, sent in _INTERFACE.findall(text))
        counters["network"] = traffic + counters.pop("infiniband", 0)
    free = 1024 * after(procfs.read(f"{proc}/meminfo", 256), b"MemAvailable:")
    return Reading(time.monotonic(), counters, free)


def state_between(before: Reading, later: Reading, own: Vitals, devices: Devices) -> Vitals:
    seconds = later.time - before.time
    grown = {n: v - before.counters[n] for n, v in later.counters.items() if n in before.counters}
    found: Vitals = {"free_memory": before.free_memory} if before.free_memory else {}
    found |= devices.energy({n: grown.pop(n) for n in list(grown) if n.startswith("/")}, seconds)
    # A counter falls when it is reset, or when its file system is unmounted.
    grown = {name: value for name, value in grown.items() if value >= 0}
    if (busy := grown.pop("busy", None)) is not None:
        stolen = grown.pop("steal", 0)
        found["steal"] = stolen / max(busy + stolen, TICK)
        grown["other_load"] = busy - own.get("user", 0) - own.get("system", 0)
    if requests := grown.pop("nfs_requests", 0):
        found["nfs_latency"] = grown.get("nfs_seconds", 0) / requests
    grown.pop("nfs_seconds", None)
    for name, ours in (("other_reads", "read_bytes"), ("other_writes", "write_bytes")):
        if name in grown:
            grown[name] -= own.get(ours, 0)
    return found | {name: max(value, 0) / seconds for name, value in grown.items()}
