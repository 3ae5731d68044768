"""Watches one run after another on this node, and gives each one's vitals."""

import math
import os
import random
import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from resource import struct_rusage
from typing import Any

from varimap.measure.vitals import node, open_files, procfs
from varimap.measure.vitals.counters import Counters
from varimap.measure.vitals.devices import Devices
from varimap.measure.vitals.members import Member, Members
from varimap.measure.vitals.neighbours import Neighbours
from varimap.measure.vitals.procfs import Vitals
from varimap.measure.vitals.ranks import Ranks
from varimap.measure.vitals.tally import ON_STORAGE, READY, Tally

_FIRST_LOOK, _EARLY_PAUSE, _LONGEST_PAUSE = 0.004, 0.025, 1.0
_LOOKS_A_RUN = 40
# The share of a CPU that looking may take: from the run, or where it is idle anyway.
_DUTY, _DUTY_IF_IDLE = 0.004, 0.04
# The node's counters move in ticks, so they say nothing of a shorter run.
_SHORTEST_FOR_THE_NODE = 0.01
_NEIGHBOURS_PAUSE = 0.1


def _now() -> float:
    """The clock by which /proc tells when a process began."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class Watch:
    """For each run call `prepare`, `begin`, then `look` whenever it is `due`, and `end`."""

    def __init__(self, *, launched: bool = False, looks: bool = True) -> None:
        """With `launched`, the command only starts the ranks. Without `looks`, nothing at all
        happens during a run."""
        self._launched, self._looks = launched, looks
        self._devices, self._counters = Devices(), Counters()
        self._members, self._neighbours = Members(), Neighbours()
        self._cpus = len(os.sched_getaffinity(0))
        self._last_seconds, self._own_peak = float("inf"), 0
        self._chance = random.Random()

    @classmethod
    def here(cls, *, launched: bool = False, looks: bool = True) -> "Watch | None":
        """None where there is no Linux to ask."""
        return cls(launched=launched, looks=looks) if sys.platform == "linux" else None

    def close(self) -> None:
        self._counters.close()

    def prepare(self) -> None:
        self._node: node.Reading | None = None
        if self._last_seconds >= _SHORTEST_FOR_THE_NODE or not self._looks:
            self._read_node()
        self._gauges: dict[str, list[float]] = defaultdict(list)
        self._files: set[str] = set()
        self._usage: Vitals = {}
        self._counted, self._ranks = self._counters.read(), Ranks()
        self._whole = Tally(_now())

    def _read_node(self) -> None:
        self._neighbours.begin()
        self._node = node.reading(self._devices)

    def begin(self, leader: int | None, env: Mapping[str, str], cpus: Sequence[int] = ()) -> None:
        """`leader` is the command's process, or None on a node that has only ranks."""
        self._leader, self._kept_on = leader, cpus
        self._members.begin(leader, env, self._whole.began, self._launched)
        self.due = time.monotonic() + _FIRST_LOOK if self._looks else float("inf")

    def look(self) -> None:
        if self._node is None:
            self._read_node()
        spent, members, now = time.thread_time(), self._members.look(), _now()
        if not (tallies := self._ranks.look(members, now)) and not self._launched:
            # A run that is ended for its time has no other totals, and only a long one is.
            self._whole.look(members, now, totals=now - self._whole.began > _LONGEST_PAUSE / 4)
            tallies = [self._whole]
        self._look_round(members, tallies)
        for member in members if self._kept_on else ():
            member.keep_on(self._kept_on)
        is_idle = self._members.running <= self._cpus or all(t.state != READY for t in tallies)
        pause = _pause(now - self._whole.began, time.thread_time() - spent, is_idle=is_idle)
        if self._launched:
            # Ranks wait for each other, so looks at different moments on each node would add up.
            beat = 2.0 ** round(math.log2(pause))
            self.due = time.monotonic() + 1.5 * beat - (time.time() + beat / 2) % beat
        else:
            # At an even pace, the looks could keep step with the program's own loop.
            self.due = time.monotonic() + pause * self._chance.uniform(0.7, 1.3)

    def _look_round(self, members: list[Member], tallies: list[Tally]) -> None:
        cpus = [each.stat(39) for each in members if each.stat.state == b"R"]
        for name, value in self._devices.gauges(cpus[:4]).items():
            self._gauges[name].append(value)
        if len(self._files) < 8 and any(tally.state == ON_STORAGE for tally in tallies):
            for member in [each for each in members if each.stat.state != b"R"][-3:]:
                self._files |= open_files.being_read(member.pid)
        has_company = self._members.running > 1 + sum(tally.ready for tally in tallies)
        if has_company and time.monotonic() - self._neighbours.looked > _NEIGHBOURS_PAUSE:
            self._neighbours.look([each.pid for each in members])

    def has_exited(self, pid: int) -> bool:
        """Leaves it to `reap`, so that its last figures can still be read."""
        return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def reap(self, pid: int) -> int:
        """Its exit code."""
        if times := procfs.scheduled(f"/proc/{pid}"):
            self._whole.threads[pid] = times
        transfers = procfs.transfers(f"/proc/{pid}")
        _, status, usage = os.wait4(pid, 0)
        self._usage = _totals(usage) | transfers | self._counters.since(self._counted)
        if peak := self._peak(1024 * usage.ru_maxrss):
            self._usage["max_rss"] = peak
        return os.waitstatus_to_exitcode(status)

    def _peak(self, reported: int) -> int:
        """A child starts as a copy of this process, whose peak the kernel takes for its own."""
        # Pages are counted in batches for each CPU, so two readings of one peak can differ.
        slack = 2**18 * min(self._cpus, 32)
        if reported > self._own_peak + slack:
            self._own_peak = 1024 * procfs.after(procfs.read("/proc/self/status"), b"VmHWM:")
        return reported if reported > self._own_peak + slack else self._whole.max_rss

    def end(self, seconds: float | None = None, folder: str = ".") -> dict[str, Any]:
        ended = _now() if seconds is None else self._whole.began + seconds
        seconds = self._last_seconds = ended - self._whole.began
        found = self._ranks.vitals(ended)
        if not found and not self._launched:
            found = self._of_the_whole(ended)
        named: dict[str, Any] = {}
        if self._node and seconds >= _SHORTEST_FOR_THE_NODE:
            own = found if self._launched else self._usage or found
            found |= node.state_between(self._node, node.reading(self._devices), own, self._devices)
            if "ranks" not in found and "blocked" in found:
                found["storage_wait"] = _with_short_waits(found, self._whole.asleep, seconds)
            self._neighbours.look([each.pid for each in self._members.look()])
            if name := self._neighbours.busiest(seconds):
                named["neighbour"] = name
        found |= {name: sum(values) / len(values) for name, values in self._gauges.items()}
        if found.get("read_bytes") and (files := open_files.largest(self._files, folder)):
            named["files"] = files
        return {name: _short(value) for name, value in found.items()} | named

    def _of_the_whole(self, ended: float) -> Vitals:
        whole, found = self._whole, self._usage
        if not found and (found := whole.totals()):
            found["max_rss"], ended = whole.max_rss, whole.looked
        return found and found | whole.waits(found["user"] + found["system"], ended, self._leader)


def _pause(elapsed: float, cost: float, *, is_idle: bool) -> float:
    usual = min(max(elapsed / _LOOKS_A_RUN, _FIRST_LOOK), _LONGEST_PAUSE)
    # Finding new processes makes a look dear. To rest in proportion could miss their whole lives.
    thrifty = 0 if is_idle else min(cost / _DUTY, max(elapsed / 8, _EARLY_PAUSE))
    return max(usual, thrifty, cost / _DUTY_IF_IDLE)


def _with_short_waits(found: Vitals, asleep: float, seconds: float) -> float:
    """Looks miss short waits for storage. They were no longer than the node's waits for I/O."""
    if not (found.get("read_bytes") or found.get("write_bytes")):
        return found["storage_wait"]
    # Pressure is a mean over the CPUs that were in use.
    stalled = found.get("io_pressure", 0) * seconds * (1 + found.get("other_load", 0))
    short = min(found["blocked"] - asleep, stalled)
    return max(found["storage_wait"], short)


def _totals(usage: struct_rusage) -> Vitals:
    return {
        "user": usage.ru_utime,
        "system": usage.ru_stime,
        "minor_faults": usage.ru_minflt,
        "major_faults": usage.ru_majflt,
        "voluntary_switches": usage.ru_nvcsw,
        "involuntary_switches": usage.ru_nivcsw,
        "read_bytes": 512 * usage.ru_inblock,
        "write_bytes": 512 * usage.ru_oublock,
    }


def _short(value: float) -> float:
    """With no more digits than it has, to keep the journal small."""
    return round(value) if value >= 1e4 or value == int(value) else round(value, 6)
