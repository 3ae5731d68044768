"""The convex hull of a set of points, without its facets."""

import numpy as np
from scipy.optimize import nnls

from varimap.models.maps.scales import Flags, Floats, LogCube

_AT_ONCE = 40  # points that join the search in one round


def nearest_in_hull(points: Floats, query: Floats) -> Floats:
    """The point of the hull of `points` that lies nearest to `query`.

    If u >= 0 minimises |sum u_i (p_i - x)|^2 + (sum u_i - 1)^2, then u / sum u holds the nearest
    point's weights: for any fixed sum, the first term is the distance, scaled. Few points matter,
    so the search starts with the closest and adds those that could still shorten the distance.
    """
    offsets = points - query
    squares = np.einsum("ij,ij->i", offsets, offsets)
    offsets /= np.sqrt(squares.max()) or 1
    goal = np.append(np.zeros(len(query)), 1.0)
    rows = _least(squares)
    while True:
        system = np.vstack([offsets[rows].T, np.ones(len(rows))])
        weights = nnls(system, goal, maxiter=30 * len(rows))[0]
        weights /= weights.sum()
        gap = weights @ offsets[rows]
        length = np.linalg.norm(gap)
        promise = offsets @ gap - length**2
        promise[rows] = 0
        if length < 1e-12 or promise.min() > -1e-12 * length:
            return np.asarray(weights @ points[rows])
        rows = np.union1d(rows, _least(promise))


def extrapolates(measured: Floats, queries: Floats) -> Flags:
    """Which queries lie outside the hull of the measured points, on a log scale where possible."""
    outside = ((queries < measured.min(axis=0)) | (queries > measured.max(axis=0))).any(axis=1)
    scale = LogCube(measured)
    points, scaled = scale(measured), scale(queries)
    for row in np.flatnonzero(~outside):
        outside[row] = np.linalg.norm(nearest_in_hull(points, scaled[row]) - scaled[row]) > 1e-6
    return np.asarray(outside)


def _least(values: Floats) -> np.ndarray:
    return np.argpartition(values, min(_AT_ONCE, len(values) - 1))[:_AT_ONCE]
