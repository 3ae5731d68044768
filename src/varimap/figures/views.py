"""Which two or three factors a figure shows, and what becomes of the others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from varimap.figures.labels import levels_of, setting_text
from varimap.tables.runs import Factor

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_LEVELS = 24
"""A numeric factor with more levels than this is continuous: it makes no lines or cells."""
MOST_PANELS = 6


class Chart(NamedTuple):
    """A figure that is not drawn yet. Pass it on as `result.add_figure(name, *chart)`."""

    draw: Callable[[], "Figure"]
    caption: str


@dataclass(frozen=True)
class Surface:
    """One number at each of some configurations."""

    points: pd.DataFrame
    """A column per factor, a row per configuration."""
    factors: Mapping[str, Factor]
    values: NDArray[np.float64]
    name: str
    """What the values are: `standard deviation of throughput`."""
    unit: str = ""
    lower: NDArray[np.float64] | None = None
    upper: NDArray[np.float64] | None = None


@dataclass(frozen=True)
class View:
    """`x` runs across; `y` is a heat map's rows or a plot's lines; `panel` has a plot a level."""

    x: str
    y: str | None = None
    panel: str | None = None
    held: Mapping[str, Any] = field(default_factory=dict)
    averaged: Sequence[str] = ()

    def rows(self, surface: Surface) -> NDArray[np.bool_]:
        """The configurations in view."""
        inside = np.isfinite(surface.values)
        for name, level in self.held.items():
            column = surface.points[name]
            same = column.isna() if pd.isna(level) else column == level
            inside &= same.to_numpy(dtype=bool, na_value=False)
        return inside

    def caveat(self, factors: Mapping[str, Factor]) -> str:
        """For the end of a caption: what is held fixed or averaged over."""
        held = f" Held fixed: {setting_text(self.held, factors)}." if self.held else ""
        if not self.averaged:
            return held
        return f"{held} Averaged over the measured values of {', '.join(self.averaged)}."


def varying(surface: Surface) -> list[str]:
    """The factors with several levels, those that explain most of the values first."""
    known = np.isfinite(surface.values)
    points = surface.points[known]
    ranks = pd.Series(surface.values[known]).rank().to_numpy()
    ranks = ranks - ranks.mean() if len(ranks) else ranks

    def explained(name: str) -> float:
        column = points[name]
        if is_continuous(column, surface.factors[name]):
            column = column.rank(method="dense", pct=True).mul(5).apply(np.ceil)
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        return float((np.bincount(codes, ranks) ** 2 / np.bincount(codes)).sum())

    return sorted((str(n) for n in points if points[n].nunique() > 1), key=lambda n: -explained(n))


def is_continuous(column: "pd.Series[Any]", factor: Factor) -> bool:
    return not factor.categorical and column.nunique() > MOST_LEVELS


def choose_view(surface: Surface, x: str | None = None, *, richest: bool = False) -> View | None:
    """A view of the factors that matter most, or None if the points lie on no grid.

    The other factors are held fixed where that leaves most cells filled, and else averaged over.
    With `richest`, `y` is whichever of the next three has most levels, which suits a heat map.
    """
    order = varying(surface)
    points = surface.points[np.isfinite(surface.values)]
    counts = {name: points[name].nunique() for name in order}
    if not order or _is_scattered(points, [n for n in order if not surface.factors[n].categorical]):
        return None
    numeric = [name for name in order[:3] if not surface.factors[name].categorical]
    x = x or max(numeric or order[:3], key=counts.__getitem__)
    rest = [name for name in order if name != x]
    few = [name for name in rest if counts[name] <= MOST_LEVELS][: 3 if richest else 1]
    y = max(few, key=counts.__getitem__, default=None)
    rest = [name for name in rest if name != y]
    panel = next((name for name in rest if counts[name] <= MOST_LEVELS), None)
    # Every other factor that varies at all, even if only between a level and no value.
    several = surface.points.nunique(dropna=False) > 1
    rest = [name for name in points.columns if several[name] and name not in (x, y, panel)]
    if not rest:
        return View(x, y, panel)
    cells = len(points.drop_duplicates([name for name in (x, y, panel) if name]))
    slices = points.groupby(rest, dropna=False, observed=True).size()
    if slices.max() < 0.6 * cells:
        return View(x, y, panel, averaged=rest)
    fullest = slices[slices == slices.max()].index.to_frame(index=False)
    for name in rest:
        levels = levels_of(fullest[name])
        fullest = fullest[fullest[name] == levels[len(levels) // 2]] if levels else fullest
    return View(x, y, panel, held={name: fullest[name].iloc[0] for name in rest})


def _is_scattered(points: pd.DataFrame, numeric: list[str]) -> bool:
    """Whether a factor takes a new value at nearly every point, while others vary too."""
    others_vary = (points.nunique() > 1).sum() > 1
    return bool(others_vary) and any(
        points[name].nunique() > max(4, 0.6 * len(points)) for name in numeric
    )


def spread_out(levels: Sequence[Any], most: int) -> list[Any]:
    """At most `most` of the levels, evenly chosen, with the first and the last."""
    picks = np.linspace(0, len(levels) - 1, min(most, len(levels))).round().astype(int)
    return [levels[index] for index in picks]
