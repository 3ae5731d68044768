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
from varimap.models.stats.stretches import LEVEL_SHIFT, in_batches
from varimap.models.stats.tails import Tails

FEWEST_FOR_SPREAD = 5
_MOST_STRETCH = 3


class Interval(NamedTuple):
    """A bound is NaN where the data cannot support it."""

    lower: Floats
    upper: Floats


class Intervals:
    """Intervals for what each group's statistics would be over very many blocks.

    A group with fewer than two blocks is taken to be one stretch of runs, in the order given,
    unless the runs are said to be `independent`. Groups are taken to be runs of one job, and lend
    each other their rare runs. Equal values have no interval, unless other groups have such runs.
    """

    def __init__(
        self, groups: Groups, confidence: float = 0.95, *, independent: bool = False
    ) -> None:
        self.tail = (1 - confidence) / 2
        self.groups, lone = (groups, False) if independent else in_batches(groups)
        self.blocks = None if independent else Blocks(self.groups)
        self.shift: Floats = np.where(lone, -special.ndtri(self.tail) * LEVEL_SHIFT * groups.std, 0)
        """How far the level of a lone stretch may lie from that of others."""
        self._tails = Tails(self.groups)
        self._below, self._above = (self._tails.rare_runs(way, self.tail) for way in (-1, 1))
        self._least = 0 if groups.values.min(initial=0) >= 0 else -np.inf

    def mean(self) -> Interval:
        """Student's interval, on the runs and on the blocks' means, with room for the tails."""
        down, up = self.reaches
        return self._masked(self.groups.mean - down, self.groups.mean + up)

    def quantile(self, level: float) -> Interval:
        """Order statistics at binomial ranks, and Student's interval on the blocks' quantiles.

        Away from the median a quantile also moves with the spread between blocks, which few blocks
        fix poorly. Its bounds times the normal score of `level` are added in quadrature.
        """
        groups = self.groups
        sizes, size_of = np.unique(groups.count, return_inverse=True)
        ranks = np.array([self._ranks(size, level) for size in sizes]).reshape(-1, 2)[size_of]
        centre = groups.quantile(level)
        down, up = centre - groups.at_rank(ranks[:, 0]), groups.at_rank(ranks[:, 1]) - centre
        if self.blocks:
            variance = self.blocks.variance_of_average(self.blocks.cells.quantile(level))
            variance *= self.blocks.echo
            reach = self._student(self.blocks.freedom) * np.sqrt(variance)
            outward = special.ndtri(level) * (self._between_blocks.upper - groups.std)
            down = np.maximum(down, np.hypot(reach, np.minimum(outward, 0)))
            up = np.maximum(up, np.hypot(reach, np.maximum(outward, 0)))
        # A few wild runs raise the standard deviation, but do not move a quantile.
        middle = 1.5 * ratio(groups.quantile(0.75) - groups.quantile(0.25), groups.std)
        shift = self.shift * np.fmin(middle, 1)
        return self._masked(centre - np.hypot(down, shift), centre + np.hypot(up, shift))

    def std(self) -> Interval:
        """Bonett's interval, which allows for heavy tails, and one for variance components.

        Bonett (2006), Computational Statistics & Data Analysis 50: log(c s^2) +- z c sqrt((k -
        (n - 3) / n) / (n - 1)), with c = n / (n - z) and the kurtosis k taken about the median.
        A sample that missed its tail has a low kurtosis too, so k is at least the groups' mean.
        """
        groups, z = self.groups, -special.ndtri(self.tail)
        n = np.where(groups.count >= FEWEST_FOR_SPREAD, groups.count, np.nan)
        scaled = ratio(groups.values - groups.quantile(0.5)[groups.group], groups.std[groups.group])
        kurtosis = n * groups.total(np.square(np.nan_to_num(scaled) ** 2)) / (n - 1) ** 2
        if (kurtosis > 0).any():
            kurtosis = np.maximum(kurtosis, kurtosis[kurtosis > 0].mean())
        c = ratio(n, n - z)
        reach = z * c * np.sqrt(np.maximum(kurtosis - (n - 3) / n, 0) / (n - 1))
        lower, upper = (groups.std * np.sqrt(c * np.exp(side * reach)) for side in (-1, 1))
        lower = np.minimum(lower, groups.std)
        if self.blocks:
            # Heavy tails and a block effect are separate doubts, so they add in quadrature.
            between = self._between_blocks
            lower = np.minimum(lower, between.lower)
            upper = groups.std + np.hypot(upper - groups.std, between.upper - groups.std)
        for rare in (self._below, self._above):
            known = np.where(rare.unseen, upper, groups.std)
            upper = np.maximum(upper, np.sqrt(known**2 + rare.variance))
        return self._masked(lower, _stretched(upper, self._lognormal[1]))

    def cv(self) -> Interval:
        """The relative errors of the standard deviation and of the mean, added in quadrature."""
        groups, (lower, upper) = self.groups, self.std()
        of_mean = ratio(self.even_reach, groups.mean)
        of_mean[of_mean > 5] = np.nan  # a mean that is this unsure bounds no ratio
        with np.errstate(divide="ignore"):
            down, up = (np.hypot(np.log(ratio(end, groups.std)), of_mean) for end in (lower, upper))
        return self._masked(groups.cv * np.exp(-down), groups.cv * np.exp(up))

    @cached_property
    def reaches(self) -> tuple[Floats, Floats]:
        """How far the mean's interval goes down and up."""
        even = self.even_reach
        down, up = (
            np.where(rare.unseen, np.hypot(even, rare.mean), np.maximum(even, rare.mean))
            for rare in (self._below, self._above)
        )
        return down, _stretched(up, self._lognormal[0] - self.groups.mean)

    @cached_property
    def even_reach(self) -> Floats:
        """Half the width of the mean's interval, if neither tail were long."""
        groups = self.groups
        reach = self._student(groups.count.astype(float) - 1) * ratio(
            groups.std, np.sqrt(groups.count)
        )
        if self.blocks:
            between = self._student(self.blocks.freedom) * np.sqrt(self.blocks.variance_of_mean)
            reach = np.maximum(reach, between)
        return np.hypot(reach, self.shift)

    @cached_property
    def _lognormal(self) -> tuple[Floats, Floats]:
        groups = self.groups
        runs = np.maximum(groups.count, 2.0)
        if self.blocks:
            worth = ratio(groups.std**2, self.blocks.variance_of_mean)
            runs = np.fmin(runs, np.fmax(worth, self.blocks.freedom + 1))
        return self._tails.lognormal_bounds(runs, self.tail)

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
        return Interval(np.sqrt(across + within - down), _stretched(upper, jackknife))

    def _ranks(self, size: int, level: float) -> tuple[int, int]:
        """The closest ranks, from 0, that the quantile lies beyond with chance `tail` at most."""
        at_most = special.bdtr(np.arange(size), size, level)
        below = np.searchsorted(at_most, self.tail, side="right") - 1
        return int(below), int(np.searchsorted(at_most, 1 - self.tail))

    def _student(self, freedom: Floats) -> Floats:
        distinct, which = np.unique(freedom, return_inverse=True)
        return np.asarray(special.stdtrit(distinct, 1 - self.tail), dtype=np.float64)[which]

    def _masked(self, lower: Floats, upper: Floats) -> Interval:
        """What was never negative gets no negative bound."""
        supported = (self.groups.std > 0) | (self._below.mean + self._above.mean > 0)
        bounds = np.maximum(lower, self._least), upper
        return Interval(*(np.where(supported, bound, np.nan) for bound in bounds))


def _stretched(usual: Floats, skewed: Floats) -> Floats:
    """The larger of two. One wild run among few can make the second absurd, so it is held in."""
    return np.asarray(np.fmax(usual, np.minimum(skewed, _MOST_STRETCH * usual)))
