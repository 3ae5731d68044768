"""Mixtures built from SciPy's distributions, as an oracle."""

import numpy as np
from scipy import stats

COMPONENT = {
    "normal": lambda m, s: stats.norm(m, s),
    "gamma": lambda m, s: stats.gamma(m, scale=s),
    "weibull": lambda m, s: stats.weibull_min(1 / s, scale=np.exp(m)),
    "lognormal": lambda m, s: stats.lognorm(s, scale=np.exp(m)),
    "loglogistic": lambda m, s: stats.fisk(1 / s, scale=np.exp(m)),
    "frechet": lambda m, s: stats.invweibull(1 / s, scale=np.exp(m)),
}


def two_components(family):
    """Weights, locations and scales of two overlapping humps, near 10 and 16."""
    own = {"normal": ([10, 16], [1, 2]), "gamma": ([100, 64], [0.1, 0.25])}
    return np.array([[0.4, 0.6], *own.get(family, (np.log([10, 16]), [0.08, 0.1]))])


def evaluate(what, family, parameters, x):
    """The mixture's `pdf` or `cdf`."""
    weights, locations, scales = parameters
    with np.errstate(over="ignore", invalid="ignore"):
        each = getattr(COMPONENT[family](locations, scales), what)(x[:, None])
    return np.nan_to_num(each) @ weights  # SciPy gives inf * 0 far out in a tail


def draw(family, parameters, size, random):
    weights, locations, scales = parameters
    chosen = random.choice(len(weights), size, p=weights)
    return COMPONENT[family](locations[chosen], scales[chosen]).rvs(random_state=random)
