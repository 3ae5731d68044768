"""Where a study's files lie."""

from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# The wheel carries the workflow and the profiles; a checkout has them at its top.
BUNDLE = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
SNAKEFILE = str(BUNDLE / "workflow" / "Snakefile")
"""The workflow, for Snakemake's `module`."""


@dataclass(frozen=True)
class Paths:
    workdir: Path
    study: str
    invocation: str

    @classmethod
    def relative(cls, study: str, invocation: str) -> "Paths":
        """For the rules. Snakemake puts a module's prefix before these."""
        return cls(Path(), study, invocation)

    @property
    def journal(self) -> Path:
        return self.workdir / "measurements" / self.study

    @property
    def results(self) -> Path:
        return self.workdir / "results" / self.study

    @property
    def report(self) -> Path:
        return self.results / "report.html"

    @property
    def brief(self) -> Path:
        return self.report.with_suffix(".md")

    @property
    def first_screen(self) -> Path:
        """For the terminal, which would otherwise have to load every result."""
        return self.state / "first-screen.json"

    @property
    def logs(self) -> Path:
        return self.results / "logs"

    @property
    def state(self) -> Path:
        """The workflow's own files: settings, caches, plans and receipts."""
        return self.results / ".state"

    @property
    def rounds(self) -> Path:
        """Fresh for each invocation, so that no old plan or receipt can pass for a new one."""
        return self.state / "invocations" / self.invocation

    def round(self, experiment: str, number: int | str) -> Path:
        return self.rounds / experiment / f"round-{number}"

    def plan(self, experiment: str, number: int | str) -> Path:
        return self.round(experiment, number) / "plan.json"

    def receipt(self, experiment: str, number: int | str, batch: int | str) -> Path:
        return self.round(experiment, number) / f"receipt-{batch}.json"

    def halts(self, experiment: str) -> Path:
        """Holds a file for each reason why this invocation measures no more of the experiment."""
        return self.rounds / experiment / "halts"

    def sources(self, experiment: str) -> Path:
        """The digests of what this invocation's build started from."""
        return self.rounds / experiment / "sources.json"

    def imported(self, experiment: str) -> Path:
        """A table that the checks read, until `collect` moves it and its traces into place."""
        return self.rounds / experiment / "runs.parquet"

    def runs(self, experiment: str) -> Path:
        return self.results / experiment / "runs.parquet"

    def provenance(self, experiment: str) -> Path:
        return self.results / experiment / "provenance.json"

    def result(self, analysis: str) -> Path:
        return self.results / analysis

    def findings(self, analysis: str) -> Path:
        return self.result(analysis) / "findings.json"

    def step(self, name: str, file: str) -> Path:
        """One of the workflow's own files for an experiment or an analysis."""
        return self.state / "steps" / name / file

    def version(self, experiment: str) -> Path:
        return self.step(experiment, "version.json")

    def jobs_run(self, experiment: str) -> Path:
        return self.step(experiment, "jobs-run.txt")

    def settings(self, analysis: str) -> Path:
        return self.step(analysis, "settings.json")

    def part(self, analysis: str, part: int | str) -> Path:
        return self.step(analysis, f"part-{part}")

    @property
    def study_as_run(self) -> Path:
        return self.state / "study.json"
