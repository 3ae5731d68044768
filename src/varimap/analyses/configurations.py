"""The runs grouped by configuration, and a metric's statistics in each."""

import numpy as np
import pandas as pd

from varimap.design.samples import statistic_of
from varimap.models.stats.groups import Floats, Groups, Ints
from varimap.tables.runs import Runs


class Configurations:
    """The distinct combinations of factors in `Inputs.runs()`. With no factors there is one.

    Statistics are arrays in the order of `points`, so a factor may have any name.
    """

    def __init__(self, runs: Runs) -> None:
        self.frame = runs.frame
        factors = list(runs.layout.factors)
        self.of_run: Ints = group_numbers(runs.frame, factors)
        """Each run's row in `points`."""
        first = np.unique(self.of_run, return_index=True)[1]
        self.points: pd.DataFrame = runs.frame[factors].iloc[first].reset_index(drop=True)
        """The factors' values, a row per configuration, sorted."""
        self._groups: dict[str, Groups] = {}

    def __len__(self) -> int:
        return len(self.points)

    def groups(self, metric: str) -> Groups:
        """The metric's finite values, with their blocks where the table has any."""
        if metric not in self._groups:
            values = self.frame[metric].to_numpy(dtype=float, na_value=np.nan)
            self._groups[metric] = Groups(values, self.of_run, len(self), self._blocks())
        return self._groups[metric]

    def runs(self, metric: str) -> Ints:
        """How many runs of each configuration gave the metric."""
        return self.groups(metric).count

    def statistic(self, metric: str, statistic: str) -> Floats:
        """A `Statistic` of each configuration; NaN where its runs are too few."""
        return statistic_of(self.groups(metric), statistic)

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
