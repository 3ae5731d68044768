"""Which nodes are slower or faster than their peers, and which were not reached."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import group_numbers
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.wording import listed, percent, spoken
from varimap.counting import counted
from varimap.errors import InputError
from varimap.figures.axes import level_axis, levels_of, shown, value_axis
from varimap.figures.style import COLOURS, GREY
from varimap.models.stats.outliers import FEWEST_UNITS, compare_units
from varimap.study.fields import Tolerance
from varimap.tables.runs import Factor, Layout, Runs

NOT_REACHED = "node not reached"
"""How the reason of a run starts when its node never ran it."""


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
        runs = inputs.runs()
        metric = runs.layout.metric(self.metric)
        frame = runs.frame[np.isfinite(runs.frame[metric].astype(float))].dropna(subset="node")
        if frame.empty:
            raise NotEnoughData(f"No run gave a value for {metric}.")
        everything = inputs.tables[self.experiment].frame
        # Failed rows count only in the campaigns analysed: a node may have been mended since.
        tried = everything.merge(runs.frame[["system", "campaign"]].drop_duplicates())
        relative = bool(frame[metric].min() > 0)
        tables = [
            self._of_system(Runs(frame[frame["system"] == system], runs.layout), rows, relative)
            for system, rows in tried.groupby("system")
        ]
        folder.write("nodes", pd.concat(tables, ignore_index=True))
        folder.keep_facts("comparison", {"relative": relative})

    def _of_system(self, runs: Runs, tried: pd.DataFrame, relative: bool) -> pd.DataFrame:
        """A row per node. Systems are apart, as their nodes are not peers and may share names."""
        frame, names = runs.frame, pd.Index(levels_of(tried["node"]))
        values = frame[runs.layout.metric(self.metric)].to_numpy(dtype=float)
        node = names.get_indexer(pd.Index(frame["node"]))
        setting = group_numbers(frame, [name for name in runs.layout.factors if name != "node"])
        standing = compare_units(np.log(values) if relative else values, node, setting, len(names))
        floor = np.log1p(self.tolerance) if relative else 0
        limit = np.maximum(standing.limit, floor)
        failed = tried[tried["status"] != "ok"].drop_duplicates(["run", "node"])
        away = failed["node"][failed["reason"].str.startswith(NOT_REACHED, na=False)]
        good = np.bincount(node, minlength=len(names))
        verdicts = {
            "not reached": names.isin(away) & ~names.isin(tried["node"][tried["status"] == "ok"]),
            "no result": good == 0,
            "not compared": np.isnan(standing.offset),
            "high": standing.offset > limit,
            "low": standing.offset < -limit,
        }
        back = np.expm1 if relative else np.asarray
        return pd.DataFrame(
            {
                "system": tried["system"].iloc[0],
                "node": names,
                "verdict": np.select(list(verdicts.values()), list(verdicts), "ok"),
                "difference": back(standing.offset),
                "normal_from": back(-limit),
                "normal_to": back(limit),
                "runs": good,
                "failed": failed["node"].value_counts().reindex(names, fill_value=0).to_numpy(),
            }
        )

    def plot(self, folder: Folder, findings: Findings) -> None:
        layout, table = folder.layout, folder.read("nodes")
        metric = layout.metric(self.metric)
        relative = folder.facts("comparison")["relative"]
        unit = "%" if relative else layout.metrics[metric].unit
        table["node"] = table["node"].astype(str)
        if table["system"].nunique() > 1:
            table["node"] = table["system"] + "/" + table["node"]
        compared = table.dropna(subset="difference")
        if not compared.empty:
            findings.say(_outliers(compared, spoken(metric), unit, layout.metrics[metric].better))
            others = [name for name in layout.factors if name not in ("node", "system")]
            averaged = f", averaged over {listed(others)}" if others else ""
            findings.figure(
                "nodes",
                _differences(compared, spoken(metric), unit),
                f"Each node's {spoken(metric)} against the median node at each setting{averaged}. "
                "The band is what the scatter of nodes and runs can explain.",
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
        units = dict.fromkeys(["difference", "normal_from", "normal_to"], unit)
        findings.table("shown", "The nodes, those that stand out first (nodes.csv).", units)


def _outliers(compared: pd.DataFrame, metric: str, unit: str, better: str | None) -> str:
    def size(amount: float) -> str:
        return percent(abs(amount)) if unit == "%" else shown(abs(amount), unit)

    odd = compared[compared["verdict"] != "ok"].sort_values("difference", key=lambda d: -d.abs())
    if odd.empty:
        return (
            f"None of the {len(compared):,} nodes stands out in {metric}. The furthest differs "
            f"from the median node by {size(compared['difference'].abs().max())}; it would take "
            f"about {size(compared['normal_to'].median())} above or "
            f"{size(compared['normal_from'].median())} below to stand out."
        )
    entries = []
    for node, difference in zip(odd["node"], odd["difference"], strict=True):
        way = "higher" if difference > 0 else "lower"
        judgement = "" if better is None else ", so better" if way == better else ", so worse"
        entries.append(f"{node} ({size(difference)} {way}{judgement})")
    return (
        f"Of {len(compared):,} nodes, {len(odd):,} {'stands' if len(odd) == 1 else 'stand'} out in "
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
