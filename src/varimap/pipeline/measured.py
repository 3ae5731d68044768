"""A measured experiment in a session: its design, its journal, and what is still to do."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from varimap.design.base import Configuration
from varimap.design.configurations import Choice
from varimap.design.jobs import Job, make_jobs
from varimap.design.slots import Missing, Want, missing_slots
from varimap.measure import scheduler
from varimap.measure.launchers import Shape
from varimap.measure.workload import Workload
from varimap.pipeline import digests
from varimap.pipeline.session import Session
from varimap.study.experiment import MeasuredExperiment
from varimap.tables.computed import Outcome
from varimap.tables.ledger import Ledger, load_ledger
from varimap.tables.measured import chosen_rows, computed_rows, planned_layout
from varimap.tables.runs import Factor, Layout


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

    @cached_property
    def configurations(self) -> dict[str, Configuration]:
        return self.choice.configurations(self.workload.recipe)

    @cached_property
    def columns(self) -> tuple[pd.DataFrame, dict[str, Factor]]:
        return self.choice.columns(self.configurations)

    @cached_property
    def layout(self) -> Layout:
        layout = planned_layout(self.workload, self.columns[1])
        counts = {"configurations": len(self.configurations), "runs": self.experiment.repeat.runs}
        return layout.model_copy(update=counts)

    @cached_property
    def ledger(self) -> Ledger:
        source, paths = self.session.source, self.session.paths
        parser = digests.digest(
            self.workload.recipe,
            sorted(self.workload.factors),
            source.written["experiments"][self.name].get("metrics"),
            digests.adapter_text(self.experiment, source.folder),
            digests.library("benchmarks", "tables"),
        )
        rivals, cache = digests.rivals(source, self.name), paths.step(self.name, "ledger.parquet")
        save = self.session.request.executes
        return load_ledger(paths.journal, self.workload, rivals, cache, parser, save=save)

    @cached_property
    def chosen(self) -> pd.DataFrame:
        """The rows of its runs table: the design's configurations, on any system and campaign."""
        return self.computed[0]

    @cached_property
    def computed(self) -> tuple[pd.DataFrame, Outcome | None]:
        """`chosen`, and what came of the experiment's computed metrics and its `keep`."""
        rows = self.ledger.rows
        rows = chosen_rows(rows[rows[".configuration"].isin(self.columns[0].index)], self.name)
        return computed_rows(rows, self.workload, self.configurations, self.layout)

    @cached_property
    def current(self) -> pd.DataFrame:
        """Of those, a row for each run on this system in this campaign."""
        rows = self.chosen
        here = (rows["system"] == self.site.system) & (rows["campaign"] == self.session.campaign)
        return rows[here].drop_duplicates("run")

    @cached_property
    def wants(self) -> dict[str, Want]:
        repeat = self.experiment.repeat
        return dict.fromkeys(self.configurations, Want(repeat.runs, repeat.blocks))

    @cached_property
    def missing(self) -> Missing:
        done = self.current
        if self.session.request.retry_failed:
            # Once an invocation, or a run that always fails would be tried for ever.
            slot = [".configuration", "block", "replicate"]
            tried = done[".file"].isin(self.ledger.files_of(self.session.id))
            marks = done.assign(ok=done["status"] == "ok", tried=tried).groupby(slot)
            done = done[marks["ok"].transform("all") | marks["tried"].transform("any")]
        return missing_slots(list(self.configurations), self.wants, done)

    @cached_property
    def expected_seconds(self) -> NDArray[np.float64]:
        """For each configuration, set-up included: its own mean, or else that of the others."""
        rows = self.ledger.rows
        here = rows[rows[".fills_slot"] & (rows["system"] == self.site.system)]
        means = here.groupby(".configuration")[".elapsed"].mean()
        return means.reindex(self.columns[0].index).fillna(means.mean()).to_numpy(dtype=float)

    @cached_property
    def shapes(self) -> list[Shape]:
        workload = self.workload
        return [workload.shape(workload.values(each)) for each in self.configurations.values()]

    def jobs(self) -> list[Job]:
        if not self.missing or not self.session.request.measure:
            return []
        # Where nothing is submitted one job takes every shape, which interleaves them fully.
        shapes = self.shapes if self.site.submits else [Shape()] * len(self.configurations)
        limit = self.site.time_limit
        seed = f"{self.session.source.study.seed} {self.session.campaign} {self.workload.recipe}"
        usable = scheduler.usable_seconds(limit) if limit else None
        return make_jobs(self.missing, shapes, self.expected_seconds, usable, seed)
