"""What a group's runs may not have shown: the rare slow run, and the long tail of a skewed time.

A sample that missed its tail looks steadier than it is, so its own scatter cannot allow for that.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from varimap.models.stats.groups import Floats, Groups, ratio

_MAD_TO_STD = 1.4826
_FEWEST_RUNS = 5
_LEAST_DEPARTURE = np.log(1.25)


class Allowance(NamedTuple):
    """How much more each group's rare runs could add, beyond those that it has shown."""

    mean: Floats
    variance: Floats
    unseen: np.ndarray
    """Whether the group has shown none, so that its own scatter holds nothing of them."""


class Tails:
    """For groups with no negative value. The others get no allowance."""

    def __init__(self, groups: Groups) -> None:
        self.groups = groups
        usable = groups.quantile(0) >= 0
        self._median = np.where(usable & (groups.quantile(0.5) > 0), groups.quantile(0.5), np.nan)
        self._departures = groups.values / self._median[groups.group] - 1
        self._logs = np.log(np.maximum(1 + self._departures, 1e-9))

    def rare_runs(self, way: int, tail: float) -> Allowance:
        """For runs far above the median (`way` is 1) or far below it (-1).

        A group that has such runs gets Jeffreys' upper bound on their share. One that has none
        gets a bound from the share and size that they have in all groups together, through a beta
        prior that is weaker the more unevenly they fall.
        """
        groups, rare = self.groups, self._is_rare & (way * self._logs > 0)
        runs, count = groups.count, groups.total(rare)
        if not rare.any():
            return Allowance(np.zeros(groups.size), np.zeros(groups.size), count == 0)
        own = special.betaincinv(count + 0.5, runs - count + 0.5, 1 - tail) - ratio(count, runs)
        share = count.sum() / runs.sum()
        unevenness = np.sum((count - runs * share) ** 2 - count) / np.sum((runs * share) ** 2)
        weight = 1 / max(unevenness, 1)
        pooled = special.betaincinv(weight, runs + weight * (1 - share) / share, 1 - tail)
        more = np.where(count > 0, own, np.minimum(own, pooled))
        sizes = Groups(np.where(rare, np.abs(self._departures), np.nan), groups.group, groups.size)
        # The median size, so that one run that hung for an hour does not blur every other group.
        size = np.where(count > 0, sizes.mean, np.median(sizes.values)) * self._median
        return Allowance(np.nan_to_num(more * size), np.nan_to_num(more * size**2), count == 0)

    @cached_property
    def _is_rare(self) -> np.ndarray:
        """Further from the median, on a log scale, than one normal run in 5,000 would seem.

        A median deviation of n runs is as sure as a standard deviation of 0.37 n. Where n is small,
        the noisiest groups set the limit instead.
        """
        groups, distance = self.groups, np.abs(self._logs)
        scale = _MAD_TO_STD * Groups(distance, groups.group, groups.size).quantile(0.5)
        scale[groups.count < _FEWEST_RUNS] = np.nan
        if np.isnan(scale).all():
            return np.zeros(len(distance), dtype=bool)
        sizes, size_of = np.unique(groups.count, return_inverse=True)
        limit = -special.stdtrit(0.37 * np.maximum(sizes, 1), 1e-4)[size_of] * scale
        limit = np.minimum(limit, 8 * np.maximum(scale, np.nanquantile(scale, 0.9)))
        return np.asarray(distance > np.maximum(limit, _LEAST_DEPARTURE)[groups.group])

    def lognormal_bounds(self, runs: Floats, tail: float) -> tuple[Floats, Floats]:
        """Upper bounds on the mean and the standard deviation, if the values are lognormal.

        `runs` is how many independent runs each group is worth. The errors of the logs' mean m and
        variance v add in quadrature (Zou, Huo and Taleban, 2009, Environmetrics 20), in the
        log of the mean, m + v / 2, and of the deviation, m + v / 2 + log(e^v - 1) / 2.
        They are NaN for a group that does not look so.
        """
        logs, freedom = self._skewed_logs, np.maximum(runs - 1, 1)
        variance = np.where(logs.std > 0, logs.std**2, np.nan)
        of_centre = -special.stdtrit(freedom, tail) * np.sqrt(variance / runs)
        widest = np.minimum(variance * freedom / special.chdtri(freedom, 1 - tail), 50)

        def bound(part: Floats, at_widest: Floats) -> Floats:
            error = np.hypot(of_centre, at_widest - part)
            return np.asarray(self._median * np.exp(np.minimum(logs.mean + part + error, 50)))

        spreads = (each / 2 + np.log(np.expm1(each)) / 2 for each in (variance, widest))
        return bound(variance / 2, widest / 2), bound(*spreads)

    @cached_property
    def _skewed_logs(self) -> Groups:
        """The logs of the groups that could be lognormal.

        Such a group leans upwards, or most groups do, and its logs do not surely lean downwards.
        """
        groups = self.groups
        logs, own = Groups(self._logs, groups.group, groups.size), _skewness(groups)
        known = own[np.isfinite(own)]
        leans_up = (own > 0) | (len(known) > 0 and np.median(known) > 0.3)
        fits = leans_up & (_skewness(logs) > -2.3 * np.sqrt(6 / (groups.count + 6)))
        return Groups(np.where(fits[groups.group], self._logs, np.nan), groups.group, groups.size)


def _skewness(groups: Groups) -> Floats:
    scaled = ratio(groups.residuals, groups.std[groups.group])
    return ratio(groups.total(scaled * scaled * scaled), groups.count)
