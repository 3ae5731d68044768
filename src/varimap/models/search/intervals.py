"""Intervals that widen with the distance from what was trained on.

A prediction p has the interval p exp(±h), with h^2 = base^2 + sum_j (growth_j d_j)^2, where d_j
counts the doublings by which factor j lies outside its trained range. `base` comes from nested
cross-validation. `growth_j` comes from backtests: the whole search is repeated without the
factor's largest values, and asked to predict them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from varimap.models.maps.conformal import conformal_quantile
from varimap.models.search.space import Floats

Flags = NDArray[np.bool_]
LEVEL = 0.9
UNTESTED_GROWTH = math.log(2)
"""With no backtest, a doubling may double or halve the answer."""
_LEAST_GROWTH = 0.1
"""A bottleneck that no run reached shows in no backtest."""


@dataclass(frozen=True)
class Widths:
    base: float
    growth: list[float]
    low: list[float]
    high: list[float]

    def distances(self, places: Floats) -> Floats:
        """`places` has each point's factors, in doublings."""
        outside = np.maximum(np.array(self.low) - places, places - np.array(self.high))
        return np.asarray(np.where(outside > 1e-9, outside, 0))

    def around(self, predictions: Floats, places: Floats, span: Floats | None = None) -> Floats:
        """Rows of lower and upper bounds. They take in `span`, which has the same form."""
        far, sides = (self.distances(places) * self.growth) ** 2, np.array([[-1], [1]])
        reach = np.sqrt(self.base**2 + far.sum(axis=1))
        if span is not None:
            reach = np.hypot(reach, np.log(span / predictions))
        return np.asarray(predictions * np.exp(sides * reach.clip(max=50)))

    def widened(self, errors: Floats, places: Floats) -> "Widths":
        """With the growth raised, if need be, until it covers a test's logarithmic errors."""
        distances = self.distances(places)
        far = np.linalg.norm(distances * self.growth, axis=1)
        if not far.any():
            return self
        beyond = np.sqrt(np.maximum(errors**2 - self.base**2, 0))
        times = max(1, np.quantile(beyond[far > 0] / far[far > 0], LEVEL))
        growth = np.where(distances.any(axis=0), times, 1) * self.growth
        return replace(self, growth=growth.tolist())


def smaller_parts(place: Floats) -> Iterator[Flags]:
    """The samples up to a half and a quarter of the largest level, but two levels at least."""
    levels = np.unique(place)
    if len(levels) < 3:
        return
    cuts = np.searchsorted(levels, levels[-1] - np.array([1, 2]) + 1e-9) - 1
    for cut in dict.fromkeys(np.maximum(cuts, 1).tolist()):
        yield place <= levels[cut]


def calibrated(
    y: Floats,
    nested: Floats,
    places: Floats,
    backtests: list[tuple[int, Flags]],
    predictions: list[Floats],
) -> Widths:
    """A backtest is a factor and one of its `smaller_parts`, from which every y was predicted."""
    base = conformal_quantile(np.abs(np.log(nested / y)), LEVEL)
    growth = []
    for factor, place in enumerate(places.T):
        needed = []
        for (own, rows), predicted in zip(backtests, predictions, strict=True):
            if own == factor:
                errors = np.log(predicted[~rows] / y[~rows])
                beyond = np.sqrt(np.maximum(errors**2 - base**2, 0))
                needed.append(beyond / (place[~rows] - place[rows].max()))
        found = conformal_quantile(np.concatenate(needed), LEVEL) if needed else UNTESTED_GROWTH
        growth.append(max(found, _LEAST_GROWTH, base / 2))
    return Widths(base, growth, places.min(axis=0).tolist(), places.max(axis=0).tolist())
