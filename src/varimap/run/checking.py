"""Checks a whole study before anything runs, and outlines it for the rules."""

from collections.abc import Callable, Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from varimap.analyses.choosing import checked_analysis, default_analyses
from varimap.analyses.registry import ANALYSES
from varimap.errors import InputError, under
from varimap.measure import preflight
from varimap.measure.admission import check_admission
from varimap.measure.tasks import task_of
from varimap.run import rounds, sameness
from varimap.run.campaign_counts import campaign_counts
from varimap.run.progress import ExperimentProgress
from varimap.run.session import (
    AnalysisOutline,
    ExperimentOutline,
    JobOutline,
    Outline,
    Session,
)
from varimap.run.staleness import Collected
from varimap.study.imports import ImportedExperiment
from varimap.tables.importing.experiment import import_experiment
from varimap.tables.runs import Runs, TableSchema

MOST_RUNS = 100_000_000


class Checker:
    def __init__(self, session: Session) -> None:
        self.session, self.source = session, session.source
        self._progress: dict[str, ExperimentProgress] = {}
        self.imported: dict[str, Runs] = {}
        """The tables that had to be read, so that `collect` need not read them again."""
        self.schemas: dict[str, TableSchema] = {}

    def progress(self, name: str) -> ExperimentProgress:
        if name not in self._progress:
            self._progress[name] = ExperimentProgress(self.session, name)
        return self._progress[name]

    def outline(self, key: str, digests: Mapping[str, str]) -> Outline:
        outline, extent = Outline(key=key), campaign_counts(self.session)
        for name, experiment in self.source.study.experiments.items():
            with under(f"experiments.{name}", file=self.source.shown):
                outline.experiments[name] = entry = ExperimentOutline(digest=digests[name])
                if isinstance(experiment, ImportedExperiment):
                    self.schemas[name] = self._imported_schema(name, experiment, digests[name])
                    continue
                schema, workload = _checked(self.progress(name)), self.progress(name).workload
                self.schemas[name] = schema.model_copy(update=extent.get(workload.recipe))
                if monitoring := self.progress(name).monitoring:
                    self.schemas[name].signals = monitoring.names
                entry.recipe = workload.recipe
                entry.builds = bool(experiment.build or workload.compiled)
        written = self.source.study.analyses
        wanted = default_analyses(self.schemas) if written is None else written
        for name, settings in wanted.items():
            with under(f"analyses.{name}", file=self.source.shown):
                outline.analyses[name] = self._outlined(settings, list(wanted))
        try:
            TopologicalSorter({n: each.upstream for n, each in outline.analyses.items()}).prepare()
        except CycleError as cycle:
            cause = f"{' and '.join(cycle.args[1][1:])} wait for their own results"
            raise InputError(cause, key="analyses", file=self.source.shown) from None
        return outline

    def _outlined(self, settings: dict[str, Any], analyses: list[str]) -> AnalysisOutline:
        folder = self.source.folder
        analysis = checked_analysis(settings, self.schemas, analyses, folder)
        analysis.check_source(self.source, self.schemas)
        named = {"experiment": analysis.experiment} if analysis.experiment else {}
        return AnalysisOutline(
            settings=named | settings,
            experiments=list(dict.fromkeys(analysis.experiments().values())),
            upstream=analysis.upstream(),
            parts=analysis.parts(self.schemas),
            is_quick=analysis.is_quick(self.schemas),
            code=ANALYSES.source_digest(analysis.method, folder),
        )

    def _imported_schema(
        self, name: str, experiment: ImportedExperiment, digest: str
    ) -> TableSchema:
        table = self.session.paths.runs(name)
        if Collected.of(self.session, name).fingerprint == digest and table.exists():
            return TableSchema.load(table)
        self.imported[name] = import_experiment(experiment, self.source.folder)
        return self.imported[name].schema

    def pending(self, name: str) -> list[JobOutline]:
        with under(f"experiments.{name}", file=self.source.shown):
            return [JobOutline.of(job) for job in self.progress(name).jobs]

    def plan_first_rounds(self, *, journal_has_grown: bool) -> None:
        """Write the plans that wait for no build, and note where more rounds may follow."""
        session, site = self.session, self.session.request.site
        if journal_has_grown:
            self._progress.clear()
        for name in (name for name, jobs in session.pending.items() if jobs):
            progress = self.progress(name)
            steered = (
                progress.adaptive or progress.spending or progress.experiment.repeat.is_adaptive
            )
            # On a cluster a job can also run out of time, and leave runs for the next round.
            session.in_rounds += [name] if steered or not site.one_machine else []
            if not session.outline.experiments[name].builds:
                rounds.design(progress, 1)

    def changes(self, name: str) -> list[sameness.Change]:
        """What is no longer as it was in the campaign's runs. The session has its `pending`."""
        pending, experiments = self.session.pending, self.source.study.experiments
        building = any(
            getattr(experiments[other], "build", "") for other in pending if pending[other]
        )
        with under(f"experiments.{name}", file=self.source.shown):
            return sameness.changes(
                self.progress(name), due=bool(pending.get(name)), building=building
            )

    def check_sameness(self, names: Collection[str], tell: Callable[[str], None]) -> None:
        """Stop, unless the user has said how to go on."""
        session, request = self.session, self.session.request
        found = {name: each for name in names if (each := self.changes(name))}
        if request.same:
            everything = [change for each in found.values() for change in each]
            everything = everything or [
                c for n in names for c in sameness.mixtures(self.progress(n))
            ]
            if everything and request.executes:
                tell(sameness.accept(session, everything))
                self._progress.clear()
                # Programs are not compared while the machine differs, so compare them now.
                if any(change.machines for change in everything):
                    if rest := [change for name in names for change in self.changes(name)]:
                        tell(sameness.accept(session, rest))
                    self._progress.clear()
        elif found and request.measure:
            raise InputError(sameness.refusal(session, found), file=self.source.shown)
        else:
            session.changed = {
                n: sameness.listed(c.what for c in each) for n, each in found.items()
            }

    def check_machine(self, name: str, pending: list[JobOutline]) -> None:
        """Only where runs are due: a journal can be analysed on a machine without its programs."""
        if pending:
            with under(f"experiments.{name}", file=self.source.shown):
                progress = self.progress(name)
                preflight.check_machine(progress.workload, progress.configurations.values())
                check_admission(progress.site, dict.fromkeys(job.shape for job in pending))


def _checked(progress: ExperimentProgress) -> TableSchema:
    workload = progress.workload
    preflight.check_definition(workload)
    schema = progress.schema
    if schema.configurations * schema.runs > MOST_RUNS:
        cause = (
            f"that makes {schema.configurations * schema.runs:,} runs; the limit is {MOST_RUNS:,}"
        )
        raise InputError(cause, key="repeat")
    # Arguments that are only filled in cannot be wrong, and there may be a great many.
    used = workload.checked_names()
    relevant = [name for name in workload.factors if name in used]
    possible = progress.possible.values()
    for factors in {tuple(map(each.get, relevant)): each for each in possible}.values():
        values = workload.values(factors)
        workload.shape(values)
        workload.check_arithmetic(values)
        if workload.benchmark:
            workload.adapter(values)
    task_of(workload, next(iter(progress.possible.values())))
    return schema
