"""Quantities, computed from the factors, along which hardware has cliffs.

Time jumps where a size stops being aligned, where one setting stops dividing another, or where a
product of settings passes a cache or a limit. Along the factors themselves each of these looks
like noise, and along the right quantity it is one step.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from varimap.models.maps.scales import Floats, UnitCube

_MOST_COMBINED = {2: 8, 3: 6, 4: 5}
"""Sets of this many factors are made from only so many of the weightiest."""
_UNITS = 3, 5, 7
_MOST_PADDINGS = 5


def logarithm(*columns: Floats) -> Floats:
    return np.asarray(np.log2(columns).sum(axis=0))


def share(*columns: Floats) -> Floats:
    """The logarithm of the others' product over the last."""
    return np.asarray(logarithm(*columns[:-1]) - np.log2(columns[-1]))


def alignment(*columns: Floats) -> Floats:
    """How many times two divides their product."""
    whole = _whole(np.array(columns))
    return np.asarray(np.log2(whole & -whole).sum(axis=0))


def is_power_of_two(*columns: Floats) -> Floats:
    whole = _whole(np.array(columns))
    return np.asarray((whole & (whole - 1) == 0).all(axis=0), dtype=float)


def is_multiple(size: Floats, *units: Floats) -> Floats:
    return np.asarray(np.round(size) % _whole(np.prod(units, axis=0)) == 0, dtype=float)


def padding(size: Floats, unit: Floats) -> Floats:
    """The logarithm of how much a size grows when it is rounded up to whole units."""
    return np.asarray(np.log2(np.ceil(size / unit - 1e-9).clip(1) * unit / size))


def _whole(x: Floats) -> NDArray[np.int64]:
    return np.asarray(np.round(x).clip(1, 2**62).astype(np.int64))


class Quantity(NamedTuple):
    rule: Callable[..., Floats]
    columns: tuple[int, ...]
    unit: float = 0
    """If given, the rule takes the columns' product and this."""

    @property
    def is_smooth(self) -> bool:
        return self.rule in (logarithm, share)

    def __call__(self, X: Floats) -> Floats:
        columns = X.T[list(self.columns)]
        return self.rule(columns.prod(axis=0), self.unit) if self.unit else self.rule(*columns)


class Cliffs:
    """The quantities that differ among the rows of `X`, from 0 to 1, and tell more than a factor.

    `weights` says how much each factor matters.
    """

    def __init__(self, X: Floats, weights: Floats) -> None:
        self.levels = [np.unique(x) for x in X.T]
        self.floor = np.abs(X.min(axis=0)) / 64
        positive = [j for j in np.argsort(-weights, kind="stable").tolist() if X[:, j].min() > 0]
        seen = {_ranks(sign * x) for x in X.T for sign in (1, -1)}
        self.quantities = []
        for quantity in _quantities(X, positive):
            values = quantity(X).round(9)
            if np.ptp(values) and _ranks(values) not in seen and _is_no_proxy(quantity, X, values):
                seen |= {_ranks(values), _ranks(-values)}
                self.quantities.append(quantity)
        self.cube = UnitCube(self._values(X))

    def __call__(self, X: Floats) -> Floats:
        """A quantity is not followed beyond the values that it was seen at."""
        return self.cube(self._values(X)).clip(0, 1).round(9)

    def _values(self, X: Floats) -> Floats:
        X = np.maximum(X, self.floor)
        # A fraction, as along a figure's line, has no alignment. It takes the nearest level's.
        whole = X.copy()
        for x, levels in zip(whole.T, self.levels, strict=True):
            broken = np.abs(x - x.round()) > 1e-6
            x[broken] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, x[broken])]
        values = [each(X if each.is_smooth else whole) for each in self.quantities]
        return np.reshape(values, (-1, len(X))).T


def _quantities(X: Floats, positive: list[int]) -> Iterator[Quantity]:
    """The simplest first, since of two that agree on the data only the first is kept."""
    whole = {j for j in positive if (X[:, j] == X[:, j].round()).all()}
    sets: list[tuple[int, ...]] = [(j,) for j in positive]
    for count, most in _MOST_COMBINED.items():
        sets += itertools.combinations(positive[:most], count)
    for columns in sets[len(positive) :]:
        yield Quantity(logarithm, columns)
    for columns in sets:
        turns = [(*columns[i + 1 :], *columns[: i + 1]) for i in range(len(columns))]
        if len(columns) in (2, 3):
            yield from (Quantity(share, turn) for turn in turns)
    for columns in filter(whole.issuperset, sets):
        yield Quantity(is_power_of_two, columns)
        if len(columns) <= 2:
            yield Quantity(alignment, columns)
        if len(columns) == 1:
            yield from (Quantity(is_multiple, columns, unit) for unit in _UNITS)
            yield from (Quantity(padding, columns, unit) for unit in _blocks(X[:, columns[0]]))
        if len(columns) == 2:
            for turn in (columns, columns[::-1]):
                yield from (Quantity(rule, turn) for rule in (is_multiple, padding))


def _blocks(sizes: Floats) -> list[float]:
    """The largest powers of two that the sizes span twice, such as a warp, a page or a stripe."""
    top = int(np.log2(sizes.max() / 2))
    return [2.0**power for power in range(top, max(top - _MOST_PADDINGS, 0), -1)]


def _is_no_proxy(quantity: Quantity, X: Floats, values: Floats) -> bool:
    """At 1, 2, 4, 8 and 12, alignment passes for size, and then takes 13 for a small size."""
    if quantity.is_smooth:
        return True
    columns = X.T[list(quantity.columns)]
    for size in (logarithm(*columns), share(*columns)):
        rises = np.diff(values[np.argsort(size)])
        if (rises >= 0).all() or (rises <= 0).all():
            return False
    smooth = np.column_stack([np.log(columns.T), np.ones(len(X))])
    rest = values - smooth @ np.linalg.lstsq(smooth, values, rcond=None)[0]
    return bool(rest.var() > 0.25 * values.var())


def _ranks(values: Floats) -> bytes:
    return np.unique(values, return_inverse=True)[1].tobytes()
