"""The generalised extreme value distribution, fitted by maximum likelihood."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from varimap.models.distributions.gev_newton import best_fit

EMMA_LEVEL = math.exp(-math.exp(-np.euler_gamma))
"""The Gumbel distribution's CDF at its mean, 0.5704."""
FEWEST_MAXIMA = 5
_GUMBEL = 1e-8


@dataclass(frozen=True)
class GEV:
    """F(x) = exp(-(1 + shape (x - location) / scale) ^ (-1 / shape)).

    A positive `shape` is a heavy tail, as in Coles (2001); SciPy's `c` is its negative.
    """

    shape: float
    location: float
    scale: float
    loglik: float = math.nan
    converged: bool = True
    """False if the likelihood has no maximum with a shape above -1, as happens with many ties."""

    def expected_max(self, m: float) -> float:
        """The mean of the largest of m draws: location + scale (m^shape G(1 - shape) - 1) / shape.

        G is the gamma function. Raises `ValueError` for a shape of 1 or more.
        """
        _check_count(m)
        if self.shape >= 1:
            raise ValueError(
                f"a GEV with shape {self.shape:.3g} has no finite mean; it must be below 1"
            )
        near_gumbel = abs(self.shape) < _GUMBEL
        shift = np.euler_gamma if near_gumbel else math.lgamma(1 - self.shape) / self.shape
        return self._from_gumbel(math.log(m) + shift)

    def emma(self, m: float) -> float:
        """The quantile at 0.5704^(1/m), which approximates `expected_max` (Sun and Peterson).

        It is exact for shape 0, too low for heavy tails, and finite even where the mean is not.
        """
        _check_count(m)
        return self._from_gumbel(math.log(m) + np.euler_gamma)

    def _from_gumbel(self, y: float) -> float:
        z = y if abs(self.shape) < _GUMBEL else math.expm1(min(self.shape * y, 700)) / self.shape
        return self.location + self.scale * z


def _check_count(m: float) -> None:
    if not 0 < m < math.inf:
        raise ValueError(f"m counts draws, so it must be positive, not {m}")


def fit_gev(x: ArrayLike) -> GEV:
    """The GEV under which the block maxima `x` are most likely.

    Newton's method runs on standardised data, from the L-moment estimate (Hosking, Wallis and
    Wood, 1985), and from further starts if that fails or the sample is small. The shape is kept at
    -1 or above, since below that the likelihood has no bound (Smith, 1985).
    """
    values = np.asarray(x, dtype=float)
    if values.squeeze().ndim > 1:
        raise ValueError(f"a GEV is fitted to one column of values, not an array of {values.shape}")
    values = np.sort(values, axis=None)
    if len(values) < FEWEST_MAXIMA:
        raise ValueError(f"a GEV needs at least {FEWEST_MAXIMA} values, not {len(values)}")
    if not (math.isfinite(values[0]) and math.isfinite(values[-1])):
        raise ValueError("some values are missing or infinite")
    if values[0] == values[-1]:
        raise ValueError("the values are all equal, so no GEV fits them")
    return GEV(*best_fit(values))
