"""The figures of adaptive repetition and of adaptive designs."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from varimap.figures.axes import level_axis, value_axis
from varimap.figures.grids import panels
from varimap.figures.labels import levels_of
from varimap.figures.style import COLOURS, GREY
from varimap.study.repeat import Repeat
from varimap.tables.runs import Factor

_MOST_PANELS = 9
_MOST_LEVELS = 16


def precision_against_runs(table: pd.DataFrame, repeat: Repeat) -> Figure:
    figure, target = Figure(figsize=(6.4, 3.8)), repeat.precision or 0
    plot = figure.subplots()
    for reached, label, marker in ((True, "reached", "o"), (False, "not reached", "s")):
        if len(rows := table[table["reached"] == reached]):
            colour = COLOURS[not reached]
            plot.plot(rows["runs"], rows["precision"], marker, color=colour, alpha=0.7, label=label)
    plot.axhline(target, color=GREY, linestyle="--", linewidth=1, label="aim")
    plot.axvline(repeat.most, color=GREY, linestyle=":", linewidth=1, label="cap")
    runs = np.append(table["runs"], repeat.most)
    value_axis(plot.xaxis, "runs", "", runs, log=bool(runs.max() > 8 * runs.min()))
    value_axis(plot.yaxis, "precision", "%", np.append(table["precision"], target))
    if plot.get_yscale() == "linear":
        plot.set_ylim(0, 1.08 * max(table["precision"].max(), target))
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def progress(rounds: pd.DataFrame, column: str, label: str, unit: str, aim: float | None) -> Figure:
    """A column of `rounds` against the machine time spent. `aim` is the error asked for."""
    rounds, figure = rounds.dropna(subset=column), Figure(figsize=(6.4, 3.8))
    plot = figure.subplots()
    plot.plot(rounds["seconds"], rounds[column], "o-")
    for x, y, count in rounds[["seconds", column, "configurations"]].itertuples(index=False):
        plot.annotate(f"{count:,}", (x, y), xytext=(4, 5), textcoords="offset points")
    if aim:
        plot.axhline(aim, color=GREY, linestyle="--", linewidth=1, label="aim")
        plot.legend()
    value_axis(plot.xaxis, "machine time", "s", rounds["seconds"], log=False)
    value_axis(plot.yaxis, label, unit, rounds[column])
    plot.set_xlim(0, 1.08 * rounds["seconds"].max() or None)
    plot.margins(y=0.12)
    if column == "error" and plot.get_yscale() == "linear":
        plot.set_ylim(0, 1.15 * max(rounds[column].max(), aim or 0) or None)
    return figure


def doubts(
    points: pd.DataFrame, doubt: "pd.Series[float]", factors: Mapping[str, Factor]
) -> Figure:
    """The map's `doubt` at `points`, against each factor in turn."""
    names = [name for name in points.columns if points[name].nunique() > 1] or list(points.columns)
    figure, plots = panels(min(len(names), _MOST_PANELS), share_x=False)
    peaks = [
        _doubt(plot, points[n], factors[n], doubt) for plot, n in zip(plots, names, strict=False)
    ]
    for plot in plots:
        value_axis(plot.yaxis, "half the 90% interval", "%", peaks, log=False)
        plot.yaxis.label.set_visible(plot.get_subplotspec().is_first_col())  # type: ignore[union-attr]
    plots[0].set_ylim(0, 1.08 * max(peaks))
    figure.legend(*plots[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def _doubt(plot: Axes, column: pd.Series, factor: Factor, doubt: "pd.Series[float]") -> float:
    """Draws one factor's panel, and returns the greatest doubt in it."""
    levels = levels_of(column)
    places = level_axis(plot.xaxis, str(column.name), factor, levels)
    x = column.map(dict(zip(levels, places, strict=True)))
    if not factor.categorical and len(levels) > _MOST_LEVELS:
        x = x.groupby(pd.qcut(x, 10, duplicates="drop"), observed=True).transform("median")
    by_level, line = doubt.groupby(x).agg(["max", "median"]), "" if factor.categorical else "-"
    plot.plot(by_level["max"], f"s{line}", color=COLOURS[1], label="greatest")
    plot.plot(by_level["median"], f"o{line}", color=COLOURS[0], label="median")
    plot.margins(x=0.25 if factor.categorical else 0.05)
    return float(by_level["max"].max())
