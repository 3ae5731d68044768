"""The figures of the convergence analysis."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from varimap.analyses.convergence.bands import STATISTICS, Bands, median_position
from varimap.analyses.convergence.model import ConvergenceModel
from varimap.analyses.wording import percent
from varimap.figures.axes import value_axis
from varimap.figures.labels import setting_text
from varimap.figures.style import COLOURS, GREY
from varimap.figures.views import Chart, spread_out
from varimap.models.stats.convergence import LEVEL
from varimap.models.stats.groups import Floats, ratio
from varimap.study.statistic import statistic_name

_MOST_LINES = 150


def running_estimates(running: list[Floats], precision: float, name: str) -> Chart:
    """`running` has, for each configuration, the estimates from its first runs."""
    some = spread_out(running, _MOST_LINES)
    caveat = f" Of {len(running):,}, {len(some)} are shown." if len(some) < len(running) else ""
    return Chart(
        partial(_draw_running, some, precision),
        f"The estimates of {name} from the first runs, in the table's order; the shade is "
        f"within {percent(precision)} of the last. A line is a configuration.{caveat}",
    )


def typical_bands(
    model: ConvergenceModel,
    marks: Sequence[float],
    name: str,
    unit: str,
    statistics: Sequence[int] = (0, 1),
) -> Chart:
    """One typical configuration's bands: measured above, and predicted below."""
    if model.held_out:
        place = median_position(pd.DataFrame(model.errors(1)).mean(axis=1).to_numpy())
        row, which = model.held_out.rows[place], "with the median error among those held out"
        predicted = {"predicted": model.held_out.bands.of(np.array([place]))}
    else:
        row, which = median_position(model.measured.widths[:, 1, -1]), "of middling spread"
        predicted = {}
    sides = {"measured": model.measured.of(np.array([row])), **predicted}
    points = model.points
    setting = {key: points[key].iloc[row] for key in points if points[key].nunique() > 1}
    caption = f"The band that holds {LEVEL:.0%} of the estimates from that many runs"
    if setting:
        caption += f", for a configuration {which}: {setting_text(setting, model.factors)}"
    caption += ". Vertical lines mark how far it has narrowed, from its first width to its last."
    if predicted:
        caption += " The prediction saw none of its runs; dots repeat the measured band."
    return Chart(partial(_draw_bands, sides, marks, name, unit, statistics), caption)


def _draw_running(running: list[Floats], precision: float) -> Figure:
    runs = [np.unique(np.geomspace(1, r.shape[1], 300).round().astype(np.intp)) for r in running]
    shares = [
        1 + ratio(each[:, counts - 1] - each[:, -1:], np.abs(each[:, -1:]))
        for each, counts in zip(running, runs, strict=True)
    ]
    all_runs, all_shares = np.hstack(runs), np.hstack(shares)
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for index, plot in enumerate(figure.subplots(1, 2)):
        plot.axhspan(1 - precision, 1 + precision, color=COLOURS[4], alpha=0.25, lw=0)
        for counts, share in zip(runs, shares, strict=True):
            plot.plot(counts, share[index], c=COLOURS[0], lw=0.7, alpha=len(running) ** -0.3)
        name = f"running {statistic_name(STATISTICS[index])}, as a share of its last value"
        value_axis(plot.yaxis, name, "%", all_shares[index], log=False)
        value_axis(plot.xaxis, "runs", "", all_runs, log=bool(all_runs.max() > 200))
    return figure


def _draw_bands(
    sides: dict[str, Bands], marks: Sequence[float], name: str, unit: str, statistics: Sequence[int]
) -> Figure:
    size = (2.4 + 3.6 * len(statistics), 0.6 + 2.6 * len(sides))
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(sides), len(statistics), sharex=True, sharey="col", squeeze=False)
    for plots, statistic in zip(grid.T, statistics, strict=True):
        label = f"{statistic_name(STATISTICS[statistic])} of {name}"
        ends = np.ravel([bands.ends[0, statistic] for bands in sides.values()])
        for plot, (side, bands), colour in zip(plots, sides.items(), COLOURS, strict=False):
            _band(plot, bands, statistic, marks, colour)
            value_axis(plot.yaxis, label, unit, ends, log=False)
            plot.set_title(side, loc="left", weight=700, pad=4)
        if "predicted" in sides:
            measured = sides["measured"]
            plots[1].plot(measured.sizes, measured.ends[0, statistic].T, ":", color=COLOURS[0])
        plots[-1].set_xlabel("runs")
    return figure


def _band(plot: Axes, bands: Bands, statistic: int, marks: Sequence[float], colour: str) -> None:
    plot.fill_between(bands.sizes, *bands.ends[0, statistic], color=colour, alpha=0.25, lw=0)
    plot.plot(bands.sizes, bands.ends[0, statistic].T, color=colour, lw=1.2)
    plot.axhline(bands.estimates[0, statistic], color=colour, lw=0.8, ls="--")
    plot.locator_params(axis="x", integer=True)
    plot.set_xlim(*bands.sizes[[0, -1]])
    for number, mark in enumerate(marks):
        if np.isfinite(runs := bands.runs_to_converge(statistic, mark)[0]):
            plot.axvline(runs, color=GREY, lw=0.8)
            label, height = f"{percent(mark)} at {runs:,.0f} ", 0.99 - 0.07 * number
            place = plot.get_xaxis_transform()
            plot.text(runs, height, label, transform=place, ha="right", va="top", size=8)
