"""Plots of the runs themselves: their distributions, and their level over time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from varimap.figures.axes import value_axis, wants_log
from varimap.figures.grids import panels
from varimap.figures.labels import wrapped
from varimap.figures.style import COLOURS, GREY
from varimap.models.stats.groups import Floats


def histograms(samples: Sequence[Floats], titles: Sequence[str], name: str, unit: str) -> Figure:
    """A histogram for each sample, on its own x axis, with the median marked."""
    figure, plots = panels(len(samples), share_x=False)
    for plot, sample, title in zip(plots, samples, titles, strict=True):
        log = wants_log(sample)
        count = int(np.clip(2 * np.sqrt(len(sample)), 5, 50))
        low, high = sample.min(), sample.max()
        if high - low <= 1e-9 * abs(high):
            low, high = low - (abs(low) or 1) / 20, high + (abs(high) or 1) / 20
        edges = (np.geomspace if log else np.linspace)(low, high, count + 1)
        shares = np.histogram(sample, edges)[0] / len(sample)
        plot.stairs(shares, edges, fill=True, color=COLOURS[0], alpha=0.8)
        plot.axvline(float(np.median(sample)), color=COLOURS[1], lw=1.4)
        value_axis(plot.xaxis, name, unit, sample, log=log, ticks=2 if log else 4)
        value_axis(plot.yaxis, "share of runs", "%", shares, log=False)
        if not plot.yaxis.get_tick_params()["labelleft"]:
            plot.set_ylabel("")
        plot.set_title(title, fontsize=8, y=1)
    return figure


def level_over_time(
    times: Floats, levels: Floats, errors: Floats, name: str, *, relative: bool
) -> Figure:
    """The departure from the usual level in each window of time, with 95% bars."""
    figure = Figure(figsize=(6.4, 2.8), layout="constrained")
    plot = figure.subplots()
    plot.axhline(0, color=GREY, lw=0.8)
    plot.errorbar(times, levels, 1.96 * errors, marker="o", color=COLOURS[0], lw=1.2)
    value_axis(plot.xaxis, "time since the first run", "s", times, log=False, ticks=7)
    unit = "%" if relative else "standard deviations"
    value_axis(plot.yaxis, wrapped(f"{name} against its usual level"), unit, levels, log=False)
    return figure
