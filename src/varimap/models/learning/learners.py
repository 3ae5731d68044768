"""The learners of Isaila et al. (2014), each with 30 settings.

The settings form a grid of two parameters. One fit serves a value of the outer parameter and every
value of the inner one, which shares a kernel, a forest, a set of rules or a starting point.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

from varimap.models.maps.scales import Floats

Predictor = Callable[[Floats], Floats]
"""Gives inner values x queries."""
Values = Sequence[float]
TREES = 40
SVM_TUBE = 0.02


class Learner(NamedTuple):
    fit: Callable[[Floats, Floats, float, Values, int], Predictor]
    """Takes prepared points, a standardised response, an outer value, inner ones and a seed."""
    outer: Values
    inner: Values
    wording: str
    """Names a setting, from its outer and inner value."""


def _linear(X: Floats, z: Floats, _: float, penalties: Values, seed: int) -> Predictor:
    """Ridge regression: with X = U S V', the slopes are V S / (S^2 + penalty) U' z."""
    centre = X.mean(axis=0)
    u, s, vt = np.linalg.svd(X - centre, full_matrices=False)
    slopes = (s / (s**2 + np.array(penalties)[:, None]) * (u.T @ z)) @ vt
    return lambda queries: z.mean() + slopes @ (queries - centre).T


def _nearest(X: Floats, z: Floats, power: float, counts: Values, seed: int) -> Predictor:
    index = NearestNeighbors(n_neighbors=min(int(max(counts)), len(z))).fit(X)

    def predict(queries: Floats) -> Floats:
        distances, rows = index.kneighbors(queries)
        return _running_means(z[rows], np.maximum(distances, 1e-12) ** -power, counts)

    return predict


def _running_means(values: Floats, weights: Floats, counts: Values) -> Floats:
    """For each count, the weighted mean of that many leading values of each row."""
    means = np.cumsum(values * weights, axis=1) / np.cumsum(weights, axis=1)
    return np.asarray(means.T[np.minimum(np.array(counts, dtype=int), values.shape[1]) - 1])


def _svm(X: Floats, z: Floats, gamma: float, costs: Values, seed: int) -> Predictor:
    def kernel(points: Floats) -> Floats:
        return np.asarray(np.exp(-gamma / X.shape[1] * cdist(points, X, "sqeuclidean")))

    gram, weights, offsets = kernel(X), np.zeros((len(costs), len(z))), np.zeros((len(costs), 1))
    for row, cost in enumerate(costs):
        machine = SVR(kernel="precomputed", C=cost, epsilon=SVM_TUBE, tol=SVM_TUBE / 4).fit(gram, z)
        weights[row, machine.support_], offsets[row] = machine.dual_coef_[0], machine.intercept_
    return lambda queries: weights @ kernel(queries).T + offsets


def _forest(X: Floats, z: Floats, share: float, least_splits: Values, seed: int) -> Predictor:
    """A tree that splits no node under n points is the full tree, cut off at such nodes."""
    forest = RandomForestRegressor(TREES, max_features=share, random_state=seed).fit(X, z)
    trees = [(tree.tree_, _cut(tree.tree_, least_splits)) for tree in forest.estimators_]

    def predict(queries: Floats) -> Floats:
        points = np.ascontiguousarray(queries, dtype=np.float32)
        return np.asarray(sum(values[:, tree.apply(points)] for tree, values in trees) / TREES)

    return predict


def _cut(tree: Any, least_splits: Values) -> Floats:
    """For each limit and node, the value of its highest ancestor that is too small to split."""
    nodes = np.arange(tree.node_count)
    parent, inner = nodes.copy(), nodes[tree.children_left >= 0]
    parent[tree.children_left[inner]] = parent[tree.children_right[inner]] = inner
    up = np.where(tree.n_node_samples[parent] < np.array(least_splits)[:, None], parent, nodes)
    for _ in range(int(tree.max_depth).bit_length()):
        up = np.take_along_axis(up, up, axis=1)
    return np.asarray(tree.value[up, 0, 0])


def _neural_network(X: Floats, z: Floats, units: float, decays: Values, seed: int) -> Predictor:
    """One hidden layer. Each weight decay starts from the fit at the one before it."""
    network = MLPRegressor(
        hidden_layer_sizes=(int(units),),
        activation="tanh",
        solver="lbfgs",
        max_iter=40,
        warm_start=True,
        random_state=seed,
    )
    layers = []
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for decay in decays:
            network.set_params(alpha=decay).fit(X, z)
            layers.append([part.copy() for part in (*network.coefs_, *network.intercepts_)])
    return lambda queries: np.array(
        [np.tanh(queries @ a + c) @ b[:, 0] + d for a, b, c, d in layers]
    )


def _cubist(X: Floats, z: Floats, committees: float, counts: Values, seed: int) -> Predictor:
    """Rules, corrected by their errors at the nearest points (Quinlan, ICML 1993)."""
    from cubist import Cubist

    if not np.ptp(z) or not np.ptp(X):  # the library refuses both
        return lambda queries: np.full((len(counts), len(queries)), z.mean())
    rules = Cubist(n_committees=int(committees), random_state=seed).fit(X, z)
    index = NearestNeighbors(n_neighbors=min(int(max(counts)), len(z)), p=1).fit(X)

    def predict(queries: Floats) -> Floats:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of column names
            fitted, plain = np.split(rules.predict(np.vstack([X, queries])), [len(X)])
        distances, rows = index.kneighbors(queries)
        corrections = _running_means((z - fitted)[rows], 1 / (distances + 0.5), counts)
        return np.asarray(plain + corrections * (np.array(counts) > 0)[:, None])

    return predict


LEARNERS: Mapping[str, Learner] = {
    "linear": Learner(_linear, [0], np.geomspace(1e-6, 1e3, 30).tolist(), "penalty {1:.2g}"),
    "neural_network": Learner(
        _neural_network,
        [1, 3, 5, 9, 15],
        [1, 0.3, 0.1, 0.03, 0.01, 0.001],
        "{0} hidden units, decay {1:g}",
    ),
    "svm": Learner(
        _svm, [0.05, 0.15, 0.4, 1, 3], [0.25, 1, 3, 10, 30, 100], "gamma {0:g}, cost {1}"
    ),
    "forest": Learner(
        _forest,
        [0.34, 0.67, 1.0],
        [2, 3, 4, 5, 6, 8, 11, 15, 20, 30],
        "{0:.0%} of components a split, nodes of {1} or more",
    ),
    "nearest": Learner(
        _nearest, [0, 1], range(1, 16), "{1} neighbours, distance to the power -{0}"
    ),
    "cubist": Learner(
        _cubist, [1, 3, 10, 25, 50], [0, 1, 3, 5, 7, 9], "{0} committees, {1} neighbours"
    ),
}
