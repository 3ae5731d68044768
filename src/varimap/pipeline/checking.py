"""Checks a whole study before anything runs, and outlines it for the rules."""

from collections.abc import Callable, Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from varimap.analyses.registry import ANALYSES, find_analysis
from varimap.errors import InputError, under, unknown
from varimap.measure import preflight
from varimap.measure.admission import check_admission
from varimap.measure.tasks import task_of
from varimap.pipeline import sameness
from varimap.pipeline.extents import extents
from varimap.pipeline.measured import Measured
from varimap.pipeline.session import (
    AnalysisOutline,
    ExperimentOutline,
    JobOutline,
    Outline,
    Session,
)
from varimap.pipeline.staleness import Collected
from varimap.study.imports import ImportedExperiment
from varimap.tables.importing import import_experiment
from varimap.tables.runs import Layout, Runs

MOST_RUNS = 100_000_000


class Checker:
    def __init__(self, session: Session) -> None:
        self.session, self.source = session, session.source
        self._measured: dict[str, Measured] = {}
        self.imported: dict[str, Runs] = {}
        """The tables that had to be read, so that `collect` need not read them again."""
        self.layouts: dict[str, Layout] = {}

    def measured(self, name: str) -> Measured:
        if name not in self._measured:
            self._measured[name] = Measured(self.session, name)
        return self._measured[name]

    def outline(self, key: str, digests: Mapping[str, str]) -> Outline:
        outline, extent = Outline(key=key), extents(self.session)
        for name, experiment in self.source.study.experiments.items():
            with under(f"experiments.{name}", file=self.source.shown):
                outline.experiments[name] = entry = ExperimentOutline(digest=digests[name])
                if isinstance(experiment, ImportedExperiment):
                    self.layouts[name] = self._imported_layout(name, experiment, digests[name])
                    continue
                layout, workload = _checked(self.measured(name)), self.measured(name).workload
                self.layouts[name] = layout.model_copy(update=extent.get(workload.recipe))
                entry.recipe = workload.recipe
                entry.builds = bool(experiment.build or workload.compiled)
        written = self.source.study.analyses
        wanted = default_analyses(self.layouts) if written is None else written
        for name, settings in wanted.items():
            with under(f"analyses.{name}", file=self.source.shown):
                outline.analyses[name] = _outlined(settings, self.layouts, list(wanted))
                analysis = find_analysis(outline.analyses[name].settings)
                analysis.check_source(self.source, self.layouts)
        try:
            TopologicalSorter({n: each.upstream for n, each in outline.analyses.items()}).prepare()
        except CycleError as cycle:
            cause = f"{' and '.join(cycle.args[1][1:])} wait for their own results"
            raise InputError(cause, key="analyses", file=self.source.shown) from None
        return outline

    def _imported_layout(self, name: str, experiment: ImportedExperiment, digest: str) -> Layout:
        table = self.session.paths.runs(name)
        if Collected.of(self.session, name).fingerprint == digest and table.exists():
            return Layout.load(table)
        self.imported[name] = import_experiment(experiment, self.source.folder)
        return self.imported[name].layout

    def pending(self, name: str) -> list[JobOutline]:
        with under(f"experiments.{name}", file=self.source.shown):
            return [JobOutline.of(job) for job in self.measured(name).jobs()]

    def changes(self, name: str) -> list[sameness.Change]:
        """What is no longer as it was in the campaign's runs. The session has its `pending`."""
        pending, experiments = self.session.pending, self.source.study.experiments
        building = any(
            getattr(experiments[other], "build", "") for other in pending if pending[other]
        )
        with under(f"experiments.{name}", file=self.source.shown):
            return sameness.changes(
                self.measured(name), due=bool(pending.get(name)), building=building
            )

    def check_sameness(self, names: Collection[str], tell: Callable[[str], None]) -> None:
        """Stop, unless the user has said how to go on."""
        session, request = self.session, self.session.request
        found = {name: each for name in names if (each := self.changes(name))}
        if request.same:
            everything = [change for each in found.values() for change in each]
            everything = everything or [
                c for n in names for c in sameness.mixtures(self.measured(n))
            ]
            if everything and request.executes:
                tell(sameness.accept(session, everything))
                self._measured.clear()
                # Another machine hides the programs that differ on it.
                if any(change.machines for change in everything):
                    if rest := [change for name in names for change in self.changes(name)]:
                        tell(sameness.accept(session, rest))
                    self._measured.clear()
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
                measured = self.measured(name)
                preflight.check_machine(measured.workload, measured.configurations.values())
                check_admission(measured.site, dict.fromkeys(job.shape for job in pending))


def _checked(measured: Measured) -> Layout:
    workload = measured.workload
    preflight.check_definition(workload)
    layout = measured.layout
    if layout.configurations * layout.runs > MOST_RUNS:
        cause = (
            f"that makes {layout.configurations * layout.runs:,} runs; the limit is {MOST_RUNS:,}"
        )
        raise InputError(cause, key="repeat")
    for factors in measured.possible.values():
        values = workload.values(factors)
        workload.shape(values)
        workload.check_arithmetic(values)
        if workload.benchmark:
            workload.adapter(values)
    task_of(workload, next(iter(measured.possible.values())))
    return layout


def _outlined(
    settings: dict[str, Any], layouts: Mapping[str, Layout], analyses: list[str]
) -> AnalysisOutline:
    if len(layouts) == 1 and "profile" not in settings:
        settings = {"experiment": next(iter(layouts)), **settings}
    analysis = find_analysis(settings)
    for role, name in analysis.experiments().items():
        if not name:
            raise InputError(f"this key is required; choose from {', '.join(layouts)}", key=role)
        if name not in layouts:
            raise InputError(unknown("experiment", name, layouts), key=role)
    for name in analysis.upstream():
        if name not in analyses:
            raise InputError(unknown("analysis", name, analyses))
    analysis.check(layouts)
    return AnalysisOutline(
        settings=settings,
        experiments=list(dict.fromkeys(analysis.experiments().values())),
        upstream=analysis.upstream(),
        parts=analysis.parts(layouts),
        cross_validates=analysis.cross_validates,
    )


def default_analyses(layouts: Mapping[str, Layout]) -> dict[str, dict[str, Any]]:
    analyses = {}
    for experiment, layout in layouts.items():
        # An imported trace is one long measurement, not a sample of runs to summarise.
        only_noise = layout.traces and not layout.measured
        for method in ("noise", "interference") if only_noise else ANALYSES:
            for suffix, settings in ANALYSES[method].defaults(layout).items():
                name = f"{experiment}-{suffix}"
                while name in layouts:
                    name += "_"
                analyses[name] = {"method": method, "experiment": experiment, **settings}
    return analyses
