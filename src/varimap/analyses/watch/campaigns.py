"""A table's campaigns in order, and each configuration's history over them."""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from varimap.analyses.configurations import Configurations, group_numbers
from varimap.analyses.watch import commits
from varimap.models.stats.blocks import Blocks
from varimap.models.stats.excess import MAD_TO_STD
from varimap.models.stats.groups import Floats, Groups, Ints, ratio
from varimap.models.stats.long_run import Tries, long_run
from varimap.tables.runs import Runs, in_campaign_order

MANY_MOMENTS = 6
"""The fewest points in which a change can be found."""
_SLOW = 1.5
_SLOW_DEVIATIONS = 3


def campaign_order(frame: pd.DataFrame) -> list[str]:
    """Labels by when each began; without dates, by their first row."""
    by_start = in_campaign_order(frame)
    return list(by_start["campaign"].dropna().unique())


def campaign_numbers(frame: pd.DataFrame) -> Ints:
    """Each row's campaign, numbered in order on its own system."""
    by_start = in_campaign_order(frame)
    numbers = by_start.groupby(["system", "campaign"], sort=False, dropna=False).ngroup()
    return np.asarray(numbers.reindex(frame.index), dtype=np.intp)


class Change(NamedTuple):
    point: int
    """The row of `History.points` at which it first shows."""
    what: str
    """`level`, `variability`, `bad runs` or `slow runs`."""
    before: float
    after: float
    lasted: int
    """For how many points."""


class History:
    """A series for each configuration, with a point for each moment (a campaign or a day).

    `tries` may hold those that failed or timed out. A point at which none finished has no value.
    """

    def __init__(self, tries: Runs, metric: str, moment: Ints) -> None:
        factors = {n: factor for n, factor in tries.schema.factors.items() if n != "campaign"}
        self.about = tries.schema.metrics[metric]
        bad = (tries.frame["status"] != "ok").to_numpy(dtype=bool)
        known = np.isfinite(tries.frame[metric].to_numpy(dtype=float, na_value=np.nan)) & ~bad
        if bad.any():
            series = group_numbers(tries.frame, list(factors))
            known |= bad & np.isin(series, series[known])
        self.frame = frame = tries.frame[known].reset_index(drop=True)
        schema = tries.schema.model_copy(update={"factors": factors})
        configurations = Configurations(Runs(frame, schema))
        self.settings = configurations.points
        """The factors' values, a row per series."""
        keys = pd.DataFrame({"series": configurations.of_run, "moment": moment[known]})
        self.point_of_run = point = group_numbers(keys, ["series", "moment"])
        first = np.unique(point, return_index=True)[1]
        self._tries = replace(configurations.tries(metric), group=point, size=len(first))
        self._groups = groups = self._tries.finished(self._tries.values)
        self.tried: Ints = np.bincount(point, minlength=len(first))
        self.bad: Ints = np.bincount(point[configurations.bad], minlength=len(first))
        late = np.bincount(point[frame["status"] == "timeout"], minlength=len(first))
        self.points = pd.concat([keys, frame[["system", "campaign"]]], axis=1).iloc[first]
        """By series, then by moment. `value` is the median and `error` its standard error."""
        self.points = self.points.reset_index(drop=True).assign(
            started=frame["started"].groupby(point).min().dt.floor("s"),
            value=groups.quantile(0.5),
            error=_error_of_median(groups),
            cv=groups.cv,
            runs=groups.count,
            failed=self.bad - late,
            timed_out=late,
        )
        if commits.has_commits(Runs(frame, schema)):
            self.points["commit"] = commits.of_points(frame, point)
        edges = np.searchsorted(self.points["series"], np.arange(len(self.settings) + 1))
        self.parts = [slice(*pair) for pair in pairwise(edges.tolist())]
        """Each series' rows in `points`."""

    def slow(self, level: Floats | None = None) -> Ints:
        """How many runs of each point were worse than its median by half, and by more than noise.

        One or two runs give no useful median, so such a point is set against its `level` instead.
        """
        groups, series = self._groups, self.points["series"].to_numpy()[self._groups.group]
        usual = groups.quantile(0.5)
        if level is not None:
            usual = np.where(groups.count > 2, usual, level)
        times = ratio(groups.values, usual[groups.group])
        distance = np.log(np.where(times >= 0, np.maximum(times, 1e-9), np.nan))
        # The middle run of an odd number is at no distance, and says nothing of the scatter.
        middle = (distance == 0) & (groups.count[groups.group] == 3)
        sizes = Groups(np.where(middle, np.nan, np.abs(distance)), series, len(self.parts))
        far = np.fmax(_SLOW_DEVIATIONS * MAD_TO_STD * sizes.quantile(0.5), np.log(_SLOW))[series]
        worse = {"lower": distance, "higher": -distance, None: np.abs(distance)}[self.about.better]
        return np.bincount(groups.group[worse > far], minlength=groups.size)

    def overall(self, points: slice) -> Floats:
        """The metric over all the tries of these points, in the long run.

        There are two entries, for fixed work and fixed duration, if the metric does not say which.
        """
        order, starts = self._by_point
        rows, every = order[starts[points.start] : starts[points.stop]], self._tries
        tries = Tries(every.values[rows], every.bad[rows], every.seconds[rows], 0 * rows, 1)
        ways = {"work": [True], "duration": [False], None: [True, False]}[self.about.fixed]
        better = self.about.better or "lower"
        return np.concatenate([long_run(tries, better, fixed_work=way).value for way in ways])

    @cached_property
    def _by_point(self) -> tuple[Ints, Ints]:
        return np.argsort(self.point_of_run, kind="stable"), np.r_[0, np.cumsum(self.tried)]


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
