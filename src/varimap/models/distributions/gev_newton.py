"""The compiled search for a GEV's maximum likelihood, over (location, log scale, shape).

With z = (x - location) / scale and y = log(1 + shape z) / shape, a value's negative log-likelihood
is log scale + (1 + shape) y + exp(-y).
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_STEPS, _SMALL_SAMPLE = 150, 40
# Ties at the minimum let the scale collapse and the shape grow without end.
_LEAST_LOG_SCALE, _MOST_SHAPE = -30.0, 20.0


@njit(cache=True, error_model="numpy")
def _evaluate(x: Floats, location: float, log_scale: float, shape: float, out: Floats) -> float:
    """The negative log-likelihood of sorted `x`. `out` gets its gradient and upper Hessian.

    The derivatives in location are per unit of scale.
    """
    inverse = math.exp(-log_scale)
    inside = min(shape * (x[0] - location), shape * (x[-1] - location)) * inverse > -1
    if not (inside and -1 < shape < _MOST_SHAPE and log_scale > _LEAST_LOG_SCALE):
        return math.inf
    total, per_shape = 0.0, 1 / shape
    out[:] = 0
    for value in x:
        z = (value - location) * inverse
        u = shape * z
        y_z = 1 / (1 + u)
        if abs(u) < 1e-3:  # the closed forms cancel here
            y = z * (1 - u * (1 / 2 - u * (1 / 3 - u * (1 / 4 - u / 5))))
            y_k = z * z * (-1 / 2 + u * (2 / 3 - u * 3 / 4))
            y_kk = z * z * z * (2 / 3 - u * (3 / 2 - u * 12 / 5))
        else:
            y = math.log(1 + u) * per_shape
            y_k = (z * y_z - y) * per_shape
            y_kk = -(z * z * y_z * y_z + 2 * y_k) * per_shape
        tail = math.exp(-y)
        f_y = 1 + shape - tail
        f_z = f_y * y_z
        f_zz = (tail - f_y * shape) * y_z * y_z
        f_zk = y_z * (1 + tail * y_k - f_z * z)
        total += (1 + shape) * y + tail
        out[0] -= f_z
        out[1] += 1 - f_z * z
        out[2] += y + f_y * y_k
        out[3] += f_zz
        out[4] += f_zz * z + f_z
        out[5] -= f_zk
        out[6] += (f_zz * z + f_z) * z
        out[7] -= f_zk * z
        out[8] += y_k * (2 + tail * y_k) + f_y * y_kk
    return total + len(x) * log_scale if total < math.inf else math.inf


@njit(cache=True, error_model="numpy")
def _step(d: Floats, damping: float) -> tuple[float, float, float]:
    """The damped Newton step by LDL', or NaN where the matrix is not positive definite."""
    first = d[3] + damping * (abs(d[3]) + 1)
    l21, l31 = d[4] / first, d[5] / first
    second = d[6] + damping * (abs(d[6]) + 1) - l21 * d[4]
    l32 = (d[7] - l31 * d[4]) / second
    third = d[8] + damping * (abs(d[8]) + 1) - l31 * d[5] - l32 * l32 * second
    if not (first > 0 and second > 0 and third > 0):
        return math.nan, math.nan, math.nan
    g2 = d[1] - l21 * d[0]
    c = -(d[2] - l31 * d[0] - l32 * g2) / third
    b = -g2 / second - l32 * c
    return -d[0] / first - l21 * b - l31 * c, b, c


@njit(cache=True, error_model="numpy")
def _descend(
    x: Floats, location: float, scale: float, shape: float
) -> tuple[float, float, float, float, bool]:
    """Levenberg-Marquardt. Gives the loss, the parameters, and whether it is a true minimum."""
    here, there = np.empty(9), np.empty(9)
    # The start's support must hold every value.
    scale = max(scale, 1.05 * shape * (location - x[0]), 1.05 * shape * (location - x[-1]))
    log_scale, damping = math.log(scale), 0.0
    loss = _evaluate(x, location, log_scale, shape, here)
    for _ in range(_STEPS if loss < math.inf else 0):
        a, b, c = _step(here, 0.0)
        if -(a * here[0] + b * here[1] + c * here[2]) < 1e-11 + 1e-14 * len(x):
            return loss, location, log_scale, shape, True
        a, b, c = _step(here, damping)
        trial, length = math.inf, 2.0
        while not trial < loss and length > 0.02 and a == a:
            length /= 2
            moved = location + length * a * math.exp(log_scale)
            trial = _evaluate(x, moved, log_scale + length * b, shape + length * c, there)
        if trial < loss:
            location, log_scale, shape = moved, log_scale + length * b, shape + length * c
            loss, here, there, damping = trial, there, here, damping / 10
        elif damping > 1e6:
            break
        else:
            damping = max(10 * damping, 1e-4)
    return loss, location, log_scale, shape, False


@njit(cache=True, error_model="numpy")
def _from_l_moments(x: Floats) -> tuple[float, float, float]:
    n, b0, b1, b2 = len(x), 0.0, 0.0, 0.0
    for i in range(n):
        b0 += x[i] / n
        b1 += x[i] * i / (n * (n - 1.0))
        b2 += x[i] * i * (i - 1.0) / (n * (n - 1.0) * (n - 2.0))
    c = (2 * b1 - b0) / (3 * b2 - b0) - math.log(2) / math.log(3)
    k = min(max(7.859 * c + 2.9554 * c * c, -0.9), 0.9)
    k = k if abs(k) > 1e-6 else 1e-6
    scale = (2 * b1 - b0) * k / (math.gamma(1 + k) * (1 - 2.0**-k))
    return b0 + scale * (math.gamma(1 + k) - 1) / k, scale, -k


@njit(cache=True, error_model="numpy")
def best_fit(values: Floats) -> tuple[float, float, float, float, bool]:
    """Shape, location, scale, log-likelihood and convergence, for sorted values that vary."""
    n = len(values)
    # Quartiles, since a heavy tail has no variance; the CDF at the location is 1/e.
    centre, spread = values[int(0.368 * n)], values[3 * n // 4] - values[n // 4]
    spread = spread if spread > 0 else values[-1] - values[0]
    x, mean = np.empty(n), 0.0
    for i in range(n):
        x[i] = (values[i] - centre) / spread
        mean += x[i] / n
    location, scale, shape = _from_l_moments(x)
    if shape > 0.7:  # L-moments fail as the mean ceases to exist; three quantiles do not
        low, middle, high = x[int(0.135 * n)], x[int(0.607 * n)], x[int(0.882 * n)]
        if low < middle < high and low < 0:
            shape = max(0.1, math.log((high - middle) / (middle - low)) / math.log(4))
            location, scale = 0.0, low * shape / (2**-shape - 1)
    best = _descend(x, location, scale, shape)
    if not best[4] or n < _SMALL_SAMPLE:
        for shape in (-0.5, 0.1, 1.0):
            other = _descend(x, 0.0, 0.6, shape)
            # Prefer a fit that converged. One that did not may be closing in on a spike at the
            # smallest value.
            if (other[4] and not best[4]) or (other[4] == best[4] and other[0] < best[0]):
                best = other
    loss, location, log_scale, shape, converged = best
    # At shape -1 the best upper end is the largest value, here kept just inside the support.
    reach = (x[-1] - mean) * (1 + 1e-10)
    if n * (math.log(reach) + 1) < loss:
        loss, location, log_scale = n * (math.log(reach) + 1), mean, math.log(reach)
        shape, converged = -1.0, False
    loglik = -loss - n * math.log(spread)
    return shape, centre + spread * location, spread * math.exp(log_scale), loglik, converged
