"""Runs that were made in one stretch of time, with no blocks to show how the level moves."""

import numpy as np
from numpy.typing import NDArray

from varimap.models.stats.groups import Groups

BATCHES = 8
LEVEL_SHIFT = 0.25
"""The standard deviation of one stretch's level, in standard deviations of its runs.

No stretch can show its own. This is the median over nine sets of real I/O benchmarks, which
`perf/hostile/real_series.py` lists.
"""


def in_batches(groups: Groups) -> tuple[Groups, NDArray[np.bool_]]:
    """The same values in blocks, and which groups had fewer than two blocks of their own.

    Those are cut into batches of consecutive runs, which then stand in for blocks. Values that
    were sorted have lost their order, and each is a batch.
    """
    group, block = groups.group, groups.block
    lone = np.ones(groups.size, dtype=bool)
    if block is not None:
        some_block = np.zeros(groups.size, dtype=np.intp)
        some_block[group] = block
        lone = groups.total(block != some_block[group]) == 0
        if not groups.count[lone].any():
            return groups, lone
    order = np.argsort(group, kind="stable")
    place = np.empty_like(group)
    place[order] = np.arange(len(group)) - (np.cumsum(groups.count) - groups.count)[group[order]]
    change = np.zeros(len(group))
    change[order[1:]] = np.diff(groups.values[order])
    rises, falls = (groups.total((place > 0) & (way * change > 0)) > 0 for way in (1, -1))
    count = groups.count[group]
    # Values that came sorted have lost their order in time. Batches take them from both ends in
    # turn, or the sorting would look like a drift.
    unsorted = np.minimum(2 * place, 2 * (count - place) - 1)
    batch = np.where((rises & falls)[group], place * BATCHES // count, unsorted)
    labels = batch if block is None else np.where(lone[group], batch, block)
    return Groups(groups.values, group, groups.size, labels), lone
