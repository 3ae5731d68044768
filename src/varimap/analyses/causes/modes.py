"""What tells a configuration's slow mode from its fast one."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from varimap.analyses.causes.explanation import Explanation
from varimap.analyses.causes.tables import excesses
from varimap.analyses.mixtures.each import Observed
from varimap.analyses.mixtures.shapes import LEAST_DIP, LEAST_MODE_RUNS, LEAST_MODE_SHARE
from varimap.models.stats.groups import Floats, Ints

_MOST_TO_FIT = 2000


class Modes(NamedTuple):
    slow: NDArray[np.bool_]
    """For each of the configuration's runs."""
    cause: str
    share_of_gap: float


def modes_of(found: Explanation, rows: Ints) -> Modes | None:
    """By the mixture that `mixtures` would choose. None if that has one mode."""
    values, outcome = found.values[rows], found.outcome[rows]
    if Observed(values, None).obstacle or not (cuts := _dips(values)):
        return None
    sides = [side for cut in cuts if (side := values > cut).any() and not side.all()]
    if not sides:
        return None
    above = max(sides, key=lambda side: outcome[side].sum() ** 2 / side.mean() / (~side).mean())
    slow = above if outcome[above].sum() > 0 else ~above
    added = excesses(found, rows)
    gaps = added[slow].mean() - added[~slow].mean()
    return Modes(slow, str(gaps.idxmax()), min(float(gaps.max() / gaps.sum()), 1))


def _dips(values: Floats) -> list[float]:
    from varimap.models.distributions.mixture import find_modes
    from varimap.models.distributions.mixture_fit import fit_mixture

    best = fit_mixture(values[:: 1 + len(values) // _MOST_TO_FIT])
    peaks = find_modes(best, max(LEAST_MODE_SHARE, LEAST_MODE_RUNS / len(values)), LEAST_DIP)
    grids = (np.linspace(low, high, 200) for low, high in pairwise(peaks))
    return [float(grid[np.diff(best.cdf(grid)).argmin()]) for grid in grids]
