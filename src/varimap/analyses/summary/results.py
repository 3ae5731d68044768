"""One metric's part of a summary, and the configurations that are picked out of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from varimap.analyses.folder import Folder
from varimap.analyses.summary.ranking import Contest, contests, spread_to_rank_by
from varimap.analyses.wording import spoken
from varimap.figures.axes import setting_text
from varimap.figures.views import Surface
from varimap.models.stats.drift import Drift
from varimap.models.stats.groups import Ints
from varimap.study.fields import Better
from varimap.study.statistic import statistic_name, statistic_unit
from varimap.tables.runs import Layout

BAD_SHARES = ["failed_share", "timed_out_share"]


@dataclass(frozen=True)
class MetricSummary:
    name: str
    layout: Layout
    points: pd.DataFrame
    numbers: pd.DataFrame
    """The columns of `summary.csv` after the factors, with a row for each of `points`."""
    missing: int
    """Successful runs that gave no value."""
    all_runs: tuple[int, int, int]
    """How many runs were tried, failed and timed out. A run with several results counts once."""
    spreads_differ: bool
    """Whether the configurations' variability differs by more than chance."""
    timed: bool
    drift: Drift | None
    examples: list[dict[str, Any]]

    @classmethod
    def load_all(cls, folder: Folder) -> list["MetricSummary"]:
        layout, points, summaries = folder.layout, folder.read("points"), []
        for number, facts in enumerate(folder.facts("metrics")):
            if drift := facts["drift"]:
                arrays = {key: np.array(drift[key]) for key in ("times", "levels", "errors")}
                facts["drift"] = Drift(**drift | arrays)
            numbers = folder.read(f"numbers-{number}")
            points = points.reindex(numbers.index)  # Parquet keeps no rows without columns
            summaries.append(cls(layout=layout, points=points, numbers=numbers, **facts))
        return summaries

    @property
    def label(self) -> str:
        return spoken(self.name)

    @property
    def unit(self) -> str:
        return self.layout.metrics[self.name].unit

    @property
    def better(self) -> Better | None:
        return self.layout.metrics[self.name].better

    @property
    def spread(self) -> str | None:
        """The measure of variability that suits: `cv`, `std` if there are negative values."""
        return spread_to_rank_by(self.numbers) if self.numbers["std"].count() else None

    @cached_property
    def contests(self) -> list[Contest]:
        return contests(self.numbers, self.better, self.points, self.layout.result_keys)

    @cached_property
    def troubled(self) -> list[int]:
        """The rows that had a bad run."""
        return self.numbers.index[self.numbers[BAD_SHARES].sum(axis=1) > 0].tolist()

    @property
    def level(self) -> str:
        """What to draw: with bad runs, the mean would flatter the settings that have them."""
        return "long_run" if self.troubled and self.better else "mean"

    def bad_share(self, row: int) -> float:
        return float(sum(self.numbers[name].iloc[row] for name in BAD_SHARES))

    def tally(self, row: int) -> tuple[int, int, int]:
        tried = int(self.numbers["tries"].iloc[row])
        failed, late = (round(tried * self.numbers[name].iloc[row]) for name in BAD_SHARES)
        return tried, failed, late

    def surface(self, statistic: str) -> Surface:
        value, lower, upper = (
            self.numbers[statistic + end].to_numpy() for end in ("", "_lower", "_upper")
        )
        levels = {"mean": f"mean {self.label}", "long_run": f"{self.label} in the long run"}
        name = levels.get(statistic) or f"{statistic_name(statistic)} of {self.label}"
        unit = statistic_unit(statistic, self.unit)
        return Surface(self.points, self.layout.factors, value, name, unit, lower, upper)

    def setting(self, row: int) -> str:
        """The factors that vary, at one configuration."""
        varied = [name for name in self.points if self.points[name].nunique(dropna=False) > 1]
        levels = {name: self.points[name].iloc[row] for name in varied}
        return setting_text(levels, self.layout.factors)


def examples(numbers: pd.DataFrame, best: Ints) -> list[tuple[str, int]]:
    """A few configurations whose distributions are worth a look, and why."""
    spread = numbers[spread_to_rank_by(numbers)][numbers["runs"] >= 5].dropna()
    order = spread.sort_values(kind="stable").index.tolist()
    if len(order) <= 6:
        return [("", row) for row in sorted(order)]
    picks = {order[0]: "steadiest", order[len(order) // 2]: "typical", order[-1]: "most variable"}
    if len(best) and best[0] in spread.index:
        picks.setdefault(int(best[0]), "best")
    return [(role, row) for row, role in picks.items()]
