"""Choosing one setting for each problem instance, and judging the choice.

Instances are numbered from 0. `sign` is 1 where more is better, and -1 where less is.
"""

import numpy as np

from varimap.models.maps.scales import Flags, Floats, Indices
from varimap.models.stats.groups import ratio


def best_rows(instance: Indices, values: Floats, sign: int) -> Indices:
    """The best row of each instance that has any, in their order. The first of equals wins."""
    order = np.lexsort([np.nan_to_num(-sign * values, nan=np.inf), instance])
    return order[np.unique(instance[order], return_index=True)[1]]


def speedup(values: Floats, reference: Floats, sign: int) -> Floats:
    """How many times better `values` are. NaN unless both are positive."""
    top, bottom = (values, reference) if sign > 0 else (reference, values)
    return np.where(top > 0, ratio(top, bottom), np.nan)


def shortfall(values: Floats, best: Floats, sign: int) -> Floats:
    """The share of the best performance that is missed: 1 - rate / best, or 1 - best / time."""
    return 1 - speedup(values, best, sign)


def first_few(instance: Indices, count: int, draws: Floats) -> Flags:
    """The `count` rows of each instance with the least `draws`. Smaller samples nest in larger."""
    order = np.lexsort([draws, instance])
    ranks = np.arange(len(order)) - np.searchsorted(instance[order], instance[order])
    return np.asarray(ranks[np.argsort(order)] < count)


def with_noise(values: Floats, spread: float, random: np.random.Generator) -> Floats:
    """values x |1 + N(0, spread^2)|. Without the bars, times would turn negative."""
    return values * np.abs(1 + spread * random.standard_normal(len(values)))
