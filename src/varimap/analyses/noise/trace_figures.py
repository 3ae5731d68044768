"""Figures of noise traces: over time, by length, and by task."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varimap.analyses.noise.sources import Noise
from varimap.analyses.result import Result
from varimap.figures.axes import value_axis
from varimap.figures.labels import shortened
from varimap.figures.style import COLOURS

_MOST_DRAWN, _LONGEST, _SAMPLED, _TASKS = 6, 3000, 12_000, 10


def add_figures(result: Result, noises: list[Noise], tasks: pd.DataFrame | None) -> None:
    noisy = [noise for noise in noises if len(noise.trace)]
    if not noisy:
        return
    drawn = sorted(noisy, key=lambda noise: -noise.trace.overhead)[:_MOST_DRAWN]
    some = f" These are the {_MOST_DRAWN} noisiest of {len(noisy):,}." * (len(noisy) > _MOST_DRAWN)
    result.add_figure(
        "detours",
        partial(_over_time, drawn),
        f"Detours over time, with runs and CPUs end to end. Past the {_LONGEST:,} longest, only a "
        f"sample is drawn.{some}",
    )
    result.add_figure(
        "durations",
        partial(_tails, drawn),
        f"How often a detour is at least so long. At scale, the right end decides.{some}",
        "distribution",
    )
    if tasks is not None and len(tasks):
        caption = "The time that the worst tasks took from the core."
        result.add_figure("tasks", partial(_tasks, tasks), caption)


def _sample(noise: Noise) -> pd.DataFrame:
    """Enough of a trace to draw it: the longest detours, and a sample of the rest."""
    trace = noise.trace
    order = np.argsort(-trace.durations, kind="stable")
    rest = np.random.default_rng(0).permutation(order[_LONGEST:])[:_SAMPLED]
    rows = np.r_[order[:_LONGEST], rest]
    drawn = {"start": trace.starts[rows], "duration": trace.durations[rows]}
    return pd.DataFrame({"noise": noise.label, **drawn, "span": trace.span})


def _tail(noise: Noise) -> pd.DataFrame:
    """For up to 400 durations, how many detours a second are at least that long."""
    trace = noise.trace
    counts = np.unique(np.geomspace(1, len(trace), 400).round().astype(int))
    durations = np.sort(trace.durations)[-counts]
    return pd.DataFrame({"noise": noise.label, "duration": durations, "rate": counts / trace.span})


def _over_time(noises: list[Noise]) -> Figure:
    points = pd.concat(map(_sample, noises), ignore_index=True).query("duration > 0")
    groups = list(points.groupby("noise", sort=False))
    figure = Figure(figsize=(7.5, 1.2 + 1.6 * len(groups)), layout="constrained")
    plots = figure.subplots(len(groups), sharey=True, squeeze=False)[:, 0]
    lengths = points["duration"]
    for plot, (label, rows), colour in zip(plots, groups, COLOURS, strict=False):
        size = 5 if len(rows) < 500 else 1.5
        plot.plot(rows["start"], rows["duration"], ".", ms=size, color=colour, rasterized=True)
        plot.set_title(shortened(str(label), 90), loc="left")
        value_axis(plot.xaxis, "time", "s", rows["span"], log=False, ticks=7)
        value_axis(plot.yaxis, "detour", "s", lengths, log=True, ticks=4)
        plot.set(xlim=(0, rows["span"].max()), ylim=(lengths.min() / 2, lengths.max() * 2))
    return figure


def _tails(noises: list[Noise]) -> Figure:
    tails = pd.concat(map(_tail, noises), ignore_index=True).query("duration > 0")
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    plot = figure.subplots()
    for label, rows in tails.groupby("noise", sort=False):
        name = shortened(str(label), 40)
        plot.plot(rows["duration"], rows["rate"], ".-", ms=3, drawstyle="steps-post", label=name)
    value_axis(plot.xaxis, "detour", "s", tails["duration"], log=True)
    value_axis(plot.yaxis, "detours a second, at least this long", "", tails["rate"], log=True)
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def _tasks(tasks: pd.DataFrame) -> Figure:
    worst = tasks.nlargest(_TASKS, "total")[::-1]
    names = worst["task"]
    if tasks["noise"].nunique() > 1:
        names = names + " in " + worst["noise"].map(lambda label: shortened(label, 30))
    figure = Figure(figsize=(7.5, 1 + 0.28 * len(worst)), layout="constrained")
    plot = figure.subplots()
    plot.plot(worst["total"], np.arange(len(worst)), "o", ms=6)
    plot.set_yticks(np.arange(len(worst)), names.tolist())
    plot.grid(axis="y", color="#E9EEF3")
    value_axis(plot.xaxis, "time taken", "s", worst["total"])
    return figure
