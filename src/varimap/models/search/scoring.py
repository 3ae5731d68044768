"""Cross-validated errors of very many linear models, from one Gram matrix a fold.

With G = [X y]'W[X y] on a fold's training rows and H on its validation rows, a model's
coefficients b solve G_xx b = G_xy, and its validation error is H_yy - 2 b'H_xy + b'H_xx b.
The cost of a model thus does not depend on the number of samples.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from varimap.models.search.space import CONSTANT, NONE, Floats, Models

_ALIASED = 1e-11
"""A column is left out if those before it explain all but this share of its sum of squares."""


class Folds:
    """The samples' columns, standardised, since raw ones reach condition numbers of 1e11."""

    def __init__(self, columns: Floats, y: Floats, weights: Floats, fold: NDArray[np.intp]) -> None:
        both = np.column_stack([np.where(np.isfinite(columns), columns, 0), y])
        self.shift = np.average(both, axis=0, weights=weights)
        self.shift[CONSTANT] = 0
        weighted = (both - self.shift) * np.sqrt(weights)[:, None]
        size = np.linalg.norm(weighted, axis=0)
        flat = size <= 1e-12 * np.linalg.norm(both * np.sqrt(weights)[:, None], axis=0)
        self.scale = np.where(flat, 1, size)
        self.standard = np.where(flat, 0, weighted / self.scale)
        self.fold = fold
        parts = (self.standard[fold == k] for k in range(fold.max() + 1))
        self.grams = np.array([part.T @ part for part in parts])
        self._sums: dict[int | None, tuple[Floats, Floats]] = {}

    def scores(self, models: Models, *, without: int | None = None) -> Floats:
        """Each model's weighted squared error on validation rows, as a share of y's.

        The fold `without` is never looked at.
        """
        others, held = self._summed(without)
        scores: Floats = _scores(others, held, np.ascontiguousarray(models))
        return scores

    def _summed(self, without: int | None) -> tuple[Floats, Floats]:
        """The Gram matrices of each fold's training rows, and of its own rows."""
        if without not in self._sums:
            held = self.grams if without is None else np.delete(self.grams, without, axis=0)
            # Subtracting a fold from the total would lose digits where that fold dominates it.
            others = np.tensordot(1 - np.eye(len(held)), held, axes=1)
            self._sums = {without: (others, held)}
        return self._sums[without]

    def mean_error(self, scores: Floats) -> Floats:
        """From `scores` to the mean of weight x error^2."""
        return np.asarray(scores * self.scale[-1] ** 2 / len(self.fold))

    def fit(self, model: Models, *, without: int | None = None) -> tuple[list[int], Floats]:
        """The model's columns, less those that add nothing, and their coefficients in raw units."""
        rows = self.standard[self.fold != without]
        kept: list[int] = []
        for column in model[model != NONE].tolist():
            triangle = np.asarray(np.linalg.qr(rows[:, [*kept, column]], mode="r"))
            left = triangle[-1, -1] ** 2 if len(triangle) > len(kept) else 0
            if left > _ALIASED * (rows[:, column] ** 2).sum():
                kept.append(column)
        standard = np.linalg.lstsq(rows[:, kept], rows[:, -1], rcond=None)[0]
        raw = standard * self.scale[-1] / self.scale[kept]
        if CONSTANT in kept:
            raw[kept.index(CONSTANT)] += self.shift[-1] - raw @ self.shift[kept]
        return kept, raw


@njit(inline="always")
def _next_row(
    G: Floats,
    c: int,
    n: int,
    active: NDArray[np.int64],
    lower: Floats,
    inverse: Floats,
    forward: Floats,
) -> tuple[float, float]:
    """Fill row n of the Cholesky factor `lower` for column c, after the n `active` columns.

    Gives what those leave unexplained of c's sum of squares, and of its product with y.
    """
    pivot, z = G[c, c], G[c, len(G) - 1]
    for i in range(n):
        entry = G[c, active[i]]
        for j in range(i):
            entry -= lower[n, j] * lower[i, j]
        entry *= inverse[i]
        lower[n, i] = entry
        pivot -= entry * entry
        z -= entry * forward[i]
    return pivot, z


@njit(cache=True, error_model="numpy")
def _scores(training: Floats, validation: Floats, models: Models) -> Floats:
    """Row i of a Cholesky factor depends only on the first i columns, so neighbours share rows."""
    count, width = models.shape
    y = training.shape[1] - 1
    scores = np.zeros(count)
    lower, inverse = np.empty((width, width)), np.empty(width)
    forward, b = np.empty(width), np.empty(width)
    active, before = np.empty(width, np.int64), np.zeros(width + 1, np.int64)
    for fold in range(len(training)):
        G, H = training[fold], validation[fold]
        for m in range(count):
            start = 0
            while m and start < width and models[m, start] == models[m - 1, start]:
                start += 1
            n = before[start]
            for position in range(start, width):
                c = models[m, position]
                if c != NONE:
                    pivot, z = _next_row(G, c, n, active, lower, inverse, forward)
                    if pivot > _ALIASED * G[c, c]:
                        inverse[n] = 1 / np.sqrt(pivot)
                        forward[n], active[n] = z * inverse[n], c
                        n += 1
                before[position + 1] = n
            error = H[y, y]
            for i in range(n - 1, -1, -1):
                entry, across = forward[i], -H[active[i], y]
                for j in range(i + 1, n):
                    entry -= lower[j, i] * b[j]
                    across += H[active[i], active[j]] * b[j]
                b[i] = entry * inverse[i]
                error += b[i] * (2 * across + b[i] * H[active[i], active[i]])
            scores[m] += max(error, 0.0)
    return scores
