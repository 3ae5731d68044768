"""The nodes' hardware, and what is unusual about a node."""

import re
from collections.abc import Iterable

import pandas as pd

from varimap.figures.labels import levels_of, shown
from varimap.measure.provenance import NODE_FACTS

_WORDS = {"cpu": "CPU", "os": "OS"}
# The kernel keeps back a little more or less memory from one start to the next.
_SAME_MEMORY = 0.02


def of_the_runs(hardware: pd.DataFrame | None, runs: pd.DataFrame) -> pd.DataFrame:
    """As text, by node, as each last was in the jobs that made these runs."""
    if hardware is None or hardware.empty or runs.empty:
        return pd.DataFrame()
    own = hardware[hardware["job"].isin(runs["run"].str.partition("-")[0].unique())]
    if own["system"].nunique() > 1:
        own = own.assign(node=own["system"] + "/" + own["node"])
    own = own.drop_duplicates("node", keep="last").set_index("node")
    own = own.loc[levels_of(own.index.to_series()), [name for name in NODE_FACTS if name in own]]
    if "memory" in own:
        size = 1024 * pd.to_numeric(own["memory"].str.removesuffix(" kB"), errors="coerce")
        usual = size.quantile(0.5, "higher")
        size = size.mask((size / usual - 1).abs() < _SAME_MEMORY, usual)
        own["memory"] = [shown(each, "B") for each in size]
    return own.fillna("unknown")


def unusual(hardware: pd.DataFrame, node: str) -> str:
    """How it differs from most of the other nodes."""
    if node not in hardware.index or len(hardware) < 2:
        return ""
    differences = []
    for name, others in hardware.drop(index=node).items():
        usual, own = others.value_counts(), str(hardware.loc[node, str(name)])
        if usual.get(own, 0) < usual.iloc[0]:
            who = "the others have" if len(usual) == 1 else "most have"
            differences.append(f"{_WORDS.get(str(name), name)} {own}, where {who} {usual.index[0]}")
    return "; ".join(differences) or "nothing that was recorded"


def alike(hardware: pd.DataFrame) -> pd.DataFrame:
    """A row for each kind of node."""
    if hardware.empty:
        return pd.DataFrame()
    kinds = (
        hardware.reset_index().groupby(list(hardware.columns), sort=False)["node"].agg(node_list)
    )
    return kinds.reset_index().rename(columns={"node": "nodes"})[["nodes", *hardware.columns]]


def node_list(nodes: Iterable[str]) -> str:
    """`n1 to n3, n7`, from names in order."""
    spans: list[list[str]] = []
    for node in nodes:
        if spans and node == re.sub(r"\d+$", _next_number, spans[-1][-1]):
            spans[-1].append(node)
        else:
            spans.append([node])
    return ", ".join(f"{s[0]} to {s[-1]}" if len(s) > 2 else ", ".join(s) for s in spans)


def _next_number(digits: re.Match[str]) -> str:
    return str(int(digits[0]) + 1).zfill(len(digits[0]))
