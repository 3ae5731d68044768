"""The evaluation's figures, after Figures 7 to 11 of Isaila et al. (2014)."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from varimap.analyses.result import Result
from varimap.analyses.tuning.evaluation import Trials
from varimap.analyses.tuning.figures import evenly, row_labels, row_plot
from varimap.analyses.tuning.settings import BLACK_BOX, HYBRID, Evaluation
from varimap.figures.axes import value_axis
from varimap.figures.grids import panels
from varimap.figures.style import COLOURS, GREY, MARKERS
from varimap.models.maps.scales import Indices

_COLOURS = {
    "default": GREY,
    "random": COLOURS[4],
    "best_measured": COLOURS[3],
    BLACK_BOX: COLOURS[0],
    HYBRID: COLOURS[2],
    "optimal": COLOURS[5],
}
_MEASURES = {"speedup": "speedup over the default", "shortfall": "shortfall from the optimum"}
_BOXES = " Boxes hold the middle half, whiskers 5% to 95%; a diamond is the mean."


def main_case(trials: pd.DataFrame, plan: Evaluation) -> pd.DataFrame:
    """The rows without noise, at the first size of training set."""
    return trials[(trials["noise"] == 0) & _at_first_size(trials, plan)]


def _at_first_size(trials: pd.DataFrame, plan: Evaluation) -> "pd.Series[bool]":
    return trials["training"].fillna(plan.training[0]) == plan.training[0]


def add_figures(result: Result, trials: Trials, table: pd.DataFrame) -> None:
    """`table` is what `trials.table()` gave."""
    # Without a measured default there is no speedup, but the optimum is always known.
    measure = "speedup" if table["speedup"].notna().mean() > 0.5 else "shortfall"
    plan, table = trials.plan, table.dropna(subset=measure)
    if table.empty:
        return

    def compare(name: str, groups: Mapping[str, pd.DataFrame], heading: str, how: str) -> None:
        caption = f"The {_MEASURES[measure]} {how}, over all problems and repeats.{_BOXES}"
        result.add_figure(name, partial(_boxes, groups, heading, measure), caption)

    main = main_case(table, plan)
    approaches = [name for name in _COLOURS if name in set(main["approach"])]
    if measure == "speedup":
        approaches.remove("default")
        _add_by_problem(result, trials, main)
    groups = {name.replace("_", " "): main[main["approach"] == name] for name in approaches}
    compare("approaches", groups, "", "by each way of choosing")
    if len(sizes := sorted(set(plan.training), reverse=True)) > 1:
        clean = table[table["noise"] == 0]
        groups = {str(size): clean[clean["training"] == size] for size in sizes}
        heading = "settings learned from, for each problem"
        compare("training_sizes", groups, heading, "by the size of the training set")
    if plan.noise:
        models = table[table["approach"].isin([BLACK_BOX, HYBRID]) & _at_first_size(table, plan)]
        groups = {f"{level:g}": rows for level, rows in models.groupby("noise")}
        heading = "relative standard deviation of the injected noise"
        compare("noise", groups, heading, "when the training runs are made noisier")


def _add_by_problem(result: Result, trials: Trials, main: pd.DataFrame) -> None:
    instances = np.unique(main["instance"])
    rows, caveat = evenly(len(instances))
    result.add_figure(
        "speedups",
        partial(_speedups, trials, instances[rows]),
        f"Every measured setting's speedup over the default, for each problem.{caveat}",
    )
    result.add_figure(
        "mean_speedups",
        partial(_mean_speedups, trials, instances[rows], main),
        f"The speedup of the chosen settings for each problem, averaged over the repeats.{caveat}",
    )


def _instance_plot(trials: Trials, instances: Indices) -> tuple[Figure, Axes]:
    points = trials.truth.instances.iloc[instances]
    return row_plot(*row_labels(points, trials.problem.schema.factors))


def _speedups(trials: Trials, instances: Indices) -> Figure:
    figure, plot = _instance_plot(trials, instances)
    speedups = trials.speedups()
    speedups = speedups[speedups["instance"].isin(instances)]
    places = np.searchsorted(instances, speedups["instance"])
    ends = speedups.groupby(places)["speedup"]
    plot.hlines(ends.min().index, ends.min(), ends.max(), color=COLOURS[0], alpha=0.2, lw=5)
    plot.plot(speedups["speedup"], places, "|", color=COLOURS[0], ms=7)
    _speedup_axis(plot, speedups["speedup"])
    return figure


def _mean_speedups(trials: Trials, instances: Indices, main: pd.DataFrame) -> Figure:
    figure, plot = _instance_plot(trials, instances)
    means = main.pivot_table("speedup", "instance", "approach").loc[instances]
    plot.plot(means["optimal"], range(len(means)), "|", color="k", ms=11, label="optimal")
    for index, name in enumerate(each for each in ("random", BLACK_BOX, HYBRID) if each in means):
        style: dict[str, Any] = {"color": _COLOURS[name], "label": name.replace("_", " ")}
        plot.plot(means[name], np.arange(len(means)) + 0.15 * (index - 1), MARKERS[index], **style)
    _speedup_axis(plot, means.to_numpy())
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def _speedup_axis(plot: Axes, values: "Sequence[float] | pd.Series[float] | np.ndarray") -> None:
    plot.axvline(1, color=GREY, lw=0.8)
    value_axis(plot.xaxis, "speedup over the default", "", values)


def _boxes(groups: Mapping[str, pd.DataFrame], heading: str, measure: str) -> Figure:
    """A box for each approach in each group."""
    figure, (plot,) = panels(1)
    drawn: dict[str, list[float]] = {}
    for place, rows in enumerate(groups.values()):
        present = [name for name in _COLOURS if name in set(rows["approach"])]
        for index, name in enumerate(present):
            values = rows.loc[rows["approach"] == name, measure]
            at = place + 0.34 * (index - (len(present) - 1) / 2)
            low, first, middle, third, high = values.quantile([0.05, 0.25, 0.5, 0.75, 0.95])
            plot.vlines(at, low, high, color="k", lw=0.8, zorder=1)
            plot.bar(at, third - first, 0.28, first, color=_COLOURS[name], ec="k", lw=0.6, zorder=2)
            plot.hlines(middle, at - 0.14, at + 0.14, color="k", lw=1.4, zorder=3)
            plot.plot(at, values.mean(), "D", mfc="w", mec="k", zorder=4)
            drawn.setdefault(name, []).extend([low, high])
    plot.use_sticky_edges = False
    plot.set_xticks(range(len(groups)), list(groups))
    plot.set(xlabel=heading, xlim=(-0.6, len(groups) - 0.4))
    plot.axhline(measure == "speedup", color=GREY, lw=0.8, zorder=0)
    name, unit = _MEASURES[measure], "" if measure == "speedup" else "%"
    value_axis(plot.yaxis, name, unit, np.concatenate(list(drawn.values())), log=False)
    if heading:
        keys = [Patch(color=_COLOURS[each], label=each.replace("_", " ")) for each in drawn]
        figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
    return figure
