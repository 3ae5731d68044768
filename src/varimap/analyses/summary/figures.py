"""The figures of a summary: many for its first metric, and few for the others."""

import textwrap

import numpy as np

from varimap.analyses.findings import Findings
from varimap.analyses.summary.ranking import kept_apart
from varimap.analyses.summary.results import MetricSummary
from varimap.analyses.wording import listed
from varimap.figures.axes import shortened, value_axis
from varimap.figures.grids import Drawing, difference_map, heat_map, line_plot, panels
from varimap.figures.runs import histograms, level_over_time
from varimap.figures.scatter import dots, scatter_map, scatter_plots
from varimap.figures.style import COLOURS, GREY
from varimap.figures.views import Surface, View, choose_view, varying


def draw(summary: MetricSummary, findings: Findings, number: int) -> None:
    """`number` is the metric's place, from 0. Files are named by it, as a name may be any text."""
    main, prefix = number == 0, f"metric{number + 1}"
    # One view for mean and spread, so that the reader can set them side by side.
    mean = summary.surface(summary.level)
    lines, cells = choose_view(mean), choose_view(mean, richest=True)
    for statistic in ["mean", *([summary.spread] if summary.spread and number < 2 else [])]:
        surface = mean if statistic == "mean" else summary.surface(statistic)
        name = f"{prefix}-{statistic}"
        if not varying(surface):
            continue
        view = _fitting(lines, surface)
        drawing = line_plot(surface, view) if view else scatter_plots(surface)
        findings.figure(f"{name}-lines", *drawing, kind="lines")
    if main:
        for statistic in dict.fromkeys(
            ["mean", *(["std", summary.spread] if summary.spread else [])]
        ):
            surface = mean if statistic == "mean" else summary.surface(statistic)
            _maps(surface, cells, f"{prefix}-{statistic}", findings)
        changing = summary.surface("std" if summary.spread else "mean")
        if (view := _fitting(cells, changing)) and (change := difference_map(changing, view)):
            findings.figure(f"{prefix}-difference", *change, kind="difference_map")
        if trade_off := _trade_off(summary):
            findings.figure(f"{prefix}-shortlist", *trade_off)
    if summary.examples:
        findings.figure(f"{prefix}-distributions", *_distributions(summary), kind="distribution")
    if (drift := summary.drift) and (main or drift.verdict != "steady"):
        figure = level_over_time(
            drift.times, drift.levels, drift.errors, summary.label, relative=drift.relative
        )
        caption = (
            f"The {summary.label} over time: each run against the usual level at its settings, "
            "averaged over each tenth of the runs. Bars show what chance alone would give (95%)."
        )
        findings.figure(f"{prefix}-drift", figure, caption)


def _fitting(view: View | None, surface: Surface) -> View | None:
    """The view of the means, unless this surface has nothing in it."""
    return view if view is None or view.rows(surface).sum() > 1 else choose_view(surface)


def _maps(surface: Surface, view: View | None, name: str, findings: Findings) -> None:
    if len(varying(surface)) < 2:
        return
    view = _fitting(view, surface)
    if drawing := heat_map(surface, view) if view and view.y else scatter_map(surface):
        findings.figure(f"{name}-map", *drawing, kind="heat_map")


def _trade_off(summary: MetricSummary) -> Drawing | None:
    fronts = [contest.shortlist for contest in summary.contests]
    if not fronts or not summary.spread:
        return None
    mean, spread = summary.surface("long_run"), summary.surface(summary.spread)
    figure, (plot,) = panels(1)
    plot.plot(mean.values, spread.values, "o", color=GREY, **dots(len(mean.values)))
    for best in fronts:
        plot.plot(mean.values[best], spread.values[best], "D-", color=COLOURS[1], ms=5, lw=1)
    marks, names = plot.lines[:2], ["configuration", "shortlist"]
    if bad := summary.troubled:
        marks += plot.plot(mean.values[bad], spread.values[bad], "x", color="black", ms=8)
        names.append("had bad runs")
    value_axis(plot.xaxis, mean.name, mean.unit, mean.values)
    value_axis(plot.yaxis, spread.name, spread.unit, spread.values)
    figure.legend(marks, names, loc="outside upper center", ncols=3)
    corner = "right" if summary.better == "higher" else "left"
    caption = f"Level against variability. The best settings lie at the lower {corner}."
    if len(fronts) > 1:
        apart = listed(kept_apart(summary.points, summary.layout.result_keys))
        caption += f" Each {apart} has its own line."
    return Drawing(figure, caption)


def _distributions(summary: MetricSummary) -> Drawing:
    samples, titles = [], []
    for example in summary.examples:
        samples.append(np.array(example["values"], dtype=float))
        # Lines break between factors, not inside `name = level`.
        parts = [shortened(part, 34) for part in summary.setting(example["row"]).split(", ")]
        setting = ", ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in parts)
        lines = textwrap.wrap(setting, 38, break_on_hyphens=False, max_lines=6)
        titles.append("\n".join(filter(None, [example["role"].upper(), *lines])))
    which = "single configurations" if len(samples) > 1 else "one configuration"
    return Drawing(
        histograms(samples, titles, summary.label, summary.unit),
        f"The distribution of {summary.label} over the runs of {which}. The line is the median.",
    )
