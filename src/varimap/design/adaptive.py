"""The adaptive design: each round measures the configurations that the map most needs."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field, PrivateAttr, model_validator

from varimap.design.base import Configuration, Design, Space
from varimap.design.candidates import Candidates
from varimap.design.merit import as_stated, over_many_tries
from varimap.design.samples import Samples
from varimap.errors import InputError
from varimap.models.stats.failing import failure_risks
from varimap.models.stats.groups import Floats, Ints
from varimap.study.fields import Count, Metric
from varimap.study.repeat import Share
from varimap.study.statistic import Statistic

ROUND = "design_round"
"""The column of the runs table that says which round chose a run's configuration."""
FEWEST_TO_VALIDATE = 8


class Standing(NamedTuple):
    """How the configurations of a search compare. Each array has an entry for each."""

    long_run: Floats
    """The statistic over many tries, bad ones included."""
    risks: Floats
    """The share of runs that are expected to fail or time out."""
    sign: int

    @property
    def scores(self) -> Floats:
        """`long_run`, where one that fails more often than another is at best middling."""
        if not (known := np.isfinite(self.long_run)).any():
            return self.long_run
        safest, merits = self.risks <= self.risks[known].min(), self.sign * self.long_run
        middling = np.median(merits[known & safest])
        return self.sign * np.where(safest, merits, np.minimum(merits, middling))

    @property
    def order(self) -> Ints:
        """The best first: the most reliable, and of those the best over many tries."""
        return np.lexsort([-self.sign * self.long_run, self.risks, np.isnan(self.long_run)])


class Adaptive(Design):
    """Starts from a small space-filling set, and chooses each further batch from the results."""

    configurations: int = Field(ge=2, le=2000, strict=True)
    """The most configurations to measure, those that fail included."""
    metric: str | None = None
    """The metric to map. By default the experiment's main one."""
    statistic: Statistic = "mean"
    """`mean`, `median`, `std`, `cv`, `iqr`, `min`, `max`, or a quantile such as `p90`."""
    error: Share | None = None
    """Stop early once the map's cross-validated average relative error is this low: `10%`."""
    goal: Literal["min", "max"] | None = None
    """Look for the setting with the lowest or highest statistic, not for the whole map."""
    rounds: Count = 5
    """How many batches share the configurations. Each costs a wait in the queue."""

    _candidates: Candidates | None = PrivateAttr(None)

    @property
    def extreme(self) -> str:
        """The goal as a sentence has it."""
        return "highest" if self.goal == "max" else "lowest"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.goal and self.error:
            raise InputError("give either a `goal` or an `error`; a search has no use for both")
        return self

    def factor_names(self, space: Space) -> list[str]:
        if not space.factors:
            raise InputError("an adaptive design needs factors to choose among")
        if ROUND in space.factors:
            raise InputError(f"its table has a column '{ROUND}' already; rename that factor")
        return list(space.factors)

    def choose(self, space: Space) -> list[Configuration]:
        """All that it may ever measure. `next_round` picks among them."""
        return self.candidates(space).configurations

    def candidates(self, space: Space) -> Candidates:
        if self._candidates is None or self._candidates.space is not space:
            self._candidates = Candidates(space)
        return self._candidates

    def totals(self, space: Space) -> list[int]:
        """The configurations measured by the end of each round. They grow by a steady factor."""
        count = min(self.configurations, len(self.choose(space)))
        first = min(max(3 * len(space.factors), 5, count // 20), (count + 1) // 2)
        steps = np.geomspace(count, first, self.rounds).round().astype(int)
        return sorted(set(steps.tolist()))

    def samples(self, rows: pd.DataFrame, metric: str, keys: Sequence[str]) -> Samples:
        """A search counts the bad runs too."""
        return Samples(rows, metric, keys, {None: None, "min": "lower", "max": "higher"}[self.goal])

    def values(self, samples: Samples, ids: Sequence[str]) -> Floats:
        """Each configuration's statistic of the runs that finished; NaN where it has none."""
        return _averaged(as_stated(self.statistic)(samples.tries), samples, ids)

    def standing(
        self, space: Space, samples: Samples, measured: Mapping[str, Configuration], metric: Metric
    ) -> Standing:
        """For a design with a `goal`. `measured` has the configurations by their ids."""
        sign, tries, ids = 1 if self.goal == "max" else -1, samples.tries, pd.Index(list(measured))
        long_run = over_many_tries(self.statistic, metric, sign)(tries)
        risks = np.zeros(len(ids))
        if tries.bad.any():
            counts = (np.bincount(tries.group, each).astype(float) for each in (tries.bad, None))
            bad, tried = (np.nan_to_num(samples.largest(n, ids)).astype(np.intp) for n in counts)
            X = self.candidates(space).encoded(list(measured.values()))
            levels = np.column_stack([np.unique(x, return_inverse=True)[1] for x in X.T])
            risks = np.where(tried > 0, failure_risks(levels, bad, tried), 1)
        return Standing(_averaged(long_run, samples, list(ids)), risks, sign)

    def cross_validated_error(
        self, space: Space, measured: Sequence[Configuration], values: Floats
    ) -> float:
        """NaN while too few configurations have a value."""
        from threadpoolctl import threadpool_limits

        from varimap.models.maps.acquisition import cross_validated_error

        candidates, good = self.candidates(space), np.isfinite(values)
        if good.sum() < FEWEST_TO_VALIDATE:
            return np.nan
        X = candidates.encoded(measured)[good]
        with threadpool_limits(1):
            return cross_validated_error(X, values[good], len(candidates.numeric), space.seed)

    def next_round(
        self, space: Space, measured: Sequence[Configuration], values: Floats
    ) -> list[Configuration]:
        """The batch that follows `measured`, which gave `values`. It is empty at the end."""
        total = next((total for total in self.totals(space) if total > len(measured)), None)
        if total is None or (
            self.error and self.cross_validated_error(space, measured, values) <= self.error
        ):
            return []
        from threadpoolctl import threadpool_limits

        from varimap.models.maps.acquisition import next_batch

        candidates = self.candidates(space)
        seen = {frozenset(each.items()) for each in measured}
        pool = [*measured, *(c for c in self.choose(space) if frozenset(c.items()) not in seen)]
        X = candidates.encoded(pool)
        points, numbers = candidates.in_unit_cube(X), X[:, : len(candidates.numeric)]
        direction = {None: 0, "min": -1, "max": 1}[self.goal]
        # One thread: sums then add up in one order, whatever the machine's core count.
        with threadpool_limits(1):
            rows = next_batch(points, numbers, values, total - len(measured), space.seed, direction)
        return [pool[row] for row in rows]


def _averaged(of_series: Floats, samples: Samples, ids: Sequence[str]) -> Floats:
    """Where a run reports several results, their geometric mean if all are positive."""
    found = pd.Series(of_series, samples.owner).dropna()
    means = found.groupby(level=0).mean()
    if not found.index.is_unique and (found > 0).all():
        means = found.transform(np.log).groupby(level=0).mean().transform(np.exp)
    return np.asarray(means.reindex(list(ids)), dtype=float)
