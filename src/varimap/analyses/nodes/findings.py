"""The nodes' verdicts in words, and the table that the report shows."""

import numpy as np
import pandas as pd

from varimap.analyses.nodes.verdicts import BY_MEDIAN
from varimap.analyses.result import Result
from varimap.analyses.wording import listed, percent
from varimap.counting import counted
from varimap.figures.labels import shown
from varimap.models.stats.outliers import FEWEST_UNITS


def state_verdicts(
    result: Result,
    table: pd.DataFrame,
    metric: str,
    unit: str,
    better: str | None,
    run_limit: float,
) -> None:
    """`run_limit` is the largest difference between nodes that run noise alone can give."""
    if len(odd := table[table["verdict"].isin(["high", "low", "unreliable"])]):
        result.say(_outliers(odd, len(table), metric, unit, better))
    elif len(compared := table.dropna(subset="difference")):
        result.say(_no_outlier(compared, metric, unit, run_limit))
    for verdict, problem in {
        "not reached": "Not reached",
        "no result": "Reached, but with no result to compare",
        "not compared": f"Not compared, as that takes {FEWEST_UNITS} nodes at one setting",
    }.items():
        if names := table["node"][table["verdict"] == verdict].tolist():
            result.warn(f"{problem}: {counted(len(names), 'node')}, {listed(names, 30)}.")


def tabulate(result: Result, table: pd.DataFrame, unit: str) -> None:
    size = table["difference"].abs().fillna(np.inf).where(table["verdict"] != "ok", -1)
    order = np.lexsort((-table["difference"].abs().fillna(0), -size))
    result.details["shown"] = table.iloc[order].reset_index(drop=True)
    units = dict.fromkeys(["difference", "normal_from", "normal_to", "overall"], unit)
    units["share_timed_out"] = "%"
    result.show_table("shown", "The nodes, those that stand out first (nodes.csv).", units)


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
    # The nodes differ by more than run noise, yet none is an outlier: half may be slow, say.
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
