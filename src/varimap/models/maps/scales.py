"""The scales on which the models see factors and responses."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


class UnitCube:
    """Maps each column's range to [0, 1], and a constant column to 0 whatever its value."""

    def __init__(self, X: Floats) -> None:
        self.low = X.min(axis=0)
        span = X.max(axis=0) - self.low
        self.span = np.where(span > 0, span, np.inf)

    def __call__(self, X: Floats) -> Floats:
        return np.asarray((X - self.low) / self.span)


class LogCube:
    """The unit cube of logarithms, in which a power law is a plane.

    A column with zeros is shifted by its least positive value, and one with negative values is
    left as it is.
    """

    def __init__(self, X: Floats) -> None:
        least = np.where(X > 0, X, np.inf).min(axis=0)
        self.logged = (X.min(axis=0) >= 0) & np.isfinite(least)
        self.shift = np.where(X.min(axis=0) == 0, least, 0.0)[self.logged]
        self.floor = least[self.logged] / 64
        self.cube = UnitCube(self._logs(X))

    def __call__(self, X: Floats) -> Floats:
        return self.cube(self._logs(X))

    def _logs(self, X: Floats) -> Floats:
        logs = X.copy()
        logs[:, self.logged] = np.log(np.maximum(X[:, self.logged] + self.shift, self.floor))
        return logs


class Response:
    """A standardised response: of logarithms where it has one sign, so that errors are relative."""

    def __init__(self, y: Floats) -> None:
        self.sign = -1.0 if y.max() <= 0 and y.min() < 0 else 1.0
        size = self.sign * y
        self.logged = bool(size.min() >= 0 and size.max() > 0)
        self.shift = 0.0
        if self.logged:
            # The spread of equal runs is zero or rounding error. Neither has a useful logarithm.
            real = size[size > 1e-12 * size.max()]
            self.shift = float(real.min()) if len(real) < len(size) else 0.0
        values = self._unscaled(y)
        self.centre = float(values.mean())
        self.scale = float(values.std()) if np.ptp(values) > 0 else 0.0

    def __call__(self, y: Floats) -> Floats:
        return (self._unscaled(y) - self.centre) / (self.scale or np.inf)

    def inverse(self, z: Floats) -> Floats:
        values = self.centre + self.scale * z
        if not self.logged:
            return values
        size = np.exp(np.minimum(self.sign * values, 700)) - self.shift
        return np.asarray(self.sign * np.maximum(size, 0))

    def _unscaled(self, y: Floats) -> Floats:
        return self.sign * np.log(self.sign * y + self.shift) if self.logged else y


def varying_columns(X: Floats, categorical: Sequence[int]) -> tuple[Indices, Indices]:
    """The positions of the numeric columns that vary, and of the categorical ones."""
    columns = np.arange(X.shape[1])
    if not set(categorical) <= set(columns):
        raise ValueError(f"categorical must hold column positions from 0 to {columns[-1]}")
    varies, coded = np.ptp(X, axis=0) > 0, np.isin(columns, categorical)
    return columns[varies & ~coded], columns[varies & coded]


def distinct(X: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The distinct rows in lexicographic order, which forgets the given one, and their mean y."""
    points, index, counts = np.unique(X, axis=0, return_inverse=True, return_counts=True)
    return points, np.bincount(index.ravel(), weights=y) / counts


def batches(rows: int, width: int, cells: int = 2**18) -> list[slice]:
    """Slices of the rows, small enough that a rows x width array stays within `cells`."""
    step = max(1, cells // max(width, 1))
    return [slice(start, start + step) for start in range(0, rows, step)]
