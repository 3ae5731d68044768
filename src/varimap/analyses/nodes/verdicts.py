"""Each node's verdict: by its usual run, by its slow runs, and by those that did not finish."""

import numpy as np
import pandas as pd

from varimap.analyses.configurations import group_numbers
from varimap.analyses.wording import bad_runs
from varimap.figures.labels import levels_of
from varimap.models.stats.groups import Floats, Groups, Ints, ratio
from varimap.models.stats.long_run import Tries, long_run
from varimap.models.stats.outliers import (
    QUARTER,
    Standing,
    compare_units,
    far_runs,
    limit_beside_close_peers,
    more_often,
)
from varimap.study.fields import Metric
from varimap.tables.runs import Runs

NOT_REACHED = "node not reached"
"""How the reason of a run starts when its node never ran it."""
BY_MEDIAN = "its usual run"
_WORDS = {1: "high", -1: "low"}


def node_verdicts(
    tries: Runs, rows: pd.DataFrame, metric: str, tolerance: float, *, relative: bool
) -> pd.DataFrame:
    """A row for each node of one system. `rows` are its unselected rows, which list every node.

    Besides the columns of `nodes.csv` it has `run_limit`, the difference that run noise can give.
    """
    names, about = pd.Index(levels_of(rows["node"].dropna())), tries.schema.metrics[metric]
    nodes = _Nodes(tries, names, metric, relative)
    standing, floor = nodes.standing, np.log1p(tolerance) if relative else 0
    worse_ways = {"lower": [1], "higher": [-1], None: [1, -1]}[about.better]
    limits, overall = {}, nodes.overall(about)
    verdict, reasons = np.full(len(names), "ok", dtype=object), [list[str]() for _ in names]
    verdict[np.isnan(standing.offset)] = "not compared"
    for way, word in _WORDS.items():
        close = relative and way in worse_ways
        limit = limit_beside_close_peers(standing, way) if close else standing.limit
        limits[way] = np.maximum(limit, floor)
        beyond = way * standing.offset > limits[way]
        if way not in worse_ways:  # to be better, it must stay so once slow and bad runs count
            beyond &= (way * overall > floor).all(axis=0)
        for node in np.flatnonzero(beyond).tolist():
            verdict[node], reasons[node] = word, [BY_MEDIAN]
    for way in worse_ways:
        costly = np.asarray((way * overall > floor).all(axis=0))
        for node, text in nodes.often_far(way, len(worse_ways)).items():
            if costly[node] and verdict[node] != _WORDS[way]:
                verdict[node], reasons[node] = _WORDS[way], [text]
    failing = nodes.often_bad()
    for node, text in failing.items():
        word = _WORDS[worse_ways[0]] if about.better else "unreliable"
        reasons[node] = [text, *(reasons[node] if verdict[node] == word else [])]
        verdict[node] = word
    failed = rows[rows["status"] != "ok"].drop_duplicates(["run", "node"])
    away = failed["node"][failed["reason"].str.startswith(NOT_REACHED, na=False)]
    verdict[nodes.good == 0] = "no result"
    verdict[names.isin(away) & ~names.isin(rows["node"][rows["status"] == "ok"])] = "not reached"
    back = np.expm1 if relative else np.asarray
    return pd.DataFrame(
        {
            "system": rows["system"].iloc[0],
            "node": names,
            "verdict": verdict.astype(str),
            "difference": back(standing.offset),
            "normal_from": back(-limits[-1]),
            "normal_to": back(limits[1]),
            "runs": nodes.good,
            "failed": failed["node"].value_counts().reindex(names, fill_value=0).to_numpy(),
            "share_timed_out": ratio(nodes.count(nodes.late), nodes.count(True)),
            "overall": back(overall[0]),
            "reason": ["; ".join(each) for each in reasons],
            "run_limit": back(standing.run_limit),
        }
    )


class _Nodes:
    """The tries that reached their node."""

    def __init__(self, tries: Runs, names: pd.Index, metric: str, relative: bool) -> None:
        frame = tries.frame[~tries.frame["reason"].str.startswith(NOT_REACHED, na=False)]
        self.size, self.relative = len(names), relative
        self.node = names.get_indexer(pd.Index(frame["node"]))
        self.setting = group_numbers(frame, [n for n in tries.schema.factors if n != "node"])
        self.block = group_numbers(frame, ["campaign", "block"])
        self.values, self.seconds = (
            frame[name].to_numpy(dtype=float, na_value=np.nan) for name in (metric, "seconds")
        )
        self.bad = (frame["status"] != "ok").to_numpy(dtype=bool)
        self.late = (frame["status"] == "timeout").to_numpy(dtype=bool)
        self.ok = ok = ~self.bad & np.isfinite(self.values)
        self.good = self.count(ok)
        scaled = np.log(self.values[ok]) if relative else self.values[ok]
        self.standing: Standing = compare_units(scaled, self.node[ok], self.setting[ok], self.size)

    def count(self, marked: np.ndarray | bool) -> Ints:
        return np.bincount(self.node[np.broadcast_to(marked, len(self.node))], minlength=self.size)

    def overall(self, about: Metric) -> Floats:
        """The distance from the median node over many tries: a row for each way to read a rate."""
        if not self.ok.any():
            return np.full((1, self.size), np.nan)
        keys, cell = np.unique(self.setting * self.size + self.node, return_inverse=True)
        setting, node = np.divmod(keys, self.size)
        tries = Tries(self.values, self.bad, self.seconds, cell, len(keys))
        rows = []
        for work in {"work": [True], "duration": [False], None: [True, False]}[about.fixed]:
            if about.better:
                value = long_run(tries, about.better, fixed_work=work, contenders=setting).value
            else:
                value = tries.finished(self.values).mean
            value = np.log(np.where(value > 0, value, np.nan)) if self.relative else value
            typical = Groups(value, setting, setting.max() + 1).quantile(0.5)[setting]
            rows.append(Groups(value - typical, node, self.size).mean)
        return np.array(rows)

    def often_far(self, way: int, ways: int) -> dict[int, str]:
        """The nodes with surely more runs far from their usual one, each with the evidence."""
        if not self.ok.any():
            return {}
        node, block, of_run = self.node[self.ok], self.block[self.ok], self.standing.of_run
        least = QUARTER * (1 if self.relative else np.median(np.abs(self.values[self.ok])))
        found: dict[int, str] = {}
        for far in far_runs(way * of_run, float(least)):
            for each in np.flatnonzero(more_often(far, node, block, self.size, ways)):
                own = far & (node == each)
                size = np.exp(abs(np.median(of_run[own]))) if self.relative else None
                side = "higher" if way > 0 else "lower"
                text = f"{f'{size:.1f} times' if size else 'far'} {side} than usual in "
                text += f"{own.sum():,} of {self.good[each]:,} runs"
                at_once = block.any() and not np.ptp(block[own])
                found.setdefault(int(each), text + ", all in one block" * bool(at_once))
        return found

    def often_bad(self) -> dict[int, str]:
        """The nodes on which surely more tries fail or time out."""
        counts = np.c_[self.count(True), self.count(self.bad & ~self.late), self.count(self.late)]
        named = np.flatnonzero(more_often(self.bad, self.node, self.block, self.size))
        return {int(node): bad_runs(*counts[node].tolist()) for node in named}
