"""A schedule's slowdown under noise, over random placements of its ranks in the trace."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from varimap.models.noise.timeline import Timeline, delays
from varimap.models.noise.trace import GOLDEN
from varimap.models.simulate.bulk_synchronous import Estimate, pooled
from varimap.models.simulate.expansion import expanded, operation_counts
from varimap.models.simulate.loggops import simulate
from varimap.models.simulate.program import Program
from varimap.models.simulate.schedule import MOST_OPERATIONS, NANOSECONDS, Network, Schedule

WINDOW_OPERATIONS = 2**19
"""A longer schedule is sampled in windows of about this many operations."""
_FEWEST_PLACEMENTS, _MOST_PLACEMENTS, _PRECISION = 6, 4000, 0.02
_NEGLIGIBLE, _IN_A_ROW = 0.02, 8

Source = Callable[[float], Schedule]
"""Gives the same schedule every time, or a window of a longer one at that share of its length."""


class TooLarge(ValueError):
    def __init__(self, operations: int) -> None:
        super().__init__(
            f"it takes {operations:,} operations, and {MOST_OPERATIONS:,} is the limit"
        )


@dataclass(frozen=True)
class Sampled:
    estimate: Estimate
    covered: bool
    """Whether the ranks between them met as much time as the trace holds."""


def windows(program: Program, copies: int) -> Source:
    counts = operation_counts(program, copies)
    length = max(1, int(len(counts) * min(1.0, WINDOW_OPERATIONS / max(counts.sum(), 1))))
    if (
        most := int(np.add.reduceat(counts, range(0, len(counts), length)).max())
    ) > MOST_OPERATIONS:
        raise TooLarge(most)
    if length == len(counts):
        whole = expanded(program, copies)
        return lambda _: whole
    # The program is cut into stretches that do not overlap, so that each part is as likely to be
    # drawn.
    tiles = -(-len(counts) // length)
    return lambda share: expanded(program.window(int(share * tiles) * length, length), copies)


def slowdown(
    source: Source,
    network: Network,
    line: Timeline,
    rng: np.random.Generator,
    *,
    skew: float | None = None,
    stretch: float = 1.0,
    budget: float = 3e7,
) -> Sampled:
    """Placements are added until the time lost is known to 2%, or `budget` events have passed."""
    span, last, ideal = line.span / NANOSECONDS, None, 0.0
    longest = np.diff(line.lost).max(initial=0) / NANOSECONDS
    runs, spent, met = list[tuple[float, float]](), 0, 0.0
    # Few starting points are drawn, so they are spread evenly and not left to chance.
    shares = (rng.random(2) + np.outer(range(_MOST_PLACEMENTS), (GOLDEN, 2**0.5))) % 1
    for in_program, in_trace in shares:
        if (schedule := source(in_program)) is not last:
            last, events, ideal = schedule, schedule.events, simulate(schedule, network).max()
            spent += 2 * events
        count = schedule.ranks
        offsets = (
            rng.random(count) * span if skew is None else rng.normal(in_trace * span, skew, count)
        )
        # A job under way has waited out the detours that are in progress.
        offsets += delays(line, offsets * NANOSECONDS, 0).max() / NANOSECONDS
        # New detours begin during that wait. If they are long enough to matter, one run is made
        # first and not counted.
        uncounted = int(longest > _NEGLIGIBLE * ideal)
        counted = (
            _IN_A_ROW if uncounted and events * _IN_A_ROW * 2 * _FEWEST_PLACEMENTS < budget else 1
        )
        times = []
        for _ in range(uncounted + counted):
            times.append(simulate(schedule, network, line, offsets, stretch=stretch).max())
            offsets += times[-1]
        taken = sum(times[uncounted:])
        runs.append((taken - counted * ideal, counted * ideal))
        spent += (events + 1000) * len(times)
        met += taken * (count if skew is None else 1)
        if len(runs) >= _FEWEST_PLACEMENTS and not len(runs) % (1 + len(runs) // 16):
            found = pooled(np.array(runs))
            sure = found.upper - found.slowdown <= _PRECISION * (found.slowdown - 1)
            if spent >= budget or (sure and (met >= span or not line.lost[-1])):
                break
    return Sampled(pooled(np.array(runs)), met >= span or not line.lost[-1])
