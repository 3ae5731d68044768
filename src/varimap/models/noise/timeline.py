"""When work ends on a noisy core, in constant time.

Let W(t) be the time that a trace has left to the application by t. Work w that starts at t ends at
the first t' with W(t') = W(t) + w. Both W and its inverse are looked up through a grid of buckets.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from varimap.models.noise.trace import Floats, Trace

_BUCKETS_A_DETOUR = 2


class Timeline(NamedTuple):
    """A trace, prepared for compiled code. The arrays end with an empty detour at `span`."""

    starts: Floats
    done: Floats
    """W at each detour's start."""
    lost: Floats
    """The total of the detours before each."""
    by_time: NDArray[np.int32]
    by_work: NDArray[np.int32]
    span: float
    free: float
    """W(span)."""
    time_scale: float
    work_scale: float


def timeline(trace: Trace) -> Timeline:
    lost = np.r_[0.0, np.cumsum(trace.durations)]
    starts = np.r_[trace.starts, trace.span]
    done = np.maximum.accumulate(starts - lost)
    buckets = _BUCKETS_A_DETOUR * len(starts)
    span, free = float(trace.span), float(done[-1])

    def index(values: Floats, scale: float) -> NDArray[np.int32]:
        first = np.searchsorted((values * scale).astype(np.int64), np.arange(buckets + 2))
        return np.minimum(first, len(trace)).astype(np.int32)

    scales = buckets / span, buckets / free
    tables = index(starts, scales[0]), index(done, scales[1])
    return Timeline(starts, done, lost, *tables, span, free, *scales)


@njit(cache=True, inline="always")
def _first_from(values: Floats, table: NDArray[np.int32], scale: float, value: float) -> int:
    """The position of the first entry that is at least `value`."""
    bucket = int(value * scale)
    low, high = np.int64(table[bucket]), np.int64(table[bucket + 1])
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < value:
            low = middle + 1
        else:
            high = middle
    return int(low)


@njit(cache=True, inline="always")
def delay(line: Timeline, phase: float, work: float) -> float:
    """The time that noise adds to `work` that starts at `phase`, for 0 <= phase <= span."""
    ahead = _first_from(line.starts, line.by_time, line.time_scale, phase)
    before = phase - line.lost[ahead]
    waited = 0.0
    if ahead and before < line.done[ahead - 1]:
        waited = line.done[ahead - 1] - before
    goal = before + waited + work
    if goal <= line.done[ahead]:
        return float(waited)
    if goal > line.free:
        laps = np.ceil(goal / line.free) - 1
        goal = min(max(goal - laps * line.free, 0.0), line.free)
        waited += laps * line.lost[-1]
    last = _first_from(line.done, line.by_work, line.work_scale, goal)
    return float(waited + line.lost[last] - line.lost[ahead])


@njit(cache=True, inline="always")
def quiet_for(line: Timeline, phase: float) -> float:
    """How long from `phase` the core is surely undisturbed; 0 during a detour."""
    ahead = _first_from(line.starts, line.by_time, line.time_scale, phase)
    if ahead and phase - line.lost[ahead] < line.done[ahead - 1]:
        return 0.0
    return float(line.starts[ahead] - phase)


@njit(cache=True, _nrt=False)
def _fill(line: Timeline, phases: Floats, work: float) -> None:
    for position in range(len(phases)):
        phases[position] = delay(line, phases[position], work)


def delays(line: Timeline, times: Floats, work: float) -> Floats:
    """`delay` from each of `times`, which may lie anywhere."""
    added: Floats = np.asarray(times, dtype=float) % line.span
    _fill(line, added, float(work))
    return added
