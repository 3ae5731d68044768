"""One system's runs, laid out by configuration and day."""

from functools import cached_property

import numpy as np
import pandas as pd

from varimap.analyses.configurations import Configurations
from varimap.analyses.wording import percent, spoken
from varimap.figures.labels import setting_text
from varimap.models.days.usual import usual_level
from varimap.models.stats.groups import Floats, Ints, ratio
from varimap.tables.runs import Runs


class Diary:
    """A cost is the logarithm of the metric, with its sign such that more is worse.

    `tries` has the column `.local`, each one's start on the clock of the chosen time zone.
    """

    def __init__(self, tries: Runs, metric: str) -> None:
        frame, self.about = tries.frame, tries.schema.metrics[metric]
        self.system, self.label = str(frame["system"].iloc[0]), spoken(metric)
        self.sign = 1 if self.about.better == "lower" else -1
        configurations = Configurations(tries)
        self.settings, self.series = configurations.points, configurations.of_run
        varying = [n for n, column in self.settings.items() if column.nunique(dropna=False) > 1]
        records = self.settings[varying].to_dict("records") if varying else [{}]
        self.names = [setting_text(each, tries.schema.factors) or self.label for each in records]
        dates, self.day = np.unique(frame[".local"].to_numpy("datetime64[D]"), return_inverse=True)
        self.dates: Ints = dates.astype(np.intp)
        """The days with runs, counted from 1970. `day` and `series` place each try."""
        self.days = np.datetime_as_string(dates)
        self.hour: Ints = frame[".local"].dt.hour.to_numpy(dtype=np.intp)
        self.is_bad = configurations.bad
        values = frame[metric].to_numpy(dtype=float, na_value=np.nan)
        self.run_costs: Floats = self.sign * np.log(np.where(self.is_bad, np.nan, values))
        self.tried, self.bad, self.timed_out = (
            self._by_cell(each).astype(np.intp)
            for each in (np.ones(len(frame)), self.is_bad, frame["status"] == "timeout")
        )
        self.costs = ratio(self._by_cell(np.nan_to_num(self.run_costs)), self.tried - self.bad)
        """The mean of each configuration's finished runs on each day."""

    @cached_property
    def usual(self) -> Floats:
        return np.array([usual_level(row) for row in self.costs])

    @cached_property
    def excess(self) -> Floats:
        return self.costs - self.usual

    def value(self, cost: Floats | float) -> Floats:
        """A cost as the metric, or a difference of costs as the metric's ratio."""
        return np.asarray(np.exp(self.sign * cost))

    def bounds(self, size: float, lower: float, upper: float) -> dict[str, float]:
        """A difference of costs and its interval, as ratios of the metric."""
        ends = sorted(float(self.value(each)) for each in (lower, upper))
        return {"ratio": float(self.value(size)), "lower": ends[0], "upper": ends[1]}

    def _by_cell(self, weights: "np.ndarray | pd.Series[bool]") -> Floats:
        shape = len(self.settings), len(self.dates)
        cell = self.series * shape[1] + self.day
        return np.bincount(cell, weights, shape[0] * shape[1]).reshape(shape).astype(float)


def moved(times: float) -> str:
    """A ratio in words: `12% lower`, `3.1 times as high`."""
    if times >= 2:
        return f"{times:,.1f} times as high"
    return f"{percent(min(abs(times - 1), 0.99))} {'higher' if times > 1 else 'lower'}"


def interval(lower: float, upper: float) -> str:
    ends = (("+" if each > 1 else "") + percent(each - 1) for each in (lower, upper))
    return f"95% interval {' to '.join(ends)}"
