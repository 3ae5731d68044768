"""The modified linear Shepard interpolant."""

from math import ceil
from typing import Self

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from varimap.models.maps.regressor import Regressor
from varimap.models.maps.scales import Floats, UnitCube, batches, distinct


class LinearShepard(Regressor):
    """A weighted mean of planes, one through each training point.

    f(x) = sum W_k(x) P_k(x) / sum W_k(x), with W_k = ((R_k - d_k)+ / (R_k d_k))^2 and d_k the
    distance to point k in the unit cube. The plane P_k is fitted by weighted least squares to the
    ceil(3m/2) nearest points in m dimensions (k among them), and R_k is the distance to the last
    of those, at most half the data's diameter. Source: Cameron et al., "MOANA", IEEE TPDS 2019,
    section 5.1.

    On a grid the neighbours seldom determine a plane, so the slopes of least norm are taken. A
    query outside every radius gets the inverse-square-distance mean of its m + 1 nearest points.
    """

    def fit_unchecked(self, factors: Floats, values: Floats) -> Self:
        self.cube_ = UnitCube(factors)
        points, self.values_ = distinct(self.cube_(factors), values)
        self.points_, n = points, len(points)
        self.dimensions_ = int(np.isfinite(self.cube_.span).sum())
        self.slopes_, self.radii_ = np.zeros_like(points), np.ones(n)
        if n == 1:
            return self
        ranks = list(range(2, min(n, ceil(1.5 * self.dimensions_)) + 1))
        distance, neighbours = KDTree(points).query(points, k=ranks)
        distance = np.asarray(distance)
        reach = distance[:, -1]
        diameter = max(cdist(points[rows], points).max() for rows in batches(n, n))
        self.radii_ = np.minimum(reach, diameter / 2)
        roots = _root_weights(distance, 1.1 * reach[:, None])
        steps = roots[..., None] * (points[neighbours] - points[:, None])
        rises = roots * (self.values_[neighbours] - self.values_[:, None])
        self.slopes_ = np.einsum("kjn,kn->kj", np.linalg.pinv(steps, rcond=1e-10), rises)
        return self

    def predict_unchecked(self, factors: Floats) -> Floats:
        queries = self.cube_(factors)
        shares = batches(len(queries), len(self.points_))
        return np.concatenate([self._interpolate(queries[rows]) for rows in shares])

    def _interpolate(self, queries: Floats) -> Floats:
        distance = cdist(queries, self.points_)
        weights = _root_weights(distance, self.radii_) ** 2
        intercepts = self.values_ - (self.slopes_ * self.points_).sum(axis=1)
        planes = intercepts + queries @ self.slopes_.T
        if (lone := weights.sum(axis=1) == 0).any():
            nearest = np.argsort(distance[lone], axis=1, kind="stable")[:, : self.dimensions_ + 1]
            rows = np.flatnonzero(lone)[:, None]
            weights[rows, nearest] = distance[rows, nearest] ** -2.0
            planes[lone] = self.values_
        return np.asarray((weights * planes).sum(axis=1) / weights.sum(axis=1))


def _root_weights(distance: Floats, radius: Floats) -> Floats:
    # The floor lets a training point outweigh all others without dividing by zero.
    return np.maximum(radius - distance, 0) / (radius * np.maximum(distance, 1e-100))
