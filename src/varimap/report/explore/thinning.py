"""Which runs go into a page that has no room for all."""

import numpy as np
from numpy.typing import NDArray

from varimap.models.stats.groups import Floats, Ints


class Ranked:
    """Each value's rank in its group, from 0. An empty value has none: -1."""

    def __init__(self, values: Floats, group: Ints, size: int) -> None:
        known = np.flatnonzero(np.isfinite(values))
        order = known[np.lexsort((values[known], group[known]))]
        counts = np.bincount(group[known], minlength=size)
        self.rank = np.full(len(values), -1)
        self.rank[order] = np.arange(len(order)) - (np.cumsum(counts) - counts)[group[order]]
        self._last = counts[group] - 1

    def evenly(self, most: int) -> NDArray[np.bool_]:
        """Up to `most` of each group: the lowest, the highest, and even steps of rank between."""
        step = np.maximum(self._last / (most - 1), 1)
        return np.asarray(
            (self.rank >= 0) & (np.round(np.round(self.rank / step) * step) == self.rank)
        )


def most_of_each(counts: Ints, allowed: int) -> int:
    """The most runs that a group may keep, so that all keep no more than `allowed`."""
    ordered = np.sort(counts)
    before = np.cumsum(ordered) - ordered
    shares = (allowed - before) // np.arange(len(ordered), 0, -1)
    over = np.flatnonzero(ordered > shares)
    return int(shares[over[0]] if len(over) else ordered[-1])
