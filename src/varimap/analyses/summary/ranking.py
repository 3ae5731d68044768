"""Which configurations are best when the job is run many times."""

from collections.abc import Mapping
from functools import cached_property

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
"""Unpublished columns: `failure_risks`, and the long run if each run lasts a fixed time."""


def long_run_columns(
    tries: Tries, metric: Metric, plain: Mapping[str, Floats]
) -> dict[str, Floats]:
    """What many runs give in all. Where that is the plain mean, `plain` supplies its bounds."""
    names = ["long_run", "long_run_lower", "long_run_upper"]
    if not metric.better:
        return {name: np.full(tries.size, np.nan) for name in (*names, AVERAGED)}
    found = long_run(tries, metric.better, fixed_work=metric.fixed != "duration")
    if found.inverted or tries.bad.any():
        lower, upper = Intervals(found.terms).mean()
        lower = np.maximum(lower, tries.least)
        bounds = (ratio(1, upper), ratio(1, lower)) if found.inverted else (lower, upper)
    else:
        bounds = plain["mean_lower"], plain["mean_upper"]
    unknown = found.inverted and metric.fixed is None
    averaged = long_run(tries, metric.better, fixed_work=False) if unknown else found
    return dict(zip(names, (found.value, *bounds), strict=True)) | {AVERAGED: averaged.value}


def kept_apart(points: pd.DataFrame, result_keys: list[str]) -> list[str]:
    """Factors that a user cannot choose, such as read or write, the node or the date.

    Each combination of their levels is ranked on its own.
    """
    names = dict.fromkeys([*result_keys, *circumstances(points)])
    return [name for name in names if points[name].nunique(dropna=False) > 1]


class Ranking:
    """Configurations that a user could choose among, given as `rows` of `numbers`."""

    def __init__(self, numbers: pd.DataFrame, rows: Ints, better: str) -> None:
        self.numbers, self.rows, self.sign = numbers, rows, -1 if better == "higher" else 1
        risks = numbers[RISK].to_numpy()[rows]
        self.reliable = rows[risks == risks.min()]
        """Those that fail no more often than any other."""

    def _cost(self, column: str, rows: Ints) -> Floats:
        return np.asarray(self.sign * self.numbers[column].to_numpy(dtype=float)[rows])

    def best_by(self, column: str, rows: Ints) -> int:
        return int(rows[np.nan_to_num(self._cost(column, rows), nan=np.inf).argmin()])

    @cached_property
    def shortlist(self) -> Ints:
        """Those that no other beats on both level and variability, the best level first."""
        rows = self.reliable
        spread = self.numbers[spread_to_rank_by(self.numbers)].to_numpy()[rows]
        fronts = [pareto_front(self._cost(each, rows), spread) for each in ("long_run", AVERAGED)]
        return np.asarray(rows[pd.unique(np.concatenate(fronts))])

    def not_surely_behind(self, head: int) -> int:
        """How many others have an interval that overlaps that of row `head`, or have none."""
        best, worst = ("long_run_lower", "long_run_upper")[:: self.sign]
        behind = self._cost(best, self.reliable) > self._cost(worst, np.array([head]))
        return int(np.sum(~behind & (self.reliable != head)))


def rankings(
    numbers: pd.DataFrame, better: str | None, points: pd.DataFrame, keys: list[str]
) -> list[Ranking]:
    if better is None:
        return []
    enough = (numbers["runs"] >= FEWEST_TO_RANK).to_numpy()
    entered = enough | (numbers[RISK] > 0).to_numpy()
    kinds = pd.Series(group_numbers(points, kept_apart(points, keys)))
    entrants = (rows.index.to_numpy() for _, rows in kinds[entered].groupby(kinds))
    found = [
        Ranking(numbers, rows[enough[rows]], better)
        for rows in entrants
        if len(rows) > 1 and enough[rows].any()
    ]
    return [ranking for ranking in found if len(ranking.shortlist)]


def spread_to_rank_by(numbers: pd.DataFrame) -> str:
    return "cv" if numbers["cv"].count() >= 0.9 * numbers["std"].count() else "std"
