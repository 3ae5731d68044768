"""Plots for configurations that lie on no grid, as those of a Latin hypercube do."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varimap.figures.axes import level_axis, value_axis
from varimap.figures.grids import colour_bar, colour_scale, panels
from varimap.figures.labels import levels_of
from varimap.figures.style import COLOURS
from varimap.figures.views import Chart, Surface, varying

MOST_FACTORS = 9


def scatter_plots(surface: Surface) -> Chart:
    """The values against each factor in turn. At least one factor must vary."""
    factors = varying(surface)
    which = "each factor" if len(factors) <= MOST_FACTORS else "the factors that matter most"
    return Chart(
        partial(_against_each, surface, factors),
        f"The {surface.name} against {which}. A dot is a configuration; nothing is held fixed, "
        "so the other factors vary from dot to dot.",
    )


def _against_each(surface: Surface, factors: list[str]) -> Figure:
    figure, plots = panels(min(len(factors), MOST_FACTORS), share_x=False)
    for plot, name in zip(plots, factors, strict=False):
        levels = levels_of(surface.points[name])
        places = level_axis(plot.xaxis, name, surface.factors[name], levels)
        index = pd.Index(levels).get_indexer(pd.Index(surface.points[name]))
        across = np.where(index >= 0, places[index], np.nan)
        plot.plot(across, surface.values, "o", color=COLOURS[0], **dots(len(across)))
        if surface.factors[name].categorical:
            plot.set_xlim(-0.5, len(places) - 0.5)
        value_axis(plot.yaxis, surface.name, surface.unit, surface.values)
        if not plot.yaxis.get_tick_params()["labelleft"]:
            plot.set_ylabel("")
    return figure


def scatter_map(surface: Surface) -> Chart | None:
    """The values as colours, over the two numeric factors that matter most."""
    factors = varying(surface)
    numeric = [name for name in factors if not surface.factors[name].categorical][:2]
    if len(numeric) < 2:
        return None
    others = ", ".join(name for name in factors if name not in numeric)
    caveat = f" Also varying from dot to dot: {others}." if others else ""
    caption = f"The {surface.name} over {numeric[0]} and {numeric[1]}.{caveat}"
    return Chart(partial(_coloured_dots, surface, numeric), caption)


def _coloured_dots(surface: Surface, numeric: list[str]) -> Figure:
    figure, (plot,) = panels(1)
    colours = colour_scale(surface.values)
    x, y = (surface.points[name].to_numpy(dtype=float, na_value=np.nan) for name in numeric)
    size = 45 if len(x) < 300 else 10
    plot.scatter(x, y, size, colours.to_rgba(surface.values), rasterized=len(x) > 500)
    for axis, name in zip((plot.xaxis, plot.yaxis), numeric, strict=True):
        level_axis(axis, name, surface.factors[name], levels_of(surface.points[name]))
    colour_bar(figure, [plot], colours, surface.name, surface.unit, surface.values)
    return figure


def dots(count: int) -> dict[str, Any]:
    """A style under which a few dots are clear, and thousands make a small file."""
    many = count > 500
    return {"ms": 2.5 if many else 4, "alpha": 0.35 if many else 0.7, "mew": 0, "rasterized": many}
