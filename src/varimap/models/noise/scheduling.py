"""A trace's work under another policy (Mondragon's dissertation, 2016, chapter 5).

Each detour is a piece of work that wakes at its start, and pieces are served in order. Earliest
deadline first is Linux's constant bandwidth server: the work runs until its budget is spent, then
waits for the period's end. On waking it starts a new period, unless it is ahead of its share.

A trace repeats, so work left at its end delays its start. Served steadily at its share of the core,
the work has no backlog where its total lies furthest below that share, and the server then starts
a new period whatever went before. One lap from there is the steady state.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from varimap.models.noise.trace import GOLDEN, Floats, Trace

_MOST_SLICES = 1_000_000
# Less time than this is rounding error.
_NOTHING = 1e-12


@dataclass(frozen=True)
class Waits:
    """For each piece of work, in the trace's order."""

    latency: Floats
    """From waking until it first runs, behind any earlier pieces."""
    delay: Floats
    """The time for which it is held up after that."""


def keeps_up(trace: Trace, share: float) -> bool:
    """Whether the backlog is bounded with that share of a core."""
    return share > trace.overhead * (1 + 1e-9)


def earliest_deadline(
    trace: Trace, period: float, budget: float, tick: float = 0.0
) -> tuple[Trace, Waits]:
    """The detours that the work makes with `budget` in every `period`, and its waits.

    With a `tick`, a spent budget is noticed only at the next one, and later periods repay the
    excess. Detours past a million are cut off, and the span with them; the waits never are.
    """
    first, wakes, work = _from_idle(trace, budget / period)
    latency, delay = np.empty((2, len(trace)))
    room = min(int(work.sum() / budget), _MOST_SLICES) + 3 * len(trace) + 2
    starts, lengths = np.empty((2, room))
    count, whole = _serve(wakes, work, period, budget, tick, starts, lengths, latency, delay)
    waits = Waits(np.roll(latency, first), np.roll(delay, first))
    if count > room:
        # Keep whole bursts only, so that the work's share of the time stays right. If not even one
        # fits, the core is saturated.
        kept = whole or room - 1
        return Trace(starts[:kept], lengths[:kept], starts[kept]), waits
    return _wrapped(starts[:count] + trace.starts[first], lengths[:count], trace.span), waits


def on_shared_core(trace: Trace, sharers: int) -> Waits:
    """When one core does the work of `sharers` ranks, which wake together and share it evenly."""
    first, wakes, work = _from_idle(trace, 1 / sharers)
    ahead = sharers * (np.cumsum(work) - work) - wakes
    latency = ahead - np.minimum.accumulate(ahead)
    return Waits(np.roll(latency, first), (sharers - 1) * trace.durations)


def _from_idle(trace: Trace, share: float) -> tuple[int, Floats, Floats]:
    """A piece that meets no backlog; and from it on, a lap's waking times and work."""
    if not len(trace):
        raise ValueError("the trace has no work to schedule")
    if not keeps_up(trace, share):
        raise ValueError("with no more than the work's own share, its backlog has no bound")
    before = np.cumsum(trace.durations) - trace.durations
    first = int(np.argmin(before - share * trace.starts))
    wakes = np.r_[trace.starts[first:], trace.starts[:first] + trace.span] - trace.starts[first]
    return first, wakes, np.roll(trace.durations, -first)


@njit(cache=True)
def _serve(
    wakes: Floats,
    work: Floats,
    period: float,
    budget: float,
    tick: float,
    starts: Floats,
    lengths: Floats,
    latency: Floats,
    delay: Floats,
) -> tuple[int, int]:
    """Fills the last four arrays. Gives the number of detours, for which there may be no room, and
    how many of those with room come before a waking that meets no backlog.
    """
    now, deadline, left, phase, count = -np.inf, -np.inf, 0.0, 0.0, 0
    # How long it may run before the kernel next finds its budget spent.
    allowed, stopped, whole = 0.0, -np.inf, 0
    for piece in range(len(wakes)):
        if wakes[piece] > now + _NOTHING:
            now = wakes[piece]
            if left * period > (deadline - now) * budget:
                deadline, left = now + period, budget
                whole = count if count < len(starts) else whole
                # Work does not wake in step with the tick, even if a synthetic trace would.
                phase = now + (piece * GOLDEN % 1) * tick
            allowed = _until_noticed(now, left, tick, phase) if left > _NOTHING else 0.0
        needed, began = work[piece], np.nan
        while True:
            if allowed <= _NOTHING:
                now = max(now, deadline)
                periods = np.floor((_NOTHING - left) / budget) + 1
                deadline, left = deadline + periods * period, left + periods * budget
                allowed = _until_noticed(now, left, tick, phase)
            began = now if np.isnan(began) else began
            ran = min(needed, allowed)
            if now > stopped:
                count += 1
                if count <= len(starts):
                    starts[count - 1], lengths[count - 1] = now, 0.0
            if count <= len(starts):
                lengths[count - 1] += ran
            now, needed, left, allowed = now + ran, needed - ran, left - ran, allowed - ran
            stopped = now
            if needed <= _NOTHING:
                break
        latency[piece] = max(began - wakes[piece], 0.0)
        held = now - began - work[piece]
        delay[piece] = held if held > 1e-15 * now + _NOTHING else 0.0
    return count, whole


@njit(cache=True, inline="always")
def _until_noticed(now: float, left: float, tick: float, phase: float) -> float:
    return left + (phase - now - left) % tick if tick else left


def _wrapped(starts: Floats, lengths: Floats, span: float) -> Trace:
    """What runs past the span's end comes round to its start."""
    inside = np.clip(span - starts, 0, lengths)
    starts = np.r_[np.maximum(starts - span, 0), starts]
    lengths = np.r_[lengths - inside, inside]
    return Trace(starts[lengths > 0], lengths[lengths > 0], span)
