"""What the two analyses share: a fit to each configuration's runs, spread over jobs."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from varimap.analyses.base import Analysis, Inputs
from varimap.analyses.configurations import Configurations
from varimap.analyses.model import State
from varimap.analyses.result import Result
from varimap.counting import counted
from varimap.figures.labels import setting_text
from varimap.models.stats.groups import Floats, Ints
from varimap.tables.runs import Factor, TableSchema

FEWEST_RUNS = 20
FEWEST_VALUES = 4
TOO_FEW_RUNS, TOO_FEW_VALUES = "too few runs", "too few distinct values"
REASONS = {
    TOO_FEW_RUNS: f"fewer than {FEWEST_RUNS} runs, which is too few to show a distribution",
    TOO_FEW_VALUES: f"fewer than {FEWEST_VALUES} distinct values, as from a constant or a coarse "
    "timer",
}
SECONDS_A_JOB = 25
MOST_JOBS = 200
BLOCK_LEVEL = 0.01

Rows = dict[str, list[dict[str, Any]]]
"""Rows for each of several tables."""


@dataclass(frozen=True)
class Observed:
    """One configuration's values of the metric."""

    values: Floats
    blocks: Ints | None

    @property
    def obstacle(self) -> str | None:
        """Why nothing can be fitted, as a key of `REASONS`."""
        if len(self.values) < FEWEST_RUNS:
            return TOO_FEW_RUNS
        return TOO_FEW_VALUES if len(np.unique(self.values)) < FEWEST_VALUES else None

    @property
    def blocks_differ(self) -> bool | None:
        """By Kruskal and Wallis's test. None unless there are blocks of several runs."""
        from scipy.stats import kruskal

        labels = np.unique([] if self.blocks is None else self.blocks)
        if not 2 <= len(labels) <= len(self.values) / 2:
            return None
        test = kruskal(*(self.values[self.blocks == label] for label in labels))
        return bool(test.pvalue < BLOCK_LEVEL)


def observed(configurations: Configurations, metric: str) -> Iterator[Observed]:
    groups = configurations.groups(metric)
    for rows in np.split(np.argsort(groups.group, kind="stable"), np.cumsum(groups.count)[:-1]):
        yield Observed(groups.values[rows], None if groups.block is None else groups.block[rows])


class EachConfiguration(Analysis):
    """An analysis whose work on one configuration needs no other."""

    metric: str | None = None
    """The metric to describe. Left out: the experiment's first."""

    seconds_a_run: ClassVar[float]
    """Roughly what fitting costs. It only decides how many jobs there are."""
    tables: ClassVar[tuple[str, ...]]
    """The tables that `describe` gives rows for."""

    @classmethod
    def effort(cls, schema: TableSchema) -> float:
        """Roughly the seconds that all the fits take."""
        fitted = schema.configurations if schema.runs >= FEWEST_RUNS else 0
        return fitted * (schema.runs + 50) * cls.seconds_a_run

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        schemas[self.experiment].metric(self.metric)

    def parts(self, schemas: Mapping[str, TableSchema]) -> int:
        schema = schemas[self.experiment]
        jobs = min(math.ceil(self.effort(schema) / SECONDS_A_JOB), schema.configurations, MOST_JOBS)
        return jobs if jobs > 1 else 0

    def describe(self, sample: Observed, seed: int) -> Rows:
        """Rows of `tables` for a sample that has no obstacle."""
        raise NotImplementedError

    def run_part(self, inputs: Inputs, part: int, parts: int) -> State:
        runs = inputs.runs()
        samples = list(observed(Configurations(runs), runs.schema.metric(self.metric)))
        return self._described(samples, range(part, len(samples), parts), inputs.seed)

    def _described(self, samples: list[Observed], numbers: range, seed: int) -> Rows:
        rows: Rows = {name: [] for name in self.tables}
        for number in numbers:
            if not samples[number].obstacle:
                for name, found in self.describe(samples[number], seed).items():
                    rows[name] += [{"number": number, **row} for row in found]
        return rows

    def gathered(self, inputs: Inputs, samples: list[Observed]) -> dict[str, pd.DataFrame]:
        """Each of `tables`, indexed by configuration. Without parts, the work is done here."""
        shares = inputs.parts or [self._described(samples, range(len(samples)), inputs.seed)]
        rows = {name: [row for share in shares for row in share[name]] for name in self.tables}
        return {
            name: pd.DataFrame(found).set_index("number").sort_index(kind="stable")
            for name, found in rows.items()
        }


def why_none(obstacles: list[str], reasons: Mapping[str, str]) -> str:
    """For `NotEnoughData`, when every configuration has an obstacle."""
    causes = [reasons[key] for key in dict.fromkeys(obstacles)]
    return f"Nothing was fitted: every configuration has {', or '.join(causes)}."


@dataclass(frozen=True)
class Names:
    """Words for configurations, which are given by their numbers."""

    points: pd.DataFrame
    factors: Mapping[str, Factor]

    def of(self, number: int) -> str:
        """Its settings. Empty if there are no factors."""
        if not self.factors:
            return ""
        return setting_text(self.points.iloc[[number]].to_dict("records")[0], self.factors)

    def which(self, chosen: "pd.Series[Any]") -> str:
        """`3 of 40 configurations (such as threads = 8)`, from a truth value for each."""
        if len(chosen) == 1:
            return "the one configuration"
        first = self.of(int(np.argmax(chosen)))
        example = first if chosen.sum() == 1 else f"such as {first}"
        return f"{chosen.sum():,} of {counted(len(chosen), 'configuration')} ({example})"


def warn_of_blocks(result: Result, names: Names, table: pd.DataFrame, consequence: str) -> None:
    """Warn if blocks differ in more configurations than chance explains."""
    from scipy.stats import binom

    tested = table["blocks_differ"].notna().sum()
    differ = table["blocks_differ"].fillna(False).astype(bool)
    if binom.sf(differ.sum() - 1, tested, BLOCK_LEVEL) < 0.05:
        result.warn(f"The blocks differ in {names.which(differ)}. {consequence}")
