"""Which days were bad, and which series suffered on them.

A day must pass two tests. It is far worse than days vary, which noise that all series share
cannot pass. And more series suffer than would by coincidence, which a few wild runs cannot pass.
A grave day needs only the second, and one series alone can make a spell.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from varimap.models.stats.groups import Floats, Ints

Marks = NDArray[np.bool_]

_RISK = 0.05
_RISK_BESIDE_A_BAD_DAY = 0.02
_DEVIATIONS = 2.5
_GRAVE, _GRAVE_DEVIATIONS, _FEWEST_GRAVE = np.log(1.5), 3, 3
_FEWEST_VALUES = 8
_SHORTEST_ALONE = 3
_LONGEST_GAP = 3
"""In days: a weekend without runs does not end a spell."""


class Verdicts(NamedTuple):
    suffered: Marks
    """By series and day."""
    bad: Marks
    spell: Ints
    """For each day its spell's number from 1, or 0. A spell has two bad days at least."""


def judge_days(excess: Floats, broken: Marks, dates: Ints, least: float) -> Verdicts:
    """`excess` is each series' logarithm of cost above its usual level, by day, or NaN.

    `broken` marks where runs failed unusually often. `dates` counts days from any origin. No
    series suffers by less than `least`.
    """
    scores = np.where(broken, np.inf, [_in_deviations(row, least) for row in excess])
    suffered = broken | ((scores > _DEVIATIONS) & (excess > least))
    ran = ~np.isnan(scores)
    far, together = _chance_of_days(scores), _chance_of_counts(suffered, ran)
    # Where trouble is common it becomes part of how days vary, and a grave day is no less bad.
    grave = (suffered & ~(excess < _GRAVE) & (scores > _GRAVE_DEVIATIONS)).sum(axis=0)
    is_grave = grave >= max(np.median(ran.sum(axis=0)) / 2, _FEWEST_GRAVE)
    bad = (discoveries(far, _RISK) | is_grave) & discoveries(together, _RISK)
    for own, marks in zip(scores, suffered, strict=True):
        bad |= _own_spells(own, marks, dates, _RISK / len(scores))
    doubtful = np.maximum(far, together) <= _RISK_BESIDE_A_BAD_DAY
    stretch = _stretches(bad | doubtful, dates)
    bad = (stretch > 0) & np.isin(stretch, stretch[bad])
    return Verdicts(suffered, bad, _spells(bad, dates))


def unusual_failures(failed: Ints, tried: Ints) -> Marks:
    """Where half of a day's tries failed or surely more than usual, unless most days are so."""
    share = np.where(tried > 0, failed / np.maximum(tried, 1), np.nan)
    rate = failed.sum(axis=1, keepdims=True) / tried.sum(axis=1, keepdims=True)
    surely = (failed > 0) & (special.bdtrc(failed - 1, tried, rate) < 1e-3)
    return np.asarray(((share >= 0.5) & (np.nanmedian(share, axis=1)[:, None] < 0.5)) | surely)


def tail_chances(values: Floats) -> Floats:
    """The chance of so high a value, if values thin out exponentially, which allows for skew.

    How fast is read from the rest of the top third, and again from the middle, which a system
    that is often in trouble leaves alone. Spacings times their ranks are independent exponentials
    (Renyi), so the predictive distribution is Lomax's.
    """
    chances = np.where(values == np.inf, 0.0, 1.0)
    finite = np.flatnonzero(np.isfinite(values))
    if (size := len(finite)) < _FEWEST_VALUES:
        return chances
    order = finite[np.argsort(-values[finite], kind="stable")]
    ranked, judged = values[order], size // 4
    totals = np.r_[0, np.cumsum(-np.diff(ranked) * np.arange(1, size))]

    def by_spacings(first: Ints | int, last: int) -> Floats:
        height = (ranked[:judged] - ranked[last]) / np.maximum(totals[last] - totals[first], 1e-9)
        return np.asarray((last + 1) / (size + 1) * (1 + height) ** (first - last))

    top = by_spacings(np.arange(1, judged + 1), max(size // 3, min(10, size // 2)))
    own = np.minimum(top, by_spacings(judged, 3 * size // 4))
    chances[order[:judged]] = np.minimum.accumulate(own[::-1])[::-1]
    return chances


def _in_deviations(excess: Floats, least: float) -> Floats:
    """The scatter is that of the worse side, and never so small that `least` is wildly far."""
    if not np.isfinite(excess).any():
        return excess
    middle, upper = np.nanquantile(excess, [0.5, 0.75])
    return np.asarray((excess - middle) / max((upper - middle) / 0.6745, least / 10, 1e-9))


def _chance_of_days(scores: Floats) -> Floats:
    """By a day's middle series, the one a quarter from the worst, and its second worst."""
    ran, days = (~np.isnan(scores)).sum(axis=0), np.arange(scores.shape[1])
    worst_first = -np.sort(-scores, axis=0)
    second = np.clip(ran - 1, 0, 1)
    places = np.unique([ran // 2, np.maximum(ran // 4, second), second], axis=0)
    chances = [tail_chances(worst_first[place, days]) for place in places]
    return np.asarray(np.minimum(len(places) * np.min(chances, axis=0), 1))


def _chance_of_counts(suffered: Marks, ran: Marks) -> Floats:
    """That so many suffer at once, were each to do so independently, as often as it does."""
    counts = suffered.sum(axis=0)
    rates = suffered.sum(axis=1) / np.maximum(ran.sum(axis=1), 1)
    reached = np.zeros((counts.max() + 1, len(counts)))
    """The chance of at least so many, among the series taken so far."""
    reached[0] = 1
    for rate in rates[:, None] * ran:
        reached[1:] += rate * (reached[:-1] - reached[1:])
    chances = reached[counts, np.arange(len(counts))]
    # One or two series cannot show a coincidence. It is enough that both suffer.
    usual = np.median(ran.sum(axis=0))
    return np.where((usual <= 2) & (counts >= max(usual, 1)), 0, chances)


def _own_spells(scores: Floats, suffered: Marks, dates: Ints, risk: float) -> Marks:
    """The days on which one series stayed far worse, for longer than its wild days explain."""
    found, ran = np.zeros(len(dates), dtype=bool), np.flatnonzero(~np.isnan(scores))
    far = suffered[ran] & discoveries(tail_chances(scores[ran]), risk)
    stretch = _stretches(far, dates[ran])
    for number, length in enumerate(np.bincount(stretch)[1:], start=1):
        days = ran[stretch == number]
        rate = ((scores >= scores[days].min() / 2).sum() - length + 1) / len(ran)
        found[days] = length >= _SHORTEST_ALONE and len(ran) * rate**length <= risk
    return found


def discoveries(chances: Floats, risk: float) -> Marks:
    """Benjamini and Hochberg's rule."""
    ordered = np.sort(chances)
    passing = ordered[ordered <= risk * np.arange(1, len(ordered) + 1) / len(ordered)]
    return np.asarray(chances <= passing.max(initial=-1))


def _stretches(marked: Marks, dates: Ints) -> Ints:
    """Numbers each row of marked days from 1."""
    goes_on = np.r_[False, marked[:-1] & (np.diff(dates) <= _LONGEST_GAP)][: len(marked)]
    return np.asarray(np.cumsum(marked & ~goes_on) * marked)


def _spells(bad: Marks, dates: Ints) -> Ints:
    """One good day between two bad ones is part of their spell."""
    bridged = bad.copy()
    bridged[1:-1] |= bad[:-2] & bad[2:] & (dates[2:] - dates[:-2] <= _LONGEST_GAP)
    stretch = _stretches(bridged, dates)
    long = (np.bincount(stretch)[stretch] > 1) & bridged
    return np.asarray(np.where(long, np.searchsorted(np.unique(stretch[long]), stretch) + 1, 0))
