"""Figures of a model: slices through it, and how its predictions fared."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from varimap.figures.axes import level_axis, value_axis, wants_log
from varimap.figures.grids import colour_bar, colour_scale, limit_to, needs_log, panels
from varimap.figures.labels import level_labels, levels_of, shortened, wrapped
from varimap.figures.style import COLOURS, GREY, MARKERS
from varimap.figures.views import Chart, Surface, View

_MOST_DOTS = 3000


class Slice(NamedTuple):
    """Predictions on a fine grid, and the measurements to set beside them."""

    predicted: Surface
    outside: NDArray[np.bool_]
    """Which predictions are extrapolations."""
    measured: Surface
    view: View


def curves(cut: Slice, level: float) -> Chart:
    """The model along `x` with its intervals, a line for each level of `y`."""
    view = cut.view
    caption = f"The predicted {cut.predicted.name} along {view.x}, with {level:.0%} intervals."
    caption += " Marks are measurements." * _shows_measurements(cut, [view.y, view.panel])
    caption += " Dotted lines are extrapolations." if cut.outside.any() else ""
    return Chart(partial(_curves, cut), caption + _caveat(cut, [view.y, view.panel]))


def _curves(cut: Slice) -> Figure:
    predicted, measured, view = cut.predicted, cut.measured, cut.view
    assert predicted.lower is not None and predicted.upper is not None
    figure, plots = panels(len(_levels(predicted, view.panel)))
    lines = _levels(predicted, view.y)
    drawn = [predicted.values]
    for plot, in_panel in _each_panel(cut, plots):
        for index, line in enumerate(lines):
            here = replace(in_panel, held={**in_panel.held, **({view.y: line} if view.y else {})})
            rows, seen, colour = here.rows(predicted), here.rows(measured), COLOURS[index]
            x, y = predicted.points[view.x][rows], predicted.values[rows]
            bounds = predicted.lower[rows], predicted.upper[rows]
            plot.fill_between(x, *bounds, color=colour, alpha=0.15, lw=0)
            plot.plot(x, y, ":", color=colour, lw=1)
            plot.plot(x, np.where(cut.outside[rows], np.nan, y), color=colour, lw=1.4)
            plot.plot(
                measured.points[view.x][seen], measured.values[seen], MARKERS[index], c=colour
            )
            drawn.append(measured.values[seen])
    values = np.concatenate(drawn)
    log = needs_log(values, (predicted.lower, predicted.upper))
    for plot in plots:
        _factor_axis(plot.xaxis, view.x, measured)
        value_axis(plot.yaxis, predicted.name, predicted.unit, values, log=log)
        plot.label_outer()
    limit_to(plots[0], values, (predicted.lower, predicted.upper))
    if view.y:
        keys = [Line2D([], [], color=COLOURS[i], marker=MARKERS[i]) for i in range(len(lines))]
        labels = level_labels(lines, measured.factors[view.y].unit)
        figure.legend(keys, labels, title=wrapped(view.y, 20), loc="outside right center")
    return figure


def sheet(cut: Slice) -> Chart:
    """The model over `x` and `y`, blank where it would extrapolate."""
    view = cut.view
    caption = f"The predicted {cut.predicted.name} over {view.x} and {view.y}."
    caption += " Dots mark what was measured." * _shows_measurements(cut, [view.panel])
    caption += " Hatched areas lie outside the measurements." if cut.outside.any() else ""
    return Chart(partial(_sheet, cut), caption + _caveat(cut, [view.panel]))


def _sheet(cut: Slice) -> Figure:
    predicted, measured, view = cut.predicted, cut.measured, cut.view
    assert view.y
    figure, plots = panels(len(_levels(predicted, view.panel)))
    figure.set_layout_engine("constrained", wspace=0.08)
    values = np.where(cut.outside, np.nan, predicted.values)
    colours = colour_scale(values)
    xs, ys = _levels(predicted, view.x), _levels(predicted, view.y)
    for plot, in_panel in _each_panel(cut, plots):
        rows, seen = in_panel.rows(predicted), measured.points[in_panel.rows(measured)]
        grid = np.full((len(ys), len(xs)), np.nan)
        at = predicted.points[rows]
        grid[np.searchsorted(ys, at[view.y]), np.searchsorted(xs, at[view.x])] = values[rows]
        plot.patch.set(hatch="////", edgecolor="#C8C8C8")
        style: dict[str, Any] = {"norm": colours.norm, "cmap": colours.cmap, "rasterized": True}
        plot.pcolormesh(_edges(xs), _edges(ys), grid, **style)
        if len(seen):  # an empty line that is not clipped would wreck the layout
            plot.plot(seen[view.x], seen[view.y], "o", ms=3, mfc="w", mec="k", clip_on=False)
        _factor_axis(plot.xaxis, view.x, measured)
        _factor_axis(plot.yaxis, view.y, measured)
        plot.set(xlim=(xs[0], xs[-1]), ylim=(ys[0], ys[-1]))
        plot.label_outer()
    colour_bar(figure, plots, colours, predicted.name, predicted.unit, values)
    return figure


def predicted_against_measured(
    predicted: Surface, measured: NDArray[np.float64], level: float
) -> Chart:
    """Held-out predictions, marked where the interval missed the measurement."""
    caption = "Each configuration as predicted by a model that was trained without it."
    if len(measured) > _MOST_DOTS:
        caption += f" Of {len(measured):,} held out, {_MOST_DOTS:,} are shown."
    caption += " On the grey line, prediction and measurement agree."
    return Chart(partial(_against_measured, predicted, measured, level), caption)


def _against_measured(predicted: Surface, measured: NDArray[np.float64], level: float) -> Figure:
    assert predicted.lower is not None and predicted.upper is not None
    rows = np.linspace(0, len(measured) - 1, min(len(measured), _MOST_DOTS)).astype(int)
    x, y = measured[rows], predicted.values[rows]
    lower, upper, both = predicted.lower[rows], predicted.upper[rows], np.append(x, y)
    figure = Figure(figsize=(4.8, 4.8), layout="constrained")
    plot = figure.subplots()
    inside, few = (lower <= x) & (x <= upper), len(rows) <= 60
    for index, (which, label) in enumerate([(inside, "within"), (~inside, "outside")]):
        style: dict[str, Any] = {"color": COLOURS[index], "alpha": 0.9 if few else 0.5}
        label = f"{label} its {level:.0%} interval"
        plot.plot(
            x[which], y[which], MARKERS[index], ms=4 if few else 3, mew=0, label=label, **style
        )
        if few:
            plot.vlines(x[which], lower[which], upper[which], COLOURS[index], alpha=0.4, lw=0.8)
    bounds = (lower, upper) if few else ()
    log = needs_log(both, bounds)
    value_axis(plot.xaxis, f"measured {predicted.name}", predicted.unit, both, log=log)
    value_axis(plot.yaxis, f"predicted {predicted.name}", predicted.unit, both, log=log)
    limit_to(plot, both, bounds)
    limits = plot.get_ylim()
    plot.plot(limits, limits, color=GREY, lw=0.8, zorder=0)
    plot.set(xlim=limits, ylim=limits)
    plot.legend(loc="upper left")
    return figure


def errors_against_share(errors: pd.DataFrame, name: str, unit: str) -> Chart:
    """A line for each column of `errors`, whose index is the training share."""
    caption = f"The {name} on held-out configurations, as the training share grows."
    return Chart(partial(_against_share, errors, name, unit), caption)


def _against_share(errors: pd.DataFrame, name: str, unit: str) -> Figure:
    figure, (plot,) = panels(1)
    for index, model in enumerate(errors.columns[::-1]):
        plot.plot(errors.index, errors[model], marker=MARKERS[index], lw=1.2, label=model)
    values = errors.to_numpy()
    value_axis(plot.xaxis, "configurations trained on", "%", errors.index, log=False, ticks=9)
    value_axis(plot.yaxis, name, unit, values)
    if not wants_log(values):
        plot.set_ylim(bottom=0)
    plot.grid(axis="y", color="#E8E8E8", lw=0.6)
    figure.legend(loc="outside right center")
    return figure


def _levels(surface: Surface, name: str | None) -> list[Any]:
    return levels_of(surface.points[name]) if name else [None]


def _shows_measurements(cut: Slice, names: list[str | None]) -> bool:
    """Whether anything was measured at the levels of these factors that the slice shows."""
    rows = cut.view.rows(cut.measured)
    for name in filter(None, names):
        rows &= cut.measured.points[name].isin(_levels(cut.predicted, name)).to_numpy()
    return bool(rows.any())


def _each_panel(cut: Slice, plots: list[Axes]) -> Iterator[tuple[Axes, View]]:
    """Each plot, titled, with the view that holds the panel's factor at its level."""
    view = cut.view
    if not view.panel:
        yield plots[0], view
        return
    levels = _levels(cut.predicted, view.panel)
    labels = level_labels(levels, cut.measured.factors[view.panel].unit, 20)
    for plot, level, label in zip(plots, levels, labels, strict=True):
        plot.set_title(f"{shortened(view.panel, 16)} = {label}")
        yield plot, replace(view, held={**view.held, view.panel: level})


def _factor_axis(axis: Any, name: str, measured: Surface) -> None:
    level_axis(axis, name, measured.factors[name], _levels(measured, name))


def _edges(centres: list[float]) -> NDArray[np.float64]:
    return np.concatenate([centres[:1], np.convolve(centres, [0.5, 0.5], "valid"), centres[-1:]])


def _caveat(cut: Slice, names: list[str | None]) -> str:
    text = cut.view.caveat(cut.measured.factors)
    for name in filter(None, names):
        shown, measured = len(_levels(cut.predicted, name)), len(_levels(cut.measured, name))
        if shown < measured:
            text += f" Of the {measured:,} levels of {name}, {shown} are shown."
    return text
