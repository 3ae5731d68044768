"""Tells steps from noise that wanders, in which any stretch seems to have a level of its own."""

from collections.abc import Iterable
from itertools import combinations, pairwise

import numpy as np
from scipy import special
from scipy.stats import rankdata, theilslopes

from varimap.models.stats.excess import MAD_TO_STD
from varimap.models.stats.groups import Floats

_CORRELATIONS = np.r_[0:0.8:0.1, 0.8, 0.85, 0.9, 0.94, 0.97, 0.99]
_RAMP_ENDS = 7


def beyond_wander(values: Floats, cuts: list[int], risk: float) -> list[int]:
    """The cuts that explain more than a first-order autoregression does without them.

    Cuts are dropped one by one, and the set with the best penalised likelihood stays. A steady
    drift has no sudden step, and yet is a change: where a ramp fits best, all its stairs stay.
    """
    if not cuts or _is_plainly_independent(values, cuts):
        return cuts
    size, places = len(values), np.arange(len(values))
    penalty = _by_luck(size, risk / size)
    ends = np.unique(np.linspace(0, size - 1, _RAMP_ENDS).astype(int))
    ramps = [np.clip((places - a) / (b - a), 0, 1) for a, b in combinations(ends, 2)]
    fits = _Fits(_without_wild(values, cuts), [*_stairs(size, cuts), *ramps])
    kept = list(range(len(cuts)))
    path = [(fits.misfit(kept) + penalty * len(kept), kept)]
    while kept:
        misfits = fits.misfits_without_each(kept)
        kept = [each for n, each in enumerate(kept) if n != misfits.argmin()]
        path.append((float(misfits.min()) + penalty * len(kept), kept))
    best, kept = min(path)
    drift = min(fits.misfit([len(cuts) + n]) for n in range(len(ramps))) + penalty
    return cuts if drift < best else [cuts[n] for n in kept]


def is_creeping(values: Floats, risk: float) -> bool:
    """Whether a straight line fits surely better than wandering noise, and better than steps."""
    size, places = len(values), np.arange(len(values))
    # Distances from the line that most points follow, so that a bad night does not hide it.
    line = theilslopes(values).slope * places
    tamed = line + _without_wild(values - line, [])
    fits = _Fits(tamed, [places / size, *_stairs(size, range(1, size))])
    straight = fits.misfit([0])
    if fits.misfit([]) - straight < _by_luck(size, risk):
        return False
    cuts: list[int] = []
    for _ in range(2):
        free = [cut for cut in range(1, size) if cut not in cuts]
        cuts.append(min(free, key=lambda cut: fits.misfit([*cuts, cut])))
        if fits.misfit(cuts) + (len(cuts) - 1) * _by_luck(size, risk) < straight:
            return False
    return True


def _stairs(size: int, cuts: Iterable[int]) -> list[Floats]:
    return [(np.arange(size) >= cut).astype(float) for cut in cuts]


def _by_luck(size: int, chance: float) -> float:
    """The likelihood ratio that one more term reaches with this chance; more in a short series."""
    return float(size * np.log1p(special.stdtrit(size - 3, chance / 2) ** 2 / (size - 3)))


def neighbour_correlation(values: Floats, edges: list[int]) -> float:
    """Of ranks within each level."""
    ranks = np.concatenate(
        [(rankdata(values[a:b]) - 0.5) / (b - a) - 0.5 for a, b in pairwise(edges)]
    )
    return float(ranks[1:] @ ranks[:-1] / max(ranks @ ranks, 1e-12))


def _is_plainly_independent(values: Floats, cuts: list[int]) -> bool:
    """Ranks have then judged the cuts already, and better than a normal likelihood can."""
    size = len(values)
    # Each level that is fitted takes some of the correlation away.
    correlation = neighbour_correlation(values, [0, *cuts, size]) + 3 * (len(cuts) + 1) / size
    return bool(correlation + 2 / np.sqrt(size) < 0.45)


def _without_wild(values: Floats, cuts: list[int]) -> Floats:
    parts = np.split(values, cuts)
    level = np.concatenate([np.full(len(part), np.median(part)) for part in parts])
    distance = np.abs(values - level)
    reach = 3 * max(MAD_TO_STD * np.median(distance), np.quantile(distance, 0.75))
    return np.asarray(np.clip(values, level - reach, level + reach))


class _Fits:
    """Least squares on some of `shapes`, at each correlation of the noise (Prais and Winsten)."""

    def __init__(self, values: Floats, shapes: list[Floats]) -> None:
        self.size = len(values)
        scaled = (values - values.mean()) / (values.std() or 1)
        columns = np.column_stack([*shapes, np.ones(self.size), scaled])
        now, before, first = columns[1:], columns[:-1], np.outer(columns[0], columns[0])
        lagged, r = now.T @ before, _CORRELATIONS[:, None, None]
        self.products = now.T @ now + first - r * (lagged + lagged.T)
        self.products += r**2 * (before.T @ before - first)

    def misfit(self, shapes: list[int]) -> float:
        """-2 log likelihood, at the best correlation."""
        return float(self._misfits(self._solved(shapes)[0][:, None])[0])

    def misfits_without_each(self, shapes: list[int]) -> Floats:
        squares, sizes, inverse = self._solved(shapes)
        added = sizes**2 / np.diagonal(inverse, axis1=1, axis2=2)
        return self._misfits(squares[:, None] + added[:, :-1])

    def _solved(self, shapes: list[int]) -> tuple[Floats, Floats, Floats]:
        chosen = [*shapes, -2]
        inverse = np.linalg.inv(self.products[:, chosen][:, :, chosen])
        moments = self.products[:, chosen, -1]
        sizes = np.einsum("rij,rj->ri", inverse, moments)
        return self.products[:, -1, -1] - np.sum(sizes * moments, axis=1), sizes, inverse

    def _misfits(self, squares: Floats) -> Floats:
        first_point = np.log1p(-(_CORRELATIONS[:, None] ** 2))
        return np.asarray((self.size * np.log(np.maximum(squares, 1e-9)) - first_point).min(axis=0))
