"""Which nodes are slower or faster than their peers, and which were not reached."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.node_verdicts import BY_MEDIAN, node_verdicts
from varimap.analyses.wording import listed, percent, spoken
from varimap.counting import counted
from varimap.errors import InputError
from varimap.figures.axes import level_axis, shown, value_axis
from varimap.figures.style import COLOURS, GREY
from varimap.models.stats.outliers import FEWEST_UNITS
from varimap.study.fields import Tolerance
from varimap.tables.runs import Factor, Layout, Runs

_NAMED = ["high", "low", "unreliable"]


class Nodes(Analysis):
    """The nodes that stand apart from the rest, in an experiment with a `node` factor."""

    metric: str | None = None
    """The metric to compare. Left out: the experiment's first."""
    tolerance: Tolerance = 0.02
    """A node is never named for differing from the median node by less than this share."""

    @classmethod
    def defaults(cls, layout: Layout) -> dict[str, dict[str, Any]]:
        return {"nodes": {}} if "node" in layout.factors else {}

    def check(self, layouts: Mapping[str, Layout]) -> None:
        super().check(layouts)
        layouts[self.experiment].metric(self.metric)
        if "node" not in layouts[self.experiment].factors:
            cause = f"'{self.experiment}' has no factor 'node'; measure it with each_node: true"
            raise InputError(cause, key="method")

    def fit(self, inputs: Inputs, folder: Folder) -> None:
        tries = inputs.tries()
        metric, frame = tries.layout.metric(self.metric), tries.frame.dropna(subset="node")
        values = frame[metric][frame["status"] == "ok"].astype(float)
        if not np.isfinite(values).any():
            raise NotEnoughData(f"No run gave a value for {metric}.")
        relative = bool(values.min() > 0)
        everything = inputs.tables[self.experiment].frame
        # Failed rows count only in the campaigns analysed: a node may have been mended since.
        listed_rows = everything.merge(frame[["system", "campaign"]].drop_duplicates())
        # Systems are apart, as their nodes are not peers and may share names.
        tables = [
            node_verdicts(
                Runs(frame[frame["system"] == system], tries.layout),
                rows,
                metric,
                self.tolerance,
                relative=relative,
            )
            for system, rows in listed_rows.groupby("system")
            if (frame["system"] == system).any()
        ]
        table = pd.concat(tables, ignore_index=True)
        folder.write("nodes", table.drop(columns="run_limit"))
        reach = table["run_limit"].clip(lower=self.tolerance if relative else 0).max()
        folder.keep_facts("comparison", {"relative": relative, "run_limit": np.nan_to_num(reach)})

    def plot(self, folder: Folder, findings: Findings) -> None:
        layout, table = folder.layout, folder.read("nodes")
        metric = layout.metric(self.metric)
        facts = folder.facts("comparison")
        unit = "%" if facts["relative"] else layout.metrics[metric].unit
        table["node"] = table["node"].astype(str)
        if table["system"].nunique() > 1:
            table["node"] = table["system"] + "/" + table["node"]
        compared = table.dropna(subset="difference")
        better = layout.metrics[metric].better
        if (odd := table[table["verdict"].isin(_NAMED)]).size:
            findings.say(_outliers(odd, len(table), spoken(metric), unit, better))
        elif not compared.empty:
            findings.say(_no_outlier(compared, spoken(metric), unit, facts["run_limit"]))
        if not compared.empty:
            others = [name for name in layout.factors if name not in ("node", "system")]
            averaged = f", averaged over {listed(others)}" if others else ""
            findings.figure(
                "nodes",
                _differences(compared, spoken(metric), unit),
                f"Each node's {spoken(metric)} against the median node at each setting{averaged}. "
                "The band is what the scatter of nodes and runs can explain. A node inside it may "
                "still stand out for its slow or bad runs.",
            )
        for verdict, problem in {
            "not reached": "Not reached",
            "no result": "Reached, but with no result to compare",
            "not compared": f"Not compared, as that takes {FEWEST_UNITS} nodes at one setting",
        }.items():
            if names := table["node"][table["verdict"] == verdict].tolist():
                findings.warn(f"{problem}: {counted(len(names), 'node')}, {listed(names, 30)}.")
        size = table["difference"].abs().fillna(np.inf).where(table["verdict"] != "ok", -1)
        order = np.lexsort((-table["difference"].abs().fillna(0), -size))
        folder.keep("shown", table.drop(columns="system").iloc[order])
        units = dict.fromkeys(["difference", "normal_from", "normal_to", "overall"], unit)
        units["share_timed_out"] = "%"
        findings.table("shown", "The nodes, those that stand out first (nodes.csv).", units)


def _size(amount: float, unit: str) -> str:
    return percent(abs(amount)) if unit == "%" else shown(abs(amount), unit)


def _no_outlier(compared: pd.DataFrame, metric: str, unit: str, run_limit: float) -> str:
    differences = compared.set_index("node")["difference"]
    sentence = (
        f"None of the {len(compared):,} nodes stands out in {metric}. The furthest differs "
        f"from the median node by {_size(differences.abs().max(), unit)}; it would take "
        f"about {_size(compared['normal_to'].median(), unit)} above or "
        f"{_size(compared['normal_from'].median(), unit)} below to stand out."
    )
    if not 0 < 2 * run_limit < np.ptp(differences):
        return sentence
    # So it is when half of the nodes are slow, or they are of several kinds.
    return (
        f"The nodes are not alike in {metric}: {differences.idxmin()} is "
        f"{_size(differences.min(), unit)} below the median node and {differences.idxmax()} is "
        f"{_size(differences.max(), unit)} above it. {sentence}"
    )


def _outliers(odd: pd.DataFrame, nodes: int, metric: str, unit: str, better: str | None) -> str:
    entries = []
    odd = odd.assign(
        size=odd[["difference", "overall"]].abs().max(axis=1), sound=odd["failed"] == 0
    )
    for row in odd.sort_values(["sound", "size"], ascending=[True, False]).to_dict("records"):
        way = "higher" if row["verdict"] == "high" else "lower"
        judgement = "" if better is None else ", so better" if way == better else ", so worse"
        why = row["reason"].replace(BY_MEDIAN, f"{_size(row['difference'], unit)} {way}")
        entries.append(f"{row['node']} ({why}{judgement})")
    return (
        f"Of {nodes:,} nodes, {len(odd):,} {'stands' if len(odd) == 1 else 'stand'} out in "
        f"{metric} against the median node: {listed(entries, 20)}."
    )


def _differences(compared: pd.DataFrame, metric: str, unit: str) -> Figure:
    figure = Figure(figsize=(7.5, 3.6), layout="constrained")
    plot = figure.subplots()
    places = level_axis(plot.xaxis, "node", Factor(categorical=True), compared["node"].tolist())
    edges = np.r_[places - 0.5, len(places) - 0.5]
    low, high = compared["normal_from"].to_numpy(), compared["normal_to"].to_numpy()
    plot.stairs(high, edges, baseline=low, fill=True, color="#E9EEF3")
    plot.axhline(0, color=GREY, lw=0.8)
    differences, odd = compared["difference"].to_numpy(), (compared["verdict"] != "ok").to_numpy()
    plot.plot(places[~odd], differences[~odd], "o", color=COLOURS[0])
    plot.plot(places[odd], differences[odd], "D", color=COLOURS[1], ms=6)
    for index in np.argsort(-np.abs(differences) * odd)[: min(odd.sum(), 8)]:
        place = (places[index], differences[index])
        name = compared["node"].iloc[index][-24:]
        plot.annotate(name, place, (6, 0), textcoords="offset points", va="center", fontsize=8)
    value_axis(plot.yaxis, f"{metric} against the median node", unit, differences, log=False)
    plot.use_sticky_edges = False
    plot.margins(x=0.01, y=0.1)
    return figure
