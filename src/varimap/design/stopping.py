"""Adaptive repetition: how many runs each configuration should have, given those that it has.

Each round owns a fixed range of block numbers, and is planned from the blocks before that range
alone. So the plan of a round is the same however much of it has been run.
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from varimap.design.samples import SLOT, Samples, slot_counts
from varimap.design.slots import Want
from varimap.models.stats.groups import Groups, Ints
from varimap.models.stats.stopping import (
    Precision,
    further_runs,
    interval_precision,
    mixture_precision,
)
from varimap.study.repeat import Repeat
from varimap.study.statistic import quantile_level

Outcome = Literal["reached", "capped", "failed", "unfinished"]
# The least growth of the second round, the third, and so on. It rises, to keep the rounds few.
_LEAST_GROWTH = (1.3, 1.3, 1.5, 2.0)


class Decision(NamedTuple):
    want: Want
    outcome: Outcome


class StoppingRule:
    """`metric` is the one that `repeat` means, and `keys` are the factors that runs report.

    `compute` adds computed metrics. It sees only the rows that a decision may rest on.
    """

    def __init__(
        self,
        repeat: Repeat,
        metric: str,
        keys: Sequence[str] = (),
        compute: Callable[[pd.DataFrame], pd.DataFrame] = lambda rows: rows,
    ) -> None:
        assert repeat.precision
        self.compute = compute
        self.repeat, self.target, self.metric, self.keys = repeat, repeat.precision, metric, keys

    def decide(self, ids: Sequence[str], rows: pd.DataFrame) -> dict[str, Decision]:
        """`rows` has the results of one system and campaign, with a `.configuration` column."""
        repeat, index = self.repeat, pd.Index(list(ids), dtype="str")
        rows = rows[rows[SLOT[0]].isin(index)]
        have = slot_counts(rows, index)
        last_block = rows.groupby(SLOT[0])["block"].max().reindex(index, fill_value=1).to_numpy(int)
        first = Decision(Want(repeat.least, repeat.first_blocks), "unfinished")
        decisions, begun, number = dict.fromkeys(ids, first), have >= repeat.least, 1
        while begun.any():
            latest = begun & (last_block <= self.blocks_of(number)[-1])
            now, begun = index[latest], begun & ~latest
            if number > 1 and len(now):
                planned = self._round(number, now, rows)
                short = have[latest] < np.array([each.want.runs for each in planned.values()])
                decisions |= {key: planned[key] for key in now[short]}
                now = now[~short]
            if len(now):
                decisions |= self._round(number + 1, now, rows)
            number += 1
        return decisions

    def blocks_of(self, number: int) -> range:
        """The block numbers that a round may use. The `blocks` rule widens its rounds."""
        shares = [1, 3, *[8] * number] if self.repeat.rule == "blocks" else [1] * number
        width = self.repeat.first_blocks
        return range(width * sum(shares[: number - 1]) + 1, width * sum(shares[:number]) + 1)

    def precisions(self, samples: Samples) -> list[Precision]:
        """One for each of `repeat.statistics`."""
        groups, names = samples.groups, self.repeat.statistics
        if self.repeat.rule == "mixture":
            return mixture_precision(groups, [quantile_level(name) or 0.5 for name in names])
        if self.repeat.rule == "steady_state":
            groups = Groups(groups.values, groups.group, groups.size)
        return [interval_precision(groups, quantile_level(name) or name) for name in names]

    def _round(self, number: int, ids: "pd.Index[str]", rows: pd.DataFrame) -> dict[str, Decision]:
        """What the rounds before `number` call for in that round."""
        blocks, most = self.blocks_of(number), self.repeat.most
        rows = self.compute(rows[rows[SLOT[0]].isin(ids) & (rows["block"] < blocks.start)])
        samples, have = Samples(rows, self.metric, self.keys), slot_counts(rows, ids)
        least_growth = _LEAST_GROWTH[min(number - 2, len(_LEAST_GROWTH) - 1)]
        growth = np.ones(samples.groups.size)
        for now in self.precisions(samples) if len(growth) else ():
            wanted = further_runs(now, self.target, len(blocks), least_growth)
            growth = np.maximum(growth, np.where(now.reach <= self.target, 1, wanted))
        factor = samples.largest(growth, ids)
        # One run in many that fails is bad luck. A whole round of them will not get better.
        recent = rows[rows["block"] >= self.blocks_of(number - 1).start]
        failed = ids.isin(recent[SLOT[0]]) & ~ids.isin(Samples(recent, self.metric).owner)
        failed = np.isnan(factor) | (failed & (factor > 1) & (have < most))
        total = np.where(failed, have, np.ceil(have * np.nan_to_num(factor)))
        # A remnant below the cap would not be worth a round of its own.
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
