"""The figures of a `sample_size` analysis."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varimap.analyses.result import Result
from varimap.figures.axes import value_axis
from varimap.figures.grids import panels
from varimap.figures.style import COLOURS, GREY


def add_figures(
    result: Result, known: pd.DataFrame, errors: pd.DataFrame, threshold: float
) -> None:
    """`known` has the configurations that got a count, and `errors` a row for each quantile."""
    bands = " Lines are the median configuration, and bands hold the middle 80%." * (len(known) > 1)
    result.add_figure(
        "errors",
        partial(_errors, errors.dropna(subset="error_of_one_run"), known, threshold),
        f"The scaled error of each quantile against the number of runs.{bands}",
    )
    if len(known) > 1:
        caption = "The share of configurations for which a number of runs is enough."
        result.add_figure("runs-needed", partial(_needs, known), caption)


def _errors(errors: pd.DataFrame, known: pd.DataFrame, threshold: float) -> Figure:
    figure, (plot,) = panels(1)
    pilot = float(known["runs"].median())
    reach = max(float(known["runs_needed"].quantile(0.9)), pilot)
    n = np.geomspace(10, 3 * reach, 50)
    drawn = [np.array([threshold])]
    for index, (level, rows) in enumerate(errors.groupby("quantile")):
        colour = COLOURS[index % len(COLOURS)]
        low, middle, high = np.outer(rows["error_of_one_run"].quantile([0.1, 0.5, 0.9]), n**-0.5)
        plot.plot(n, middle, color=colour, label=f"{level:g} quantile")
        plot.fill_between(n, low, high, color=colour, alpha=0.15, lw=0)
        drawn += [low, high]
    plot.axhline(threshold, color="black", ls="--", lw=1, label="threshold")
    plot.axvline(pilot, color=GREY, ls=":", lw=1, label="runs made")
    value_axis(plot.xaxis, "runs", "", n, log=True)
    value_axis(plot.yaxis, "standard error over the quantile", "%", np.hstack(drawn), log=True)
    figure.legend(loc="outside right center")
    return figure


def _needs(known: pd.DataFrame) -> Figure:
    figure, (plot,) = panels(1)
    needed = known["runs_needed"].to_numpy(dtype=float)
    plot.ecdf(needed, color=COLOURS[0], label="runs needed")
    plot.axvline(float(known["runs"].median()), color=GREY, ls=":", lw=1, label="runs made")
    value_axis(plot.xaxis, "runs a configuration", "", [*needed, known["runs"].median()])
    value_axis(plot.yaxis, "share of configurations", "%", [0, 1], log=False)
    figure.legend(loc="outside right center")
    return figure
