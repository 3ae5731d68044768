"""Shares of the variance, from each run's credit to each cause.

A part of the outcome has the share cov(part, outcome) / var(outcome), so all the parts' shares add
to one. A held-out prediction has the share by which it lowers the squared error. Both are sums over
runs, divided by the outcome's sum of squares. A run's term in such a sum is its *credit*.
"""

import numpy as np
from scipy.optimize import nnls
from scipy.stats import f_oneway

from varimap.models.stats.groups import Floats, Ints

_DRAWS, _MOST_CLUSTERS = 400, 500
# A few slow runs carry most of the variance, and the bootstrap knows only those that it has seen.
_TAIL = 0.008
_FOLDS = 5


def credits_of_predictions(parts: Floats, outcome: Floats) -> Floats:
    """`outcome` is centred. `parts` has a column for each cause, and they add to the prediction."""
    return np.asarray(parts * (2 * outcome - parts.sum(axis=1))[:, None])


def shares_and_bounds(
    credits: Floats, squares: Floats, cluster: Ints, rng: np.random.Generator
) -> Floats:
    """Rows of the shares and their bounds, by Rubin's Bayesian bootstrap over clusters of runs."""
    cluster = np.unique(cluster, return_inverse=True)[1]
    cluster = cluster * min(_MOST_CLUSTERS, cluster.max() + 1) // (cluster.max() + 1)
    sums = np.array([np.bincount(cluster, each) for each in (*credits.T, squares)]).T
    drawn = rng.exponential(size=(_DRAWS, len(sums))) @ sums
    bounds = np.quantile(drawn[:, :-1] / drawn[:, -1:], [_TAIL, 1 - _TAIL], axis=0)
    return np.vstack([credits.sum(axis=0) / squares.sum(), bounds])


def spells(outcome: Floats) -> Ints:
    """Numbers for runs of neighbours, long enough that one hardly resembles the next."""
    away = outcome - outcome.mean()
    likeness = float(np.clip(away[1:] @ away[:-1] / (away @ away), 0, 0.95))
    length = 1 if likeness < 2 / np.sqrt(len(away)) else 2 * (1 + likeness) / (1 - likeness)
    return np.arange(len(away)) // max(int(min(length, len(away) / 8)), 1)


def predicted_from_parts(parts: Floats, outcome: Floats) -> Floats:
    """What each part of the wall time predicts of another metric, in runs left out of the fit."""
    predicted, fold = np.zeros_like(parts), np.arange(len(outcome)) % _FOLDS
    for held in (fold == number for number in range(_FOLDS)):
        usual, taught = parts[~held].mean(axis=0), outcome[~held]
        # A part that hardly varies would need a huge weight, and would mostly fit noise.
        large = parts[~held].std(axis=0) > 0.1 * parts[~held].sum(axis=1).std()
        if large.any():
            weights = nnls((parts[~held] - usual) * large, taught - taught.mean())[0]
            predicted[held] = (parts[held] - usual) * weights
    return predicted


def predicted_from_hosts(outcome: Floats, host: Ints, stretch: Ints) -> Floats | None:
    """Each host's mean in the other stretches. None unless hosts differ from stretch to stretch.

    A host that was used only once cannot be told from the hour at which it was used.
    """
    cells, cell = np.unique(np.c_[host, stretch], axis=0, return_inverse=True)
    means, owner = np.bincount(cell, outcome) / np.bincount(cell), cells[:, 0]
    visits = np.bincount(owner)
    samples = [means[owner == each] for each in np.flatnonzero(visits > 1)]
    if len(samples) < 2 or not any(map(np.ptp, samples)) or f_oneway(*samples).pvalue > 0.01:
        return None
    others = (np.bincount(owner, means)[owner] - means) / np.maximum(visits[owner] - 1, 1)
    return np.asarray(others[cell])
