"""How far two campaigns differ when nothing has changed."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import special

from varimap.models.changes.steps import RISK, steps
from varimap.models.stats.groups import Floats, Groups, Ints, ratio

_FEWEST_FOR_STEPS = 6
_BEYOND_ANY_NIGHT = np.log(2.5)
"""A few campaigns cannot bound their scatter. Unless they show it, it is taken to be under this."""


class Scatter(NamedTuple):
    std: Floats
    """Of the log of a campaign's value, for each series. NaN where no two show it."""
    freedom: Floats

    def reach(self, confidence: float) -> Floats:
        """Student's bound on the log of the ratio of two campaigns."""
        error = np.sqrt(2) * self.std
        reach = special.stdtrit(self.freedom, (1 + confidence) / 2) * error
        return np.asarray(np.minimum(reach, np.maximum(_BEYOND_ANY_NIGHT, 4 * error)))


def scatter_of(logs: Floats, series: Ints, size: int) -> Scatter:
    """`logs` are in order within each series. A lasting step is a change, and not scatter."""
    order = np.argsort(series, kind="stable")
    logs, series = logs[order], series[order]
    starts = np.diff(series, prepend=-1) != 0
    edges = np.r_[np.flatnonzero(starts), len(logs)]
    for start, end in pairwise(edges):
        if end - start >= _FEWEST_FOR_STEPS:
            starts[start + np.array(steps(logs[start:end], RISK), dtype=np.intp)] = True
        else:
            starts[start + 1 : end] = np.abs(np.diff(logs[start:end])) > _BEYOND_ANY_NIGHT
    levels = Groups(logs, np.cumsum(starts) - 1, int(starts.sum()))
    freedom = np.bincount(series, ~starts, size).astype(float)
    return Scatter(np.sqrt(ratio(np.bincount(series, levels.residuals**2, size), freedom)), freedom)
