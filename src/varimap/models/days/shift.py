"""The mean of the days after a date less that of the days before, where days move together.

A few dozen days cannot tell how long their noise lasts, and an interval that trusts one estimate
of it is too narrow. So many models of the noise are weighed by their restricted likelihood: white
noise, plus an autoregression, with or without a steady drift. Each gives a Student's distribution
for the step at the date, and the interval is that of their mixture.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from varimap.models.stats.groups import Floats, Ints

FEWEST_A_SIDE = 5
_CORRELATIONS = (0.3, 0.6, 0.8, 0.95)
_LASTING_SHARES = (0.1, 0.5, 0.95)
_DRIFTS = (0.0, 10.0)
"""The variance of a drift from the middle to the end, beside that of the noise."""


class Shift(NamedTuple):
    size: float
    lower: float
    upper: float
    """Of the step at the date, stretched to hold `size` where a drift makes the two differ."""
    chance: float
    """Twice the probability that the step is not in the direction of `size`."""


def shift(values: Floats, days: Ints) -> Shift:
    """`days` count from the date, so those before it are negative."""
    after, freedom = days > 0, len(values) - 2
    before_mean, after_mean = values[~after].mean(), values[after].mean()
    size = float(after_mean - before_mean)
    apart, line = np.abs(days[:, None] - days), days / np.abs(days).max()
    covariances = np.array(
        [
            share * correlation**apart + (1 - share) * (apart == 0) + drift * np.outer(line, line)
            for correlation, share, drift in product(_CORRELATIONS, _LASTING_SHARES, _DRIFTS)
        ]
    )
    columns = np.c_[np.ones(len(days)), after, values - np.where(after, after_mean, before_mean)]
    products = columns.T @ np.linalg.solve(covariances, columns[None])
    inverse, moments = np.linalg.inv(products[:, :2, :2]), products[:, :2, 2]
    fitted = np.einsum("mij,mj->mi", inverse, moments)
    squares = np.maximum(products[:, 2, 2] - (fitted * moments).sum(axis=1), 1e-18)
    misfit = np.linalg.slogdet(covariances)[1] - np.linalg.slogdet(inverse)[1]
    weights = special.softmax(-(misfit + freedom * np.log(squares)) / 2)
    steps, errors = size + fitted[:, 1], np.sqrt(squares / freedom * inverse[:, 1, 1])

    def below(step: float, less: float = 0) -> float:
        return float(weights @ special.stdtr(freedom, (step - steps) / errors)) - less

    ends = (steps - 10 * errors).min(), (steps + 10 * errors).max()
    lower, upper = (optimize.brentq(below, *ends, args=(share,)) for share in (0.025, 0.975))
    wrong_way = below(0) if size > 0 else 1 - below(0)
    return Shift(size, min(lower, size), max(upper, size), float(np.clip(2 * wrong_way, 0, 1)))
