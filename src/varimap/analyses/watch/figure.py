"""Each configuration's history, with the levels and the changes found."""

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from varimap.analyses.watch.findings import Timeline
from varimap.figures.axes import level_axis, value_axis
from varimap.figures.labels import wrapped
from varimap.figures.style import COLOURS, GREY
from varimap.figures.views import Chart
from varimap.tables.runs import Factor

_MOST_DRAWN = 24


def histories(timeline: Timeline) -> Chart:
    which = f" The {_MOST_DRAWN} that changed most are drawn." * (len(timeline.names) > _MOST_DRAWN)
    caption = f"The median {timeline.label} of each {timeline.noun}, and the levels found.{which}"
    moved = timeline.weights.groupby(timeline.changes["series"]).sum()
    drawn = moved.reindex(range(len(timeline.names)), fill_value=0).nlargest(_MOST_DRAWN).index
    return Chart(partial(_histories, timeline, list(drawn)), caption)


def one_history(timeline: Timeline, series: int) -> Chart:
    caption = (
        f"The median {timeline.label} of each {timeline.noun}, and the levels found, at the "
        "settings whose change matters most."
    )
    return Chart(partial(_histories, timeline, [series]), caption)


def _histories(timeline: Timeline, drawn: list[int]) -> Figure:
    points, changes = timeline.points, timeline.changes
    names = {series: timeline.names[series] for series in sorted(drawn)}
    columns = 1 if len(names) < 4 else 2 if len(names) < 9 else 3
    rows = math.ceil(len(names) / columns)
    figure = Figure(figsize=(5 + 2 * columns, max(1.2 + 1.75 * rows, 3.8)), layout="constrained")
    plots = figure.subplots(rows, columns, squeeze=False, sharex=True).ravel()
    dated = points["started"].notna().all()
    labels = points.sort_values("moment")["campaign"].drop_duplicates().tolist()
    places = points["campaign"].map({label: n for n, label in enumerate(labels)})
    points = points.assign(place=points["started"].dt.tz_convert(None) if dated else places)
    for number, (plot, (series, name)) in enumerate(zip(plots, names.items(), strict=False)):
        own = points[points["series"] == series]
        spreads = changes["point"][
            (changes["series"] == series) & (changes["what"] == "variability")
        ]
        _history(plot, own, points["place"][spreads], timeline.noun)
        value_axis(plot.yaxis, timeline.label, timeline.metric.unit, own["value"].dropna(), ticks=3)
        plot.set_title(wrapped(name.replace(" = ", "="), 110 // columns + 12), fontsize=8, y=1)
        lowest = number + columns >= len(names)
        plot.xaxis.set_tick_params(labelbottom=lowest)
        if not dated:
            level_axis(plot.xaxis, "campaign", Factor(categorical=True), labels)
            for label in plot.get_xticklabels():
                label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
        plot.xaxis.get_offset_text().set_visible(lowest)
        plot.set_xlabel(("date (UTC)" if dated else "campaign") if lowest else "")
    if dated:
        _tick_dates(plots[0])
    for plot in plots[len(names) :]:
        plot.remove()
    entries = {line.get_label(): line for plot in figure.axes for line in plot.get_lines()}
    figure.legend(entries.values(), map(str, entries), loc="outside upper center", ncols=4)
    return figure


def _tick_dates(plot: Axes) -> None:
    """Finds the ticks once. A date locator would do so for each panel in each layout pass."""
    locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
    plot.xaxis.set_major_locator(locator)
    plot.xaxis.set_major_locator(FixedLocator(list(plot.get_xticks())))
    plot.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]


def _history(plot: Axes, own: pd.DataFrame, spread_changes: "pd.Series[Any]", noun: str) -> None:
    usual, brief = own[~own["brief"]], own[own["brief"]]
    size = 2 if len(own) > 60 else 4
    plot.plot(usual["place"], usual["value"], "o", ms=size, color=COLOURS[0], label=f"one {noun}")
    plot.step(own["place"], own["level"], where="post", color="black", lw=1.2, label="level")
    if len(brief):
        style: dict[str, Any] = {"ms": size + 1.5, "color": COLOURS[1], "label": "brief departure"}
        plot.plot(brief["place"], brief["value"], "x", **style)
    for marked, colour, label in (
        (own["slow"] * (own["runs"] > 2), COLOURS[4], "has slow runs"),
        (own["failed"] + own["timed_out"], COLOURS[1], "has bad runs"),
    ):
        if len(places := own["place"][marked > 0]):
            style = {"color": colour, "label": label, "transform": plot.get_xaxis_transform()}
            plot.plot(places, np.full(len(places), 0.96), "v", ms=size + 1, **style)
    for place in spread_changes:
        plot.axvline(place, color=GREY, ls=":", lw=1.2, label="change of variability")
