"""The mean delay of the slowest of P ranks, each at an independent place in the trace.

With S(x) the share of starting times from which noise adds more than x, that mean is the integral
of 1 - (1 - S(x))^P. S follows from the trace without sampling: a start between detours meets a
fixed set of them, and a start inside one also waits for a uniform share of it.
"""

from collections.abc import Sequence

import numpy as np

from varimap.models.noise.intervals import Kind
from varimap.models.noise.timeline import Timeline
from varimap.models.noise.trace import Floats

# Cells of 0.3% each, over six decades below the greatest delay.
_CELLS, _DECADES = 4096, 6
_STRETCHES, _RESAMPLES = 24, 160


def expected_delays(
    line: Timeline, kinds: Sequence[Kind], ranks: Sequence[int], rng: np.random.Generator
) -> Floats:
    """The total over all intervals, for each count of ranks (columns).

    Row 0 is from the trace. Each other row is from a bootstrap sample of its 24 stretches.
    """
    resamples = rng.multinomial(_STRETCHES, np.full(_STRETCHES, 1 / _STRETCHES), _RESAMPLES)
    weights = np.vstack([np.ones(_STRETCHES), resamples])
    totals = np.zeros((len(weights), len(ranks)))
    for kind in kinds:
        edges, exceeding, observed = _survival(line, kind.length)
        share = weights @ exceeding / np.maximum(weights @ observed, 1e-300)[:, None]
        with np.errstate(divide="ignore"):
            log_cdf = np.log1p(-np.clip(share, 0, 1)).astype(np.float32)
        log_cdf = _with_slack(log_cdf, edges, kind.work)
        for column, count in enumerate(ranks):
            totals[:, column] -= kind.count * np.expm1(count * log_cdf) @ np.diff(edges)
    return totals


def _with_slack(log_cdf: Floats, edges: Floats, work: Floats) -> Floats:
    """A rank with less work delays the rest only by what exceeds its slack."""
    if len(work) == 1:
        return log_cdf
    padded = np.pad(log_cdf, ((0, 0), (0, 1)))
    middles, mean = (edges[:-1] + edges[1:]) / 2, np.zeros_like(log_cdf)
    for group in np.split(work, 2 ** np.arange(int(np.ceil(np.log2(len(work)))))):
        cells = np.searchsorted(edges, middles + work[0] - group.mean()) - 1
        mean += padded[:, cells] * (len(group) / len(work))
    return mean


def _survival(line: Timeline, work: float) -> tuple[Floats, Floats, Floats]:
    """The cells' edges; by stretch, the time from which the delay exceeds each; and its length."""
    done, durations, total = line.done[:-1], np.diff(line.lost), line.lost[-1]

    def lost_before(goal: Floats) -> Floats:
        laps, rest = np.divmod(goal, line.free)
        return np.asarray(laps * total + line.lost[np.searchsorted(done, rest)])

    borders = np.linspace(0, line.span, _STRETCHES + 1)
    knots = np.c_[line.starts[:-1], line.starts[:-1] + durations].ravel()
    free_borders = np.interp(
        borders, np.r_[0, knots, line.span], np.r_[0, done.repeat(2), line.free]
    )
    cuts = np.sort(np.r_[done, (done - work) % line.free, free_borders])
    between, widths = (cuts[:-1] + cuts[1:]) / 2, np.diff(cuts)
    # Slivers come from rounding where the work ends just as a detour starts.
    between, widths = (each[widths > 1e-14 * line.span] for each in (between, widths))
    fixed = lost_before(between + work) - lost_before(between)
    least = np.maximum(lost_before(done + work * (1 - 1e-9)) - line.lost[1:], 0)
    greatest = max(fixed.max(), (least + durations).max())
    edges = np.r_[0, np.geomspace(greatest / 10**_DECADES, greatest, _CELLS)]
    middles = (edges[:-1] + edges[1:]) / 2

    def above(values: Floats, weights: Floats | None, place: Floats) -> Floats:
        """By stretch, the total weight of the values above each cell's middle."""
        stretch = np.searchsorted(free_borders[1:-1], place, side="right")
        bins = stretch * (_CELLS + 1) + np.searchsorted(middles, values)
        sums = np.bincount(bins, weights, _STRETCHES * (_CELLS + 1)).reshape(_STRETCHES, -1)
        return np.asarray(np.cumsum(sums[:, :0:-1], axis=1)[:, ::-1], dtype=float)

    def excess(values: Floats) -> Floats:
        return np.asarray(above(values, values, done) - middles * above(values, None, done))

    exceeding = above(fixed, widths, between) + excess(least + durations) - excess(least)
    stretch = np.searchsorted(free_borders[1:-1], done, side="right")
    return edges, exceeding, np.diff(free_borders) + np.bincount(stretch, durations, _STRETCHES)
