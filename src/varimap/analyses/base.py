"""The base of every analysis."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.selection import selected
from varimap.errors import InputError, under
from varimap.study.expressions import Expression
from varimap.study.fields import Section
from varimap.study.loading import StudyFile
from varimap.tables.runs import FIXED_COLUMNS, Layout, Runs


class NotEnoughData(Exception):
    """The runs cannot answer the question. The message goes into the report as a sentence."""


class Inputs:
    """What `fit` and `cross_validate` may read."""

    def __init__(
        self,
        analysis: "Analysis",
        tables: Mapping[str, Runs],
        seed: int,
        upstream: Mapping[str, Folder] | None = None,
        source: StudyFile | None = None,
        results: Path | None = None,
    ) -> None:
        self._results = results
        self.analysis, self.tables, self.seed = analysis, tables, seed
        self.upstream = upstream or {}
        """The finished folders of the analyses that `Analysis.upstream` names."""
        self.source = source
        """The study as written, for an analysis that needs more of an experiment than its table."""
        self.warnings: list[str] = []
        """What `runs` left out. The report shows it."""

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
        if not (runs.frame["status"] == "ok").any():
            raise NotEnoughData("There are no successful runs to analyse.")
        return runs

    def provenance(self, role: str = "experiment") -> list[dict[str, str]]:
        """What each measuring job recorded. A run's id starts with its job's `id`."""
        experiment = self.analysis.experiments()[role]
        path = self._results / experiment / "provenance.json" if self._results else None
        return list(json.loads(path.read_bytes())) if path and path.exists() else []


class Analysis(Section):
    """A method and its settings. Each step is a job of its own, and they share only the folder."""

    method: str
    """The kind of analysis."""
    experiment: str = ""
    """The experiment to analyse. It may be left out when the study has only one."""
    where: str | None = None
    """Analyse only the rows for which this expression holds."""
    campaign: str = "latest"
    """A campaign's label; `latest` on each system; or `all`, which makes `campaign` a factor."""

    cross_validates: ClassVar[bool] = False

    @classmethod
    def defaults(cls, layout: Layout) -> dict[str, dict[str, Any]]:
        """What to run when a study names no analyses: settings, by a suffix for the name."""
        return {}

    def experiments(self) -> dict[str, str]:
        """The experiments that it reads, by role."""
        return {"experiment": self.experiment}

    def upstream(self) -> list[str]:
        """The analyses whose finished folders it reads."""
        return []

    def check(self, layouts: Mapping[str, Layout]) -> None:
        """Raise `InputError` if it cannot apply. Runs before anything is measured."""
        if self.where:
            layout = layouts[self.experiment]
            with under("where"):
                Expression(self.where, [*layout.factors, *layout.metrics, *FIXED_COLUMNS])

    def check_source(self, source: StudyFile, layouts: Mapping[str, Layout]) -> None:
        """As `check`, and after it, for what only the experiments as written can tell."""

    def parts(self, layouts: Mapping[str, Layout]) -> int:
        """How many `fit_part` jobs come before `fit`. Results must not depend on the count."""
        return 0

    def fit_part(self, inputs: Inputs, folder: Folder, part: int, parts: int) -> None:
        """One share of heavy work, saved with `folder.keep` for `fit` to gather."""
        raise NotImplementedError

    def fit(self, inputs: Inputs, folder: Folder) -> None:
        """Write the tables and the model."""
        raise NotImplementedError

    def cross_validate(self, inputs: Inputs, folder: Folder) -> None:
        """Write held-out errors. Runs after `fit` when `cross_validates` is set."""
        raise NotImplementedError

    def plot(self, folder: Folder, findings: Findings) -> None:
        """Draw figures and state findings, from the folder's files alone."""
        raise NotImplementedError

    def predict(self, folder: Folder, points: pd.DataFrame) -> pd.DataFrame:
        """Columns to set beside `points`, starting with `prediction`, `lower` and `upper`.

        `points` has the factors of `folder.layout` that the user gave, in base units.
        """
        raise InputError(f"a '{self.method}' analysis has no model to predict with")
