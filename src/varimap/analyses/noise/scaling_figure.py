"""The figure of `interval_scaling`."""

import pandas as pd
from matplotlib.figure import Figure

from varimap.figures.axes import value_axis
from varimap.figures.grids import panels
from varimap.figures.labels import shortened
from varimap.figures.style import COLOURS, MARKERS


def scaling_curves(table: pd.DataFrame) -> Figure:
    figure, (plot,) = panels(1)
    jobs = table.groupby("job", sort=False)
    for (job, rows), colour, marker in zip(jobs, COLOURS, MARKERS, strict=False):
        plot.plot(rows["ranks"], rows["interval"], color=colour, marker=marker)
        plot.lines[-1].set_label(shortened(str(job), 40))
        low, high = (rows[n] * rows["interval"] / rows["slowdown"] for n in ("lower", "upper"))
        plot.fill_between(rows["ranks"], low, high, color=colour, alpha=0.15, lw=0)
    value_axis(plot.xaxis, "ranks", "", table["ranks"], log=True)
    value_axis(plot.yaxis, "mean interval", "s", table["interval"])
    figure.legend(loc="outside lower center", ncols=2)
    return figure
