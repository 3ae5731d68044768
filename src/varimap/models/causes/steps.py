"""Patterns in the times of a run's steps: a warm-up, a drift, and stalls that keep a beat.

Each function takes one array of times for each run. Runs may differ in length.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from varimap.models.stats.groups import Floats, Ints

FEWEST_STEPS = 8
_NOTICEABLE, _A_STALL = 0.05, 0.25
_MOST_TRIED, _KEPT_BEATS, _RISK = 8, 0.6, 0.001


class Drift(NamedTuple):
    """The last third of the steps against the first third, less one, with its 95% interval."""

    change: float
    lower: float
    upper: float


class Stalls(NamedTuple):
    period: int
    """In steps."""
    extra: float
    """How much longer than a usual step a stall takes."""


def _scatter(values: Floats) -> float:
    """Of one step, from the differences between neighbours, which a drift hardly moves."""
    return float(1.05 * np.median(np.abs(np.diff(values))))


def warm_up(runs: Sequence[Floats]) -> int:
    """How many steps at the start are clearly slower than those that follow."""
    length = min(map(len, runs))
    profile = np.median([run[:length] for run in runs], axis=0)
    # The line through the later steps, so that a steady drift is not taken for a warm-up.
    middle, last = np.array_split(np.arange(length // 3, length), 2)
    slope = (np.median(profile[last]) - np.median(profile[middle])) / (last.mean() - middle.mean())
    usual = np.median(profile[middle]) + min(slope, 0) * (np.arange(length) - middle.mean())
    slow = profile > usual + np.maximum(_NOTICEABLE * usual, 4 * _scatter(profile[length // 3 :]))
    return int(np.argmin(np.r_[slow[: length // 2], False]))


def drift(runs: Sequence[Floats]) -> Drift:
    """Each run gives one figure, as its steps are not independent."""
    thirds = np.array([[np.median(p) for p in np.array_split(run, 3)[::2]] for run in runs])
    changes = np.diff(np.log(thirds[(thirds > 0).all(axis=1)])).ravel()
    if len(changes) < 3:
        return Drift(np.nan, np.nan, np.nan)
    margin = stats.t.ppf(0.975, len(changes) - 1) * stats.sem(changes)
    return Drift(*np.expm1(changes.mean() + np.array([0, -margin, margin])))


def stalls(runs: Sequence[Floats]) -> Stalls | None:
    """The shortest period at which one stall follows another far more often than by chance."""
    starts, extras = [], []
    for run in runs:
        away = run - (usual := np.median(run))
        stalled = away > max(_A_STALL * usual, 5 * _scatter(run))
        starts.append(np.flatnonzero(np.diff(stalled.astype(int), prepend=0) > 0))
        extras += away[stalled].tolist()
    rate = sum(map(len, starts)) / sum(map(len, runs))
    longest = max(map(len, runs)) // 2
    apart = np.concatenate([np.diff(own) for own in starts])
    lengths, counts = np.unique(apart[apart <= longest], return_counts=True)
    periods = np.sort(lengths[np.argsort(-counts, kind="stable")[:_MOST_TRIED]]).tolist()
    # A timer's stalls keep time in seconds, and so come a step early or late.
    for leeway in (0, 0.08) if rate else ():
        for period in periods:
            slack = int(np.ceil(leeway * period))
            gaps = np.concatenate(
                [
                    _misses(own, period, len(run) - slack)
                    for own, run in zip(starts, runs, strict=True)
                ]
            )
            hits, luck = int((np.abs(gaps) <= slack).sum()), min(2 * rate * (2 * slack + 1), 1)
            # Two slow steps are no beat, even if every run has them.
            if hits >= max(_KEPT_BEATS * len(gaps), 2 * len(runs)) and (
                stats.binom.sf(hits - 1, len(gaps), luck) < _RISK / longest
            ):
                shift = np.median(gaps[np.abs(gaps) <= 2 * slack])
                return Stalls(round(period + shift), float(np.median(extras)))
    return None


def _misses(starts: Ints, period: int, length: int) -> Ints:
    """For each stall with room after it: how far the nearest one is from a period later."""
    due = starts[starts + period < length] + period
    later = np.minimum(np.searchsorted(starts, due), len(starts) - 1)
    either = np.array([starts[later] - due, starts[np.maximum(later - 1, 0)] - due])
    return np.asarray(np.take_along_axis(either, np.abs(either).argmin(axis=0)[None], axis=0)[0])
