"""The collective I/O paper's Figures 4 to 6, on rounds of writes to one shared file.

The runs have four factors: the nodes, the aggregators, `size` and `placement`, in that order.
"""

import json
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varimap.analyses.base import NotEnoughData
from varimap.figures.axes import value_axis
from varimap.figures.grids import panels
from varimap.figures.labels import level_text, setting_text
from varimap.figures.style import COLOURS, GREY, MARKERS
from varimap.models.maps.scales import Floats
from varimap.papers.page import Page
from varimap.tables.runs import Factor

_ROUNDS_SHOWN = 32


def _runs(page: Page) -> tuple[pd.DataFrame, dict[str, Factor]]:
    """The runs, and their factors other than the placement."""
    runs = page.runs("placements")
    factors = {name: each for name, each in runs.schema.factors.items() if name != "placement"}
    if len(factors) != 3 or not {"placement", "size", "round_times"} <= set(runs.frame):
        raise NotEnoughData("It needs rounds by nodes, aggregators, `size` and `placement`.")
    return runs.frame, factors


def rounds(page: Page) -> None:
    frame, factors = _runs(page)
    nodes, *others = factors
    # The paper's case: the most nodes, and the middle levels of the rest.
    case = {nodes: frame[nodes].max()} | {name: np.median(frame[name].unique()) for name in others}
    frame = frame[(frame[list(case)] == pd.Series(case)).all(axis=1)]
    traces = frame.loc[frame["placement"] == "topology", "round_times"].head(2)
    if traces.empty:
        raise NotEnoughData(f"There is no run at {setting_text(case, factors)}.")
    rates = [case["size"] / np.array(json.loads(each)[:-1][:_ROUNDS_SHOWN]) for each in traces]
    caption = f"Consecutive rounds at {setting_text(case, factors)}. Dashed lines are their means."
    page.figure(partial(_rates_by_round, rates), caption)


def _rates_by_round(rates: list[Floats]) -> Figure:
    figure, (plot,) = panels(1)
    for index, rate in enumerate(rates):
        label = f"run {index + 1}"
        plot.plot(1 + np.arange(len(rate)), rate, marker=MARKERS[index], lw=1, label=label)
        plot.axhline(len(rate) / (1 / rate).sum(), color=COLOURS[index], ls="--", lw=0.8)
    value_axis(plot.yaxis, "throughput of each writer", "B/s", np.concatenate(rates), log=False)
    plot.set(xlabel="round", ylim=(0, None))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def locking(page: Page) -> None:
    frame, factors = _runs(page)
    groups = frame[frame["placement"] == "topology"].groupby(list(factors))
    ratios = groups["first_round_time"].mean() / groups["full_round_time"].mean()
    caption = "How much faster later rounds are than the first, which takes the locks."
    page.figure(partial(_speedups, ratios, factors, "speedup over the first round"), caption)
    by_count = ratios.groupby(level=1).mean()
    for paper, which, ratio in (("above 1", "fewest", 0), ("below 1", "most", -1)):
        page.compare(f"later rounds' speedup, {which} aggregators", paper, by_count.iloc[ratio])


def placement(page: Page) -> None:
    frame, factors = _runs(page)
    times = frame.pivot_table("full_round_time", list(factors), "placement")
    ratios = times["uniform"] / times["topology"]
    caption = "How much faster full rounds are with writers placed by topology than evenly."
    page.figure(partial(_speedups, ratios, factors, "speedup over uniform placement"), caption)
    page.compare("most gained by topology", 0.69, ratios.max() - 1, "%")


def _speedups(ratios: "pd.Series[float]", factors: dict[str, Factor], name: str) -> Figure:
    nodes, *others = factors
    table = ratios.unstack(nodes)
    figure, (plot,) = panels(1)
    for index, count in enumerate(table):
        places = np.arange(len(table)) + 0.15 * (index - (table.shape[1] - 1) / 2)
        plot.plot(places, table[count], MARKERS[index % len(MARKERS)], ms=5, label=f"{count} nodes")
    plot.axhline(1, color=GREY, lw=0.8)
    units = [factors[each].unit for each in others]
    labels = ["\n".join(map(level_text, levels, units)) for levels in table.index]
    plot.set_xticks(range(len(table)), labels)
    plot.set_xlabel(", ".join(others))
    value_axis(plot.yaxis, name, "", table.to_numpy(), log=False)
    figure.legend(loc="outside upper center", ncols=table.shape[1])
    return figure
