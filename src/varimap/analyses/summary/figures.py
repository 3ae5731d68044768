"""The figures of a summary: many for its first metric, and few for the others."""

import textwrap
from functools import partial

from matplotlib.figure import Figure

from varimap.analyses.result import Result
from varimap.analyses.summary.metric import Example, MetricSummary
from varimap.analyses.summary.ranking import kept_apart
from varimap.analyses.wording import listed
from varimap.figures.axes import value_axis
from varimap.figures.grids import difference_map, heat_map, line_plot, panels
from varimap.figures.labels import shortened
from varimap.figures.runs import histograms, level_over_time
from varimap.figures.scatter import dots, scatter_map, scatter_plots
from varimap.figures.style import COLOURS, GREY
from varimap.figures.views import Chart, Surface, View, choose_view, varying
from varimap.models.stats.drift import Drift


def add_figures(result: Result, summary: MetricSummary, place: int) -> None:
    """Files are named by the metric's `place`, from 0, as its name may be any text."""
    prefix, spread = f"metric{place + 1}", summary.spread
    surfaces = {"mean": summary.surface(summary.level)}
    if spread and place < 2:
        surfaces[spread] = summary.surface(spread)
    # Mean and spread share one view, so that the reader can set them side by side.
    shared = choose_view(surfaces["mean"])
    for statistic, surface in surfaces.items():
        if varying(surface):
            view = _fitting(shared, surface)
            chart = line_plot(surface, view) if view else scatter_plots(surface)
            result.add_figure(f"{prefix}-{statistic}-lines", *chart, "lines")
    if place == 0:
        _add_maps(result, summary, prefix)
        if summary.rankings and spread:
            result.add_figure(f"{prefix}-shortlist", *_trade_off(summary, spread))
    if place < 2 and (examples := summary.examples()):
        chart = _distributions(summary, examples)
        result.add_figure(f"{prefix}-distributions", *chart, "distribution")
    if (drift := summary.drift) and (place == 0 or drift.verdict != "steady"):
        result.add_figure(f"{prefix}-drift", *_over_time(summary.label, drift))


def _add_maps(result: Result, summary: MetricSummary, prefix: str) -> None:
    surfaces = {"mean": summary.surface(summary.level)}
    if summary.spread:
        surfaces |= {name: summary.surface(name) for name in ("std", summary.spread)}
    shared = choose_view(surfaces["mean"], richest=True)
    for statistic, surface in surfaces.items():
        if len(varying(surface)) > 1:
            view = _fitting(shared, surface)
            if chart := heat_map(surface, view) if view and view.y else scatter_map(surface):
                result.add_figure(f"{prefix}-{statistic}-map", *chart, "heat_map")
    changing = surfaces.get("std", surfaces["mean"])
    if (view := _fitting(shared, changing)) and (chart := difference_map(changing, view)):
        result.add_figure(f"{prefix}-difference", *chart, "difference_map")


def _fitting(view: View | None, surface: Surface) -> View | None:
    """The view chosen for the means, or another if this surface has too few values in that one."""
    return view if view is None or view.rows(surface).sum() > 1 else choose_view(surface)


def _trade_off(summary: MetricSummary, spread: str) -> Chart:
    corner = "right" if summary.better == "higher" else "left"
    caption = f"Level against variability. The best settings lie at the lower {corner}."
    if len(summary.rankings) > 1:
        apart = listed(kept_apart(summary.points, summary.schema.result_keys))
        caption += f" Each {apart} has its own line."
    surfaces = summary.surface("long_run"), summary.surface(spread)
    return Chart(partial(_draw_trade_off, summary, *surfaces), caption)


def _draw_trade_off(summary: MetricSummary, mean: Surface, spread: Surface) -> Figure:
    figure, (plot,) = panels(1)
    plot.plot(mean.values, spread.values, "o", color=GREY, **dots(len(mean.values)))
    for best in (ranking.shortlist for ranking in summary.rankings):
        plot.plot(mean.values[best], spread.values[best], "D-", color=COLOURS[1], ms=5, lw=1)
    marks, names = plot.lines[:2], ["configuration", "shortlist"]
    if bad := summary.with_bad_runs:
        marks += plot.plot(mean.values[bad], spread.values[bad], "x", color="black", ms=8)
        names.append("had bad runs")
    value_axis(plot.xaxis, mean.name, mean.unit, mean.values)
    value_axis(plot.yaxis, spread.name, spread.unit, spread.values)
    figure.legend(marks, names, loc="outside upper center", ncols=3)
    return figure


def _distributions(summary: MetricSummary, examples: list[Example]) -> Chart:
    def draw() -> Figure:
        samples = [summary.groups.values[summary.groups.group == each.row] for each in examples]
        titles = [_title(summary.setting(each.row), each.why) for each in examples]
        return histograms(samples, titles, summary.label, summary.unit)

    which = "single configurations" if len(examples) > 1 else "one configuration"
    return Chart(
        draw,
        f"The distribution of {summary.label} over the runs of {which}. The line is the median.",
    )


def _title(setting: str, why: str) -> str:
    """Lines break between factors, not inside `name = level`."""
    parts = [shortened(part, 34).replace(" ", "\N{NO-BREAK SPACE}") for part in setting.split(", ")]
    lines = textwrap.wrap(", ".join(parts), 38, break_on_hyphens=False, max_lines=6)
    return "\n".join(filter(None, [why.upper(), *lines]))


def _over_time(label: str, drift: Drift) -> Chart:
    points = drift.times, drift.levels, drift.errors
    return Chart(
        partial(level_over_time, *points, label, relative=drift.relative),
        f"The {label} over time: each run against the usual level at its settings, "
        "averaged over each tenth of the runs. Bars show what chance alone would give (95%).",
    )
