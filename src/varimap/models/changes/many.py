"""Changes of level and of variability in many series, with one risk for them all."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from varimap.models.changes.evidence import strongest
from varimap.models.changes.steps import RISK, on_log_scale, steps
from varimap.models.stats.groups import Floats, ratio

_FALSE_SHARE = 0.025
"""For level, and again for variability."""
_SPREAD_FACTOR = 1.5
_BRIEF_DEVIATIONS = 5


class Series(NamedTuple):
    steps: list[int]
    level: Floats
    """At each point, the median of its stretch."""
    brief: NDArray[np.bool_]
    """The points that lie far from their level, without starting a new one."""
    spread_steps: list[int]
    spread: Floats
    """At each point, its stretch's typical variability, as a share."""
    wanders: bool
    """Whether it has no step, and yet its level surely moves by more than the tolerance."""


def changes_in_many(
    series: Sequence[Floats], spreads: Sequence[Floats], tolerance: float
) -> list[Series]:
    """`spreads` has each point's coefficient of variation, or NaN where its runs were too few.

    Where most are NaN, variability is the distance of the points from their level.
    """
    cuts, uneven = _steps_in_many([on_log_scale(values) for values in series], by_size=True)
    cuts = [_large(*pair, 1 + tolerance) for pair in zip(series, cuts, strict=True)]
    levels = [_medians(*pair) for pair in zip(series, cuts, strict=True)]
    scatters = [
        spread if np.isfinite(spread).mean() > 0.5 else ratio(np.abs(values - level), level)
        for values, level, spread in zip(series, levels, spreads, strict=True)
    ]
    spread_cuts = _steps_in_many(scatters, by_size=False)[0]
    found = []
    for n, (values, scatter) in enumerate(zip(series, scatters, strict=True)):
        kept = _large(scatter, spread_cuts[n], _SPREAD_FACTOR)
        distance = np.abs(values - levels[n])
        least = _BRIEF_DEVIATIONS * tolerance * np.abs(levels[n])
        brief = distance > np.maximum(_furthest_by_chance(distance, cuts[n]), least)
        wanders = uneven[n] and not cuts[n] and _moves(values, tolerance)
        found.append(Series(cuts[n], levels[n], brief, kept, _medians(scatter, kept), wanders))
    return found


def _moves(values: Floats, tolerance: float) -> bool:
    fifths = [np.median(part) for part in np.array_split(values[np.isfinite(values)], 5)]
    return bool(np.ptp(fifths) > tolerance * np.abs(fifths).min())


def _furthest_by_chance(distance: Floats, cuts: list[int]) -> Floats:
    """Five robust deviations, or Student's bound where a short stretch fixes them poorly.

    A median deviation of n points is as sure as a standard deviation of 0.37 n.
    """
    sizes = np.diff([0, *cuts, len(distance)])
    deviations = np.maximum(stdtrit(0.37 * sizes, 0.998), _BRIEF_DEVIATIONS)
    return np.asarray(np.repeat(deviations, sizes) * 1.48 * _medians(distance, cuts))


def _steps_in_many(
    series: Sequence[Floats], *, by_size: bool
) -> tuple[list[list[int]], list[bool]]:
    """Only the series that pass Benjamini and Hochberg's rule are split, and at its threshold.

    Gives the cuts, and whether each series passed.
    """
    known = [np.flatnonzero(np.isfinite(values)) for values in series]
    series = [values[places] for values, places in zip(series, known, strict=True)]
    chances = np.array([strongest(values, by_size=by_size).chance for values in series])
    thresholds = _FALSE_SHARE * np.arange(1, len(series) + 1) / len(series)
    risk = min(thresholds[np.sort(chances) <= thresholds].max(initial=0), RISK)
    passed = [bool(risk and chance <= risk) for chance in chances]
    cuts: list[list[int]] = [
        places[steps(values, risk, by_size=by_size)].tolist() if split else []
        for values, places, split in zip(series, known, passed, strict=True)
    ]
    return cuts, passed


def _medians(values: Floats, cuts: list[int]) -> Floats:
    parts = [values[a:b] for a, b in pairwise([0, *cuts, len(values)])]
    known = (part[np.isfinite(part)] for part in parts)
    medians = [np.median(part) if len(part) else np.nan for part in known]
    return np.repeat(medians, [len(part) for part in parts])


def _large(values: Floats, cuts: list[int], factor: float) -> list[int]:
    """Without the cuts across which the median changes by less than `factor`, smallest first."""
    cuts = list(cuts)
    while cuts:
        level = _medians(values, cuts)
        before, after = level[np.array(cuts) - 1], level[cuts]
        excess = np.abs(after - before) - (factor - 1) * np.minimum(np.abs(before), np.abs(after))
        if excess.min() > 0:
            break
        del cuts[int(excess.argmin())]
    return cuts
