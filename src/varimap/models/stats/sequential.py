"""Intervals for the ratio of two commands' times that hold however often they are looked at.

Each pair of runs is made in random order and gives d = log(second / first). If the commands are
equal, the sign of d is the toss of a coin, whatever the skew, drift or autocorrelation of the
times. So for an odd function g within [-1, 1], and a stake s below 1, the product of 1 + s g(d) is
a fair game, which by Ville's inequality ever reaches 1 / risk with chance `risk` at most. The
interval holds the shifts of d for which neither the bet on "above" nor that on "below" has won.
See Waudby-Smith and Ramdas (2024), JRSS B 86, for confidence sequences by betting.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from varimap.models.stats.comparison import ratio_of_means, verdicts
from varimap.models.stats.groups import Floats, Groups

PAIRS_FOR_A_VERDICT = 30
"""A run that is slow one time in eight is missed by so many in under 2% of races."""
_STAKES = np.array([0.06, 0.15, 0.3, 0.55, 0.95])[:, None]
_FURTHEST = 30.0


class Ratio(NamedTuple):
    value: float
    lower: float
    upper: float

    def verdict(self, tolerance: float) -> str:
        return str(verdicts(self.lower, self.upper, tolerance, "lower"))


def is_above(gaps: Floats, shift: float = 0, risk: float = 0.05) -> bool:
    """Whether the bet that the gaps centre above `shift` has won, with half of the risk."""
    winnings = np.log1p(_STAKES * _bounded(gaps - shift)).sum(axis=1)
    return bool(np.logaddexp.reduce(winnings) >= math.log(2 * len(_STAKES) / risk))


def is_settled(gaps: Floats, tolerance: float) -> bool:
    """Whether the ratio surely differs from 1, or surely lies within the tolerance."""
    within = is_above(gaps, math.log1p(-tolerance)) and is_above(-gaps, -math.log1p(tolerance))
    return within or is_above(gaps) or is_above(-gaps)


def typical_ratio(gaps: Floats, tolerance: float) -> Ratio:
    """With its 95% interval, which is 0 to infinity while the pairs are too few."""
    lower = _bound(gaps, math.log1p(-tolerance))
    upper = -_bound(-gaps, -math.log1p(tolerance))
    centre = _last(lambda shift: _bounded(gaps - shift).sum() > 0, gaps.min(), gaps.max())
    return Ratio(math.exp(min(max(centre, lower), upper)), math.exp(lower), math.exp(upper))


def total_ratio(times: Floats) -> Ratio:
    """Of the two columns' total times, which a rare slow run moves as it would in real use.

    The interval is Student's, with room for such runs. It is looked at again and again, so each
    look takes a smaller risk than the last: 1% at 30 pairs, falling as 1 / sqrt(pairs).
    """
    count = len(times)
    old, new = (Groups(each, np.zeros(count), 1, np.arange(count)) for each in times.T)
    found = ratio_of_means(old, new, 1 - 0.01 * math.sqrt(PAIRS_FOR_A_VERDICT / count))
    value, lower, upper = (float(each[0]) for each in found)
    return Ratio(value, lower, upper) if lower <= upper else Ratio(value, 0, math.inf)


def gaps_of(times: Floats) -> Floats:
    return np.diff(np.log(times)).ravel()


def verdict(times: Floats, tolerance: float) -> str:
    """That of the totals, once the typical pair is settled too. A row of `times` is a pair."""
    if len(times) < PAIRS_FOR_A_VERDICT or not is_settled(gaps_of(times), tolerance):
        return "too few runs"
    return total_ratio(times).verdict(tolerance)


def pairs_needed(times: Floats, tolerance: float) -> float:
    """Roughly how many pairs a verdict takes, if the ratios and the scatter stay as they are."""
    gaps, means = gaps_of(times), times.mean(axis=0)
    centre = float(np.median(gaps))
    typical = centre, 1.25 * float(np.abs(gaps - centre).mean())
    total = math.log(means[1] / means[0]), float(np.diff(times / means).std())
    needed = (
        (3.3 * scatter / max(abs(middle), math.log1p(tolerance) - abs(middle), 1e-9)) ** 2
        for middle, scatter in (typical, total)
    )
    return max(*needed, 1.25 * len(gaps), PAIRS_FOR_A_VERDICT)


def _bounded(gaps: Floats) -> Floats:
    """Scaled by the sizes so far, which say nothing of the signs, and clipped."""
    logs = np.log(np.maximum(np.abs(gaps), 1e-9))
    scale = 1.3 * np.exp(np.cumsum(logs) / np.arange(1, len(gaps) + 1))
    return np.asarray(np.clip(gaps / scale, -1, 1))


def _bound(gaps: Floats, edge: float) -> float:
    """The lower bound. It is sought between the shifts that `is_settled` tests, so both agree."""
    for low, high in ((0, _FURTHEST), (edge, 0), (-_FURTHEST, edge)):
        if is_above(gaps, low):
            return _last(lambda shift: is_above(gaps, shift), low, high) + 1e-15
    return -math.inf


def _last(holds: Callable[[float], object], low: float, high: float) -> float:
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
