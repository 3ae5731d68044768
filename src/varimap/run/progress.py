"""Where a measured experiment stands: its table so far, and what is still to do."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from varimap.design.adaptive import ROUND, Adaptive
from varimap.design.base import Configuration
from varimap.design.jobs import Job, make_jobs
from varimap.design.slots import Missing, Want, missing_slots, slots_of
from varimap.design.stopping import Decision
from varimap.errors import under
from varimap.measure import scheduler
from varimap.measure.launchers import Shape
from varimap.run.adaptive_rounds import AdaptiveRounds
from varimap.run.present import Present
from varimap.run.recorded import RecordedRuns
from varimap.run.spending import Spending
from varimap.study.experiment import MeasuredExperiment
from varimap.tables.computed import Outcome
from varimap.tables.editions import Clues, Editions, outputs, sightings
from varimap.tables.importing.signals import Monitoring
from varimap.tables.measured import (
    AGE,
    as_reported,
    chosen_rows,
    computed_rows,
    runs_table,
    with_commits,
    with_earlier_tries,
)
from varimap.tables.runs import Factor, Runs, TableSchema


class ExperimentProgress(RecordedRuns):
    @cached_property
    def adaptive(self) -> AdaptiveRounds | None:
        design = self.choice.design
        return AdaptiveRounds(self, design) if isinstance(design, Adaptive) else None

    @cached_property
    def spending(self) -> Spending | None:
        budget = self.experiment.budget
        if budget is None:
            return None
        return Spending(self, budget, self.configurations, self.expected_seconds)

    @cached_property
    def designed(self) -> dict[str, Configuration]:
        """Those to measure on this system and in this campaign, as far as they are chosen."""
        return self.adaptive.settled | self.adaptive.fresh if self.adaptive else self.possible

    @cached_property
    def configurations(self) -> dict[str, Configuration]:
        """Those of its table: `designed`, then any that an adaptive design chose elsewhere."""
        return self.adaptive.configurations if self.adaptive else self.possible

    @cached_property
    def columns(self) -> tuple[pd.DataFrame, dict[str, Factor]]:
        if not self.adaptive:
            return self.possible_columns
        # The types are found from all the candidates, so that they do not depend on which were
        # chosen.
        frame, factors = self.choice.columns(self.possible | self.configurations)
        return frame.loc[list(self.configurations)], factors

    @cached_property
    def monitoring(self) -> Monitoring | None:
        if not self.experiment.signals:
            return None
        with under("signals"):
            found = Monitoring(self.experiment.signals, self.session.source.folder)
            found.check_names({*self.schema.factors, *self.schema.metrics})
        return found

    @cached_property
    def present(self) -> Present:
        return Present(self.workload, self.configurations)

    @cached_property
    def editions(self) -> Editions:
        """Of the ledger's rows that are `in_table`."""
        clues = Clues(self.present.place, lambda: self.written_by_others, self.present)
        rows = self.ledger.rows[self.in_table]
        return Editions(rows, self.ledger, self.workload, self.notes, clues)

    @cached_property
    def written_by_others(self) -> set[str]:
        """The marks of the files that the study's other experiments write."""
        experiments, found = self.session.source.study.experiments, set()
        for name, experiment in experiments.items():
            if name != self.name and isinstance(experiment, MeasuredExperiment):
                ledger = RecordedRuns(self.session, name).ledger
                for seen in sightings(ledger.rows, ledger, by_configuration=True)[1].values():
                    found |= outputs(seen)
        return found

    def table(self, schema: TableSchema) -> Runs:
        """The runs table so far."""
        schema = as_reported(schema, self.chosen) if self.workload.format else schema
        return runs_table(self.chosen, self.columns[0], schema)

    @cached_property
    def chosen(self) -> pd.DataFrame:
        """The rows of its runs table: the design's configurations, on any system and campaign."""
        return self.computed[0]

    @cached_property
    def computed(self) -> tuple[pd.DataFrame, Outcome | None]:
        """`chosen`, and what came of the experiment's computed metrics and its `keep`."""
        rows = self.ledger.rows[self.in_table].assign(**{AGE: self.editions.ages()})
        rows = with_earlier_tries(chosen_rows(rows, self.name), rows, self.ledger)
        if self.adaptive:
            rows = rows.assign(**{ROUND: self.adaptive.round_of(rows)})
        rows, outcome = computed_rows(rows, self.workload, self.configurations, self.schema)
        return with_commits(rows, self.ledger, self.schema), outcome

    @cached_property
    def in_table(self) -> NDArray[np.bool_]:
        """Which rows of the ledger are of its `configurations`."""
        ids = self.ledger.rows[".configuration"].cat
        return np.asarray(self.columns[0].index.get_indexer(ids.categories)[ids.codes] >= 0)

    @cached_property
    def current(self) -> pd.DataFrame:
        """Of those, a row for each run on this system in this campaign, of any edition."""
        here = self.chosen[self.is_here(self.chosen)]
        if here[AGE].any():
            here = chosen_rows(here.drop(columns=AGE), self.name)
        return here[~here["run"].duplicated()]

    @cached_property
    def decisions(self) -> dict[str, Decision]:
        """For each of `designed`, if `repeat` is adaptive."""
        return self._decide(self.designed) if self.experiment.repeat.is_adaptive else {}

    @cached_property
    def wants(self) -> dict[str, Want]:
        return dict.fromkeys(self.configurations, Want(0, 1)) | self.wants_of(self.designed)

    @cached_property
    def missing(self) -> Missing:
        """The slots of the next round: those that are open, as far as the budget goes."""
        if self.experiment.not_installed:
            return {}
        return self.spending.affordable(self.open, self.current) if self.spending else self.open

    @cached_property
    def open(self) -> Missing:
        done = self.current
        if self.session.request.retry_failed:
            # A failed slot is retried once in each invocation, or one that always fails would never
            # end.
            slot = [".configuration", "block", "replicate"]
            tried = done[".file"].isin(self.ledger.files_of(self.session.id))
            marks = done.assign(ok=done["status"] == "ok", tried=tried).groupby(slot)
            done = done[marks["ok"].transform("all") | marks["tried"].transform("any")]
            if self.experiment.repeat.is_adaptive and len(done) < len(self.current):
                # Failed slots are retried first, in a round of their own, because the stopping rule
                # needs their values before it plans more.
                return slots_of(list(self.configurations), self.current.drop(done.index))
        return missing_slots(list(self.configurations), self.wants, done)

    @cached_property
    def expected_seconds(self) -> NDArray[np.float64]:
        """For each configuration, set-up included: its own mean, or else that of the others."""
        rows = self.ledger.rows
        here = rows[".fills_slot"] & (rows["system"] == self.site.system)
        means = rows[".elapsed"].where(here).groupby(rows[".configuration"]).mean()
        return means.reindex(self.columns[0].index).fillna(means.mean()).to_numpy(dtype=float)

    @cached_property
    def shapes(self) -> list[Shape]:
        workload = self.workload
        return [workload.shape(workload.values(each)) for each in self.configurations.values()]

    @cached_property
    def jobs(self) -> list[Job]:
        if not self.missing or not self.session.request.measure:
            return []
        # Where nothing is submitted one job takes every shape, which interleaves them fully.
        shapes = self.shapes if self.site.submits else [Shape()] * len(self.configurations)
        limit = self.site.time_limit
        seed = f"{self.session.source.study.seed} {self.session.campaign} {self.workload.recipe}"
        usable = scheduler.usable_seconds(limit) if limit else None
        return make_jobs(self.missing, shapes, self.expected_seconds, usable, seed)
