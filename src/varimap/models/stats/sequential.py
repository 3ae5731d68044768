"""An interval for the ratio of two commands' times that holds however often it is looked at.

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

from varimap.models.stats.groups import Floats

FEWEST_PAIRS = 10
"""With fewer, the interval lacks a bound."""
_STAKES = np.array([0.06, 0.15, 0.3, 0.55, 0.95])[:, None]
_FURTHEST = 30.0


class Ratio(NamedTuple):
    value: float
    lower: float
    upper: float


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


def pairs_needed(gaps: Floats, tolerance: float) -> float:
    """Roughly how many pairs a verdict takes, if the ratio and the scatter stay as they are."""
    centre = float(np.median(gaps))
    scatter = 1.25 * float(np.abs(gaps - centre).mean())
    room = max(abs(centre), math.log1p(tolerance) - abs(centre), 1e-9)
    return max((3.3 * scatter / room) ** 2, 1.25 * len(gaps), FEWEST_PAIRS + 2)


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
