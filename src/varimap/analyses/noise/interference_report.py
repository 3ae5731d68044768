"""The findings, tables and figures of `interference`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from varimap.analyses.noise.job_wording import beyond_the_trace, cost, first_warnings, with_jobs
from varimap.analyses.result import Result
from varimap.analyses.wording import listed, percent
from varimap.figures.axes import value_axis
from varimap.figures.grids import panels
from varimap.figures.labels import shortened, wrapped
from varimap.figures.style import COLOURS, MARKERS
from varimap.study.units import show

_HEADLINE_RANKS, _MOST_SAID, _MOST_PANELS = 100_000, 4, 9
_METHODS = {
    "order_statistic": "order statistic",
    "gev_emma": "GEV, EMMA",
    "gev_mean": "GEV, exact mean",
    "hybrid": "hybrid",
    "emma_rayleigh": "EMMA, Rayleigh assumed",
    "emma_normal": "EMMA, normal assumed",
}


def report(
    result: Result,
    slowdown: pd.DataFrame,
    methods: pd.DataFrame,
    gev: pd.DataFrame | None,
    warnings: list[str],
) -> None:
    units = dict.fromkeys(("interval", "location", "scale"), "s")
    caption = "The slowdown, as a ratio of times, and the method used."
    result.add_table("slowdown", slowdown, caption, units)
    result.add_table("methods", methods, "The slowdown by every method.", units)
    table, methods = with_jobs(slowdown), with_jobs(methods)
    worst_first = list(table.groupby("noise")["slowdown"].max().sort_values(ascending=False).index)
    for noise in worst_first[:_MOST_SAID]:
        result.say(_headline(table[table["noise"] == noise]))
    result.say(_method_used(table, methods))
    result.warnings += [*first_warnings(warnings), *beyond_the_trace(table)]
    if gev is not None:
        caption = "The GEV of each interval's length, and its bootstrap test."
        result.add_table("gev", gev, caption, units)
        result.warnings += _gev_doubts(gev)
    _add_figures(result, table, methods, worst_first)


def _add_figures(
    result: Result, table: pd.DataFrame, methods: pd.DataFrame, worst_first: list[str]
) -> None:
    drawn = table[table["noise"].isin(worst_first[:_MOST_PANELS])]
    some = f" These are the {_MOST_PANELS} worst." if len(worst_first) > _MOST_PANELS else ""
    key = f"Bands are 95% bounds; hollow marks need more noise than was measured.{some}"
    by_interval = table["interval"].nunique() > 1 and "application" not in table
    if table["ranks"].nunique() > 1 or not by_interval:
        caption = f"The time lost to noise (slowdown - 1) as the job grows. {key}"
        result.add_figure("slowdown", partial(_curves, drawn, "ranks", "job"), caption, "lines")
    if by_interval:
        caption = f"The noise profile: the time lost, by the length of the intervals. {key}"
        result.add_figure("profile", partial(_curves, drawn, "interval", "size"), caption, "lines")
    result.add_figure(
        "methods",
        partial(_side_by_side, methods[methods["noise"] == worst_first[0]]),
        f"The methods side by side, for {worst_first[0]}. A missing point has "
        "no finite mean, lies below the GEV's block size, or is off the scale.",
        "prediction",
    )


def _headline(rows: pd.DataFrame) -> str:
    ranks = _HEADLINE_RANKS if _HEADLINE_RANKS in rows["ranks"].to_numpy() else rows["ranks"].max()
    rows = rows[rows["ranks"] == ranks]
    chosen = rows.iloc[sorted({0, len(rows) // 2, len(rows) - 1})]
    costs = listed([f"{cost(row)} with {row['job']}" for _, row in chosen.iterrows()])
    return f"{rows['noise'].iloc[0]}: a job of {rows['size'].iloc[0]} takes {costs}."


def _method_used(table: pd.DataFrame, methods: pd.DataFrame) -> str:
    if "loggops" in methods:
        barriers = " The other methods take every interval to end in a free barrier."
        return "The answers are simulated message by message, under the LogGOPS model." + (
            barriers if "order_statistic" in methods else ""
        )
    if methods["order_statistic"].isna().all():
        return "The answers are simulated, as the formulas need ranks at independent offsets."
    simulated = int((table["method"] == "simulation").sum())
    unchecked = int(methods["simulation"].isna().sum())
    counts = {
        "the order statistic, confirmed by a short simulation": len(table) - simulated - unchecked,
        "the simulation, as the order statistic strayed from it": simulated,
        "the order statistic unchecked, being too large to simulate": unchecked,
    }
    parts = [f"{n:,} {'uses' if n == 1 else 'use'} {what}" for what, n in counts.items() if n]
    sentence = f"Of the answers, {'; '.join(parts)}."
    errors = (methods.get("gev_emma", np.nan) / table["slowdown"] - 1).abs().dropna()
    if errors.empty:
        return sentence
    return f"{sentence} The GEV model with EMMA is typically {percent(errors.median())} from them."


def _gev_doubts(fits: pd.DataFrame) -> Iterator[str]:
    faults = {
        "has a shape of 1 or more, and so no finite mean; it gives no estimate": fits["shape"] >= 1,
        "has no regular fit, as the maxima are tied or sharply bounded": ~fits["converged"]
        | (fits["shape"] < -0.5),
    }
    for fault, rows in faults.items():
        if rows.any():
            lengths = [show(length, "s") for length in sorted(set(fits["interval"][rows]))]
            where = f" ({listed(list(fits['noise'][rows].unique()), 3)})" * (
                fits["noise"].nunique() > 1
            )
            yield f"At {listed(lengths, 4)}{where}, the GEV {fault}. The answers do not rest on it."


def _label_axes(plots: list[Axes], table: pd.DataFrame, x: str, lost: "pd.Series[float]") -> None:
    for plot in plots:
        value_axis(plot.xaxis, x, "s" if x == "interval" else "", table[x], log=True, ticks=2)
        value_axis(plot.yaxis, "time lost", "%", lost, log=bool(lost.min() > 0))
        plot.tick_params(labelbottom=True)
        if (spec := plot.get_subplotspec()) and not spec.is_first_col():
            plot.set_ylabel("")
    plots[0].figure.legend(*plots[0].get_legend_handles_labels(), loc="outside right center")


def _curves(table: pd.DataFrame, x: str, line: str) -> Figure:
    names = list(table[line].unique())
    names = [
        names[at] for at in np.unique(np.linspace(0, len(names) - 1, len(COLOURS)).astype(int))
    ]
    figure, plots = panels(table["noise"].nunique())
    for plot, (noise, rows) in zip(plots, table.groupby("noise", sort=False), strict=True):
        plot.set_title(wrapped(str(noise), 30))
        for name, colour, marker in zip(names, COLOURS, MARKERS, strict=False):
            own = rows[rows[line] == name]
            lost, hollow = own["slowdown"] - 1, own["extrapolated"]
            plot.plot(own[x], lost, color=colour, marker=marker, label=shortened(name, 30))
            plot.plot(own[x][hollow], lost[hollow], marker, color=colour, mfc="white")
            low = np.maximum(own["lower"] - 1, lost / 30)
            plot.fill_between(own[x], low, own["upper"] - 1, color=colour, alpha=0.15, lw=0)
    _label_axes(plots, table, x, table["slowdown"] - 1)
    return figure


def _side_by_side(methods: pd.DataFrame) -> Figure:
    jobs = list(methods.groupby("job", sort=False))[:_MOST_PANELS]
    figure, plots = panels(len(jobs))
    simulated = "loggops" if "loggops" in methods else "simulation"
    label = {"loggops": "LogGOPS simulation"}.get(simulated, simulated)
    for plot, (job, rows) in zip(plots, jobs, strict=True):
        plot.set_title(wrapped(str(job), 30))
        for (column, name), colour, marker in zip(_METHODS.items(), COLOURS, MARKERS, strict=False):
            if column in rows:
                lost = (rows[column] - 1).where(rows[column] > 1)
                plot.plot(rows["ranks"], lost, color=colour, marker=marker, lw=1, label=name)
        plot.plot(rows["ranks"], rows[simulated] - 1, "kx", ms=7, label=label)
    trusted = (methods[simulated].fillna(methods.get("order_statistic", np.nan)) - 1).dropna()
    _label_axes(plots, methods, "ranks", trusted)
    if trusted.min() > 0:
        plots[0].set_ylim(trusted.min() / 5, trusted.max() * 10)
    return figure
