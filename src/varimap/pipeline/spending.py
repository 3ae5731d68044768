"""An experiment's budget: what the journal says is spent, and what each job may spend."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from varimap.design.base import Configuration
from varimap.design.budget import affordable
from varimap.design.jobs import Job
from varimap.design.samples import slot_counts
from varimap.design.slots import Missing
from varimap.errors import InputError
from varimap.models.stats.groups import Floats
from varimap.study.budget import Budget

if TYPE_CHECKING:
    from varimap.pipeline.measured import Measured


class Spending:
    """Amounts are in seconds or, for a budget in node-hours, in node-seconds."""

    def __init__(self, measured: "Measured", budget: Budget) -> None:
        self.measured, self.budget = measured, budget

    def rate(self, configuration: Configuration) -> int:
        """What a second of its runs costs."""
        if self.budget.time:
            return 1
        workload = self.measured.workload
        try:
            return workload.shape(workload.values(configuration)).nodes or 1
        except InputError:  # measured once, but no longer a valid setting
            return 1

    @cached_property
    def spent(self) -> float:
        """On this system and in this campaign, by every try, in the design or not."""
        measured, rows = self.measured, self.measured.ledger.rows
        rows = rows[measured.is_here(rows)]
        # A run on each node has a record for each, numbered after a dot.
        tries = rows[~rows["run"].str.replace(r"\.\d+$", "", regex=True).duplicated()]
        seconds = tries.groupby(".configuration")[".elapsed"].sum()
        if self.budget.time:
            return float(seconds.sum())
        factors = measured.recorded_factors(seconds.index)
        return float(sum(self.rate(each) * seconds[key] for key, each in factors.items()))

    @property
    def left(self) -> float:
        return self.budget.seconds - self.spent

    @cached_property
    def costs(self) -> Floats:
        """Of one run of each configuration; NaN until there are runs to judge by."""
        rates = [self.rate(each) for each in self.measured.configurations.values()]
        return self.measured.expected_seconds * rates

    def affordable(self, missing: Missing) -> Missing:
        measured = self.measured
        have = slot_counts(measured.current, measured.columns[0].index)
        seed = f"{measured.session.source.study.seed} {measured.workload.recipe}"
        return affordable(missing, have, self.costs, self.left, self.budget.seconds, seed)

    def allowances(self, jobs: list[Job]) -> list[float]:
        """What is left, shared out by the jobs' expected costs. Jobs may well run side by side."""
        costs = np.maximum(np.nan_to_num(self.costs, nan=1), 1e-9)
        needs = [sum(costs[order].sum() for _, order in job.passes) for job in jobs]
        return [float(self.left * need / sum(needs)) for need in needs]
