"""A comparison in the report: its sentences, its chart of ratios and its table."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varimap.analyses.compare.sides import PAIR
from varimap.analyses.compare.words import SIDES, Words
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.wording import listed, percent, spoken
from varimap.counting import counted
from varimap.figures.axes import level_text, setting_text, shortened, value_axis
from varimap.figures.style import COLOURS, GREY
from varimap.study.statistic import SPREADS, statistic_name, statistic_unit

if TYPE_CHECKING:
    from varimap.analyses.compare.analysis import Compare

_LOOKS = {
    "worse": (COLOURS[1], "v"),
    "better": (COLOURS[2], "^"),
    "mixed": ("#222222", "X"),
    "higher": (COLOURS[3], "^"),
    "lower": (COLOURS[4], "v"),
    "no different": (COLOURS[0], "s"),
    "too few runs": (GREY, "o"),
}
_MOST_DRAWN, _MOST_SAID = 30, 4


def report(analysis: "Compare", folder: Folder, findings: Findings) -> None:
    layout, table, method = folder.layout, folder.read("numbers"), folder.facts("method")
    points = folder.read("points").drop(columns=PAIR)
    metric = layout.metric(analysis.metric)
    what = f"{statistic_name(analysis.statistic)} {'of ' * (analysis.statistic in SPREADS)}"
    what += spoken(metric)
    varying = [name for name in points if points[name].nunique(dropna=False) > 1]
    settings = points[varying].to_dict("records") if varying else [{}] * len(points)
    table["setting"] = [setting_text(each, layout.factors) for each in settings]
    unit = layout.factors[analysis.between].unit if analysis.between in layout.factors else ""
    for side in SIDES:
        table[side] = [level_text(level, unit) for level in table[side]]
    words = Words(analysis, what, method["confidence"])
    for _, rows in list(table.groupby(["candidate", "baseline"], sort=False))[:_MOST_SAID]:
        for sentence in words.of_pair(rows):
            findings.say(sentence)
    compared = table[table["verdict"] != "not compared"]
    if left := len(table) - len(compared):
        findings.warn(
            f"Not compared: {counted(left, 'configuration')} with no value on one side, or one "
            "that is not positive."
        )
    drawn = compared.dropna(subset="long_run")
    bounds = drawn[["long_run_lower", "long_run_upper"]].count(axis=1)
    if (bounds == 0).any():
        findings.warn("Some ratios have no interval: that takes more runs.")
    if (bounds == 1).any():
        blocks = " or blocks" * method["blocks"]
        findings.warn(f"Some ratios are bounded on one side only: both take more runs{blocks}.")
    if len(drawn):
        if len(drawn[list(SIDES)].drop_duplicates()) > 1:
            names = (f"{analysis.between} = " + drawn["candidate"] + ", " + drawn["setting"]).str
            drawn = drawn.assign(setting=names.removesuffix(", "))
        furthest = np.log(drawn["long_run"]).abs().nlargest(_MOST_DRAWN).index.sort_values()
        which = f" The {_MOST_DRAWN} furthest from 1 are drawn." * (len(drawn) > _MOST_DRAWN)
        findings.figure(
            "ratios",
            _ratios(drawn.loc[furthest], what, analysis.tolerance),
            f"Candidate over baseline in the long run, slow and failed runs included, with "
            f"{words.level} intervals. The band is the tolerance of "
            f"{percent(analysis.tolerance)}.{which}",
        )
    _tabulate(
        folder, findings, what, statistic_unit(analysis.statistic, layout.metrics[metric].unit)
    )


def _tabulate(folder: Folder, findings: Findings, what: str, unit: str) -> None:
    """Without the columns that would only repeat others, or be all zero."""
    table = folder.read("comparison")
    shares = [f"{side}_{kind}_share" for side in SIDES for kind in ("failed", "timed_out")]
    idle = [*(f"{side}_tries" for side in SIDES), *(n for n in shares if not table[n].any())]
    caption = f"The {what} of the finished runs on each side, and their ratio (comparison.csv)."
    if table["ratio"].equals(table["long_run"]):
        idle += ["long_run", "long_run_lower", "long_run_upper"]
    else:
        caption += " The verdict rests on the long run: the ratio that many runs would give."
    folder.keep("shown", table.drop(columns=idle))
    units = dict.fromkeys(["baseline_value", "candidate_value"], unit)
    findings.table("shown", caption, units | dict.fromkeys([*shares, "campaign_scatter"], "%"))


def _ratios(rows: pd.DataFrame, what: str, tolerance: float) -> Figure:
    figure = Figure(figsize=(7.5, 1.3 + 0.22 * len(rows)), layout="constrained")
    plot = figure.subplots()
    places, ratios = np.arange(len(rows)), rows["long_run"].to_numpy()
    plot.axvspan(1 - tolerance, 1 + tolerance, color="#E9EEF3")
    plot.axvline(1, color=GREY, lw=0.8)
    # A very wide or open-ended interval runs off the chart rather than squeezing the rest.
    least, most = min(ratios.min(), 1) / 3, max(ratios.max(), 1) * 3
    bounds = rows[["long_run_lower", "long_run_upper"]].clip(least, most)
    open_ended = bounds.fillna({"long_run_lower": least, "long_run_upper": most})
    low, high = open_ended.where(bounds.count(axis=1) > 0, axis=0).to_numpy().T
    for verdict, (colour, marker) in _LOOKS.items():
        if (these := (rows["verdict"] == verdict).to_numpy()).any():
            plot.hlines(places[these], low[these], high[these], color=colour, lw=1.2)
            plot.plot(ratios[these], places[these], marker, color=colour, ms=5, label=verdict)
    plot.set_yticks(places, [shortened(text, 56) for text in rows["setting"]])
    plot.set_ylim(len(rows) - 0.4, -0.6)
    value_axis(plot.xaxis, what, "", ratios, log=True)
    sides = [listed(list(rows[side].unique()), 3) for side in ("candidate", "baseline")]
    plot.set_xlabel(f"{what}: {shortened(sides[0], 30)} over {shortened(sides[1], 30)}")
    plot.use_sticky_edges = False
    left, right = plot.get_xlim()
    plot.set_xlim(max(left, least), min(right, most))
    figure.legend(loc="outside upper right", ncols=4)
    return figure
