"""What signals predict of runs in stretches of time that the model never saw.

Extremely randomised trees (Geurts, Ernst and Wehenkel 2006) predict each run's departure from its
configuration's mean. Each step down a tree is credited to the signal that it splits on, so a
prediction is a sum of parts. Anything that drifts can stand in for the date, and so "predict" a
drifting result. Such a part fails two controls: it does no better than random walks, and its
changes from one run to the next do not match the result's (Granger and Newbold 1974).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.ensemble import ExtraTreesRegressor

from varimap.models.stats.groups import Floats, Ints

_FOLDS, _TREES, _DECOYS = 5, 40, 3
_MOST_TO_TRAIN_ON = 20_000
_MOVE_TOGETHER = 0.7
_RISK = 0.01
_LAGS = (1, 4)


@dataclass(frozen=True)
class Observations:
    """Runs in the order of time. `settings` has the factors as numbers, a row for each run."""

    outcome: Floats
    configuration: Ints
    settings: Floats
    stretch: Ints


def centred(values: Floats, group: Ints) -> Floats:
    """Less the mean of its group. Empty values stay empty."""
    known = np.isfinite(values)
    means = np.bincount(group, np.where(known, values, 0)) / np.maximum(
        np.bincount(group, known), 1
    )
    return np.asarray(values - means[group])


def places(values: Floats, group: Ints) -> Floats:
    """Each value's place in its group, from -0.5 to 0.5. An empty one is put in the middle."""
    found = np.zeros(len(values))
    for rows in np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1]):
        if len(rows := rows[np.isfinite(values[rows])]):
            found[rows] = (stats.rankdata(values[rows]) - 0.5) / len(rows) - 0.5
    return found


def correlation(one: Floats, other: Floats) -> float:
    """Of values that are centred already."""
    return float(one @ other / max(float(np.linalg.norm(one) * np.linalg.norm(other)), 1e-300))


def moving_together(signals: Floats) -> Ints:
    """A group's number for each column of `places`. Runs cannot tell its members apart."""
    if signals.shape[1] < 2:
        return np.zeros(signals.shape[1], dtype=np.intp)
    apart = [[1 - abs(correlation(a, b)) for a in signals.T] for b in signals.T]
    tree = linkage(squareform(np.maximum(apart, 0), checks=False), "average")
    return np.asarray(fcluster(tree, 1 - _MOVE_TOGETHER, "distance") - 1, dtype=np.intp)


def credited_parts(
    runs: Observations, signals: Floats, group: Ints, rng: np.random.Generator
) -> dict[int, Floats]:
    """Each run's held-out prediction, split among the groups of signals that pass the controls."""
    count = group.max() + 1
    walks = rng.normal(size=(_DECOYS, len(runs.outcome))).cumsum(axis=1)
    decoys = np.column_stack([places(walk, runs.configuration) for walk in walks])
    everyone = np.r_[group, count + np.arange(_DECOYS)]
    parts = _held_out_parts(runs, np.c_[signals, decoys], everyone, rng)
    outcome = centred(runs.outcome, runs.configuration)
    chances = np.array([_chance_of_following(part, outcome, runs) for part in parts.T])
    limit = min(_RISK / count, chances[count:].min())
    kept = np.flatnonzero(chances[:count] < limit)
    if not len(kept):
        return {}
    columns = np.isin(group, kept)
    parts = _held_out_parts(runs, signals[:, columns], np.searchsorted(kept, group[columns]), rng)
    return dict(zip(kept.tolist(), parts.T, strict=True))


def _held_out_parts(
    runs: Observations, signals: Floats, group: Ints, rng: np.random.Generator
) -> Floats:
    features, fold = np.c_[signals, runs.settings], runs.stretch % _FOLDS
    parts = np.zeros((len(fold), group.max() + 1))
    for held in (fold == each for each in np.unique(fold)):
        taught = rng.permutation(np.flatnonzero(~held))[:_MOST_TO_TRAIN_ON]
        forest = ExtraTreesRegressor(
            _TREES, min_samples_leaf=3, max_features=0.6, random_state=rng.integers(2**31)
        )
        forest.fit(features[taught], centred(runs.outcome[taught], runs.configuration[taught]))
        for tree, leaves in zip(forest.estimators_, forest.apply(features[held]).T, strict=True):
            parts[held] += _credits(tree.tree_, group)[leaves] / _TREES
    return parts


def _credits(tree: Any, group: Ints) -> Floats:
    """For each node, how much of its value each group gave.

    A split on a setting shows how a signal above it acts there, so that signal gets the credit.
    """
    values, feature = tree.value.ravel(), tree.feature
    sides = tree.children_left, tree.children_right
    nobody = group.max() + 1
    credits, owner = np.zeros((len(values), nobody + 1)), np.full(len(values), nobody)
    level = np.array([0])
    while len(level := level[feature[level] >= 0]):
        on_a_signal = feature[level] < len(group)
        owners = np.where(on_a_signal, group[feature[level] % len(group)], owner[level])
        for children in (side[level] for side in sides):
            owner[children], credits[children] = owners, credits[level]
            credits[children, owners] += values[children] - values[level]
        level = np.concatenate([side[level] for side in sides])
    return credits[:, :nobody]


def _chance_of_following(part: Floats, outcome: Floats, runs: Observations) -> float:
    """That a part would match the outcome's changes so well by luck.

    Each stretch gives one correlation, as runs that are near in time are not independent.
    """
    order = np.lexsort((np.arange(len(part)), runs.configuration, runs.stretch))
    cell = (runs.stretch * (runs.configuration.max() + 1) + runs.configuration)[order]
    chances = []
    for lag in _LAGS:
        alike = cell[lag:] == cell[:-lag]
        later, earlier = order[lag:][alike], order[:-lag][alike]
        a, b = (
            np.sign(d) * np.sqrt(np.abs(d))
            for d in (v[later] - v[earlier] for v in (part, outcome))
        )
        stretch = runs.stretch[later]
        each = [
            correlation(a[rows], b[rows]) * np.sqrt(rows.sum())
            for rows in (stretch == number for number in np.unique(stretch))
            if a[rows].any()
        ]
        if len(each) >= 3:
            spread = max(float(np.std(each, ddof=1)), 1e-9) / np.sqrt(len(each))
            chances.append(float(stats.t.sf(np.mean(each) / spread, len(each) - 1)))
    return len(_LAGS) * min(chances, default=1)
