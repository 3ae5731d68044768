"""Plots of fitted mixtures, and of what was chosen over many configurations."""

import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from varimap.analyses.result import Result
from varimap.counting import counted
from varimap.figures.axes import level_axis, value_axis, wants_log
from varimap.figures.grids import panels
from varimap.figures.labels import shortened
from varimap.figures.scatter import MOST_FACTORS
from varimap.figures.style import COLOURS
from varimap.models.distributions.families import FAMILIES
from varimap.models.distributions.mixture import Mixture
from varimap.models.stats.groups import Floats
from varimap.tables.runs import Factor

_FAMILY_COLOURS = dict(zip(FAMILIES, COLOURS, strict=False))
_MOST_BARS, _HIGHEST_BARS = 24, 12


class Example(NamedTuple):
    setting: str
    values: Floats
    fits: list[Mixture]
    """Each family's best, the best of all first."""
    modes: int


def add_fits(
    result: Result, examples: Callable[[], list[Example]], name: str, unit: str, *, all_shown: bool
) -> None:
    caveat = "" if all_shown else " Typical fits for each count of modes."
    result.add_figure(
        "fits",
        lambda: histograms(examples(), name, unit),
        f"Bars count the runs by {name}; the line is what the best mixture expects of a "
        f"bar.{caveat}",
        "distribution",
    )
    result.add_figure(
        "cdfs",
        lambda: _cdfs(examples(), name, unit),
        f"The distribution of {name}, with each family's best mixture and its number of "
        f"components. A star marks the lowest BIC.{caveat}",
        "distribution",
    )


def add_overviews(result: Result, fitted: pd.DataFrame, shares: pd.DataFrame) -> None:
    if len(fitted) > 1:
        result.add_figure(
            "choices",
            partial(_choices, fitted),
            f"What fits best, over {len(fitted):,} configurations. Components that overlap, or "
            "hold only outliers, make no mode of their own.",
        )
    if shares["multimodal"].sum():
        levels = shares.groupby("factor", sort=False).size()
        caveat = f" The first {MOST_FACTORS} factors are shown." * (len(levels) > MOST_FACTORS)
        for factor, count in levels.head(MOST_FACTORS).items():
            if count > _MOST_BARS:
                caveat += (
                    f" Of {factor}, the {_HIGHEST_BARS} levels with the highest shares are shown."
                )
        result.add_figure(
            "multimodal",
            partial(_shares_by_factor, shares),
            "The share of configurations with several modes, at each level of each factor. The "
            f"other factors are pooled.{caveat}",
        )


def histograms(examples: Sequence[Example], name: str, unit: str) -> Figure:
    figure, plots = _panels(len(examples))
    for plot, example in zip(plots, examples, strict=True):
        best, bins = example.fits[0], int(np.clip(3 * np.sqrt(len(example.values)), 12, 60))
        fine = _frame(plot, example, name, unit, 10 * bins + 1)
        counts = np.histogram(example.values, fine[::10])[0]
        plot.stairs(counts, fine[::10], fill=True, color=COLOURS[0], alpha=0.45)
        # Draw the runs expected in a sliding bin. A narrow density would tower over the bars.
        below = len(example.values) * best.cdf(fine)
        plot.plot(fine[5:-5], below[10:] - below[:-10], color=COLOURS[1], lw=1.3)
        plot.set_ylabel("runs")
        plot.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        components = counted(len(best.weights), f"{best.family} component")
        _title(plot, example.setting, f"{components}, {counted(example.modes, 'mode')}")
    return figure


def _cdfs(examples: Sequence[Example], name: str, unit: str) -> Figure:
    figure, plots = _panels(len(examples))
    for plot, example in zip(plots, examples, strict=True):
        x = _frame(plot, example, name, unit, 600)
        plot.ecdf(example.values, color="black", lw=1.6, label="runs")
        for rank, fit in enumerate(example.fits):
            label = f"{fit.family} {len(fit.weights)}{'' if rank else '*'}"
            style = "--" if rank else "-"
            plot.plot(x, fit.cdf(x), style, color=_FAMILY_COLOURS[fit.family], lw=1, label=label)
        value_axis(plot.yaxis, "share of runs at or below", "%", [0, 1], log=False)
        plot.legend(fontsize=7, loc="best", labelspacing=0.2)
        _title(plot, example.setting)
    return figure


def _choices(fitted: pd.DataFrame) -> Figure:
    figure, plots = panels(3, share_x=False)
    for plot, column in zip(plots, ["family", "components", "modes"], strict=True):
        levels = FAMILIES if column == "family" else range(1, fitted["components"].max() + 1)
        shares = fitted[column].value_counts(normalize=True).reindex(levels, fill_value=0)
        places = level_axis(plot.xaxis, column, Factor(categorical=True), list(levels))
        plot.bar(places, shares.to_numpy(dtype=float), color=COLOURS[0])
    value_axis(plots[0].yaxis, "share of configurations", "%", [0, 1], log=False)
    return figure


def _shares_by_factor(shares: pd.DataFrame) -> Figure:
    factors = list(shares.groupby("factor", sort=False))
    figure, plots = panels(min(len(factors), MOST_FACTORS), share_x=False)
    figure.set_figheight(1.15 * figure.get_figheight())
    for plot, (factor, levels) in zip(plots, factors, strict=False):
        if len(levels) > _MOST_BARS:
            levels = levels.nlargest(_HIGHEST_BARS, "share")
        places = level_axis(plot.xaxis, str(factor), Factor(categorical=True), [*levels["level"]])
        plot.bar(places, levels["share"], color=COLOURS[0])
        value_axis(plot.yaxis, "with several modes", "%", shares["share"], log=False)
        plot.yaxis.label.set_visible(plot.yaxis.get_tick_params()["labelleft"])
    return figure


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    columns = min(count, 2)
    rows = -(-count // columns)
    figure = Figure(figsize=(2.2 + 3.4 * columns, 0.4 + 3.0 * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _frame(plot: Axes, example: Example, name: str, unit: str, points: int) -> Floats:
    """Label the x axis, and return evenly spaced points along it."""
    values = np.sort(example.values)
    # A run or two far away would squeeze all the others into one bar.
    spare = max(len(values) // 100, 1)
    reach = 2 * (values[-1 - spare] - values[spare]) or np.inf
    near = values[(values >= values[spare] - reach) & (values <= values[-1 - spare] + reach)]
    log = wants_log(near)
    low, high = np.log(near[[0, -1]]) if log else near[[0, -1]]
    x = np.linspace(low - (high - low) / 25, high + (high - low) / 25, points)
    x = np.exp(x) if log else x
    value_axis(plot.xaxis, name, unit, near, log=log, ticks=4)
    if hidden := len(values) - len(near):
        plot.set_xlabel(f"{plot.get_xlabel()}; {counted(hidden, 'run')} off the scale")
    plot.set_xlim(x[0], x[-1])
    return x


def _title(plot: Axes, setting: str, *more: str) -> None:
    parts = [shortened(part, 40).replace(" ", "\N{NO-BREAK SPACE}") for part in setting.split(", ")]
    lines = textwrap.wrap(", ".join(parts), 56, break_on_hyphens=False, max_lines=4)
    plot.set_title("\n".join([*lines, *more]), fontsize=8)
