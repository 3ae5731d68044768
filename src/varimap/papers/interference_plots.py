"""What the exhibits of the interference dissertation share."""

import pandas as pd
from matplotlib.figure import Figure

from varimap.analyses.base import NotEnoughData
from varimap.analyses.noise.job_wording import with_jobs
from varimap.figures.axes import value_axis
from varimap.figures.grids import panels
from varimap.figures.labels import wrapped
from varimap.figures.style import COLOURS, MARKERS
from varimap.papers.page import Page

ANALYTICS = ["predata", "bonds"]
_AXES = {
    "ranks": ("ranks", ""),
    "lost": ("time lost", "%"),
    "share": ("share of intervals", "%"),
    "length": ("interval's length", "s"),
    "wait": ("mean wait", "s"),
    "number": ("interval", ""),
}


def jobs_table(page: Page, role: str, name: str) -> pd.DataFrame:
    table = with_jobs(page.result(role).table(name))
    return table.assign(lost=table["slowdown"] - 1) if "slowdown" in table else table


def which_jobs(table: pd.DataFrame) -> str:
    if "application" in table:
        return "The applications were recorded on this machine, and their ranks are repeated."
    return "The applications are synthetic schedules: equal work, then a barrier."


def some(table: pd.DataFrame, query: str) -> pd.DataFrame:
    if (rows := table.query(query)).empty:
        raise NotEnoughData(f"The analysis has no case with {query}.")
    return rows


def curves(
    table: pd.DataFrame,
    x: str,
    y: str,
    line: str,
    panel: str | None = None,
    *,
    marks: str | None = None,
    log: bool = True,
) -> Figure:
    """`y` against `x`, for each `line`. Crosses show the column `marks`."""
    groups = list(table.groupby(panel, sort=False)) if panel else [("", table)]
    figure, plots = panels(len(groups), share_x=log)
    styles = dict(zip(table[line].unique(), zip(COLOURS, MARKERS, strict=False), strict=False))
    heights = table[[y, *filter(None, [marks])]].stack().dropna()
    keys = {}
    for plot, (title, rows) in zip(plots, groups, strict=True):
        plot.set_title(wrapped(str(title), 30))
        for name, (colour, marker) in styles.items():
            own = rows[rows[line] == name].sort_values(x)
            shape = marker if len(rows) < 20 * len(styles) else ""
            (keys[name],) = plot.plot(own[x], own[y], color=colour, marker=shape, ms=3, lw=1.2)
            if marks:
                plot.plot(own[x], own[marks], "x", color=colour, ms=8)
        value_axis(plot.xaxis, *_AXES.get(x, (x, "s")), rows[x], log=log, ticks=2 if panel else 5)
        value_axis(plot.yaxis, *_AXES[y], heights, log=y != "share" and bool(heights.min() > 0))
        plot.tick_params(labelbottom=True)
        if (spec := plot.get_subplotspec()) and not spec.is_first_col():
            plot.set_ylabel("")
    figure.legend(list(keys.values()), list(keys), loc="outside lower center", ncols=3)
    return figure
