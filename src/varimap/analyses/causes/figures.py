"""The figures of `causes`."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from varimap.analyses.causes.kinds import UNEXPLAINED, kind_of
from varimap.figures.labels import shortened
from varimap.figures.style import COLOURS

_PALE = "#C4C9CF"
_MOST_CAUSES, _MOST_BARS = 6, 200


def causes_figure(
    overall: pd.DataFrame, added: pd.DataFrame, label: str, *, in_logs: bool
) -> Figure:
    """`added` has what each cause added to each run: a share of the mean, or a logarithm."""
    figure = Figure(figsize=(8.5, 3.4), layout="constrained")
    shares, runs = figure.subplots(1, 2, width_ratios=[2, 3])
    named = overall[overall["cause"] != UNEXPLAINED].head(_MOST_CAUSES)
    shown = pd.concat([named, overall.tail(1)])
    colours = dict(zip(named["cause"], COLOURS, strict=False)) | {UNEXPLAINED: _PALE}
    places, share = np.arange(len(shown)), shown["share"]
    errors = [share - shown["lower"], shown["upper"] - share]
    shares.barh(places, share, 0.6, xerr=errors, color=[colours[c] for c in shown["cause"]])
    shares.set_yticks(places, [shortened(kind_of(cause).words, 32) for cause in shown["cause"]])
    shares.set(xlim=(0, 1), ylim=(max(len(shown), 4) - 0.5, -0.5), xlabel="share of the variance")
    shares.xaxis.set_major_formatter(PercentFormatter(1))

    total = added.sum(axis=1).sort_values()
    total = total.iloc[np.unique(np.linspace(0, len(total) - 1, _MOST_BARS).round().astype(int))]
    parts = added.loc[total.index, [cause for cause in named["cause"] if cause in added]]
    parts = parts.assign(**{UNEXPLAINED: total - parts.sum(axis=1)})
    edges, above, below = (
        np.arange(len(total) + 1) + 0.5,
        np.zeros(len(total)),
        np.zeros(len(total)),
    )
    for cause, part in parts.items():
        base = np.where(part > 0, above, below)
        runs.stairs(base + part, edges, baseline=base, fill=True, color=colours[str(cause)])
        above, below = above + part.clip(lower=0), below + part.clip(upper=0)
    runs.plot(edges[:-1] + 0.5, total, ".", color="black", ms=2.5)
    runs.set(xticks=[], xlabel="runs, in order of their result", ylabel=label)
    times = FuncFormatter(lambda value, _: f"{np.exp(value):.3g}")
    runs.yaxis.set_major_formatter(times if in_logs else PercentFormatter(1))
    runs.use_sticky_edges = False
    runs.margins(0.01, 0.05)
    return figure
