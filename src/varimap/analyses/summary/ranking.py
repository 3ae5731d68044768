"""Which configurations are best when the job is run many times."""

import numpy as np
import pandas as pd

from varimap.analyses.configurations import circumstances, group_numbers
from varimap.models.stats.groups import Floats, Ints, ratio
from varimap.models.stats.intervals import Intervals
from varimap.models.stats.long_run import Tries, long_run
from varimap.models.stats.pareto import pareto_front
from varimap.study.fields import Metric

FEWEST_TO_RANK = 3
"""Two runs agree by luck too often for a configuration to be called predictable."""
RISK, AVERAGED = ".risk", ".averaged"
"""Columns for ranking alone: `failure_risks`, and a rate's long run at a fixed duration."""


def long_run_columns(tries: Tries, metric: Metric, table: pd.DataFrame) -> dict[str, Floats]:
    """`table` has the plain mean and its bounds, which for most jobs are the answer."""
    names = ["long_run", "long_run_lower", "long_run_upper"]
    if not metric.better:
        return {name: np.full(tries.size, np.nan) for name in (*names, AVERAGED)}
    found = long_run(tries, metric.better, fixed_work=metric.fixed != "duration")
    if found.inverted or tries.bad.any():
        lower, upper = Intervals(found.terms).mean()
        bounds = (ratio(1, upper), ratio(1, lower)) if found.inverted else (lower, upper)
    else:
        bounds = table["mean_lower"].to_numpy(), table["mean_upper"].to_numpy()
    unknown = found.inverted and metric.fixed is None
    averaged = long_run(tries, metric.better, fixed_work=False) if unknown else found
    return dict(zip(names, (found.value, *bounds), strict=True)) | {AVERAGED: averaged.value}


def kept_apart(points: pd.DataFrame, result_keys: list[str]) -> list[str]:
    """Factors that are no choice: reading is no substitute for writing, nor Monday for Friday."""
    names = dict.fromkeys([*result_keys, *circumstances(points)])
    return [name for name in names if points[name].nunique(dropna=False) > 1]


class Contest:
    """Configurations that could stand in for each other. Rows are those of `numbers`."""

    def __init__(self, numbers: pd.DataFrame, rows: Ints, better: str) -> None:
        self.numbers, self.rows, self.sign = numbers, rows, -1 if better == "higher" else 1
        risks = numbers[RISK].to_numpy()[rows]
        self.reliable = rows[risks == risks.min()]
        """Those that fail no more often than any other."""

    def _cost(self, column: str, rows: Ints) -> Floats:
        return np.asarray(self.sign * self.numbers[column].to_numpy(dtype=float)[rows])

    def best_by(self, column: str, rows: Ints) -> int:
        return int(rows[np.nan_to_num(self._cost(column, rows), nan=np.inf).argmin()])

    @property
    def shortlist(self) -> Ints:
        """Those that no other beats on both level and variability, the best level first."""
        rows = self.reliable
        spread = self.numbers[spread_to_rank_by(self.numbers)].to_numpy()[rows]
        fronts = [pareto_front(self._cost(each, rows), spread) for each in ("long_run", AVERAGED)]
        return np.asarray(rows[pd.unique(np.concatenate(fronts))])

    def not_surely_behind(self, head: int) -> int:
        """How many others have an interval that reaches that of `head`, or lack one."""
        best, worst = ("long_run_lower", "long_run_upper")[:: self.sign]
        behind = self._cost(best, self.reliable) > self._cost(worst, np.array([head]))
        return int(np.sum(~behind & (self.reliable != head)))


def contests(
    numbers: pd.DataFrame, better: str | None, points: pd.DataFrame, keys: list[str]
) -> list[Contest]:
    if better is None:
        return []
    enough = (numbers["runs"] >= FEWEST_TO_RANK).to_numpy()
    entered = enough | (numbers[RISK] > 0).to_numpy()
    kinds = pd.Series(group_numbers(points, kept_apart(points, keys)))
    entrants = (rows.index.to_numpy() for _, rows in kinds[entered].groupby(kinds))
    found = [
        Contest(numbers, rows[enough[rows]], better)
        for rows in entrants
        if len(rows) > 1 and enough[rows].any()
    ]
    return [contest for contest in found if len(contest.shortlist)]


def shortlisted(found: list[Contest]) -> Ints:
    return np.concatenate([np.empty(0, dtype=np.intp), *(each.shortlist for each in found)])


def spread_to_rank_by(numbers: pd.DataFrame) -> str:
    known = numbers[["cv", "std"]].count()
    return "cv" if known["cv"] >= 0.9 * known["std"] else "std"
