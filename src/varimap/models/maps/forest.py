"""Extremely randomised trees, for the steps and corners that a smooth model rounds off."""

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from varimap.models.maps.scales import Floats

_FOLDS = 10


class Forest:
    """Trees that each leave out a tenth of the rows, so that every row has a held-out prediction.

    They are grown on what a plane leaves unexplained, as trees alone cannot extrapolate. With
    `smooth` there is no plane and the leaves are large, for a response that is mostly noise.
    `points` and `guesses` are as for `GaussianProcess`.
    """

    def __init__(
        self,
        points: Floats,
        z: Floats,
        numeric: int,
        seed: int,
        *,
        smooth: bool = False,
        guesses: int = 0,
    ) -> None:
        self.numeric = numeric
        self.levels = [np.unique(codes) for codes in points.T[numeric:]]
        features, random = self._features(points), np.random.RandomState(seed)
        rounds = 2 if smooth else 4
        self.trees: list[ExtraTreeRegressor] = []
        self.plane = np.zeros(features.shape[1])
        self.held_out = np.zeros(len(z))
        in_plane = np.ones(len(self.plane), dtype=bool)
        in_plane[1 + numeric - guesses : 1 + numeric] = False
        for _ in range(rounds):
            for out in np.array_split(random.permutation(len(z)), _FOLDS):
                rows = np.delete(np.arange(len(z)), out)
                known = features[rows]
                plane = 0 * self.plane if smooth else _ridge(known * in_plane, z[rows])
                tree = ExtraTreeRegressor(min_samples_leaf=12 if smooth else 1, random_state=random)
                with config_context(skip_parameter_validation=True):
                    tree.fit(known, z[rows] - known @ plane, check_input=False)
                rest = _leaf_values(tree, features[out])
                self.held_out[out] += (features[out] @ plane + rest) / rounds
                self.plane += plane / (rounds * _FOLDS)
                self.trees.append(tree)

    def predict(self, queries: Floats) -> Floats:
        features = self._features(queries)
        rest = sum(_leaf_values(tree, features) for tree in self.trees)
        return np.asarray(features @ self.plane + rest / len(self.trees))

    def _features(self, points: Floats) -> np.ndarray:
        codes = zip(points.T[self.numeric :], self.levels, strict=True)
        indicators = [column[:, None] == levels for column, levels in codes]
        columns = [np.ones((len(points), 1)), points[:, : self.numeric] - 0.5, *indicators]
        return np.hstack(columns).astype(np.float32)


def _leaf_values(tree: ExtraTreeRegressor, features: np.ndarray) -> Floats:
    """As `tree.predict`, without its checks, which take ten times as long as the prediction."""
    return np.asarray(tree.tree_.predict(features)[:, 0])


def _ridge(features: np.ndarray, z: Floats) -> Floats:
    features = features.astype(np.float64)
    gram = features.T @ features + 0.01 * np.eye(features.shape[1])
    return np.asarray(np.linalg.solve(gram, features.T @ z), dtype=np.float64)
