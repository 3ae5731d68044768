"""The runs grouped by configuration, and a metric's statistics in each."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from varimap.design.samples import statistic_of
from varimap.models.stats.failing import failure_risks
from varimap.models.stats.groups import Floats, Groups, Ints
from varimap.models.stats.long_run import Tries
from varimap.tables.runs import Runs

_CIRCUMSTANCES = frozenset(
    ["node", "nodename", "node_name", "nodelist", "host", "hostname", "system", "machine"]
) | {"campaign", "date", "day", "night", "week", "weekday", "month", "year", "timestamp"}


class Tally(NamedTuple):
    """How many tries each configuration had, and how many of them were bad."""

    tried: Ints
    failed: Ints
    timed_out: Ints

    @classmethod
    def of(cls, frame: pd.DataFrame, group: Ints, size: int) -> "Tally":
        good, late = ((frame["status"] == word).to_numpy(dtype=bool) for word in ("ok", "timeout"))
        rows = np.ones_like(late), ~good & ~late, late
        return cls(*(np.bincount(group[each], minlength=size) for each in rows))

    @property
    def bad(self) -> Ints:
        return self.failed + self.timed_out


class Configurations:
    """The distinct combinations of factors in `Inputs.runs()` or `Inputs.tries()`.

    With no factors there is one.

    Statistics are arrays in the order of `points`, so a factor may have any name.
    """

    def __init__(self, runs: Runs) -> None:
        self.frame = runs.frame
        factors = list(runs.schema.factors)
        self.of_run: Ints = group_numbers(runs.frame, factors)
        """Each run's row in `points`."""
        first = np.unique(self.of_run, return_index=True)[1]
        self.points: pd.DataFrame = runs.frame[factors].iloc[first].reset_index(drop=True)
        """The factors' values, a row per configuration, sorted."""
        self.bad = (runs.frame["status"] != "ok").to_numpy(dtype=bool)
        """Whether each row is a try that failed or timed out."""
        self._groups: dict[str, Groups] = {}

    def __len__(self) -> int:
        return len(self.points)

    def groups(self, metric: str) -> Groups:
        """The metric's finite values in good runs, with their blocks where the table has any."""
        if metric not in self._groups:
            tries = self.tries(metric)
            self._groups[metric] = tries.finished(tries.values)
        return self._groups[metric]

    def tries(self, metric: str) -> Tries:
        """Every row, for `long_run` and `charged`."""
        values, seconds = (
            self.frame[name].to_numpy(dtype=float, na_value=np.nan) for name in (metric, "seconds")
        )
        return Tries(values, self.bad, seconds, self.of_run, len(self), self._blocks)

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.frame, self.of_run, len(self))

    @cached_property
    def risks(self) -> Floats:
        """Each configuration's `failure_risks`. One with more than a rival is never advised."""
        return failure_risks(level_numbers(self.points), self.tally.bad, self.tally.tried)

    def runs(self, metric: str) -> Ints:
        """How many runs of each configuration gave the metric."""
        return self.groups(metric).count

    def statistic(self, metric: str, statistic: str) -> Floats:
        """A `Statistic` of each configuration; NaN where its runs are too few."""
        return statistic_of(self.groups(metric), statistic)

    @cached_property
    def _blocks(self) -> Ints | None:
        if self.frame["block"].isna().all():
            return None
        # Block 1 of one system or campaign has nothing to do with block 1 of another.
        return group_numbers(self.frame, ["system", "campaign", "block"])


def group_numbers(frame: pd.DataFrame, columns: list[str]) -> Ints:
    """Each row's rank among the distinct combinations of `columns`. Empty is a value too."""
    if not columns:
        return np.zeros(len(frame), dtype=np.intp)
    return np.asarray(frame.groupby(columns, dropna=False, observed=True).ngroup(), dtype=np.intp)


def level_numbers(points: pd.DataFrame) -> Ints:
    """A column of numbers for each factor, which are equal where the levels are."""
    columns = [pd.factorize(column, use_na_sentinel=False)[0] for _, column in points.items()]
    return np.array(columns, dtype=np.intp).reshape(len(columns), len(points)).T


def circumstances(points: pd.DataFrame) -> list[str]:
    """The factors that say where or when a run was made. They are not settings to choose."""
    return [
        str(name)
        for name, column in points.items()
        if str(name).lower() in _CIRCUMSTANCES or _holds_dates(column)
    ]


def _holds_dates(column: "pd.Series[Any]") -> bool:
    if column.dtype.kind in "biuf":
        return False
    return bool(column.dropna().drop_duplicates().astype(str).str.match(r"\d{4}-\d\d-\d\d").all())


def beside(points: pd.DataFrame, numbers: pd.DataFrame) -> pd.DataFrame:
    """Factors, then `numbers`. A factor that has the name of one of those gets `_factor` added."""
    names = []
    for name in points:
        renamed = str(name)
        while renamed in numbers or (renamed != name and renamed in points):
            renamed += "_factor"
        names.append(renamed)
    sides = [points.set_axis(names, axis=1), numbers]
    return pd.concat([side.reset_index(drop=True) for side in sides], axis=1)
