"""The base of every analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from varimap.analyses.alarms import Alarm
from varimap.analyses.answers import ReportSection
from varimap.analyses.model import Model, State
from varimap.analyses.registry import ANALYSES
from varimap.analyses.result import Result
from varimap.analyses.selection import selected
from varimap.errors import InputError, under
from varimap.study.expressions import Expression
from varimap.study.fields import Section, validated
from varimap.study.loading import StudyFile
from varimap.tables.runs import FIXED_COLUMNS, Runs, TableSchema


class NotEnoughData(Exception):
    """The runs cannot answer the question. The message goes into the report as a sentence."""


@dataclass
class Inputs:
    """What an analysis may read."""

    analysis: "Analysis"
    tables: Mapping[str, Runs]
    """Each experiment's whole table, by its name. Most methods want `runs` or `tries` instead."""
    seed: int = 0
    upstream: Mapping[str, Result] = field(default_factory=dict)
    """The results of the analyses that `Analysis.upstream` names."""
    source: StudyFile | None = None
    """The study as written, for an analysis that needs more of an experiment than its table."""
    jobs: Mapping[str, list[dict[str, str]]] = field(default_factory=dict)
    """By experiment, what each measuring job recorded. A run's id starts with its job's `id`."""
    destination: Path | None = None
    """Where the workflow will save the result, for a sentence that names one of its files."""
    parts: list[State] = field(default_factory=list)
    """What each `Analysis.run_part` gave."""
    warnings: list[str] = field(default_factory=list)
    """What `runs` left out. The result's warnings start with these."""
    acknowledged: list[Alarm] = field(default_factory=list)
    """The slowdowns of its experiments that `varimap acknowledge` has recorded."""

    def runs(self, role: str = "experiment") -> Runs:
        """The good runs of the experiment in that role: see `selected`."""
        return self._selected(role, with_bad=False)

    def tries(self, role: str = "experiment") -> Runs:
        """`runs`, and the tries that failed or timed out. Whatever judges or ranks needs these."""
        return self._selected(role, with_bad=True)

    def _selected(self, role: str, *, with_bad: bool) -> Runs:
        table = self.tables[self.analysis.experiments()[role]]
        where = self.analysis.where if role == "experiment" else None
        campaign = self.analysis.campaign
        runs, left_out = selected(table, campaign=campaign, where=where, with_bad=with_bad)
        self.warnings += [sentence for sentence in left_out if sentence not in self.warnings]
        judges_them = with_bad and self.analysis.judges_failures and len(runs.frame)
        if not (judges_them or (runs.frame["status"] == "ok").any()):
            raise NotEnoughData("There are no successful runs to analyse.")
        return runs


class Analysis(Section):
    """A method. Its fields are its settings, and `run` turns runs into a `Result`."""

    method: str
    """The kind of analysis: a built-in name, an installed one, or `file.py:Class`."""
    experiment: str = ""
    """The experiment to analyse. It may be left out when the study has only one."""
    where: str | None = None
    """Analyse only the rows for which this expression holds."""
    campaign: str = "latest"
    """A campaign's label; `latest` on each system; or `all`, which makes `campaign` a factor."""

    report_section: ClassVar[ReportSection] = "other"
    """The question under which the report shows it."""
    reads_traces: ClassVar[bool] = False
    """Whether it is a default for an imported trace, which is no sample of runs."""
    judges_failures: ClassVar[bool] = False
    """Whether it has an answer even if every try failed."""
    quick_up_to: ClassVar[int] = 0
    """With up to so many configurations it takes seconds, and needs no job of its own."""

    def run(self, inputs: Inputs) -> Result:
        """Raise `NotEnoughData` if the runs cannot answer. It must read and write no file."""
        raise NotImplementedError

    @classmethod
    def defaults(cls, schema: TableSchema) -> dict[str, dict[str, Any]]:
        """What to run when a study names no analyses: settings, by a suffix for the name."""
        return {}

    def experiments(self) -> dict[str, str]:
        """The experiments that it reads, by role."""
        return {"experiment": self.experiment}

    def upstream(self) -> list[str]:
        """The analyses whose results it reads."""
        return []

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        """Raise `InputError` if it cannot apply. Runs before anything is measured."""
        if self.where:
            schema = schemas[self.experiment]
            with under("where"):
                Expression(self.where, [*schema.factors, *schema.metrics, *FIXED_COLUMNS])

    def check_source(self, source: StudyFile, schemas: Mapping[str, TableSchema]) -> None:
        """As `check`, and after it, for what only the experiments as written can tell."""

    def parts(self, schemas: Mapping[str, TableSchema]) -> int:
        """Into how many jobs to split heavy work. Results must not depend on the count."""
        return 0

    def is_quick(self, schemas: Mapping[str, TableSchema]) -> bool:
        used = [schemas[name] for name in self.experiments().values()]
        small = (each.configurations <= self.quick_up_to and not each.is_large for each in used)
        return bool(self.quick_up_to) and all(small) and not self.parts(schemas)

    def run_part(self, inputs: Inputs, part: int, parts: int) -> State:
        """One share of that work. `run` finds all the shares in `inputs.parts`."""
        raise NotImplementedError

    def restore(self, state: State, schema: TableSchema) -> Model:
        """The model again, from what its `state` gave."""
        raise InputError(f"a '{self.method}' analysis has no model to predict with")


def find_analysis(settings: Mapping[str, Any], folder: Path = Path()) -> Analysis:
    if "method" not in settings:
        raise InputError(f"this key is required; choose from {', '.join(ANALYSES)}", key="method")
    with under("method"):
        method: type[Analysis] = ANALYSES.find(str(settings["method"]), folder)
    return validated(method, settings)
