"""The forward and backward passes of MARS, in loops that run compiled or as plain Python.

Every candidate (a parent term times a hinge) keeps the few inner products that give its gain.
A new term changes them by one projection, so a step costs O(n) for each parent and factor, where
starting afresh would cost O(n) for each term as well.
"""

from collections.abc import Callable
from functools import cache
from math import log, log2
from typing import NamedTuple

import numpy as np

from varimap.models.maps.scales import Floats, Indices

_ALPHA = 0.05  # the accepted chance of fitting a run of noise, which sets the knots' spacing
_LEAST_GAIN = 0.001  # in R squared, for the forward pass to go on
_NEW = 1e-8  # the least share of a column's square that must lie outside the model

# The sums kept for the part of a candidate that lies outside the model.
_SQUARE, _WITH_Y, _WITH_LINE, _LEAST_SQUARE = range(4)


class Knots(NamedTuple):
    """Each factor's candidate knots, from the highest down. The last, 0, stands for plain x."""

    x: Floats
    order: Indices
    """The rows of each factor, from its highest value down."""
    falling: Floats
    """Each factor's values in that order."""
    values: Floats
    above: Indices
    """How many rows lie above each knot."""
    counts: Indices
    margin: int
    """The fewest rows beyond the outermost knots."""


def place_knots(points: Floats) -> Knots:
    n, m = points.shape
    margin = min(int(3 - log2(_ALPHA / m)), max(n // 2 - 1, 0))
    step = max(1, int(-log2(-log(1 - _ALPHA) / (m * n)) / 2.5))
    first = margin + (n - 1 - 2 * margin) % step // 2
    x = np.ascontiguousarray(points.T)
    order = np.argsort(-x, axis=1)
    values, counts = np.zeros((m, n // step + 2)), np.empty(m, dtype=np.intp)
    above = np.empty(values.shape, dtype=np.intp)
    falling = np.take_along_axis(x, order, axis=1)
    for j in range(m):
        levels = np.unique(falling[j, ::-1][first : n - margin : step])[::-1]
        counts[j] = np.count_nonzero(levels) + 1
        values[j, : len(levels)] = levels
        above[j] = np.searchsorted(-falling[j], -values[j])
    return Knots(x, order, falling, values[:, : counts.max()].copy(), above, counts, margin)


def both_passes(
    knots: Knots, y: Floats, degree: int, most: int
) -> tuple[Floats, Indices, Floats, Floats, float]:
    """Fit a standardised `y`.

    Returns the forward pass's terms (rows of parent, factor, knot and side), those to keep, the
    triangular system whose columns are the terms and its right-hand side, and the GCV.
    """
    terms, columns, basis, rss = _forward(knots, y, degree, most)
    triangle, moments = np.zeros((len(terms), len(terms))), np.zeros(len(terms))
    for i in range(len(terms)):
        moments[i] = _dot(basis[i], y)
        for j in range(i, len(terms)):
            triangle[i, j] = _dot(basis[i], columns[j])
    kept, gcv = _backward(triangle, moments, rss, len(y), 3.0 if degree > 1 else 2.0)
    return terms, kept, triangle, moments, gcv


@cache
def compiled_passes() -> Callable[..., tuple[Floats, Indices, Floats, Floats, float]]:
    from numba import njit
    from numba.extending import register_jitable

    fastmath = {"reassoc", "contract"}
    for function in (_forward, _orthonormalise, _backward, _subtract):
        register_jitable(function)
    register_jitable(fastmath=fastmath)(_dot)
    # Numba's reference counts and checks for zero would keep these loops from being unrolled.
    for inner_loop in (_start, _project_out, _best_knot):
        register_jitable(_nrt=False, error_model="numpy", fastmath=fastmath)(inner_loop)
    try:
        # Numba caches beside this file or, where that is read-only, in the user's cache folder.
        return njit(cache=True, fastmath=fastmath)(both_passes)  # type: ignore[no-any-return]
    except RuntimeError:
        return njit(fastmath=fastmath)(both_passes)  # type: ignore[no-any-return]


def _forward(
    knots: Knots, y: Floats, degree: int, most: int
) -> tuple[Floats, Floats, Floats, float]:
    m, n = knots.x.shape
    terms, columns, basis = np.zeros((most, 4)), np.ones((most, n)), np.empty((most, n))
    sums = np.empty((most, m, 4, knots.values.shape[1]))
    weights, along = np.empty(n), np.empty(knots.values.shape[1])
    uses = np.zeros((most, m), dtype=np.bool_)
    depth, moments = np.zeros(most, dtype=np.intp), np.zeros(most)
    for i in range(n):
        basis[0, i] = n**-0.5
    size, seen, total = 1, 0, _dot(y, y)
    rss = total
    while size + 2 <= most and rss > _LEAST_GAIN * total:
        best, parent, factor, knot = 0.0, 0, 0, 0
        for p in range(size):
            if depth[p] >= degree:
                continue
            free = [j for j in range(m) if not uses[p, j] and knots.above[j, knots.counts[j] - 1]]
            if p >= seen:
                for j in free:
                    _start(sums[p, j], knots, j, columns[p], y, 2 * knots.margin if p else 0)
            for q in range(0 if p >= seen else seen, size):
                for i in range(n):
                    weights[i] = columns[p, i] * basis[q, i]
                for j in free:
                    _project_out(sums[p, j], knots, j, weights, moments[q], along)
            for j in free:
                gain, k = _best_knot(sums[p, j], knots.counts[j])
                # Rounding must not decide between equals, or the rows' order would.
                if gain > best + 1e-9 * total:
                    best, parent, factor, knot = gain, p, j, k
        seen = size
        if best == 0:
            break
        at = knots.values[factor, knot]
        for side in (1.0, -1.0):
            for i in range(n):
                columns[size, i] = columns[parent, i] * max(side * (knots.x[factor, i] - at), 0.0)
            if _orthonormalise(basis, columns[size], size):
                terms[size, 0], terms[size, 1] = parent, factor
                terms[size, 2], terms[size, 3] = at, side if at > 0 else 0.0
                depth[size] = depth[parent] + 1
                for j in range(m):
                    uses[size, j] = uses[parent, j] or j == factor
                moments[size] = _dot(basis[size], y)
                rss -= moments[size] ** 2
                size += 1
        if size == seen or best < _LEAST_GAIN * total:
            break
    return terms[:size], columns, basis, max(rss, 1e-12 * total)


def _start(sums: Floats, knots: Knots, j: int, parent: Floats, y: Floats, margin: int) -> None:
    """The sums of a new parent's candidates, before the model is projected out of them."""
    s0 = s1 = s2 = y0 = y1 = 0.0
    support = done = covered = 0
    for value in parent:
        support += value > 0
    for k in range(knots.counts[j]):
        for i in knots.order[j, done : knots.above[j, k]]:
            b, bx = parent[i], parent[i] * knots.x[j, i]
            s0, s1, s2 = s0 + b * b, s1 + b * bx, s2 + bx * bx
            y0, y1 = y0 + b * y[i], y1 + bx * y[i]
            covered += b > 0
        done, t = knots.above[j, k], knots.values[j, k]
        sums[_SQUARE, k] = s2 - 2 * t * s1 + t * t * s0
        sums[_WITH_Y, k] = y1 - t * y0
        sums[_WITH_LINE, k] = s2 - t * s1
        allowed = t == 0 or margin <= covered <= support - margin
        sums[_LEAST_SQUARE, k] = _NEW * s2 + 1e-100 if allowed else np.inf


def _project_out(
    sums: Floats, knots: Knots, j: int, weights: Floats, moment: float, along: Floats
) -> None:
    """`weights` is the parent times the new direction. `along` is room for a value a knot."""
    falling, order, above, values = (
        knots.falling[j],
        knots.order[j],
        knots.above[j],
        knots.values[j],
    )
    # Unsigned, which spares the checks for negative indices.
    s0, s1, done, count = 0.0, 0.0, np.uintp(0), np.uintp(knots.counts[j])
    for k in range(count):
        end = np.uintp(above[k])
        while done < end:
            weight = weights[np.uintp(order[done])]
            s0, s1, done = s0 + weight, s1 + weight * falling[done], done + np.uintp(1)
        along[k] = s1 - values[k] * s0
    for k in range(count):
        sums[_SQUARE, k] -= along[k] * along[k]
        sums[_WITH_Y, k] -= along[k] * moment
        sums[_WITH_LINE, k] -= along[k] * s1  # the last knot is 0, so s1 is along plain x


def _best_knot(sums: Floats, count: int) -> tuple[float, int]:
    """A pair of hinges spans the same as plain x and one hinge, so add the gain of each in turn."""
    line = count - 1
    scale = 1 / sums[_SQUARE, line] if sums[_SQUARE, line] > sums[_LEAST_SQUARE, line] else 0.0
    line_gain = sums[_WITH_Y, line] ** 2 * scale
    best, knot = 1e-9 * line_gain, line
    for k in range(line):
        overlap = sums[_WITH_LINE, k] * scale
        square = sums[_SQUARE, k] - overlap * sums[_WITH_LINE, k]
        if square > sums[_LEAST_SQUARE, k]:
            gain = (sums[_WITH_Y, k] - overlap * sums[_WITH_Y, line]) ** 2 / square
            if gain > best * (1 + 1e-9):
                best, knot = gain, k
    return line_gain + best, knot


def _orthonormalise(basis: Floats, column: Floats, size: int) -> bool:
    """Make `basis[size]` the direction that `column` adds, if it adds any."""
    outside = basis[size]
    for i in range(len(column)):
        outside[i] = column[i]
    for q in range(size):
        _subtract(outside, _dot(basis[q], outside), basis[q])
    square = _dot(outside, outside)
    if square <= _NEW * _dot(column, column):
        return False
    for i in range(len(column)):
        outside[i] /= square**0.5
    return True


def _backward(
    triangle: Floats, moments: Floats, rss: float, n: int, penalty: float
) -> tuple[Indices, float]:
    """Drop the term that matters least, again and again. Returns the best subset and its GCV."""
    size = len(moments)
    # Row i is how coefficient i depends on the moments: the inverse, by back substitution.
    rows = np.zeros((size, size))
    for i in range(size - 1, -1, -1):
        rows[i, i] = 1 / triangle[i, i]
        for j in range(i + 1, size):
            _subtract(rows[i], triangle[i, j] / triangle[i, i], rows[j])
    ranked, best, least = np.arange(size), 1, np.inf
    for left in range(size, 0, -1):
        cost = left + penalty * (left - 1) / 2
        if cost < n and rss / n / (1 - cost / n) ** 2 <= least:
            best, least = left, rss / n / (1 - cost / n) ** 2
        rise, weakest = np.inf, 0
        for position in range(1, left):
            row = rows[ranked[position]]
            loss = _dot(row, moments) ** 2 / _dot(row, row)
            if loss < rise:
                rise, weakest = loss, position
        ranked[weakest], ranked[left - 1] = ranked[left - 1], ranked[weakest]
        rss += rise
        gone = rows[ranked[left - 1]]
        for i in ranked[: left - 1]:
            _subtract(rows[i], _dot(rows[i], gone) / _dot(gone, gone), gone)
    return ranked[:best], least


def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


def _subtract(a: Floats, times: float, b: Floats) -> None:
    for i in range(len(a)):
        a[i] -= times * b[i]
