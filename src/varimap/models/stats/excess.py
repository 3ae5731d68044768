"""Whether slow or bad runs are more common in one place than in others."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from varimap.models.stats.failing import chance_of_excess
from varimap.models.stats.groups import Floats, Ints, ratio

MAD_TO_STD = 1.4826
_SHARES = np.geomspace(1e-5, 0.9, 200)


def chance_of_more(
    hits: ArrayLike,
    tried: ArrayLike,
    other_hits: ArrayLike,
    other_tried: ArrayLike,
    bunching: ArrayLike = 1,
) -> Floats:
    """The chance of so many hits, if the others have them equally often. `bunching` count as one.

    Fisher's test is far too cautious where the others have none. The chance is then that of both
    counts, at the common share that makes them likeliest (Barnard's test).
    """
    counts = np.broadcast_arrays(*map(np.atleast_1d, (hits, tried, other_hits, other_tried)))
    own, of, others, among = (np.rint(each / np.asarray(bunching)).astype(int) for each in counts)
    chance = chance_of_excess(own, of, others, among)
    alone = (own > 0) & (others == 0)
    both = special.bdtrc(own[alone, None] - 1, of[alone, None], _SHARES)
    both *= (1 - _SHARES) ** among[alone, None]
    chance[alone] = np.minimum(chance[alone], both.max(axis=1))
    return chance


def bunching(hits: Ints, tried: Ints, group: Ints | None = None) -> float:
    """How many hits come at once: how much more cells, such as nights, differ than luck makes them.

    It is Pearson's statistic for each degree of freedom, about the share of each cell's `group`.
    """
    group = np.zeros_like(hits) if group is None else group
    share = ratio(np.bincount(group, hits), np.bincount(group, tried))[group]
    mixed = (share > 0) & (share < 1) & (tried > 0)
    freedom = mixed.sum() - len(np.unique(group[mixed]))
    squares = ratio((hits - tried * share) ** 2, tried * share * (1 - share))[mixed].sum()
    # The extra scatter counts only if chance would seldom give it. Otherwise it would weaken every
    # test for no reason.
    return float(squares / freedom) if freedom and special.chdtrc(freedom, squares) < 0.1 else 1
