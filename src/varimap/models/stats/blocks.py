"""How far a statistic moves from one block of runs to the next."""

from functools import cached_property

import numpy as np

from varimap.models.stats.groups import Floats, Groups, Ints, ratio

_FEWEST_FOR_ECHO = 5


class Blocks:
    """A group's values in one block make a cell. Without blocks, each value is its own cell."""

    def __init__(self, groups: Groups) -> None:
        self.groups = groups
        owner, cell = groups.group, np.arange(len(groups.values))
        self.label: Ints = np.zeros_like(owner)
        """Each cell's block."""
        if groups.block is not None:
            width = int(groups.block.max(initial=0)) + 1
            keys, cell = np.unique(groups.group * width + groups.block, return_inverse=True)
            owner, self.label = np.divmod(keys, width)
        self.owner: Ints = owner
        """Each cell's group."""
        self.cells = Groups(groups.values, cell, len(owner))
        self.count: Ints = np.bincount(owner, minlength=groups.size)

    def total(self, of_cells: Floats) -> Floats:
        return np.bincount(self.owner, of_cells, self.groups.size).astype(float)

    @cached_property
    def freedom(self) -> Floats:
        """Degrees of freedom between blocks: n^2 / sum(n_b^2) - 1, at least 1; NaN for one block.

        That is B - 1 for B equal blocks, and less when a few blocks hold most of the runs.
        """
        effective = ratio(self.groups.count**2, self.total(self.cells.count.astype(float) ** 2))
        return np.where(self.count > 1, np.maximum(effective - 1, 1), np.nan)

    @cached_property
    def variance_of_mean(self) -> Floats:
        return self.variance_of_average(self.cells.mean) * self.echo

    @cached_property
    def echo(self) -> Floats:
        """(1 + r) / (1 - r): how much the likeness r of neighbouring blocks adds to a variance.

        On one machine blocks follow each other, and a level that wanders carries over. r is the
        mean over the groups with five blocks or more, plus its bias of (1 + 3 r) / B, less half
        its standard error, so that independent blocks seldom pay for it.
        """
        levels = Groups(self.cells.mean, self.owner, self.groups.size)
        following = np.r_[levels.residuals[1:] * (np.diff(self.owner) == 0), 0][: len(self.owner)]
        each = ratio(self.total(levels.residuals * following), self.total(levels.residuals**2))
        known = np.isfinite(each) & (self.count >= _FEWEST_FOR_ECHO)
        if not known.any():
            return np.ones(self.groups.size)
        blocks = self.count[known]
        likeness = np.average(each[known] + (1 + 3 * each[known]) / blocks, weights=blocks)
        likeness = np.clip(likeness - 0.5 / np.sqrt(blocks.sum()), 0, 0.6)
        return np.where(known, (1 + likeness) / (1 - likeness), 1)

    def variance_of_average(self, of_cells: Floats) -> Floats:
        """The jackknife variance of the cells' average, with each weighted by its runs.

        For equal blocks it is the variance of the cells' values over B.
        """
        sizes, runs = self.cells.count, self.groups.count
        average = ratio(self.total(sizes * of_cells), runs)[self.owner]
        return self._jackknife(ratio(sizes * (of_cells - average), runs[self.owner] - sizes))

    def variance_of_log_spread(self, *, relative: bool = False) -> Floats:
        """The jackknife variance of log(std), or of log(cv) if `relative`."""
        groups, cells, owner = self.groups, self.cells, self.owner
        rest = groups.count[owner] - cells.count
        shift = -ratio(cells.total(groups.residuals), rest)
        squares = groups.total(groups.residuals**2)[owner]
        left = squares - cells.total(groups.residuals**2) - rest * shift**2
        left = np.where(left > 1e-12 * squares, left, np.nan)
        change = ratio(np.sqrt(ratio(left, rest - 1)), groups.std[owner])
        if relative:
            change = ratio(change * groups.mean[owner], groups.mean[owner] + shift)
        return self._jackknife(np.log(np.where(change > 0, change, np.nan)))

    def _jackknife(self, changes: Floats) -> Floats:
        """(B - 1) / B times the sum of the squared changes that leaving out each cell makes."""
        variance = ratio(self.count - 1, self.count) * self.total(changes**2)
        return np.where(self.count > 1, variance, np.nan)
