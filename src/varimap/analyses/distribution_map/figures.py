"""The figures of a distribution map."""

import textwrap
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varimap.analyses.distribution_map.checks import LEVELS, HeldOut
from varimap.analyses.distribution_map.model import DistributionModel
from varimap.analyses.result import Result
from varimap.analyses.variability_map.model import LEVEL
from varimap.analyses.variability_map.slices import along_one_factor
from varimap.figures import prediction
from varimap.figures.axes import value_axis
from varimap.figures.grids import panels
from varimap.figures.labels import shortened
from varimap.figures.style import COLOURS, GREY
from varimap.figures.views import spread_out


def add_figures(
    result: Result,
    model: DistributionModel,
    held_out: HeldOut,
    calibration: pd.DataFrame,
    name: str,
    unit: str,
) -> None:
    if cut := along_one_factor(model, name, unit):
        draw, caption = prediction.curves(cut, LEVEL)
        caption += " Lines and marks are medians; bands are for single runs."
        result.add_figure("map_lines", draw, caption, "lines")
    result.add_figure(
        "distributions",
        partial(_distributions, model, held_out, name, unit),
        "Held-out configurations, evenly chosen from the best predicted to the worst. The "
        "distance is the largest vertical gap between the two curves.",
        "distribution",
    )
    result.add_figure(
        "calibration",
        partial(_calibration, calibration),
        "On the grey line, the predicted chances come true on average.",
        "prediction",
    )


def _distributions(model: DistributionModel, held_out: HeldOut, name: str, unit: str) -> Figure:
    distances = held_out.scores["ks"].to_numpy()
    chosen = spread_out(list(np.argsort(distances, kind="stable")), 6)
    figure, plots = panels(len(chosen), share_x=False)
    figure.set_figheight(figure.get_figheight() + 1)
    figure.set_layout_engine("constrained", hspace=0.08, wspace=0.05)
    for plot, index in zip(plots, chosen, strict=True):
        row, curve = held_out.rows[index], held_out.quantiles[index]
        sample = model.samples[row]
        plot.ecdf(sample, color="black", lw=1, label="measured")
        plot.plot(curve, LEVELS, color=COLOURS[0], label="predicted")
        plot.set_title(_in_lines(model.setting(row)), size=8)
        plot.text(0.03, 0.93, f"distance {distances[index]:.2f}", transform=plot.transAxes)
        value_axis(plot.xaxis, name, unit, np.append(sample, curve), ticks=3)
        value_axis(plot.yaxis, "runs at or below", "%", [0, 1], log=False)
        plot.yaxis.label.set_visible(plot.yaxis.get_tick_params().get("labelleft", True))
    figure.legend(*plots[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _calibration(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(4.2, 4), layout="constrained")
    plot = figure.subplots()
    plot.plot([0, 1], [0, 1], color=GREY, lw=0.8)
    plot.plot(table["quantile"], table["share_below"], "o-", lw=1)
    value_axis(plot.xaxis, "predicted quantile", "%", [0, 1], log=False)
    value_axis(plot.yaxis, "held-out runs at or below it", "%", [0, 1], log=False)
    return figure


def _in_lines(setting: str) -> str:
    """Wrap a setting, breaking lines only between factors."""
    parts = [shortened(part, 42).replace(" ", "\N{NO-BREAK SPACE}") for part in setting.split(", ")]
    return textwrap.fill(", ".join(parts), 44, max_lines=5, break_on_hyphens=False)
