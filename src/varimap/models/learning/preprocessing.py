"""Box-Cox, centring, scaling and principal components, as in Isaila et al. (2014), section 6.1."""

import numpy as np
from scipy import special

from varimap.models.maps.scales import Floats

_POWERS = np.linspace(-2, 2, 41)
# More than the usual 95%, which could drop the one factor that is being tuned.
_VARIANCE_KEPT = 0.999


def box_cox_power(x: Floats) -> float:
    """The power from -2 to 2, in tenths, under which positive `x` is most likely to be normal.

    With x divided by its geometric mean the Jacobian is 1, so that power has the least variance.
    """
    relative = x / np.exp(np.log(x).mean())
    return float(_POWERS[special.boxcox(relative, _POWERS[:, None]).var(axis=1).argmin()])


class Preprocessing:
    """X has `numeric` columns of numbers and then category codes, which become indicators."""

    def __init__(self, X: Floats, numeric: int) -> None:
        self.numeric = numeric
        numbers = X[:, :numeric]
        self.positive = np.flatnonzero((numbers > 0).all(axis=0))
        self.typical = np.exp(np.log(numbers[:, self.positive]).mean(axis=0))
        self.floor = numbers[:, self.positive].min(axis=0) / 64
        self.powers = np.array([box_cox_power(x) for x in numbers.T[self.positive]])
        self.levels = [np.unique(codes) for codes in X.T[numeric:]]
        columns = self._columns(X)
        self.centre = columns.mean(axis=0)
        self.scale = np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), np.inf)
        _, sizes, axes = np.linalg.svd((columns - self.centre) / self.scale, full_matrices=False)
        explained = np.cumsum(sizes**2)
        self.axes = axes[: np.searchsorted(explained, _VARIANCE_KEPT * explained[-1]) + 1].T

    def __call__(self, X: Floats) -> Floats:
        return np.asarray((self._columns(X) - self.centre) / self.scale @ self.axes)

    def _columns(self, X: Floats) -> Floats:
        numbers = X[:, : self.numeric].copy()
        relative = np.maximum(numbers[:, self.positive], self.floor) / self.typical
        numbers[:, self.positive] = special.boxcox(relative, self.powers)
        codes = zip(X.T[self.numeric :], self.levels, strict=True)
        return np.hstack([numbers, *(column[:, None] == levels for column, levels in codes)])
