"""Adaptive repetition: how many runs each configuration should have, given those that it has.

Each round owns a fixed range of block numbers, and is planned from the blocks before that range
alone. So the plan of a round is the same however much of it has been run. All configurations go
through the rounds together, as a rare slow run in one is a reason to doubt the others.
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from varimap.design.samples import SLOT, Samples, slot_counts
from varimap.design.slots import Want
from varimap.models.stats.groups import Floats, Groups, Ints, ratio
from varimap.models.stopping import (
    Precision,
    further_runs,
    interval_precision,
    mixture_precision,
)
from varimap.study.repeat import Repeat
from varimap.study.statistic import quantile_level

Outcome = Literal["reached", "capped", "failed", "unfinished"]
# The least growth of the second round, the third, and so on. It rises, to keep the rounds few.
_LEAST_GROWTH = np.array([1.3, 1.3, 1.5, 2.0])


class Decision(NamedTuple):
    want: Want
    outcome: Outcome


class StoppingRule:
    """`metric` is the one that `repeat` means, and `keys` are the factors that runs report.

    `compute` adds computed metrics. It sees only the rows that a decision may rest on.
    `better` is the metric's direction, without which a bad run has no value to count as.
    """

    def __init__(
        self,
        repeat: Repeat,
        metric: str,
        keys: Sequence[str] = (),
        compute: Callable[[pd.DataFrame], pd.DataFrame] = lambda rows: rows,
        better: str | None = None,
    ) -> None:
        self.compute, self.better = compute, better
        self.repeat, self.metric, self.keys = repeat, metric, keys
        self.target = repeat.precision or 0

    def decide(self, ids: Sequence[str], rows: pd.DataFrame) -> dict[str, Decision]:
        """`rows` has the results of one system and campaign, with a `.configuration` column."""
        repeat, index = self.repeat, pd.Index(list(ids), dtype="str")
        rows = rows[rows[SLOT[0]].isin(index)]
        have = slot_counts(rows, index)
        if (have < repeat.least).any():
            return dict.fromkeys(
                ids, Decision(Want(repeat.least, repeat.first_blocks), "unfinished")
            )
        if rows.empty:
            return {}
        number = int(self._round_numbers(rows).max())
        if number > 1:
            planned = self._round(number, index, rows)
            if (have < np.array([each.want.runs for each in planned.values()])).any():
                return planned
        return self._round(number + 1, index, rows)

    def _round_numbers(self, rows: pd.DataFrame) -> "pd.Series[int]":
        starts = [1]
        while starts[-1] <= rows["block"].max():
            starts.append(self.blocks_of(len(starts) + 1).start)
        return pd.Series(np.searchsorted(starts, rows["block"].to_numpy(int), "right"), rows.index)

    def blocks_of(self, number: int) -> range:
        """The block numbers that a round may use. The `blocks` rule widens its rounds."""
        shares = [1, 3, *[8] * number] if self.repeat.rule == "blocks" else [1] * number
        width = self.repeat.first_blocks
        return range(width * sum(shares[: number - 1]) + 1, width * sum(shares[:number]) + 1)

    def samples(self, rows: pd.DataFrame) -> Samples:
        return Samples(rows, self.metric, self.keys, self.better)

    def precisions(self, samples: Samples) -> list[Precision]:
        """One for each of `repeat.statistics`."""
        groups, names = samples.groups, self.repeat.statistics
        if self.repeat.rule == "mixture":
            return mixture_precision(groups, [quantile_level(name) or 0.5 for name in names])
        if self.repeat.rule == "steady_state":
            groups = Groups(groups.values, groups.group, groups.size)
        return [interval_precision(groups, quantile_level(name) or name) for name in names]

    def wanted_growth(self, rows: pd.DataFrame, ids: "pd.Index[str]", blocks: int) -> Floats:
        """By what factor each configuration's runs should grow, in a round of so many blocks."""
        samples, have = self.samples(rows), slot_counts(rows, ids)
        own_rounds = self._round_numbers(rows).groupby(rows[SLOT[0]])
        so_far = own_rounds.nunique().reindex(samples.owner).to_numpy(int)
        least_growth = _LEAST_GROWTH[np.minimum(so_far, len(_LEAST_GROWTH)) - 1]
        growth = np.ones(samples.groups.size)
        for now in self.precisions(samples) if len(growth) else ():
            wanted = further_runs(now, self.target, blocks, least_growth)
            growth = np.maximum(growth, np.where(now.reach <= self.target, 1, wanted))
        return np.maximum(samples.largest(growth, ids), ratio(self.repeat.fewest(len(ids)), have))

    def _round(self, number: int, ids: "pd.Index[str]", rows: pd.DataFrame) -> dict[str, Decision]:
        """What the rounds before `number` call for in that round."""
        blocks, most = self.blocks_of(number), self.repeat.most
        rows = self.compute(rows[rows["block"] < blocks.start]).reset_index(drop=True)
        have, factor = slot_counts(rows, ids), self.wanted_growth(rows, ids, len(blocks))
        numbers = self._round_numbers(rows)
        own_rounds = numbers.groupby(rows[SLOT[0]])
        # A configuration is given up only when a whole round gave no value, not for a single
        # failure.
        recent = rows[numbers == own_rounds.transform("max")]
        failed = ~ids.isin(Samples(recent, self.metric).owner)
        failed = np.isnan(factor) | (failed & (factor > 1) & (have < most))
        total = np.where(failed, have, np.ceil(have * np.nan_to_num(factor) - 1e-9))
        # Close to `max_runs`, go all the way: the few runs left would not be worth another round.
        total = np.where((total > have) & (total > 0.85 * most), most, total).astype(np.intp)
        added = np.maximum(total - have, 0)
        used = self._new_blocks(rows, ids, added, len(blocks))
        outcomes = np.select(
            [failed, factor == 1, added == 0], ["failed", "reached", "capped"], "unfinished"
        )
        return {
            key: Decision(Want(runs, blocks.start + count - 1, blocks.start), outcome)
            for key, runs, count, outcome in zip(
                ids, (have + added).tolist(), used.tolist(), outcomes.tolist(), strict=True
            )
        }

    @staticmethod
    def _new_blocks(rows: pd.DataFrame, ids: "pd.Index[str]", added: Ints, most: int) -> Ints:
        """As many as keep the blocks at their present size, if the round has that many."""
        sizes = rows.drop_duplicates(SLOT).groupby(SLOT[:2]).size()
        size = (sizes**2).groupby(level=0).sum() / sizes.groupby(level=0).sum()
        usual = size.reindex(ids, fill_value=1).to_numpy(float)
        return np.asarray(np.clip(np.ceil(added / usual), 1, most), dtype=np.intp)
