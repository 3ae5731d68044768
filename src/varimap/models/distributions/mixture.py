"""A finite mixture: its distribution, its modes, and the error of its estimated quantiles."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from varimap.models.distributions.families import Components, check_family
from varimap.models.stats.groups import Floats

# Each component's quantiles at these levels cut the axis into panels on which all are smooth.
_LEVELS = special.ndtr(np.linspace(-7, 7, 43))[:, None]
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(5)


class Mixture:
    """The distribution with density f(x) = sum_j weights[j] f_j(x).

    Parameters follow Table 2 of Xu et al., "Modeling I/O performance variability in
    high-performance computing systems using mixture distributions", JPDC 2020:

    - `normal`: `locations` are the means and `scales` the standard deviations.
    - `gamma`: `locations` are the shapes and `scales` the scales.
    - `lognormal`, `weibull`, `loglogistic`, `frechet`: the location and scale of log(x), which
      is normal, smallest extreme value, logistic or largest extreme value.

    `loglik` and `bic` are None unless `fit_mixture` made it.
    """

    def __init__(
        self, family: str, weights: ArrayLike, locations: ArrayLike, scales: ArrayLike
    ) -> None:
        check_family(family)
        w, mu, sigma = (np.array(v, dtype=float, ndmin=1) for v in (weights, locations, scales))
        if w.ndim != 1 or not w.shape == mu.shape == sigma.shape:
            raise ValueError("weights, locations and scales need one number for each component")
        if not np.isfinite([w, mu, sigma]).all():
            raise ValueError("weights, locations and scales must be finite")
        if (w < 0).any() or abs(w.sum() - 1) > 0.011:  # published weights are rounded
            raise ValueError("weights must sum to 1, and none may be negative")
        if (sigma <= 0).any() or (family == "gamma" and (mu <= 0).any()):
            raise ValueError("scales, and a gamma's shapes, must be positive")
        self.family = family
        self.weights: Floats = w / w.sum()
        self.locations: Floats = mu
        self.scales: Floats = sigma
        self.loglik: float | None = None
        self.bic: float | None = None
        self._parts = Components(family, mu, sigma)

    def __repr__(self) -> str:
        arrays = (self.weights, self.locations, self.scales)
        return f"Mixture({self.family!r}, {', '.join(str(a.tolist()) for a in arrays)})"

    def cdf(self, x: ArrayLike) -> Any:
        """The probability of a value at or below `x`, in the shape of `x`."""
        t = np.asarray(x, dtype=float)
        if self._parts.logged:
            with np.errstate(divide="ignore"):
                t = np.log(np.maximum(t, 0))
        return np.minimum(self._parts.cdf(t[..., None]) @ self.weights, 1)

    def quantile(self, q: ArrayLike) -> Any:
        """The value below which the share `q` lies, in the shape of `q`."""
        levels = np.asarray(q, dtype=float)
        if not ((levels >= 0) & (levels <= 1)).all():
            raise ValueError("a quantile's level must lie from 0 to 1")
        inner = self._quantile(np.where((levels > 0) & (levels < 1), levels, 0.5))
        t = np.select([levels == 0, levels == 1], [-np.inf, np.inf], inner)
        return (np.exp(t) if self._parts.logged else t)[()]

    def scaled_error(self, q: ArrayLike, n: ArrayLike) -> Any:
        """Gamma_q(n): the standard error of the fitted `q` quantile over that quantile.

        By the delta method for `n` independent runs (Xu et al., equation A.5), the variance is
        g' I^-1 g / (n f(x_q)^2), where I = E[s s'] for the score s, and g = dF(x_q)/dtheta =
        E[s 1(X <= x_q)]. So g' I^-1 g is the variance of the least-squares fit of that indicator
        on the scores. Computed so, it stays finite when components coincide and I is singular.

        The result has the quantile's sign. `q` and `n` broadcast.
        """
        levels, runs = np.asarray(q, dtype=float), np.asarray(n, dtype=float)
        if not ((levels > 0) & (levels < 1)).all():
            raise ValueError("a quantile's level must lie strictly between 0 and 1")
        if not (runs > 0).all():
            raise ValueError("the number of runs must be positive")
        cuts = self._quantile(levels.ravel())
        edges = np.union1d(self._edges, cuts)
        half = np.diff(edges)[:, None] / 2
        t = (edges[:-1, None] + half * (1 + _NODES)).reshape(-1, 1)
        joint = np.exp(self._parts.log_density(t)) * self.weights
        density = np.maximum(joint.sum(axis=1, keepdims=True), 1e-300)
        root = np.sqrt(density * (half * _NODE_WEIGHTS).reshape(-1, 1))
        shares = root * joint / density
        basis = np.hstack([shares, *(shares * score for score in self._parts.scores(t))])
        basis /= np.maximum(np.linalg.norm(basis, axis=0), 1e-300)
        below = root * ((t < cuts) - levels.ravel())
        spread = np.linalg.norm(basis @ np.linalg.lstsq(basis, below, rcond=1e-9)[0], axis=0)
        with np.errstate(divide="ignore", over="ignore"):
            # The error of log(x_q) is already relative.
            error = spread / self._density(cuts) / (1 if self._parts.logged else cuts)
        return (error.reshape(levels.shape) / np.sqrt(runs))[()]

    def _density(self, t: Floats) -> Floats:
        return np.exp(self._parts.log_density(t[..., None])) @ self.weights

    def _quantile(self, levels: Floats) -> Floats:
        """Bisect between the components' own quantiles, which enclose the mixture's."""
        own = self._parts.quantile(levels[..., None])
        low, high = own.min(axis=-1), own.max(axis=-1)
        for _ in range(64 if len(self.weights) > 1 else 0):
            middle = (low + high) / 2
            under = self._parts.cdf(middle[..., None]) @ self.weights < levels
            low, high = np.where(under, middle, low), np.where(under, high, middle)
        return np.asarray(high)

    @cached_property
    def _edges(self) -> Floats:
        return np.unique(self._parts.quantile(_LEVELS))


def find_modes(mixture: Mixture, least_share: float = 0.0, dip: float = 0.0) -> Floats:
    """Where the density of x peaks.

    A peak joins its neighbour if it holds less than `least_share` of the probability between its
    valleys, or if the valley is less than the share `dip` below it.
    """
    edges, logged = mixture._edges, mixture._parts.logged
    t = np.interp(np.arange(8 * len(edges) - 7) / 8, np.arange(len(edges)), edges)
    height = special.logsumexp(mixture._parts.log_density(t[:, None]), axis=1, b=mixture.weights)
    height = height - t if logged else height
    rising = np.r_[True, np.diff(height) > 0, False]
    peaks = list(np.flatnonzero(rising[:-1] & ~rising[1:]))
    below = mixture._parts.cdf(t[:, None]) @ mixture.weights
    while len(peaks) > 1:
        valleys = [a + height[a:b].argmin() for a, b in pairwise(peaks)]
        floors = np.r_[-np.inf, height[valleys], -np.inf]
        shallow = np.maximum(floors[:-1], floors[1:]) - height[peaks] >= np.log1p(-dip)
        weak = shallow | (np.diff(np.r_[0, below[valleys], 1]) < least_share)
        if not weak.any():
            break
        del peaks[np.where(weak, height[peaks], np.inf).argmin()]
    return np.exp(t[peaks]) if logged else t[peaks]


def shares_of_modes(mixture: Mixture, peaks: Floats) -> Floats:
    """The probability that belongs to each of `find_modes`' peaks: that between its valleys."""
    valleys = []
    for left, right in pairwise(peaks):
        x = (np.geomspace if mixture._parts.logged else np.linspace)(left, right, 2001)
        density = mixture._density(np.log(x)) / x if mixture._parts.logged else mixture._density(x)
        valleys.append(x[density.argmin()])
    return np.diff([0.0, *mixture.cdf(valleys), 1.0])
