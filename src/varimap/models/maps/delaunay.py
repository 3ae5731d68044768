"""Piecewise linear interpolation that finds only the simplices it is asked about."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from varimap.models.maps.hull import nearest_in_hull
from varimap.models.maps.regressor import Regressor
from varimap.models.maps.scales import Flags, Floats, Indices, UnitCube, batches, distinct

_ROUNDING = 1e-9


class Delaunay(Regressor):
    """Linear interpolation within the Delaunay simplex that holds the query, in the unit cube.

    The simplex and its weights solve the linear programme

        minimise sum w_i |p_i|^2   subject to   sum w_i p_i = x,  sum w_i = 1,  w >= 0,

    so the triangulation, whose size explodes with the dimension, is never built. The dual simplex
    method solves it for many queries at once, each pivot a step to a neighbouring simplex. The
    interpolant is that of Cameron et al., "MOANA", IEEE TPDS 2019, section 5.3.

    A grid has many Delaunay triangulations. One is chosen by raising each |p_i|^2 very slightly,
    by an amount that does not depend on the order of the rows. A query outside the convex hull
    gets the value at the hull's nearest point.
    """

    def fit_unchecked(self, factors: Floats, values: Floats) -> Self:
        self.cube_ = UnitCube(factors)
        points, self.values_ = distinct(self.cube_(factors), values)
        # Points on a line or a plane are triangulated within it.
        self.centre_ = points.mean(axis=0)
        _, campaign_counts, axes = np.linalg.svd(points - self.centre_, full_matrices=False)
        self.axes_ = axes[campaign_counts > 1e-7 * campaign_counts[0]].T
        points = (points - self.centre_) @ self.axes_
        self.vertices_ = _homogeneous(points)
        self.heights_ = (points**2).sum(axis=1)
        if len(points) > 1:
            spacing = np.asarray(KDTree(points).query(points, k=[2])[0]).ravel()
            self.heights_ += 1e-6 * spacing**2 * np.random.default_rng(0).random(len(points))
        self.start_ = _first_simplex(points, self.heights_)
        return self

    def predict_unchecked(self, factors: Floats) -> Floats:
        queries = self.cube_(factors)
        queries = (queries - self.centre_) @ self.axes_
        shares = batches(len(queries), len(self.values_), cells=2**16)
        return np.concatenate([self._interpolate(queries[rows]) for rows in shares])

    def _interpolate(self, queries: Floats) -> Floats:
        simplices = np.tile(self.start_, (len(queries), 1))
        simplices, weights, outside = self._walk(queries, simplices)
        if outside.any():
            points = np.ascontiguousarray(self.vertices_[:, :-1])
            nearest = np.array([nearest_in_hull(points, query) for query in queries[outside]])
            simplices[outside], weights[outside], _ = self._walk(nearest, simplices[outside])
        weights = np.maximum(weights, 0)
        return np.asarray((weights * self.values_[simplices]).sum(axis=1) / weights.sum(axis=1))

    def _walk(self, queries: Floats, simplices: Indices) -> tuple[Indices, Floats, Flags]:
        """The simplices at which the walks end, the weights there, and which left the hull."""
        targets = _homogeneous(queries)
        weights = np.empty_like(targets)
        walking, step = np.arange(len(queries)), 0
        while len(walking):
            inverse = np.linalg.inv(self.vertices_[simplices[walking]])
            weights[walking] = np.einsum("qi,qij->qj", targets[walking], inverse)
            unfinished = weights[walking].min(axis=1) < -_ROUNDING
            walking, inverse, step = walking[unfinished], inverse[unfinished], step + 1
            rows = np.arange(len(walking))
            leaving = weights[walking].argmin(axis=1)
            plane = np.einsum("qij,qj->qi", inverse, self.heights_[simplices[walking]])
            # Rounding can hide the tie-break and close a loop. Then any tied point will do.
            shake = np.random.default_rng(step).random(len(self.heights_)) if step > 200 else 1
            entering, moves = self._across(-inverse[rows, :, leaving], plane, 1e-15 * shake)
            walking = walking[moves]
            simplices[walking, leaving[moves]] = entering[moves]
            if step > 1000 + 2 * len(self.heights_):
                raise ValueError("the points are too close together to triangulate")
        return simplices, weights, weights.min(axis=1) < -_ROUNDING

    def _across(self, facets: Floats, planes: Floats, floor: ArrayLike) -> tuple[Indices, Flags]:
        """The lifted point that each plane meets first as it tilts about its facet, if any."""
        facets[:, -1] -= 1e-11 * np.abs(facets).max(axis=1)  # a point on the facet is not beyond
        beyond = facets @ self.vertices_.T
        above = planes @ self.vertices_.T
        np.subtract(self.heights_, above, out=above)
        beyond /= np.maximum(above, floor, out=above)
        first = beyond.argmax(axis=1)
        return first, beyond[np.arange(len(first)), first] > 0


def _homogeneous(points: Floats) -> Floats:
    return np.column_stack([points, np.ones(len(points))])


def _first_simplex(points: Floats, heights: Floats) -> Indices:
    """A Delaunay simplex near the centre: tilt a plane under the lifted points until it rests."""
    chosen = [int(heights.argmin())]
    above = heights - heights[chosen[0]]
    free = points - points[chosen[0]]  # each point's part across the span of those chosen
    for _ in range(points.shape[1]):
        direction = free[(free**2).sum(axis=1).argmax()]
        along = free @ direction / (direction @ direction)
        tilt = np.where(along > 1e-7, above / np.maximum(along, 1e-7), np.inf)
        chosen.append(int(tilt.argmin()))
        above = above - tilt.min() * along
        edge = free[chosen[-1]] / np.linalg.norm(free[chosen[-1]])
        free = free - np.outer(free @ edge, edge)
    return np.array(chosen)
