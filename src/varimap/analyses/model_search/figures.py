"""The figures of a model search."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from varimap.analyses.model_search.curves import curves
from varimap.analyses.model_search.findings import MOST_GROUPS
from varimap.analyses.model_search.fitting import Fit
from varimap.analyses.model_search.tables import LONG_SECONDS, tests_in
from varimap.analyses.result import Result
from varimap.analyses.wording import spoken
from varimap.figures.axes import level_axis, value_axis
from varimap.figures.grids import limit_to, needs_log, panels
from varimap.figures.labels import setting_text, wrapped
from varimap.figures.style import COLOURS, GREY, MARKERS
from varimap.figures.views import Chart
from varimap.models.search.intervals import LEVEL

_WIDEST_ERROR = 1.0
MODELS = ("best", "local", "original")


def add_figures(result: Result, fit: Fit) -> None:
    model, groups = fit.model, fit.model.formulas.groups
    for number, group in enumerate(groups[:MOST_GROUPS]):
        suffix = f"-{number + 1}" if len(groups) > 1 else ""
        title = f"{setting_text(group.categories, model.factors)}. " if group.categories else ""
        if curve := next(curves(fit, number), None):
            result.add_figure(
                f"scaling{suffix}",
                partial(_scaling, fit, number),
                f"{title}The best model up to twice the largest {curve.scale} measured, with "
                f"{LEVEL:.0%} intervals. Marks are measurements, and dotted lines extrapolations.",
                "prediction",
            )
        tests = tests_in(fit.tested[fit.tested["group"] == number])
        draw, caption = signed_errors(tests, spoken(model.formulas.metric), model.unit)
        result.add_figure(f"errors{suffix}", draw, title + caption, "prediction")


def signed_errors(tests: Mapping[str, pd.DataFrame], name: str, unit: str) -> Chart:
    """A panel for each test: the three models' relative errors against the measured value."""
    every = pd.concat(tests.values())
    limit = float(np.clip(1.1 * every["error"].abs().max(), 0.35, _WIDEST_ERROR))
    marks_long = unit == "s" and every["measured"].min() < LONG_SECONDS < every["measured"].max()
    caption = (
        "Signed errors, (predicted − measured) / measured, on configurations that neither the "
        "fit nor the choice of model saw. The bands are ±20% and ±30%."
    )
    caption += f" The dashed line is {LONG_SECONDS} s." if marks_long else ""
    if beyond := int((every["error"].abs() > limit).sum()):
        caption += f" The {beyond:,} errors beyond ±{limit:.0%} are drawn on the edge."
    return Chart(partial(_signed_errors, tests, name, unit, limit, marks_long=marks_long), caption)


def _signed_errors(
    tests: Mapping[str, pd.DataFrame], name: str, unit: str, limit: float, *, marks_long: bool
) -> Figure:
    figure, plots = panels(len(tests))
    figure.set_layout_engine("constrained", wspace=0.06)
    measured = pd.concat(rows["measured"] for rows in tests.values())
    for plot, (title, rows) in zip(plots, tests.items(), strict=True):
        plot.axhspan(-0.3, 0.3, color="#F1F1F1", lw=0)
        plot.axhspan(-0.2, 0.2, color="#E0E0E0", lw=0)
        plot.axhline(0, color=GREY, lw=0.6)
        if marks_long:
            plot.axvline(LONG_SECONDS, color=GREY, lw=0.8, ls="--")
        few = len(rows) < 300
        for index, model in reversed(list(enumerate(MODELS))):
            some = rows[rows["model"] == model]
            style: dict[str, Any] = {"ms": 4.5 if few else 2.8, "alpha": 0.75, "mew": 0}
            style |= {"color": COLOURS[index], "clip_on": False, "rasterized": len(some) > 500}
            plot.plot(some["measured"], some["error"].clip(-limit, limit), MARKERS[index], **style)
        value_axis(plot.xaxis, f"measured {name}", unit, measured, ticks=3)
        value_axis(plot.yaxis, "relative error", "%", [limit], log=False)
        plot.set(ylim=(-limit, limit))
        plot.set_title(wrapped(title), pad=8)
        if not plot.yaxis.get_tick_params()["labelleft"]:
            plot.set_ylabel("")
        if not plot.xaxis.get_major_ticks()[0].label1.get_visible():
            plot.set_xlabel("")
    keys = [Line2D([], [], color=COLOURS[i], marker=MARKERS[i], ls="") for i in range(len(MODELS))]
    figure.legend(keys, MODELS, title="model", loc="outside right center")
    return figure


def _scaling(fit: Fit, group: int) -> Figure:
    """The model along the scale, for a few settings of the other factors."""
    model, drawn = fit.model, list(curves(fit, group))
    figure, (plot,) = panels(1)
    for index, curve in enumerate(drawn):
        x, colour = curve.grid, COLOURS[index]
        y, lower, upper, outside = (curve.answers[key].to_numpy() for key in curve.answers)
        plot.fill_between(x, lower, upper, color=colour, alpha=0.15, lw=0)
        plot.plot(x, y, ":", color=colour, lw=1)
        plot.plot(x, np.where(outside, np.nan, y), color=colour, lw=1.4)
        label = wrapped(curve.setting, 70)
        plot.plot(curve.levels, curve.measured, MARKERS[index], color=colour, label=label)
    first, answers = drawn[0], pd.concat(curve.answers for curve in drawn)
    values = np.concatenate([answers["prediction"], *(curve.measured for curve in drawn)])
    level_axis(plot.xaxis, first.scale, model.factors[first.scale], first.ticks.tolist())
    name, bounds = f"mean {spoken(model.formulas.metric)}", (answers["lower"], answers["upper"])
    value_axis(plot.yaxis, name, model.unit, values, log=needs_log(values, bounds))
    limit_to(plot, values, bounds)
    if first.setting:
        figure.set_figheight(figure.get_figheight() + 0.2 * len(drawn))
        figure.legend(loc="outside lower center")
    return figure
