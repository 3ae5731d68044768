"""An experiment's budget: what the journal says is spent, and what each job may spend."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from varimap.design.base import Configuration
from varimap.design.budget import affordable
from varimap.design.jobs import Job
from varimap.design.samples import slot_counts
from varimap.design.slots import Missing
from varimap.errors import InputError
from varimap.models.stats.groups import Floats
from varimap.run.recorded import RecordedRuns
from varimap.study.budget import Budget


class Spending:
    """Amounts are in seconds or, for a budget in node-hours, in node-seconds."""

    def __init__(
        self,
        recorded: RecordedRuns,
        budget: Budget,
        configurations: Mapping[str, Configuration],
        seconds: Floats,
    ) -> None:
        """`seconds` is how long a run of each configuration is expected to take."""
        self.recorded, self.budget = recorded, budget
        self._configurations, self._seconds = configurations, seconds

    def rate(self, configuration: Configuration) -> int:
        """What a second of its runs costs."""
        if self.budget.time:
            return 1
        workload = self.recorded.workload
        try:
            return workload.shape(workload.values(configuration)).nodes or 1
        except InputError:  # measured once, but no longer a valid setting
            return 1

    @cached_property
    def spent(self) -> float:
        """On this system and in this campaign, by every try, in the design or not."""
        recorded, rows = self.recorded, self.recorded.ledger.rows
        rows = rows[recorded.is_here(rows)]
        # A run on each node has a record for each, numbered after a dot.
        tries = rows[~rows["run"].str.replace(r"\.\d+$", "", regex=True).duplicated()]
        seconds = tries.groupby(".configuration")[".elapsed"].sum()
        if self.budget.time:
            return float(seconds.sum())
        factors = recorded.recorded_factors(seconds.index)
        return float(sum(self.rate(each) * seconds[key] for key, each in factors.items()))

    @property
    def left(self) -> float:
        return self.budget.seconds - self.spent

    @cached_property
    def costs(self) -> Floats:
        """Of one run of each configuration; NaN until there are runs to judge by."""
        rates = [self.rate(each) for each in self._configurations.values()]
        return self._seconds * rates

    def affordable(self, missing: Missing, done: pd.DataFrame) -> Missing:
        recorded = self.recorded
        have = slot_counts(done, pd.Index(list(self._configurations), dtype="str"))
        seed = f"{recorded.session.source.study.seed} {recorded.workload.recipe}"
        return affordable(missing, have, self.costs, self.left, self.budget.seconds, seed)

    def allowances(self, jobs: list[Job]) -> list[float]:
        """What is left, shared out by the jobs' expected costs. Jobs may well run side by side."""
        costs = np.maximum(np.nan_to_num(self.costs, nan=1), 1e-9)
        needs = [sum(costs[order].sum() for _, order in job.passes) for job in jobs]
        return [float(self.left * need / sum(needs)) for need in needs]
