"""One metric's statistics in each configuration, and the configurations that stand out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from varimap.analyses.configurations import Configurations, Tally, beside, group_numbers
from varimap.analyses.summary.ranking import (
    AVERAGED,
    RISK,
    Ranking,
    long_run_columns,
    rankings,
    spread_to_rank_by,
)
from varimap.analyses.wording import spoken
from varimap.figures.labels import setting_text
from varimap.figures.views import Surface
from varimap.models.stats.blocks import Blocks
from varimap.models.stats.drift import Drift, find_drift
from varimap.models.stats.groups import Floats, Groups, Ints
from varimap.models.stats.intervals import Intervals
from varimap.models.stats.spreads import log_spreads
from varimap.study.fields import Better
from varimap.study.statistic import statistic_name, statistic_unit
from varimap.tables.runs import Runs, TableSchema

BAD_SHARES = ["failed_share", "timed_out_share"]


class Example(NamedTuple):
    """A configuration whose distribution is drawn."""

    row: int
    why: str = ""


@dataclass(frozen=True)
class MetricSummary:
    name: str
    schema: TableSchema
    configurations: Configurations
    numbers: pd.DataFrame
    """The columns of `summary.csv` after the factors, with a row for each of `points`."""
    elapsed: Floats
    """For each try, the seconds since the first of its system and campaign; NaN if undated."""

    @property
    def points(self) -> pd.DataFrame:
        return self.configurations.points

    @property
    def groups(self) -> Groups:
        return self.configurations.groups(self.name)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Its rows of `summary.csv`."""
        return beside(self.points, self.numbers.drop(columns=[RISK, AVERAGED]))

    @property
    def label(self) -> str:
        return spoken(self.name)

    @property
    def unit(self) -> str:
        return self.schema.metrics[self.name].unit

    @property
    def better(self) -> Better | None:
        return self.schema.metrics[self.name].better

    @cached_property
    def spread(self) -> str | None:
        """`cv`; `std` if there are negative values; None if no configuration has two runs."""
        return spread_to_rank_by(self.numbers) if self.numbers["std"].count() else None

    @cached_property
    def spreads_differ(self) -> bool:
        """Whether the configurations' variability differs by more than chance."""
        return log_spreads(self.groups, relative=spread_to_rank_by(self.numbers) == "cv").differ()

    @cached_property
    def drift(self) -> Drift | None:
        return find_drift(self.groups, self.elapsed[self.groups.kept])

    @property
    def missing(self) -> int:
        """How many successful runs gave no value, in a kind of result that ever has one."""
        frame, kept = self.configurations.frame, self.groups.kept
        kind = group_numbers(frame, [key for key in self.schema.result_keys if key in frame])
        lacking = ~kept & ~self.configurations.bad & np.isin(kind, kind[kept])
        return int(frame["run"][lacking].nunique())

    @cached_property
    def rankings(self) -> list[Ranking]:
        return rankings(self.numbers, self.better, self.points, self.schema.result_keys)

    @cached_property
    def shortlist(self) -> Ints:
        """The rows on the shortlist of any ranking."""
        lists = (each.shortlist for each in self.rankings)
        return np.concatenate([np.empty(0, dtype=np.intp), *lists])

    @cached_property
    def with_bad_runs(self) -> list[int]:
        """The rows that had a bad run."""
        return self.numbers.index[self.numbers[BAD_SHARES].sum(axis=1) > 0].tolist()

    @property
    def level(self) -> str:
        """The column to draw. The mean of finished runs would flatter settings that often fail."""
        return "long_run" if self.with_bad_runs and self.better else "mean"

    def bad_share(self, row: int) -> float:
        return float(sum(self.numbers[name].iloc[row] for name in BAD_SHARES))

    def tally(self, row: int) -> list[int]:
        """How many of one configuration's runs were tried, failed and timed out."""
        return [int(counts[row]) for counts in self.configurations.tally]

    def overall_tally(self) -> list[int]:
        """The same for all configurations. A run with several results counts once."""
        runs = self.configurations.frame[["run", "status"]].drop_duplicates("run")
        return [int(count[0]) for count in Tally.of(runs, np.zeros(len(runs), dtype=np.intp), 1)]

    def surface(self, statistic: str) -> Surface:
        value, lower, upper = (
            self.numbers[statistic + end].to_numpy() for end in ("", "_lower", "_upper")
        )
        levels = {"mean": f"mean {self.label}", "long_run": f"{self.label} in the long run"}
        name = levels.get(statistic) or f"{statistic_name(statistic)} of {self.label}"
        unit = statistic_unit(statistic, self.unit)
        return Surface(self.points, self.schema.factors, value, name, unit, lower, upper)

    def setting(self, row: int) -> str:
        """The factors that vary, at one configuration."""
        varied = [name for name in self.points if self.points[name].nunique(dropna=False) > 1]
        levels = {name: self.points[name].iloc[row] for name in varied}
        return setting_text(levels, self.schema.factors)

    def examples(self) -> list[Example]:
        """Those with five runs or more; among many, the steadiest, typical, worst and best."""
        spread = self.numbers[spread_to_rank_by(self.numbers)][self.numbers["runs"] >= 5].dropna()
        order = spread.sort_values(kind="stable").index.tolist()
        if len(order) <= 6:
            return [Example(row) for row in sorted(order)]
        typical = order[len(order) // 2]
        picks = {order[0]: "steadiest", typical: "typical", order[-1]: "most variable"}
        if len(self.shortlist) and self.shortlist[0] in spread.index:
            picks.setdefault(int(self.shortlist[0]), "best")
        return [Example(row, why) for row, why in picks.items()]


def summarise(tries: Runs, metrics: list[str], quantiles: list[float]) -> list[MetricSummary]:
    """A summary of each of `metrics` for which some run gave a value."""
    configurations, elapsed = Configurations(tries), _elapsed(tries.frame)
    tally = configurations.tally
    reliability = {
        "tries": tally.tried,
        "failed_share": tally.failed / tally.tried,
        "timed_out_share": tally.timed_out / tally.tried,
        RISK: configurations.risks,
    }
    summaries = []
    for name in metrics:
        metric, groups = tries.schema.metrics[name], configurations.groups(name)
        if groups.count.any():
            columns = {"metric": name, "unit": metric.unit, **_statistics(groups, quantiles)}
            columns |= reliability | long_run_columns(configurations.tries(name), metric, columns)
            numbers = pd.DataFrame(columns)
            summaries.append(MetricSummary(name, tries.schema, configurations, numbers, elapsed))
    return summaries


def _statistics(groups: Groups, quantiles: list[float]) -> dict[str, Any]:
    intervals = Intervals(groups)
    estimates = {
        "mean": (groups.mean, intervals.mean()),
        "median": (groups.quantile(0.5), intervals.quantile(0.5)),
        "std": (groups.std, intervals.std()),
        "cv": (groups.cv, intervals.cv()),
    }
    for level in sorted(set(quantiles)):
        estimates[f"q{level:.12g}"] = groups.quantile(level), intervals.quantile(level)
    blocks = [None] * groups.size if groups.block is None else Blocks(groups).count
    columns: dict[str, Any] = {"runs": groups.count, "blocks": pd.array(blocks, dtype="Int64")}
    for name, (value, (lower, upper)) in estimates.items():
        columns |= {name: value, f"{name}_lower": lower, f"{name}_upper": upper}
    return columns | {"min": groups.quantile(0), "max": groups.quantile(1)}


def _elapsed(frame: pd.DataFrame) -> Floats:
    first = frame["started"].groupby(group_numbers(frame, ["system", "campaign"])).transform("min")
    return np.asarray((frame["started"] - first).dt.total_seconds(), dtype=np.float64)
