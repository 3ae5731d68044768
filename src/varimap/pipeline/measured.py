"""A measured experiment in a session: its design, its journal, and what is still to do."""

from collections.abc import Iterable
from functools import cached_property, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from varimap.design.adaptive import ROUND, Adaptive
from varimap.design.base import Configuration
from varimap.design.configurations import Choice
from varimap.design.jobs import Job, make_jobs
from varimap.design.slots import Missing, Want, missing_slots, slots_of
from varimap.design.stopping import Decision, StoppingRule
from varimap.errors import InputError, under
from varimap.measure import conduct, journal, scheduler
from varimap.measure.hardware import CLUSTER, Hardware
from varimap.measure.launchers import Shape
from varimap.measure.notes import Notes
from varimap.measure.workload import Workload
from varimap.pipeline import digests
from varimap.pipeline.course import Course
from varimap.pipeline.present import Present
from varimap.pipeline.session import Session
from varimap.pipeline.spending import Spending
from varimap.study.experiment import MeasuredExperiment
from varimap.study.statistic import SPREADS, statistic_name
from varimap.tables.computed import Outcome
from varimap.tables.editions import Clues, Editions, outputs, sightings
from varimap.tables.ledger import Ledger, load_ledger
from varimap.tables.ledger_cache import LedgerCache
from varimap.tables.machines import with_machines_apart
from varimap.tables.measured import (
    AGE,
    chosen_rows,
    computed_rows,
    planned_layout,
    with_earlier_tries,
)
from varimap.tables.runs import Factor, Layout

_STEERING = ("options", "factors", "derived", "where", "design", "repeat")


class Measured:
    def __init__(self, session: Session, name: str) -> None:
        source = session.source
        experiment = source.study.experiments[name]
        assert isinstance(experiment, MeasuredExperiment)
        self.session, self.name, self.experiment = session, name, experiment
        self.site = session.request.site
        self.choice = Choice(experiment, source.study.seed, source.folder)
        self.workload = Workload(
            experiment, self.choice.names, source, self.site, session.paths.state
        )
        self._decided: dict[str, Decision] = {}

    @cached_property
    def course(self) -> Course | None:
        design = self.choice.design
        return Course(self, design) if isinstance(design, Adaptive) else None

    @cached_property
    def spending(self) -> Spending | None:
        return Spending(self, self.experiment.budget) if self.experiment.budget else None

    @cached_property
    def possible(self) -> dict[str, Configuration]:
        """The design's configurations or, if it is adaptive, all that it may choose."""
        return self.choice.configurations(self.workload.recipe)

    @cached_property
    def designed(self) -> dict[str, Configuration]:
        """Those to measure on this system and in this campaign, as far as they are chosen."""
        return self.course.settled | self.course.fresh if self.course else self.possible

    @cached_property
    def configurations(self) -> dict[str, Configuration]:
        """Those of its table: `designed`, then any that an adaptive design chose elsewhere."""
        return self.course.configurations if self.course else self.possible

    @cached_property
    def columns(self) -> tuple[pd.DataFrame, dict[str, Factor]]:
        if not self.course:
            return self.choice.columns(self.configurations)
        # With the candidates, so that a column's type does not depend on what was chosen.
        frame, factors = self.choice.columns(self.possible | self.configurations)
        return frame.loc[list(self.configurations)], factors

    @cached_property
    def layout(self) -> Layout:
        repeat, count = self.experiment.repeat, len(self.possible)
        factors = (self.choice.columns(self.possible) if self.course else self.columns)[1]
        layout = planned_layout(self.workload, factors)
        layout.configurations = self.course.count if self.course else count
        layout.runs = repeat.most
        if self.course or repeat.precision:
            written = self.session.source.written["experiments"][self.name]
            layout.steering = {
                "settings": {key: written[key] for key in _STEERING if key in written},
                "metric": layout.metric(None),
                "keys": self.keys,
                "pooled": ["node"] if self.experiment.each_node else [],
            }
        with under("repeat"):
            layout.metric(repeat.metric)
        if self.course:
            with under("design"):
                layout.metric(self.course.design.metric)
                if (statistic := self.course.design.statistic) in SPREADS and repeat.least < 2:
                    cause = f"the {statistic_name(statistic)} needs a `repeat` of two runs or more"
                    raise InputError(cause, key="statistic")
        return layout

    @property
    def keys(self) -> list[str]:
        """The factors that tell apart the results of one run."""
        return list(self.workload.benchmark.keys) if self.workload.benchmark else []

    @cached_property
    def ledger(self) -> Ledger:
        source, paths = self.session.source, self.session.paths
        parser = digests.digest(
            self.workload.recipe,
            sorted(self.workload.factors),
            source.written["experiments"][self.name].get("metrics"),
            digests.adapter_text(self.experiment, source.folder),
            digests.library("benchmarks", "measure", "tables"),
            self.workload.variable_digests(self.workload.variables),
            conduct.tools_here(self.workload),
        )
        cache = LedgerCache(paths.step(self.name, "ledger.arrow"), parser)
        ledger = load_ledger(paths.journal, self.workload, digests.rivals(source, self.name), cache)
        return with_machines_apart(ledger, self.notes, self.site.system, self.hardware)

    @cached_property
    def notes(self) -> Notes:
        return Notes(self.session.paths.journal)

    @cached_property
    def hardware(self) -> Hardware:
        return Hardware.here() if self.site.one_machine else CLUSTER

    @cached_property
    def present(self) -> Present:
        return Present(self)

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
                ledger = Measured(self.session, name).ledger
                for seen in sightings(ledger.rows, ledger, by_configuration=True)[1].values():
                    found |= outputs(seen)
        return found

    @cached_property
    def chosen(self) -> pd.DataFrame:
        """The rows of its runs table: the design's configurations, on any system and campaign."""
        return self.computed[0]

    @cached_property
    def computed(self) -> tuple[pd.DataFrame, Outcome | None]:
        """`chosen`, and what came of the experiment's computed metrics and its `keep`."""
        rows = self.ledger.rows[self.in_table].assign(**{AGE: self.editions.ages()})
        rows = with_earlier_tries(chosen_rows(rows, self.name), rows, self.ledger)
        if self.course:
            rows = rows.assign(**{ROUND: self.course.round_of(rows)})
        return computed_rows(rows, self.workload, self.configurations, self.layout)

    @cached_property
    def in_table(self) -> NDArray[np.bool_]:
        """Which rows of the ledger are of its `configurations`."""
        ids = self.ledger.rows[".configuration"].cat
        return np.asarray(self.columns[0].index.get_indexer(ids.categories)[ids.codes] >= 0)

    def is_here(self, rows: pd.DataFrame) -> "pd.Series[bool]":
        return (rows["system"] == self.site.system) & (rows["campaign"] == self.session.campaign)

    @cached_property
    def raw_rows(self) -> pd.DataFrame:
        """The results on this system and in this campaign, in the design or not, as parsed."""
        rows = chosen_rows(self.ledger.rows[self.is_here(self.ledger.rows)], self.name)
        return rows.astype({".configuration": "str"})

    def with_metrics(self, rows: pd.DataFrame, of: dict[str, Configuration]) -> pd.DataFrame:
        return computed_rows(rows, self.workload, of, self.layout)[0]

    def recorded_factors(self, ids: Iterable[str]) -> dict[str, Configuration]:
        """The factors' values of configurations that the journal has."""
        wanted, rows = set(ids), self.ledger.rows
        found = {key: self.possible[key] for key in wanted & self.possible.keys()}
        unknown = rows[rows[".configuration"].isin(wanted - found.keys())]
        for name in unknown.drop_duplicates(".configuration")[".file"].unique():
            for record in journal.read(self.session.paths.journal / name):
                if isinstance(record, dict) and record.get("configuration") in wanted:
                    found[record["configuration"]] = record["factors"]
        return dict(sorted(found.items()))

    @cached_property
    def current(self) -> pd.DataFrame:
        """Of those, a row for each run on this system in this campaign, of any edition."""
        here = self.chosen[self.is_here(self.chosen)]
        if here[AGE].any():
            here = chosen_rows(here.drop(columns=AGE), self.name)
        return here[~here["run"].duplicated()]

    @cached_property
    def decisions(self) -> dict[str, Decision]:
        """For each of `designed`, if `repeat` has a precision."""
        return self._decide(self.designed) if self.experiment.repeat.precision else {}

    def _decide(self, of: dict[str, Configuration]) -> dict[str, Decision]:
        repeat = self.experiment.repeat
        metric = self.layout.metric(repeat.metric)
        compute, better = partial(self.with_metrics, of=of), self.layout.metrics[metric].better
        rule = StoppingRule(repeat, metric, self.keys, compute, better)
        self._decided |= rule.decide([key for key in of if key not in self._decided], self.raw_rows)
        return {key: self._decided[key] for key in of}

    def wants_of(self, configurations: dict[str, Configuration]) -> dict[str, Want]:
        repeat = self.experiment.repeat
        if repeat.precision:
            return {key: each.want for key, each in self._decide(configurations).items()}
        return dict.fromkeys(configurations, Want(repeat.runs, repeat.blocks))

    @cached_property
    def wants(self) -> dict[str, Want]:
        return dict.fromkeys(self.configurations, Want(0, 1)) | self.wants_of(self.designed)

    @cached_property
    def missing(self) -> Missing:
        """The slots of the next round: those that are open, as far as the budget goes."""
        if self.experiment.not_installed:
            return {}
        return self.spending.affordable(self.open) if self.spending else self.open

    @cached_property
    def open(self) -> Missing:
        done = self.current
        if self.session.request.retry_failed:
            # Once an invocation, or a run that always fails would be tried for ever.
            slot = [".configuration", "block", "replicate"]
            tried = done[".file"].isin(self.ledger.files_of(self.session.id))
            marks = done.assign(ok=done["status"] == "ok", tried=tried).groupby(slot)
            done = done[marks["ok"].transform("all") | marks["tried"].transform("any")]
            if self.experiment.repeat.precision and len(done) < len(self.current):
                # In a round of their own: their blocks are closed, and the rule needs their values.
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
