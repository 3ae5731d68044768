"""The choices that no other beats on both of two costs."""

import numpy as np

from varimap.models.stats.groups import Floats, Ints


def pareto_front(first: Floats, second: Floats) -> Ints:
    """Indices of the points that no other matches on one cost and beats on the other.

    They come in order of `first`. A point with an unknown cost is never on the front.
    """
    known = np.flatnonzero(np.isfinite(first) & np.isfinite(second))
    order = known[np.lexsort((second[known], first[known]))]
    costs = np.column_stack([first[order], second[order]])
    best_before = np.minimum.accumulate(np.r_[np.inf, costs[:, 1]])[:-1]
    # Identical points are all on the front if the first of them is.
    is_new = (np.diff(costs, axis=0, prepend=np.nan) != 0).any(axis=1)
    leader = np.flatnonzero(is_new)[np.cumsum(is_new) - 1]
    return np.compress((costs[:, 1] < best_before)[leader], order)
