"""`sched_switch` events as text, from tracefs or `trace-cmd report`, made into detours."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from varimap.errors import InputError, unknown
from varimap.formats.base import Format, ToolRun
from varimap.formats.detours import detour_run
from varimap.formats.recording import NOISE_METRICS

_EVENT = re.compile(r"\[(\d+)\](?: +\S{4,5})? +(\d+)(\.\d+)?: +(?:sched:)?sched_switch: +(.*)")
_STYLES = (
    re.compile(
        r"prev_comm=(.*?) prev_pid=(\d+) .*?prev_state=(\S+) .*?next_comm=(.*?) next_pid=(\d+) "
    ),
    re.compile(r"(.*?):(\d+) \[-?\d+\] (\S+) ==> (.*):(\d+) \["),
)
_LOST = re.compile(r"CPU:\d+ \[(?:LOST \d+ EVENTS|(?:\d+ )?EVENTS DROPPED)\]")
_OVERWRITTEN = re.compile(r"##### CPU \d+ buffer started|entries-written: (\d+)/(?!\1\b)\d+")
_IDLE = 0
# Events of different CPUs may be printed a little out of order; a restart goes much further back.
_DISORDER = 0.01


class Switch(NamedTuple):
    time: float
    cpu: int
    leaving: int
    leaving_name: str
    arriving: int
    arriving_name: str
    preempted: bool


class Slice(NamedTuple):
    start: float
    duration: float
    cpu: int
    pid: int
    task: str


@dataclass
class Schedule:
    """Who ran on each CPU, and when."""

    slices: list[Slice] = field(default_factory=list)
    cpus: set[int] = field(default_factory=set)
    cautions: list[str] = field(default_factory=list)


class FtraceOutput(Format):
    """A detour is a time in which a CPU runs a task that is neither idle nor the application."""

    name = "ftrace"
    metrics = NOISE_METRICS

    def __init__(self, application: str | None = None) -> None:
        self.application = application

    def recognises(self, text: str) -> bool:
        return text.startswith("# tracer: ") or (
            "sched_switch:" in text and bool(_EVENT.search(text))
        )

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        schedules = read_schedules(text)
        if not schedules:
            raise InputError(
                "the trace holds no `sched_switch` events; enable that event and record again"
            )
        return [self._run(schedule) for schedule in schedules]

    def _run(self, schedule: Schedule) -> ToolRun:
        busy = [s for s in schedule.slices if s.pid != _IDLE]
        if not busy:
            raise InputError("the trace is too short: no task both starts and stops in it")
        mine = self._application(schedule, busy)
        others = [s for s in busy if s.task not in mine]
        own = [s for s in busy if s.task in mine]
        cpus = sorted(schedule.cpus)
        if own:
            # Only the cores that the application really used count. Noise on the others does not
            # delay it.
            use: dict[int, float] = defaultdict(float)
            for each in own:
                use[each.cpu] += each.duration
            cpus = sorted(cpu for cpu, time in use.items() if time >= max(use.values()) / 2)
        start, end = _extent(own or schedule.slices)
        columns = _columns([s for s in others if s.cpu in cpus], start, end)
        return detour_run(columns, end - start, cpus, schedule.cautions)

    def _application(self, schedule: Schedule, busy: list[Slice]) -> set[str]:
        names = sorted({s.task for s in busy})
        if self.application == "none":
            return set()
        if self.application:
            # The kernel keeps 15 characters of a name.
            wanted = self.application
            if found := {n for n in names if n == wanted[:15] or fnmatchcase(n, wanted)}:
                return found
            raise InputError(unknown("task", wanted, names), key="application")
        use: dict[str, float] = defaultdict(float)
        for each in busy:
            use[each.task] += each.duration
        busiest = max(use, key=use.__getitem__)
        start, end = _extent(schedule.slices)
        if use[busiest] >= (end - start) / 2:
            said, found = f"'{busiest}', the busiest task, is taken as the application", {busiest}
        else:
            said, found = "no task is busy half of the time, so every task counts as noise", set()
        schedule.cautions.append(f"{said}; if that is wrong, set `application`")
        return found


def _extent(slices: list[Slice]) -> tuple[float, float]:
    return min(s.start for s in slices), max(s.start + s.duration for s in slices)


def lost_time(text: str, task: str, cpu: int, start: float, end: float) -> dict[str, Any]:
    """When a task that never sleeps was off its CPU, as columns, and who first took its place."""
    if "# tracer:" not in text or _LOST.search(text) or _OVERWRITTEN.search(text):
        raise InputError("the kernel's trace is incomplete; shorten `duration`")
    switches = [s for each in _recordings(text)[0] for s in each if s.cpu == cpu]
    slices = [
        _absence(out, back)
        for out, back in pairwise(switches)
        if out.leaving_name == task and back.arriving == out.leaving
    ]
    return _columns(slices, start, end)


def _absence(out: Switch, back: Switch) -> Slice:
    """A trace of one task's switches shows who took its core and who gave it back, but no more."""
    alone = out.arriving_name == back.leaving_name
    task = out.arriving_name if alone else f"{out.arriving_name} and others"
    return Slice(out.time, back.time - out.time, out.cpu, out.arriving, task)


def _columns(slices: list[Slice], start: float, end: float) -> dict[str, Any]:
    """The slices as detours, cut to the time from `start` to `end`."""
    inside = [s for s in slices if start - s.duration < s.start < end]
    starts = np.array([s.start for s in inside], dtype=float)
    ends = np.minimum(starts + np.array([s.duration for s in inside]), end)
    starts = np.maximum(starts, start)
    return {
        "cpu": np.array([s.cpu for s in inside], dtype=np.int64),
        "start": (starts - start).round(9),
        "duration": (ends - starts).round(9),
        "task": np.array([s.task for s in inside], dtype=str),
    }


def read_schedules(text: str) -> list[Schedule]:
    """One for each recording in `text`: the clock goes back where two were joined."""
    recordings, unread = _recordings(text)
    cautions = []
    if unread:
        cautions.append(f"switches that could not be read were left out ({unread:,})")
    if _LOST.search(text):
        cautions.append("the kernel lost events, so noise is understated; enlarge its buffer")
    if overwritten := bool(_OVERWRITTEN.search(text)):
        cautions.append("the buffer overflowed, so only the time that every CPU has is used")
    if len(recordings) > 1:
        cautions.append(f"time restarts, so it is read as {len(recordings)} runs")
    return [_schedule(switches, list(cautions), overwritten) for switches in recordings]


def _recordings(text: str) -> tuple[list[list[Switch]], int]:
    switches, unread = [], 0
    for cpu, seconds, fraction, rest in _EVENT.findall(text):
        if not fraction:
            raise InputError("its clock counts ticks; record with `trace_clock` set to `mono`")
        if fields := _STYLES[0].match(rest) or _STYLES[1].match(rest):
            time = float(seconds + fraction)
            name, pid, state, next_name, next_pid = fields.groups()
            runnable = state in ("R", "R+", "0")
            switches.append(
                Switch(time, int(cpu), int(pid), name, int(next_pid), next_name, runnable)
            )
        else:
            unread += 1
    edges, latest = [0], dict[int, float]()
    for position, switch in enumerate(switches):
        if switch.time < latest.get(switch.cpu, 0) - _DISORDER:
            edges.append(position)
            latest.clear()
        latest[switch.cpu] = switch.time
    if len(edges) > max(2, len(switches) / 100):  # shuffled, not joined
        edges = [0]
    pieces = (switches[a:b] for a, b in zip(edges, [*edges[1:], None], strict=True))
    return [piece for piece in pieces if piece], unread


def _schedule(switches: list[Switch], cautions: list[str], overwritten: bool) -> Schedule:
    schedule, running, first = Schedule(cautions=cautions), dict[int, Switch](), dict[int, float]()
    gaps = 0
    switches = sorted(switches, key=lambda switch: switch.time)
    for switch in switches:
        first.setdefault(switch.cpu, switch.time)
    start = max(first.values()) if overwritten else switches[0].time
    for switch in switches:
        before, running[switch.cpu] = running.get(switch.cpu), switch
        if before and before.arriving != switch.leaving:
            if before.preempted and before.leaving == switch.arriving != _IDLE:
                schedule.slices.append(_absence(before, switch))
            else:
                gaps += 1
        elif (since := max(before.time, start) if before else start) < switch.time:
            # A task is named as it leaves, since it may have become another program meanwhile.
            schedule.slices.append(
                Slice(since, switch.time - since, switch.cpu, switch.leaving, switch.leaving_name)
            )
    names = {switch.leaving: switch.leaving_name for switch in switches}
    for cpu, last in running.items():
        if last.arriving in names and (left := switches[-1].time - last.time) > 0:
            schedule.slices.append(Slice(last.time, left, cpu, last.arriving, names[last.arriving]))
    if gaps:
        cautions.append(
            f"events are missing in {gaps:,} places, which count as quiet time, so "
            "noise may be understated"
        )
    schedule.cpus = set(running)
    return schedule
