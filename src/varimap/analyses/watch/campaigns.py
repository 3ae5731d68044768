"""A table's campaigns in order, and each configuration's history over them."""

import numpy as np
import pandas as pd

from varimap.analyses.configurations import Configurations, group_numbers
from varimap.models.stats.blocks import Blocks
from varimap.models.stats.groups import Groups, Ints
from varimap.tables.runs import Runs

MANY_MOMENTS = 6
"""The fewest points in which a change can be found."""


def campaign_order(frame: pd.DataFrame) -> list[str]:
    """Labels by when each began; without dates, by their first row."""
    by_start = frame.sort_values("started", kind="stable", na_position="first")
    return list(by_start["campaign"].dropna().unique())


def campaign_numbers(frame: pd.DataFrame) -> Ints:
    """Each row's campaign, numbered in order on its own system."""
    by_start = frame.sort_values("started", kind="stable", na_position="first")
    numbers = by_start.groupby(["system", "campaign"], sort=False, dropna=False).ngroup()
    return np.asarray(numbers.reindex(frame.index), dtype=np.intp)


class History:
    """A series for each configuration, with a point for each moment (a campaign or a day)."""

    def __init__(self, runs: Runs, metric: str, moment: Ints) -> None:
        factors = {n: factor for n, factor in runs.layout.factors.items() if n != "campaign"}
        known = np.isfinite(runs.frame[metric].to_numpy(dtype=float, na_value=np.nan))
        self.frame = frame = runs.frame[known].reset_index(drop=True)
        layout = runs.layout.model_copy(update={"factors": factors})
        configurations = Configurations(Runs(frame, layout))
        self.settings = configurations.points
        """The factors' values, a row per series."""
        keys = pd.DataFrame({"series": configurations.of_run, "moment": moment[known]})
        self.point_of_run = point = group_numbers(keys, ["series", "moment"])
        first = np.unique(point, return_index=True)[1]
        pooled = configurations.groups(metric)
        groups = Groups(pooled.values, point, len(first), pooled.block)
        self.points = pd.concat([keys, frame[["system", "campaign"]]], axis=1).iloc[first]
        """By series, then by moment. `value` is the median and `error` its standard error."""
        self.points = self.points.reset_index(drop=True).assign(
            started=frame["started"].groupby(point).min().dt.floor("s"),
            value=groups.quantile(0.5),
            error=_error_of_median(groups),
            cv=groups.cv,
            runs=groups.count,
        )
        self.edges = np.searchsorted(self.points["series"], np.arange(len(self.settings) + 1))

    def rows(self, series: int) -> slice:
        return slice(self.edges[series], self.edges[series + 1])


def _error_of_median(groups: Groups) -> np.ndarray:
    """The larger of what the quartiles imply for independent runs, and what the blocks show."""
    spread = (groups.quantile(0.75) - groups.quantile(0.25)) / 1.35
    spread = np.where(groups.count < 5, groups.std, spread)
    error = 1.25 * spread / np.sqrt(groups.count)
    if groups.block is None:
        return error
    blocks = Blocks(groups)
    of_blocks = Groups(blocks.cells.quantile(0.5), blocks.owner, groups.size)
    return np.asarray(np.fmax(error, of_blocks.std / np.sqrt(of_blocks.count)))
