"""The figures of the recommendations: the gains, and where the time goes."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from varimap.analyses.result import Result
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.recommending import Recommendations
from varimap.figures.axes import value_axis
from varimap.figures.labels import level_text, shortened, shown, wrapped
from varimap.figures.style import COLOURS, GREY
from varimap.models.collective.two_phase import PHASES
from varimap.models.maps.scales import Indices
from varimap.tables.runs import Factor

MOST_ROWS = 40


def row_labels(points: pd.DataFrame, factors: Mapping[str, Factor]) -> tuple[list[str], str]:
    """A label for each point, and their heading."""
    names = [name for name in points if points[name].nunique() > 1 or len(points) == 1]
    cells = [[level_text(value, factors[str(n)].unit) for value in points[n]] for n in names]
    labels = [shortened(", ".join(row), 44) for row in zip(*cells, strict=True)]
    return labels or [""] * len(points), ", ".join(map(str, names))


def evenly(count: int, most: int = MOST_ROWS) -> tuple[Indices, str]:
    """The rows to draw, and what the caption must say of them."""
    rows = np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
    return rows, f" Of {count:,} problems, {most} are shown." if count > most else ""


def row_plot(labels: Sequence[str], heading: str, height: float = 0.19) -> tuple[Figure, Axes]:
    """A plot with a labelled row for each problem, from the top down."""
    width = 6 + 0.06 * max(map(len, labels))
    figure = Figure(figsize=(width, 1.4 + height * len(labels)), layout="constrained")
    plot = figure.subplots()
    plot.set_yticks(range(len(labels)), labels)
    plot.set(ylim=(len(labels) - 0.4, -0.6), ylabel=wrapped(heading, 20 + 2 * len(labels)))
    plot.grid(axis="x", color="#E8E8E8", lw=0.6)
    plot.set_axisbelow(True)
    return figure, plot


def add_gains(result: Result, problem: Problem, found: Recommendations) -> None:
    rows, caveat = evenly(len(found.points))
    points, numbers = found.points.iloc[rows], found.numbers.iloc[rows]
    result.add_figure(
        "gains",
        partial(_gains, points, numbers, problem.settings.tune, problem.schema.factors),
        "The predicted gain for each problem, with its 90% interval. The recommended settings are "
        f"on the right.{caveat}",
    )


def _gains(
    points: pd.DataFrame, numbers: pd.DataFrame, tune: list[str], factors: Mapping[str, Factor]
) -> Figure:
    figure, plot = row_plot(*row_labels(points.drop(columns=tune), factors))
    ratios = 1 + numbers[["gain", "gain_lower", "gain_upper"]].to_numpy().T
    unsure, places = numbers["within_noise"].fillna(True).to_numpy(bool), np.arange(len(points))
    for which, colour, label in ((~unsure, COLOURS[0], "beyond"), (unsure, GREY, "within")):
        if which.any():
            plot.hlines(places[which], *ratios[1:, which], color=colour, alpha=0.5, lw=1)
            plot.plot(ratios[0, which], places[which], "o", c=colour, label=f"{label} the noise")
    plot.axvline(1, color="k", lw=0.8)
    value_axis(plot.xaxis, "times better than the default", "", ratios, log=True)
    cells = [[level_text(value, factors[name].unit) for value in points[name]] for name in tune]
    right = plot.secondary_yaxis("right")
    right.set_yticks(places, [shortened(", ".join(row), 36) for row in zip(*cells, strict=True)])
    right.set_ylabel(wrapped(", ".join(tune), 20 + 2 * len(points)))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def add_phases(
    result: Result, instances: pd.DataFrame, times: pd.DataFrame, factors: Mapping[str, Factor]
) -> None:
    """`times` has each phase's time, for the `settings` of each `row` of `instances`."""
    rows, caveat = evenly(len(instances))
    result.add_figure(
        "phases",
        partial(_phases, instances, rows, times, factors),
        "The hybrid model's time by phase: in each pair, the default above the "
        f"recommendation.{caveat}",
    )


def _phases(
    instances: pd.DataFrame, rows: Indices, times: pd.DataFrame, factors: Mapping[str, Factor]
) -> Figure:
    figure, plot = row_plot(*row_labels(instances.iloc[rows], factors), height=0.26)
    times = times[times["row"].isin(rows)]
    longest = times.groupby("row")["total"].transform("max")
    places = np.searchsorted(rows, times["row"]) + np.where(
        times["settings"] == "default", -0.2, 0.2
    )
    left = np.zeros(len(times))
    for phase, colour in zip(PHASES, COLOURS, strict=False):
        share = (times[phase] / longest).to_numpy()
        plot.barh(places, share, 0.36, left, color=colour, label=phase.replace("_", " "))
        left += share
    for place, end, total in zip(places, left, times["total"], strict=True):
        plot.text(end + 0.01, place, shown(total, "s"), va="center", size=7)
    value_axis(plot.xaxis, "share of the default's time", "%", [0, 1], log=False)
    plot.set(xlim=(0, 1.12), xticks=np.linspace(0, 1, 6))
    figure.legend(loc="outside lower center", ncols=len(PHASES))
    return figure
