"""Confidence intervals for many groups at once, allowing for blocks.

Runs in one block share the machine's state, so they say less than as many independent runs. Each
interval is the wider, on each side, of two: one for independent runs, and one in which the block
is the unit. With few blocks the second alone is now and then narrow by luck.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from varimap.models.stats.blocks import Blocks
from varimap.models.stats.groups import Floats, Groups, ratio

FEWEST_FOR_SPREAD = 5


class Interval(NamedTuple):
    """A bound is NaN where the data cannot support it."""

    lower: Floats
    upper: Floats


class Intervals:
    """Intervals for what each group's statistics would be over very many blocks.

    Groups without blocks are taken to hold independent values. A group whose values all lie in one
    block, or are all equal, has no intervals: it does not show how far they can vary.
    """

    def __init__(self, groups: Groups, confidence: float = 0.95) -> None:
        self.groups, self.tail = groups, (1 - confidence) / 2
        self.blocks = None if groups.block is None else Blocks(groups)
        self._supported = groups.std > 0
        if self.blocks:
            self._supported &= self.blocks.count > 1

    def mean(self) -> Interval:
        """Student's interval: on the runs, and on the blocks' means."""
        return self._masked(self.groups.mean - self._reach, self.groups.mean + self._reach)

    def quantile(self, level: float) -> Interval:
        """Order statistics at binomial ranks, and Student's interval on the blocks' quantiles.

        Away from the median a quantile also moves with the spread between blocks, which few blocks
        fix poorly. Its bounds times the normal score of `level` are added in quadrature.
        """
        groups = self.groups
        sizes, size_of = np.unique(groups.count, return_inverse=True)
        ranks = np.array([self._ranks(size, level) for size in sizes]).reshape(-1, 2)[size_of]
        lower, upper = groups.at_rank(ranks[:, 0]), groups.at_rank(ranks[:, 1])
        if self.blocks:
            variance = self.blocks.variance_of_average(self.blocks.cells.quantile(level))
            reach = self._student(self.blocks.freedom) * np.sqrt(variance)
            outward = special.ndtri(level) * (self._between_blocks.upper - groups.std)
            centre = groups.quantile(level)
            lower = np.minimum(lower, centre - np.hypot(reach, np.minimum(outward, 0)))
            upper = np.maximum(upper, centre + np.hypot(reach, np.maximum(outward, 0)))
        return self._masked(lower, upper)

    def std(self) -> Interval:
        """Bonett's interval, which allows for heavy tails, and one for variance components.

        Bonett (2006), Computational Statistics & Data Analysis 50: log(c s^2) +- z c sqrt((k -
        (n - 3) / n) / (n - 1)), with c = n / (n - z) and the kurtosis k taken about the median.
        """
        groups, z = self.groups, -special.ndtri(self.tail)
        n = np.where(groups.count >= FEWEST_FOR_SPREAD, groups.count, np.nan)
        scaled = ratio(groups.values - groups.quantile(0.5)[groups.group], groups.std[groups.group])
        kurtosis = n * groups.total(np.square(scaled**2)) / (n - 1) ** 2
        c = ratio(n, n - z)
        reach = z * c * np.sqrt(np.maximum(kurtosis - (n - 3) / n, 0) / (n - 1))
        lower, upper = (groups.std * np.sqrt(c * np.exp(side * reach)) for side in (-1, 1))
        lower = np.minimum(lower, groups.std)
        if self.blocks:
            # Heavy tails and a block effect are separate doubts, so they add in quadrature.
            between = self._between_blocks
            lower = np.minimum(lower, between.lower)
            upper = groups.std + np.hypot(upper - groups.std, between.upper - groups.std)
        return self._masked(lower, upper)

    def cv(self) -> Interval:
        """The relative errors of the standard deviation and of the mean, added in quadrature."""
        groups = self.groups
        of_mean = ratio(self._reach, groups.mean)
        of_mean[of_mean > 5] = np.nan  # a mean that is this unsure bounds no ratio
        down, up = (np.hypot(np.log(ratio(bound, groups.std)), of_mean) for bound in self.std())
        return self._masked(groups.cv * np.exp(-down), groups.cv * np.exp(up))

    @cached_property
    def _reach(self) -> Floats:
        """Half the width of the mean's interval."""
        groups = self.groups
        reach = self._student(groups.count.astype(float) - 1) * ratio(
            groups.std, np.sqrt(groups.count)
        )
        if not self.blocks:
            return reach
        variance = self.blocks.variance_of_average(self.blocks.cells.mean)
        return np.maximum(reach, self._student(self.blocks.freedom) * np.sqrt(variance))

    @cached_property
    def _between_blocks(self) -> Interval:
        """Bounds on the standard deviation of block effect plus run noise, if both are normal.

        The variance is A + W, where A is the variance of the blocks' means and W = (1 - mean(1 /
        n_b)) times the variance within blocks. Each part has a chi-squared interval, and their
        distances add in quadrature: the modified large-sample method of Graybill and Wang (1980).
        """
        assert self.blocks
        blocks, groups, cells = self.blocks, self.groups, self.blocks.cells
        within_freedom = np.maximum(groups.count - blocks.count, 1)
        within = groups.total(cells.residuals**2) / within_freedom
        within *= 1 - ratio(blocks.total(1 / cells.count), blocks.count)
        across = Groups(cells.mean, blocks.owner, groups.size).std ** 2
        parts = [(across, np.maximum(blocks.count - 1, 1)), (within, within_freedom)]
        down, up = (
            np.hypot(*(part * (df / special.chdtri(df, tail) - 1) for part, df in parts))
            for tail in (self.tail, 1 - self.tail)
        )
        upper = np.sqrt(across + within + up)
        # Blocks also differ in their spread and are seldom normal. Enough of them can show that.
        reach = self._student(blocks.freedom) * np.sqrt(blocks.variance_of_log_spread())
        jackknife = groups.std * np.exp(np.where(blocks.freedom > 3, reach, np.nan))
        return Interval(np.sqrt(across + within - down), np.fmax(upper, jackknife))

    def _ranks(self, size: int, level: float) -> tuple[int, int]:
        """The closest ranks, from 0, that the quantile lies beyond with chance `tail` at most."""
        at_most = special.bdtr(np.arange(size), size, level)
        below = np.searchsorted(at_most, self.tail, side="right") - 1
        return int(below), int(np.searchsorted(at_most, 1 - self.tail))

    def _student(self, freedom: Floats) -> Floats:
        distinct, which = np.unique(freedom, return_inverse=True)
        return np.asarray(special.stdtrit(distinct, 1 - self.tail), dtype=np.float64)[which]

    def _masked(self, lower: Floats, upper: Floats) -> Interval:
        return Interval(*(np.where(self._supported, bound, np.nan) for bound in (lower, upper)))
