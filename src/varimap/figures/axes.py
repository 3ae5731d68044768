"""Axes that read well: units such as MiB/s, log scales where they help, and long levels cut."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, Locator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike, NDArray

from varimap.figures.labels import is_geometric, level_labels, shortened, shown, wrapped
from varimap.study.units import readable_unit
from varimap.tables.runs import Factor

LOG_FROM = 30
"""Values whose largest is this many times their smallest go on a log scale."""


def wants_log(values: ArrayLike) -> bool:
    """Whether measured values are positive and span a wide range."""
    numbers = np.asarray(values, dtype=float)
    numbers = numbers[np.isfinite(numbers)]
    return bool(len(numbers) and numbers.min() > 0 and numbers.max() >= LOG_FROM * numbers.min())


def value_axis(
    axis: Axis, name: str, unit: str, values: ArrayLike, *, log: bool | None = None, ticks: int = 5
) -> None:
    """Label an axis on which `values` are drawn in their base unit. `log` is chosen if None."""
    log = wants_log(values) if log is None else log
    if log and axis.get_scale() != "log":
        (axis.axes.set_xscale if axis is axis.axes.xaxis else axis.axes.set_yscale)("log")
    numbers = np.abs(np.asarray(values, dtype=float))
    largest = float(numbers[np.isfinite(numbers)].max(initial=0))
    unit_shown, size = ("%", 0.01) if unit == "%" else readable_unit(largest, unit)
    # A log axis crosses from KiB to MiB, so there each tick names its own unit.
    own = unit if log and (unit == "%" or unit in _PREFIXED) else None
    axis.set_major_locator(_RoundTicks(size, unit, ticks, log=log))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(_TickText(size, own))
    suffix = f" ({shortened(unit_shown)})" if unit_shown and own is None else ""
    axis.set_label_text(wrapped(name) + suffix)


def level_axis(
    axis: Axis, name: str, factor: Factor, levels: Sequence[Any], *, evenly: bool = False
) -> NDArray[np.float64]:
    """Label an axis with a factor's sorted levels, and return where each lies on it.

    Categories, and with `evenly` numbers too (the cells of a heat map), lie at 0, 1, 2, ...
    """
    horizontal = axis is axis.axes.xaxis
    if factor.categorical or evenly:
        places = np.arange(len(levels), dtype=float)
        ticked = list(range(0, len(levels), math.ceil(len(levels) / (12 if horizontal else 16))))
    else:
        places = np.asarray(levels, dtype=float)
        log = is_geometric(places)
        value_axis(axis, name, factor.unit, places, log=log, ticks=4)
        if len(levels) > 16:
            return places
        ticked = _well_apart(np.log(places) if log else places)
    labels = level_labels(levels, factor.unit)
    axis.set_ticks(places[ticked], [labels[index] for index in ticked])
    axis.set_label_text(wrapped(name))
    room = 60 if len(axis.axes.get_shared_y_axes().get_siblings(axis.axes)) == 1 else 34
    if horizontal and len(ticked) * max(len(labels[index]) + 1 for index in ticked) > room:
        for label in axis.get_ticklabels():
            label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
    return places


def _well_apart(places: NDArray[np.float64]) -> list[int]:
    kept = [0]
    for index, place in enumerate(places):
        if place - places[kept[-1]] > (places[-1] - places[0]) / 13:
            kept.append(index)
    return kept


_PREFIXED = ("B", "B/s", "s", "Hz")


class _RoundTicks(Locator):
    """Ticks at values that are round in the unit shown."""

    def __init__(self, size: float, unit: str, ticks: int, *, log: bool) -> None:
        self.size, self.binary, self.ticks, self.log = size, unit in ("B", "B/s"), ticks, log

    def __call__(self) -> list[float]:
        assert self.axis is not None
        low, high = sorted(self.axis.get_view_interval())
        if self.log and low > 0 and high > 8 * low:
            return self._powers(low, high)
        linear = MaxNLocator(self.ticks + 1, steps=[1, 2, 5, 10])
        ticks = [t * self.size for t in linear.tick_values(low / self.size, high / self.size)]
        return [tick for tick in ticks if tick > 0 or not self.log]

    def _powers(self, low: float, high: float) -> list[float]:
        base, steps = (
            (2.0, [1]) if self.binary else (10.0, [1, 3] if high > 40 * low else [1, 2, 5])
        )
        powers = range(math.floor(math.log(low, base)), math.ceil(math.log(high, base)) + 1)
        ticks = [
            t for power in powers for step in steps if low <= (t := step * base**power) <= high
        ]
        stride = 1
        while len(ticks) > self.ticks + 2:
            ticks = [base**p for p in powers if p % stride == 0 and low <= base**p <= high]
            stride += 1
        return ticks

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        if self.log and not 0 < v0 < v1:
            return (v1 / 2, v1 * 2) if 0 < v1 < math.inf else (1, 10)
        return super().nonsingular(v0, v1)


class _TickText(Formatter):
    def __init__(self, size: float, own_unit: str | None) -> None:
        self.size, self.own_unit = size, own_unit

    def __call__(self, x: float, pos: int | None = None) -> str:
        if self.own_unit:
            return shown(x, self.own_unit, 4)
        return f"{x / self.size + 0.0:,.10g}".replace("-", "−")
