"""Line plots, heat maps and difference maps of a `Surface`."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from varimap.figures.axes import level_axis, value_axis, wants_log
from varimap.figures.labels import level_labels, level_text, levels_of, shortened, wrapped
from varimap.figures.style import COLOURS, DIVERGING, MARKERS, SEQUENTIAL
from varimap.figures.views import MOST_PANELS, Chart, Surface, View, spread_out


def panels(count: int, *, share_x: bool = True) -> tuple[Figure, list[Axes]]:
    """A figure of `count` plots that share their y axis, up to three in a row."""
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    size = (6.4, 3.8) if count == 1 else (1.6 + 2.6 * columns, 0.8 + 2.4 * rows)
    figure = Figure(figsize=size, layout="constrained")
    grid = list(figure.subplots(rows, columns, sharex=share_x, sharey=True, squeeze=False).flat)
    for index in range(count, len(grid)):
        grid[index].remove()
        grid[index - columns].tick_params(labelbottom=True)
    return figure, grid[:count]


def line_plot(surface: Surface, view: View) -> Chart:
    """The values against `x`, with a line for each level of `y`."""
    cells = _Cells(surface, view, most_y=len(COLOURS))
    bounds = None
    if surface.lower is not None and surface.upper is not None and not view.averaged:
        bounds = cells.of(surface.lower), cells.of(surface.upper)
    lines = f", for each {view.y}" if view.y else ""
    bars = " Bars are 95% intervals." if bounds and np.isfinite(bounds[0]).any() else ""
    if bounds and (bounds[0] <= 0).any() and needs_log(cells.of(surface.values), bounds):
        bars += " One that ends in an arrow reaches zero, which a log scale lacks."
    caption = f"The {surface.name} against {view.x}{lines}.{bars}{cells.caveat}"
    return Chart(partial(_lines, cells, bounds), caption)


def _lines(cells: "_Cells", bounds: Sequence[NDArray[np.float64]] | None) -> Figure:
    surface, view = cells.surface, cells.view
    values = cells.of(surface.values)
    joined = not surface.factors[view.x].categorical
    figure, plots = panels(len(cells.panels))
    log = needs_log(values, bounds or ())
    handles: list[Line2D] = []
    for panel, plot in enumerate(plots):
        places = level_axis(plot.xaxis, view.x, surface.factors[view.x], cells.xs)
        value_axis(plot.yaxis, surface.name, surface.unit, values, log=log)
        handles = []
        for line, row in enumerate(values[panel]):
            known = np.isfinite(row)
            across = places[known] + (0 if joined else 0.08 * (line - (len(cells.ys) - 1) / 2))
            style: dict[str, Any] = {"marker": MARKERS[line], "linestyle": "-" if joined else ""}
            handles += plot.plot(across, row[known], color=COLOURS[line], lw=1.2, **style)
            if bounds:
                low, high = (bound[panel, line, known] for bound in bounds)
                plot.vlines(across, low, high, color=COLOURS[line], alpha=0.55, lw=1)
                if log and (low <= 0).any():
                    foot: dict[str, Any] = {
                        "transform": plot.get_xaxis_transform(),
                        "color": COLOURS[line],
                    }
                    plot.plot(across[low <= 0], [0.015] * sum(low <= 0), "v", ms=4, **foot)
        if not joined:
            plot.set_xlim(-0.5, len(places) - 0.5)
        plot.grid(axis="y", color="#E8E8E8", lw=0.6)
    limit_to(plots[0], values, bounds or ())
    cells.label(plots)
    if view.y:
        labels = level_labels(cells.ys, surface.factors[view.y].unit)
        figure.set_figwidth(figure.get_figwidth() + 0.07 * max(max(map(len, labels)) - 8, 0))
        figure.legend(handles, labels, title=wrapped(view.y, 20), loc="outside right center")
    return figure


def limit_to(plot: Axes, values: NDArray[np.float64], bounds: Sequence[Any] = ()) -> None:
    """Set the y range so that it holds every value and every bound."""
    log = plot.get_yscale() == "log"
    drawn = np.concatenate([np.ravel(part) for part in (values, *bounds)]).astype(float)
    drawn = np.log(drawn[drawn > 0]) if log else drawn
    low, high = np.quantile(drawn[np.isfinite(drawn)], [0, 1])
    if high > low:
        limits = np.array([low, high]) + np.array([-0.05, 0.05]) * (high - low)
        plot.set_ylim(*(np.exp(limits) if log else limits))


def needs_log(values: NDArray[np.float64], bounds: Sequence[Any] = ()) -> bool:
    """Whether a linear axis would let the largest values or intervals flatten the rest."""
    drawn = np.concatenate([np.ravel(part) for part in (values, *bounds)]).astype(float)
    drawn = drawn[np.isfinite(drawn)]
    is_wide = len(drawn) and drawn.min() > 0 and drawn.max() > 4 * np.nanmax(values)
    return wants_log(values) or bool(is_wide)


def heat_map(surface: Surface, view: View) -> Chart:
    """The values over `x` and `y`, on one colour scale for all panels."""
    cells = _Cells(surface, view)
    values = cells.of(surface.values)
    caption = f"The {surface.name} over {view.x} and {view.y}.{_blanks(values)}{cells.caveat}"
    return Chart(
        lambda: _painted(cells, values, colour_scale(values), surface.name, surface.unit), caption
    )


def difference_map(surface: Surface, view: View) -> Chart | None:
    """The change from the fullest level of `panel` to others. None if no cell has both."""
    if not view.y or not view.panel:
        return None
    cells = _Cells(surface, view, most_panels=4)
    values = cells.of(surface.values)
    base = int(np.isfinite(values).sum(axis=(1, 2)).argmax())
    changes = np.delete(values, base, axis=0) - values[base]
    if not (np.abs(changes) > 0).any():
        return None
    name, unit = f"change in {surface.name}", surface.unit
    if unit == "%":
        changes, unit = 100 * changes, "percentage points"
    reach = float(np.nanmax(np.abs(changes)))
    norm: Callable[[], Normalize] = partial(Normalize, -reach, reach)
    if wants_log(values):  # as differences, the largest cells would be all that shows
        changes = np.delete(values, base, axis=0) / values[base]
        name, unit = f"{surface.name}, as a ratio", ""
        reach = float(np.exp(np.nanmax(np.abs(np.log(changes)))))
        norm = partial(LogNorm, 1 / reach, reach)
    others = level_labels(cells.panels, surface.factors[view.panel].unit, 14)
    first = others.pop(base)
    titles = [f"{shortened(view.panel, 16)}: {first} → {other}" for other in others]
    start = level_text(cells.panels[base], surface.factors[view.panel].unit)
    return Chart(
        lambda: _painted(cells, changes, ScalarMappable(norm(), DIVERGING), name, unit, titles),
        f"How the {surface.name} changes when {view.panel} moves from {start}: red is a rise and "
        f"blue a fall.{_blanks(changes)}{cells.caveat}",
    )


def _painted(
    cells: "_Cells",
    values: NDArray[np.float64],
    colours: ScalarMappable,
    name: str,
    unit: str,
    titles: list[str] | None = None,
) -> Figure:
    figure, plots = panels(len(values))
    for plot, grid in zip(plots, values, strict=True):
        cells.paint(plot, grid, colours)
    cells.label(plots, titles)
    colour_bar(figure, plots, colours, name, unit, values)
    return figure


def colour_scale(values: NDArray[np.float64]) -> ScalarMappable:
    scale = LogNorm if wants_log(values) else Normalize
    return ScalarMappable(scale(np.nanmin(values), np.nanmax(values)), SEQUENTIAL)


def colour_bar(
    figure: Figure,
    plots: list[Axes],
    colours: ScalarMappable,
    name: str,
    unit: str,
    values: NDArray[np.float64],
) -> None:
    bar = figure.colorbar(colours, ax=plots, aspect=28, pad=0.02)
    value_axis(bar.ax.yaxis, name, unit, values, log=isinstance(colours.norm, LogNorm))


def _blanks(values: NDArray[np.float64]) -> str:
    return " Hatched cells have no value." if np.isnan(values).any() else ""


class _Cells:
    """A view's configurations, placed in an array of panels by `y` levels by `x` levels."""

    def __init__(
        self, surface: Surface, view: View, most_y: int = 1000, most_panels: int = MOST_PANELS
    ) -> None:
        self.surface, self.view = surface, view
        self.rows = view.rows(surface)
        self.caveat = view.caveat(surface.factors)
        self.panels = self._narrow(view.panel, most_panels)
        self.ys = self._narrow(view.y, most_y)
        self.xs = self._narrow(view.x, 60 if surface.factors[view.x].categorical else 2000)
        axes = [(view.panel, self.panels), (view.y, self.ys), (view.x, self.xs)]
        self.shape = tuple(len(levels) for _, levels in axes)
        points = surface.points[self.rows]
        places = [
            pd.Index(levels).get_indexer(pd.Index(points[name])) if name else [0] * len(points)
            for name, levels in axes
        ]
        self.cell = np.ravel_multi_index(places, self.shape)

    def _narrow(self, name: str | None, most: int) -> list[Any]:
        if name is None:
            return [None]
        levels = levels_of(self.surface.points[name][self.rows])
        kept = spread_out(levels, most)
        if self.surface.points[name][self.rows].isna().any():
            self.caveat += f" Configurations with no value of {name} are left out."
        self.rows = self.rows & self.surface.points[name].isin(kept).to_numpy()
        if len(kept) < len(levels):
            self.caveat += f" Of the {len(levels):,} levels of {name}, {len(kept):,} are shown."
        return kept

    def of(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        size = math.prod(self.shape)
        counts = np.bincount(self.cell, minlength=size)
        sums = np.bincount(self.cell, values[self.rows], size)
        return (sums / np.where(counts > 0, counts, np.nan)).reshape(self.shape)

    def paint(self, plot: Axes, grid: NDArray[np.float64], colours: ScalarMappable) -> None:
        view, factors = self.view, self.surface.factors
        plot.patch.set(hatch="////", edgecolor="#C8C8C8")
        style: dict[str, Any] = {"norm": colours.norm, "cmap": colours.cmap}
        plot.pcolormesh(*(np.arange(n + 1) - 0.5 for n in grid.shape[::-1]), grid, **style)
        level_axis(plot.xaxis, view.x, factors[view.x], self.xs, evenly=True)
        if view.y:
            level_axis(plot.yaxis, view.y, factors[view.y], self.ys, evenly=True)

    def label(self, plots: list[Axes], titles: list[str] | None = None) -> None:
        """Title the panels, and name the axes only on the outside."""
        if titles is None and (panel := self.view.panel):
            labels = level_labels(self.panels, self.surface.factors[panel].unit, 20)
            titles = [f"{shortened(panel, 16)} = {label}" for label in labels]
        for index, plot in enumerate(plots):
            # Without `y`, Matplotlib measures the whole plot again to place each title.
            plot.set_title(titles[index] if titles else "", y=1)
            if not plot.xaxis.get_tick_params().get("labelbottom", True):
                plot.set_xlabel("")
            if not plot.yaxis.get_tick_params().get("labelleft", True):
                plot.set_ylabel("")
