"""The two sides of a comparison, lined up configuration by configuration."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from varimap.analyses.configurations import Configurations, Tally, group_numbers
from varimap.models.stats.groups import Groups, Ints
from varimap.tables.runs import Runs, TableSchema

PAIR, RISK = ".pair", ".risk"
_SIDE = ".side"


class Pair(NamedTuple):
    """Two levels to compare, and the tries among which to find them. Those have a `RISK` column."""

    rows: pd.DataFrame
    baseline: Any
    candidate: Any


class Sides:
    """The tries of all pairs. `PAIR` numbers them like a factor, so that all are judged at once.

    `finished`, `tallies` and `risks` each hold the baseline's, then the candidate's.
    """

    def __init__(
        self, pairs: list[Pair], between: str, matched: list[str], schema: TableSchema, metric: str
    ) -> None:
        frame = pd.concat(
            rows[rows[between] == level].assign(**{PAIR: number, _SIDE: side})
            for number, (rows, *levels) in enumerate(pairs)
            for side, level in enumerate(levels)
        )
        both = schema.model_copy(update={"factors": dict.fromkeys([PAIR, *matched])})
        configurations = Configurations(Runs(frame, both))
        self.points, self.size = configurations.points, len(configurations)
        self.name, self.metric = metric, schema.metrics[metric]
        group = configurations.of_run + self.size * frame[_SIDE].to_numpy()
        tries = configurations.tries(metric)
        block = _stretches(frame) if tries.block is None else tries.block
        self.tries = replace(tries, group=group, size=2 * self.size, block=block)
        """The baseline's groups, then the candidate's."""
        self.configuration = np.tile(np.arange(self.size), 2)
        """For each of those groups, its row in `points`."""
        self.finished = self.split(self.tries.finished(self.tries.values))
        counts = np.reshape(Tally.of(frame, group, 2 * self.size), (3, 2, self.size))
        self.tallies = [Tally(*counts[:, side]) for side in (0, 1)]
        self.risks = Groups(frame[RISK], group, 2 * self.size).quantile(1).reshape(2, -1)

    def split(self, groups: Groups) -> list[Groups]:
        second = groups.group >= self.size
        return [
            Groups(
                groups.values[rows],
                groups.group[rows] % self.size,
                self.size,
                None if groups.block is None else groups.block[rows],
            )
            for rows in (~second, second)
        ]


def _stretches(frame: pd.DataFrame) -> Ints | None:
    """Blocks for a table that has none: one if the sides' runs took turns, and else one a side."""
    if frame["started"].isna().any():
        return None
    when = frame["started"].groupby(frame[PAIR].to_numpy()).rank(pct=True)
    middles = when.groupby([frame[PAIR].to_numpy(), frame[_SIDE].to_numpy()]).transform("mean")
    apart = (middles - 0.5).abs().groupby(frame[PAIR].to_numpy()).transform("max") > 0.1
    return group_numbers(frame.assign(block=frame[_SIDE].to_numpy() * apart.to_numpy()), ["block"])
