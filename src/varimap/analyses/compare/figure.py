"""The chart of a comparison's ratios."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varimap.analyses.compare.sentences import SIDES, Sentences
from varimap.analyses.wording import listed, percent
from varimap.figures.axes import value_axis
from varimap.figures.labels import shortened
from varimap.figures.style import COLOURS, GREY
from varimap.figures.views import Chart

_LOOKS = {
    "worse": (COLOURS[1], "v"),
    "better": (COLOURS[2], "^"),
    "mixed": ("#222222", "X"),
    "higher": (COLOURS[3], "^"),
    "lower": (COLOURS[4], "v"),
    "no different": (COLOURS[0], "s"),
    "too few runs": (GREY, "o"),
}
_MOST_DRAWN = 30


def ratio_chart(table: pd.DataFrame, sentences: Sentences) -> Chart | None:
    """`table` is what `labelled` gives. None if no row has a ratio."""
    rows = table[table["verdict"] != "not compared"].dropna(subset="long_run")
    if rows.empty:
        return None
    if len(rows[list(SIDES)].drop_duplicates()) > 1:
        names = f"{sentences.between} = " + rows["candidate"] + ", " + rows["setting"]
        rows = rows.assign(setting=names.str.removesuffix(", "))
    furthest = np.log(rows["long_run"]).abs().nlargest(_MOST_DRAWN).index.sort_values()
    which = f" The {_MOST_DRAWN} furthest from 1 are drawn." * (len(rows) > _MOST_DRAWN)
    return Chart(
        partial(_ratios, rows.loc[furthest], sentences.what, sentences.tolerance),
        f"Candidate over baseline in the long run, slow and failed runs included, with "
        f"{sentences.level} intervals. The band is the tolerance of "
        f"{percent(sentences.tolerance)}. An arrow marks a side with no bound.{which}",
    )


def _ratios(rows: pd.DataFrame, what: str, tolerance: float) -> Figure:
    figure = Figure(figsize=(7.5, 1.3 + 0.22 * len(rows)), layout="constrained")
    plot = figure.subplots()
    places, ratios = np.arange(len(rows)), rows["long_run"].to_numpy()
    plot.axvspan(1 - tolerance, 1 + tolerance, color="#E9EEF3")
    plot.axvline(1, color=GREY, lw=0.8)
    bounds = rows[["long_run_lower", "long_run_upper"]]
    bounds = bounds.where((bounds > 0) & np.isfinite(bounds))
    drawn = np.r_[ratios, bounds.to_numpy().ravel(), 1 - tolerance, 1 + tolerance]
    least, most = np.nanmin(drawn) / 1.2, np.nanmax(drawn) * 1.2
    open_ended = bounds.fillna({"long_run_lower": least, "long_run_upper": most})
    low, high = open_ended.where(bounds.count(axis=1) > 0, axis=0).to_numpy().T
    for verdict, (colour, marker) in _LOOKS.items():
        if (these := (rows["verdict"] == verdict).to_numpy()).any():
            plot.hlines(places[these], low[these], high[these], color=colour, lw=1.2)
            for ends, limit, arrow in ((low, least, "<"), (high, most, ">")):
                is_open = these & (ends == limit)
                plot.plot(ends[is_open], places[is_open], arrow, color=colour, ms=4)
            plot.plot(ratios[these], places[these], marker, color=colour, ms=5, label=verdict)
    plot.set_yticks(places, [shortened(text, 56) for text in rows["setting"]])
    plot.set_ylim(len(rows) - 0.4, -0.6)
    value_axis(plot.xaxis, what, "", ratios, log=True)
    sides = [listed(list(rows[side].unique()), 3) for side in ("candidate", "baseline")]
    plot.set_xlabel(f"{what}: {shortened(sides[0], 30)} over {shortened(sides[1], 30)}")
    plot.use_sticky_edges = False
    figure.legend(loc="outside upper right", ncols=4)
    return figure
