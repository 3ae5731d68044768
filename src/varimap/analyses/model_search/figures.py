"""The figures of a model search."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from varimap.analyses.model_search.tables import LONG_SECONDS
from varimap.figures.axes import level_axis, value_axis, wrapped
from varimap.figures.grids import Drawing, limit_to, panels
from varimap.figures.style import COLOURS, GREY, MARKERS
from varimap.models.search.intervals import LEVEL
from varimap.tables.runs import Factor

_WIDEST_ERROR = 1.0
MODELS = ("best", "local", "original")


def signed_errors(tests: Mapping[str, pd.DataFrame], name: str, unit: str) -> Drawing:
    """A panel for each test: the three models' relative errors against the measured value."""
    figure, plots = panels(len(tests))
    figure.set_layout_engine("constrained", wspace=0.06)
    every = pd.concat(tests.values())
    limit = float(np.clip(1.1 * every["error"].abs().max(), 0.35, _WIDEST_ERROR))
    marks_long = unit == "s" and every["measured"].min() < LONG_SECONDS < every["measured"].max()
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
        value_axis(plot.xaxis, f"measured {name}", unit, every["measured"], ticks=3)
        value_axis(plot.yaxis, "relative error", "%", [limit], log=False)
        plot.set(ylim=(-limit, limit))
        plot.set_title(wrapped(title), pad=8)
        if not plot.yaxis.get_tick_params()["labelleft"]:
            plot.set_ylabel("")
        if not plot.xaxis.get_major_ticks()[0].label1.get_visible():
            plot.set_xlabel("")
    keys = [Line2D([], [], color=COLOURS[i], marker=MARKERS[i], ls="") for i in range(len(MODELS))]
    figure.legend(keys, MODELS, title="model", loc="outside right center")
    caption = (
        "Signed errors, (predicted − measured) / measured, on configurations that neither the "
        "fit nor the choice of model saw. The bands are ±20% and ±30%."
    )
    caption += f" The dashed line is {LONG_SECONDS} s." if marks_long else ""
    if beyond := int((every["error"].abs() > limit).sum()):
        caption += f" The {beyond:,} errors beyond ±{limit:.0%} are drawn on the edge."
    return Drawing(figure, caption)


def scaling(
    curves: Sequence[Mapping[str, Any]], scale: str, factor: Factor, name: str, unit: str
) -> Drawing:
    """The model along the scale, for a few settings of the other factors."""
    figure, (plot,) = panels(1)
    for index, curve in enumerate(curves):
        x, y, colour = curve["grid"], curve["prediction"], COLOURS[index]
        plot.fill_between(x, curve["lower"], curve["upper"], color=colour, alpha=0.15, lw=0)
        plot.plot(x, y, ":", color=colour, lw=1)
        plot.plot(x, np.where(curve["extrapolated"], np.nan, y), color=colour, lw=1.4)
        label = wrapped(curve["setting"], 70)
        plot.plot(curve["levels"], curve["measured"], MARKERS[index], color=colour, label=label)
    values, lower, upper = (
        np.concatenate([curve[key] for curve in curves for key in keys])
        for keys in (("prediction", "measured"), ("lower",), ("upper",))
    )
    level_axis(plot.xaxis, scale, factor, curves[0]["ticks"])
    value_axis(plot.yaxis, f"mean {name}", unit, values)
    limit_to(plot, values, (lower, upper))
    if curves[0]["setting"]:
        figure.set_figheight(figure.get_figheight() + 0.2 * len(curves))
        figure.legend(loc="outside lower center")
    return Drawing(
        figure,
        f"The best model up to twice the largest {scale} measured, with {LEVEL:.0%} intervals. "
        "Marks are measurements, and dotted lines extrapolations.",
    )
