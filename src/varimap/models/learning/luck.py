"""How much of a measurement's distance from the model is real, and how much is luck.

The best of many noisy measurements is mostly the luckiest. So each is pulled toward a prediction
that never saw it, by as much as the noise explains such distances in all of them together. An
estimate of this kind (empirical Bayes) stays fair when it is picked for being the best: Efron,
"Tweedie's formula and selection bias", JASA 106, 2011.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from varimap.models.maps.scales import Floats, Response, batches
from varimap.models.stats.groups import Ints, ratio
from varimap.models.stats.long_run import Tries

_PARTS = 8
BORROWED_FREEDOM = 4  # the other configurations count as this many parts of one's own
_TAIL = 3  # Student's degrees of freedom: a few settings really are far from the model
_ENOUGH_TO_JUDGE = 2000
_FREEDOM_OF_A_GUESS = 10


class Estimates(NamedTuple):
    """A statistic of each configuration."""

    values: Floats
    noise: Floats
    """Its variance on the scale of `Response(values)`. NaN if no configuration shows it."""
    freedom: Floats
    """The degrees of freedom that each gave to `noise`."""


def measured(tries: Tries, statistic: Callable[[Tries], Floats], rows: Ints) -> Estimates:
    """The configurations of `rows`, with noise from leaving out each block, or each few runs."""
    values, part = statistic(tries)[rows], _parts(tries)
    response, changes = Response(values), np.full((_PARTS, len(rows)), np.nan)
    for number in np.unique(part):
        present = np.bincount(tries.group[part == number], minlength=tries.size)[rows] > 0
        with np.errstate(divide="ignore", invalid="ignore"):
            change = response(statistic(_taken(tries, part != number))[rows]) - response(values)
        changes[number] = np.where(present, change, np.nan)
    known = np.isfinite(changes)
    changes, count = np.where(known, changes, 0), known.sum(axis=0)
    # A block that slows every setting alike changes no comparison.
    others = known.sum(axis=1, keepdims=True) - 1
    shared = np.nan_to_num(ratio(changes.sum(axis=1, keepdims=True), others + 1))
    changes = known * (changes - shared) * np.sqrt(np.nan_to_num(ratio(others + 1, others)))
    changes = known * (changes - np.nan_to_num(ratio(changes.sum(axis=0), count)))
    freedom = np.maximum(count - 1.0, 0)
    own = np.nan_to_num(ratio(freedom * (changes**2).sum(axis=0), count))
    # A few runs can agree by chance, so each variance is blended with that of the others.
    runs = np.bincount(tries.group, minlength=tries.size)[rows]
    usual = ratio(np.sum(freedom * own * runs), freedom.sum()) / runs
    noise = (freedom * own + BORROWED_FREEDOM * usual) / (freedom + BORROWED_FREEDOM)
    return Estimates(values, noise, freedom)


def _parts(tries: Tries) -> Ints:
    if tries.block is not None:
        cells = np.unique(tries.group * _PARTS + tries.block % _PARTS)
        if len(cells) >= 1.5 * tries.size:
            return tries.block % _PARTS
    order = np.argsort(tries.group, kind="stable")
    place = np.arange(len(order)) - np.searchsorted(tries.group[order], tries.group[order])
    return np.asarray(place[np.argsort(order)] % _PARTS)


def _taken(tries: Tries, rows: NDArray[np.bool_]) -> Tries:
    columns = tries.values[rows], tries.bad[rows], tries.seconds[rows], tries.group[rows]
    return Tries(*columns, tries.size)


class Real(NamedTuple):
    """What is left of each distance once luck is taken out."""

    distance: Floats
    variance: Floats
    share: Floats
    """The part of the distance that is real."""


def without_luck(distances: Floats, noise: Floats, freedom: float, unexplained: float = 0) -> Real:
    """Each distance is a real part plus normal noise, whose variances have `freedom` in all.

    The real parts follow Student's t with an unknown scale. That scale, and a common error in the
    noise's size, are averaged over in proportion to their likelihood.

    With no `freedom`, the noise is taken for what a model leaves `unexplained`, if that is known.
    """
    size = float(np.mean(distances**2))
    if not size or not freedom:
        # With one run of each setting, luck cannot be told from a real difference. The range is
        # wide enough for none of each difference to be real, or all.
        share = np.full(len(distances), 1 / 3)
        if size and unexplained:
            guess = np.full(len(distances), unexplained)
            share = without_luck(distances, guess, _FREEDOM_OF_A_GUESS).share
        doubt = (np.maximum(share, 1 - share) * distances) ** 2
        return Real(share * distances, 0.28 * doubt + size / 6, share)
    # Student's t is a normal whose variance is itself drawn, here from a grid.
    variances, scales = size * np.geomspace(1e-5, 1e3, 49), size * np.geomspace(1e-4, 4, 33)
    ratios = scales[:, None] / variances
    mixing = softmax(_TAIL / 2 * (np.log(ratios) - ratios), axis=1)
    steps = np.linspace(-2, 2, 5)
    errors = np.exp(steps * np.sqrt(2 / freedom + 0.02))
    some = slice(None, None, 1 + len(distances) // _ENOUGH_TO_JUDGE)
    totals = variances[:, None] + errors[:, None, None] * noise[some]
    fit = np.log(mixing @ _density(distances[some], totals)).sum(axis=2)
    prior = softmax(fit + np.log(scales) / 4 - steps[:, None] ** 2 / 2) @ mixing
    real = np.empty((3, len(distances)))
    for rows in batches(len(distances), prior.size):
        luck = errors[:, None, None] * noise[rows]
        totals = variances[:, None] + luck
        weights = prior[..., None] * _density(distances[rows], totals)
        weights /= weights.sum(axis=(0, 1))
        share = variances[:, None] / totals
        mean = (weights * share).sum(axis=(0, 1))
        spread = share * luck + (distances[rows] * (share - mean)) ** 2
        real[:, rows] = mean * distances[rows], (weights * spread).sum(axis=(0, 1)), mean
    return Real(*real)


def trust(predicted: Floats, values: Floats) -> float:
    """The share, from 0 to 1, of predicted differences that held-out values bear out."""
    return float(
        np.clip(np.nan_to_num(ratio(predicted @ values, predicted @ predicted), nan=1), 0, 1)
    )


def _density(values: Floats, variances: Floats) -> Floats:
    return np.asarray(np.exp(-(values**2) / (2 * variances)) / np.sqrt(variances) + 1e-200)
