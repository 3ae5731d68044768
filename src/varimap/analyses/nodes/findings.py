"""The nodes' verdicts in words, and the table that the report shows."""

import numpy as np
import pandas as pd

from varimap.analyses.answers import ASKED_FOR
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
    odd, compared = (
        table[table["verdict"].isin(["high", "low", "unreliable"])],
        table.dropna(subset="difference"),
    )
    if len(odd):
        result.say(_outliers(odd, len(table), metric, unit, better))
    elif len(compared):
        result.say(_no_outlier(compared, metric, unit, run_limit))
    is_good = odd["verdict"] == {"higher": "high", "lower": "low"}.get(better or "")
    if len(bad := odd[~is_good]):
        _answer_of_outliers(result, bad, len(table), metric, unit, better)
    elif len(rest := compared[~compared["node"].isin(odd["node"])]):
        _answer_of_the_rest(result, rest, metric, unit, run_limit)
    for verdict, problem in {
        "not reached": "Not reached",
        "no result": "Reached, but with no result to compare",
        "not compared": f"Not compared, as that takes {FEWEST_UNITS} nodes at one setting",
    }.items():
        if names := table["node"][table["verdict"] == verdict].tolist():
            result.warn(f"{problem}: {counted(len(names), 'node')}, {listed(names, 30)}.")
            if verdict != "not compared":
                text = f"{problem}: {counted(len(names), 'node')}, {listed(names, 3)}."
                result.answer("wrong", text, len(names) / len(table))


def _answer_of_outliers(
    result: Result, bad: pd.DataFrame, nodes: int, metric: str, unit: str, better: str | None
) -> None:
    text = _outliers(bad, nodes, metric, unit, better, most=3).replace("median node", "usual node")
    result.answer("wrong", text, ASKED_FOR, "nodes")
    if better:  # otherwise the odd one may be the good one
        which = listed(bad["node"].tolist(), 3)
        result.answer("action", f"Have {which} checked, and keep jobs away until then.", ASKED_FOR)


def _answer_of_the_rest(
    result: Result, rest: pd.DataFrame, metric: str, unit: str, run_limit: float
) -> None:
    """Of the nodes that were compared, and do not stand out for the better."""
    if _are_unlike(rest, run_limit):
        gap = _size(np.ptp(rest["difference"]), unit)
        text = f"{len(rest):,} nodes are not alike: their {metric} differs by up to {gap}."
        result.answer("wrong", text, ASKED_FOR, "nodes")
    else:
        result.answer("fine", f"None of {len(rest):,} nodes lags in {metric}.", ASKED_FOR, "nodes")


def _are_unlike(compared: pd.DataFrame, run_limit: float) -> bool:
    return bool(0 < 2 * run_limit < np.ptp(compared["difference"]))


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
    if not _are_unlike(compared, run_limit):
        return sentence
    # The nodes differ by more than run noise, yet none is an outlier: half may be slow, say.
    return (
        f"The nodes are not alike in {metric}: {differences.idxmin()} is "
        f"{_size(differences.min(), unit)} below the median node and {differences.idxmax()} is "
        f"{_size(differences.max(), unit)} above it. {sentence}"
    )


def _outliers(
    odd: pd.DataFrame, nodes: int, metric: str, unit: str, better: str | None, most: int = 20
) -> str:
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
        f"{metric} against the median node: {listed(entries, most)}."
    )
