"""Bars of the share of the variation that each term explains."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varimap.analyses.effects.table import AnovaTable, response_name
from varimap.analyses.wording import listed, percent
from varimap.figures.labels import shortened
from varimap.figures.style import COLOURS
from varimap.figures.views import Chart

_MOST_BARS = 14


def shares_explained(anovas: Mapping[str, AnovaTable], metric: str) -> Chart:
    caption = (
        f"The share of the variation in {metric}'s mean and variability that each factor "
        "(blue) or pair of factors (orange) explains. The rest is noise, higher interactions "
        "and, in an unbalanced design, what the factors share."
    )
    first = next(iter(anovas.values()))
    if first.curves:
        caption += f" Fitted as polynomials of degree {first.degree}: {listed(first.curves)}."
    return Chart(partial(_bars, {name: each.terms for name, each in anovas.items()}), caption)


def _bars(parts: Mapping[str, pd.DataFrame]) -> Figure:
    sizes = pd.DataFrame({response: _sizes(part) for response, part in parts.items()})
    sizes = sizes.loc[sizes.max(axis=1).sort_values(ascending=False).index[:_MOST_BARS]]
    orders = pd.concat(parts.values()).drop_duplicates("term").set_index("term")["order"]
    figure = Figure(figsize=(2.2 + 2.4 * len(parts), 1.2 + 0.26 * len(sizes)), layout="constrained")
    plots = figure.subplots(1, len(parts), sharex=True, sharey=True, squeeze=False)[0]
    colours = [COLOURS[0] if orders[term] == 1 else COLOURS[4] for term in sizes.index]
    for plot, response in zip(plots, parts, strict=True):
        shares = sizes[response]
        bars = plot.barh(range(len(sizes)), 100 * shares.fillna(0), color=colours)
        labels = ["n/a" if np.isnan(s) else percent(s) if s >= 0.001 else "<0.1%" for s in shares]
        plot.bar_label(bars, labels, padding=3, fontsize=8)
        plot.set(title=response_name(response).partition(" (")[0], xlabel="variation explained (%)")
    plots[0].set_yticks(range(len(sizes)), [shortened(term, 40) for term in sizes.index])
    plots[0].set(xlim=(0, 118), xticks=range(0, 101, 25), ylim=(len(sizes) - 0.4, -0.6))
    return figure


def _sizes(part: pd.DataFrame) -> "pd.Series[float]":
    """Each factor's and pair's effect size."""
    terms = part[part["order"] > 0].set_index("term")
    return terms["omega_squared"].fillna(terms["eta_squared"]).dropna()
