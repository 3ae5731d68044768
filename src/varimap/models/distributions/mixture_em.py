"""EM for a mixture of location-scale components, compiled by Numba.

Parameters are an array of three rows (log weight, location, log scale) with a column for each
component. The values `y` are distinct and ascending, and `counts` says how often each occurred.
The kernels share one file because Numba's cache does not notice a change in another.
"""

import math

import numpy as np
from numba import njit

from varimap.models.stats.groups import Floats

NORMAL, GAMMA, EXTREME, LOGISTIC = range(4)
"""Standard shapes. `EXTREME` is the smallest extreme value. `GAMMA` is the log of a gamma
variable, with the log of its mean as location and shape^(-1/2) as scale."""

FEW_RUNS = 2.5
"""A component with fewer runs than this cannot show its own width."""

_kernel = njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"})


@_kernel
def _exp(x: float) -> float:
    """e^x as (e^(x/1024))^1024, to 1e-12 for |x| < 100. Unlike libm's, it vectorises."""
    t = (x if x > -300.0 else -300.0) / 1024
    p = 1 / 120 + t * (1 / 720 + t * (1 / 5040 + t * (1 / 40320 + t / 362880)))
    p = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * p))))
    for _ in range(10):
        p *= p
    return p


@_kernel
def _gamma_shape(spread: float) -> float:
    """Solve log(a) - digamma(a) = spread, by Newton's method on 1/a."""
    a = (3 - spread + math.sqrt((spread - 3) ** 2 + 24 * spread)) / (12 * spread)
    for _ in range(3):
        b, value, slope = a, 0.0, 0.0
        while b < 10:  # recur upwards to where the asymptotic series is exact
            value += 1 / b - math.log1p(1 / b)
            slope += 1 / (b * b * (b + 1))
            b += 1
        u = 1 / b
        value += u / 2 + u * u * (1 / 12 - u * u * (1 / 120 - u * u / 252))
        slope += u * u * (1 / 2 + u * (1 / 6 - u * u / 30))
        a = 1 / (1 / a - (value - spread) / (slope * a * a))
    return a


@_kernel
def _expect(kind: int, y: Floats, counts: Floats, theta: Floats, work: Floats) -> float:
    """The E step: returns the log-likelihood, and leaves each component's runs in `work[0]`.

    `work[1]` keeps the exponential that the M step needs again.
    """
    n, k = len(y), theta.shape[1]
    top, total = work[2, 0], work[3, 0]
    weights = 0.0
    for i in range(n):
        top[i], total[i] = -1e300, 0.0
    for j in range(k):
        share, kept = work[0, j], work[1, j]
        location, rate, base = theta[1, j], math.exp(-theta[2, j]), theta[0, j] - theta[2, j]
        weights += math.exp(theta[0, j])
        if kind == NORMAL:
            for i in range(n):
                share[i] = base - 0.9189385332046727 - 0.5 * ((y[i] - location) * rate) ** 2
        elif kind == GAMMA:
            a = rate * rate
            if a < 100:
                base = theta[0, j] + a * math.log(a) - a - math.lgamma(a)
            else:  # Stirling's series, as those terms cancel
                base += -0.9189385332046727 - 1 / (12 * a) + 1 / (360 * a * a * a)
            for i in range(n):
                d = y[i] - location
                near = d * d * (1 / 2 + d * (1 / 6 + d * (1 / 24 + d * (1 / 120 + d / 720))))
                far = _exp(d if d < 200.0 else 200.0) - 1 - d
                kept[i] = near if abs(d) < 0.03 else far
                share[i] = base - a * kept[i]
        elif kind == EXTREME:
            for i in range(n):
                z = (y[i] - location) * rate
                z = z if z < 200.0 else 200.0
                kept[i] = _exp(z)
                share[i] = base + z - kept[i]
        else:
            for i in range(n):
                z = abs(y[i] - location) * rate
                kept[i] = 1 / (1 + _exp(-z))
                share[i] = base - z
        for i in range(n):
            top[i] = share[i] if share[i] > top[i] else top[i]
    for j in range(k):
        share, kept = work[0, j], work[1, j]
        for i in range(n):
            share[i] = _exp(share[i] - top[i]) * (kept[i] * kept[i] if kind == LOGISTIC else 1.0)
            total[i] += share[i]
    loglik, log_weights = 0.0, math.log(weights)
    for i in range(n):
        loglik += counts[i] * (top[i] + math.log(total[i]) - log_weights)
        total[i] = counts[i] / total[i]
    for j in range(k):
        share = work[0, j]
        for i in range(n):
            share[i] *= total[i]
    return loglik


@_kernel
def _maximise(
    kind: int, y: Floats, theta: Floats, floors: Floats, work: Floats, new: Floats
) -> None:
    """The M step, into `new`: exact for the normal and gamma, one Newton step for the others.

    The step is in (a, b) with z' = b z - a, where the objective is concave. Log weights come out
    as the logs of the components' runs.
    """
    for j in range(theta.shape[1]):
        share, kept = work[0, j], work[1, j]
        location, rate = theta[1, j], math.exp(-theta[2, j])
        most = math.exp(theta[2, j] - floors[j])
        runs = mean = s0 = s1 = s2 = g0 = g1 = 0.0
        if kind == LOGISTIC:
            for i in range(len(y)):
                z = (y[i] - location) * rate
                pull = share[i] * (2 * kept[i] - 1) * (1.0 if z > 0 else -1.0)
                bend = share[i] * 2 * kept[i] * (1 - kept[i])
                runs, g0, g1 = runs + share[i], g0 + pull, g1 + pull * z
                s0, s1, s2 = s0 + bend, s1 + bend * z, s2 + bend * z * z
        else:
            for i in range(len(y)):
                z = (y[i] - location) * rate
                tilted = share[i] if kind == NORMAL else share[i] * kept[i]
                runs, mean = runs + share[i], mean + share[i] * z
                s0, s1, s2 = s0 + tilted, s1 + tilted * z, s2 + tilted * z * z
        mean, s0 = mean / runs, max(s0, 1e-300)  # a component may have left every run behind
        if kind == NORMAL:
            b = min(1 / math.sqrt(max(s2 / runs - mean * mean, 1e-30)), most)
            a = b * mean
        elif kind == GAMMA:
            shift = math.log1p(max(s0 / runs + mean / rate, -0.999))
            b = min(math.sqrt(_gamma_shape(max(shift - mean / rate, 1e-40))) / rate, most)
            a = b * shift * rate
        elif kind == EXTREME:
            centre, spread = s1 / s0, max(s2 / s0 - (s1 / s0) ** 2, 0.0)
            b = min(min(max(1 + (1 + mean - centre) / (1 + spread), 0.5), 1.5), most)
            a = math.log(s0 / runs) + (b - 1) * centre + (b - 1) ** 2 * spread / 2
        else:
            b = 1 + (runs - g1 + s1 * g0 / s0) / (runs + s2 - s1 * s1 / s0)
            b = min(min(max(b, 0.5), 1.5), most)
            a = min(max((g0 + s1 * (b - 1)) / s0, -2.0), 2.0)
        new[0, j], new[1, j] = math.log(runs), location + a / (b * rate)
        new[2, j] = theta[2, j] - math.log(b)


@_kernel
def _widen_on_ticks(y: Floats, least: Floats, theta: Floats, floors: Floats) -> bool:
    """Hold each component to the `least` log scale at its centre. True if one changed."""
    changed = False
    for j in range(theta.shape[1]):
        low, high = 0, len(y) - 1
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if y[middle] < theta[1, j] else (low, middle)
        floor = least[low if 2 * theta[1, j] < y[low] + y[high] else high]
        if theta[2, j] < floor:
            floors[j] = theta[2, j] = floor
            changed = True
    return changed


@_kernel
def _widen_small(theta: Floats, floors: Floats) -> bool:
    """Hold a component of one or two runs to the width of the largest. True if one changed."""
    largest, changed = 0, False
    for j in range(theta.shape[1]):
        largest = j if theta[0, j] > theta[0, largest] else largest
    for j in range(theta.shape[1]):
        if theta[0, j] < math.log(FEW_RUNS) and theta[2, j] < theta[2, largest] - 0.01:
            floors[j] = theta[2, j] = theta[2, largest]
            changed = True
    return changed


@_kernel
def climb(
    kind: int, y: Floats, counts: Floats, starts: Floats, least: Floats, unit: float, cycles: int
) -> Floats:
    """Improve each of `starts` in place, and return their log-likelihoods.

    A cycle is two EM steps, a SQUAREM extrapolation along them (Varadhan and Roland,
    Scandinavian Journal of Statistics 35, 2008), and a third step. Floors on the scales only
    rise, so the climb ends. `unit` is the spread of `y`, which weighs the locations' moves.
    """
    k, floor = starts.shape[2], least.min()
    work, floors, logliks = np.empty((4, k, len(y))), np.empty(k), np.empty(len(starts))
    first, second, leap = np.empty((3, k)), np.empty((3, k)), np.empty((3, k))
    for start in range(len(starts)):
        theta, reach, before = starts[start], 4.0, -1e300
        for j in range(k):
            floors[j] = floor
        _widen_on_ticks(y, least, theta, floors)
        for _ in range(cycles):
            now = _expect(kind, y, counts, theta, work)
            if not abs(now - before) > 1e-5:
                break
            before = now
            _maximise(kind, y, theta, floors, work, first)
            plain = _expect(kind, y, counts, first, work)
            _maximise(kind, y, first, floors, work, second)
            speed, bend = 0.0, 1e-300
            for row in range(3):
                size = unit if row == 1 else 1.0
                for j in range(k):
                    speed += ((first[row, j] - theta[row, j]) / size) ** 2
                    bend += ((second[row, j] - 2 * first[row, j] + theta[row, j]) / size) ** 2
            step = min(max(math.sqrt(speed / bend), 1.0), reach)
            for j in range(k):
                for row in range(3):
                    move = first[row, j] - theta[row, j]
                    turn = second[row, j] - first[row, j] - move
                    leap[row, j] = theta[row, j] + 2 * step * move + step * step * turn
                    theta[row, j] = second[row, j]
                leap[2, j] = max(leap[2, j], floors[j])
            if _expect(kind, y, counts, leap, work) >= plain:
                _maximise(kind, y, leap, floors, work, theta)
                reach *= 3.0 if step == reach else 1.0
            else:
                reach = max(step / 3, 2.0)
            if _widen_on_ticks(y, least, theta, floors) | _widen_small(theta, floors):
                before = -1e300
        logliks[start] = _expect(kind, y, counts, theta, work)
    return logliks
