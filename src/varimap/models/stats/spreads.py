"""Groups' spreads on a log scale, and how much of their scatter is only sampling error."""

from typing import NamedTuple

import numpy as np
from scipy import special

from varimap.models.stats.blocks import Blocks
from varimap.models.stats.groups import Floats, Groups, Ints, ratio


class LogSpreads(NamedTuple):
    rows: Ints
    """The groups that have a spread above zero."""
    values: Floats
    weights: Floats
    """Each group's n - 1."""
    noise: float
    """The weighted mean square that sampling alone gives; NaN if the groups are too small."""
    noise_freedom: float

    def differ(self) -> bool:
        """Whether the spreads scatter more than sampling explains: an F test at 5%."""
        if len(self.rows) < 2 or not self.noise > 0:
            return False
        centred = self.values - np.average(self.values, weights=self.weights)
        f = self.weights @ centred**2 / (len(self.rows) - 1) / self.noise
        return bool(special.fdtrc(len(self.rows) - 1, self.noise_freedom, f) < 0.05)


def log_spreads_without_each(blocks: Blocks, *, relative: bool) -> Floats:
    """For each cell, how far its group's log spread moves when it is left out; 0 if not known."""
    groups, cells, owner = blocks.groups, blocks.cells, blocks.owner
    rest = groups.count[owner] - cells.count
    shift = -ratio(cells.total(groups.residuals), rest)
    squares = groups.total(groups.residuals**2)[owner]
    left = np.maximum(squares - cells.total(groups.residuals**2) - rest * shift**2, 1e-4 * squares)
    change = ratio(np.sqrt(ratio(left, rest - 1)), groups.std[owner])
    if relative:
        change = ratio(change * groups.mean[owner], groups.mean[owner] + shift)
    return np.log(np.where(change > 0, change, 1))


def log_spreads(groups: Groups, *, relative: bool) -> LogSpreads:
    """The log of each group's `std`, or of its `cv` if `relative`.

    The log of s is too low by about 1 / (2 (n - 1)), which would make the number of runs look like
    an effect. For normal runs the exact amount is (digamma(v) - log v) / 2, with v = (n - 1) / 2.
    The noise is a jackknife's: over blocks where there are three or more, and else over runs.
    It overstates the variance of log s (Efron and Stein, 1981), in simulations of light and heavy
    tails by at least (n - 1/2) / (n - 2). That much is taken off, or few runs would show nothing.
    """
    spread = groups.cv if relative else groups.std
    rows = np.flatnonzero(spread > 0)
    weights = groups.count[rows].astype(np.float64) - 1
    values = np.log(spread[rows]) - (special.digamma(weights / 2) - np.log(weights / 2)) / 2
    blocks = Blocks(groups)
    if blocks.count.max() < 3:
        blocks = Blocks(Groups(groups.values, groups.group, groups.size))
    variances = blocks.variance_of_log_spread(relative=relative)[rows]
    variances *= (weights - 1) / (weights + 0.5)
    known = np.isfinite(variances)
    if not known.any():
        return LogSpreads(rows, values, weights, np.nan, 0)
    # Half the usual degrees of freedom, since a variance of variances is less sure than one of
    # values.
    freedom = float(blocks.freedom[rows][known].sum()) / 2
    return LogSpreads(rows, values, weights, float(np.mean((weights * variances)[known])), freedom)
