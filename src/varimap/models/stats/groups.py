"""Values in groups, with each group's statistics computed for all groups at once."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """`top / bottom`, and NaN where `bottom` is not positive."""
    above, below = np.broadcast_arrays(np.asarray(top, float), np.asarray(bottom, float))
    quotient = np.full(above.shape, np.nan)
    np.divide(above, below, out=quotient, where=below > 0)
    return quotient


class Groups:
    """The finite `values`, each in a `group` from 0 to `size - 1`, and perhaps in a `block`.

    A statistic has one entry a group, which is NaN where the group has too few values.
    """

    def __init__(
        self, values: ArrayLike, group: ArrayLike, size: int, block: ArrayLike | None = None
    ) -> None:
        numbers = np.asarray(values, dtype=float)
        self.kept = np.isfinite(numbers)
        self.values: Floats = numbers[self.kept]
        self.group: Ints = np.asarray(group, dtype=np.intp)[self.kept]
        self.block = None if block is None else np.asarray(block, dtype=np.intp)[self.kept]
        self.size = size
        self.count: Ints = np.bincount(self.group, minlength=size)

    def total(self, weights: ArrayLike) -> Floats:
        """Each group's sum of `weights`, which has one entry a value."""
        return np.bincount(self.group, np.asarray(weights, float), self.size).astype(float)

    @cached_property
    def mean(self) -> Floats:
        rough = ratio(self.total(self.values), self.count)
        # A second pass removes the rounding, so that equal values have exactly no spread.
        return rough + ratio(self.total(self.values - rough[self.group]), self.count)

    @cached_property
    def residuals(self) -> Floats:
        return self.values - self.mean[self.group]

    @cached_property
    def std(self) -> Floats:
        """The sample standard deviation, with n - 1 below the line."""
        return np.sqrt(ratio(self.total(self.residuals**2), self.count - 1))

    @cached_property
    def cv(self) -> Floats:
        """`std / mean`. It has a meaning only where no value is negative."""
        return np.where(self.total(self.values < 0) == 0, ratio(self.std, self.mean), np.nan)

    @cached_property
    def _sorted(self) -> Floats:
        return self.values[np.lexsort((self.values, self.group))]

    def at_rank(self, rank: ArrayLike) -> Floats:
        """Each group's value at a fractional rank from 0 to n - 1; NaN outside that range."""
        ranks = np.broadcast_to(np.asarray(rank, float), self.size)
        inside = (ranks >= 0) & (ranks <= self.count - 1)
        start, ranks = (np.cumsum(self.count) - self.count)[inside], ranks[inside]
        below = self._sorted[start + np.floor(ranks).astype(np.intp)]
        above = self._sorted[start + np.ceil(ranks).astype(np.intp)]
        found = np.full(self.size, np.nan)
        found[inside] = below + (above - below) * (ranks % 1)
        return found

    def quantile(self, level: float) -> Floats:
        """Interpolated between the sorted values, as `numpy.quantile` does by default."""
        return self.at_rank(level * (self.count - 1))
