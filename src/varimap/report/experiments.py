"""An experiment's folder, as the page shows it: what was run, what failed, and where."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from varimap.analyses.configurations import group_numbers
from varimap.analyses.wording import listed
from varimap.counting import counted
from varimap.figures.labels import level_text, levels_of, setting_text
from varimap.report.outcome import NO_REASON, Outcome, outcome_of, tally
from varimap.report.text import Link, clipped, ending, link_to
from varimap.tables.runs import Runs

_MOST_REASONS = 8
_MOST_WARNINGS = 30
_MOST_VALUES = 12


@dataclass(frozen=True)
class Failure:
    """The runs that went wrong in one way, and the first of them as an example."""

    sentence: str
    setting: str
    output: Link | None
    tail: str


@dataclass
class Experiment:
    name: str
    size: str = "no runs"
    runs: int = 0
    outcome: Outcome = field(default_factory=Outcome)
    gaps: Sequence[str] = ()
    """Why runs that were planned are not there."""
    days: list[str] = field(default_factory=list)
    """Of the first and the last run."""
    measured: bool = False
    synthetic: bool = False
    problem: str = ""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failed: str = ""
    failures: list[Failure] = field(default_factory=list)
    facts: list[tuple[str, str]] = field(default_factory=list)
    factors: list[tuple[str, str]] = field(default_factory=list)
    provenance: list[tuple[str, list[str]]] = field(default_factory=list)
    table: Link | None = None

    @property
    def retries(self) -> str:
        count = self.outcome.retried
        tries = "1 try" if count == 1 else f"{count:,} tries"
        return f"{tries} failed or timed out, and had to be made again." * bool(count)


def read_experiment(name: str, path: Path, *, beside: Path, gaps: Sequence[str] = ()) -> Experiment:
    experiment = Experiment(name, gaps=gaps)
    try:
        runs = Runs.load(path / "runs.parquet")
    except (OSError, ValueError, KeyError, TypeError):
        experiment.problem = "runs.parquet is missing or unreadable."
        return experiment
    schema = runs.schema
    experiment.table = link_to(path / "runs.parquet", beside)
    experiment.synthetic, experiment.measured = schema.synthetic, schema.measured
    experiment.notes = _first(schema.notes, _MOST_WARNINGS, 2000)
    experiment.warnings = _first(schema.warnings, _MOST_WARNINGS, 2000)
    experiment.outcome = outcome_of(runs)
    _describe(runs, experiment)
    _list_failures(runs, experiment, path / "failed", beside)
    try:
        experiment.provenance = _provenance(path / "provenance.json")
    except (OSError, ValueError, TypeError, AttributeError):
        experiment.warnings.append("provenance.json is unreadable.")
    recorded = dict(experiment.provenance)
    experiment.facts = [fact for fact in experiment.facts if fact[0] not in recorded]
    return experiment


def _first(texts: list[str], most: int, longest: int) -> list[str]:
    more = [f"… and {len(texts) - most:,} more"] if len(texts) > most else []
    return [clipped(text, longest) for text in texts[:most]] + more


def _describe(runs: Runs, experiment: Experiment) -> None:
    frame, schema = runs.frame, runs.schema
    if frame.empty:
        return
    # A failed run lacks the factors that its output would have given, and is no new configuration.
    placed = frame["status"].eq("ok") | frame[list(schema.factors)].notna().all(axis=1)
    numbers = group_numbers(frame[placed] if placed.any() else frame, list(schema.factors))
    configurations = int(numbers.max()) + 1
    experiment.runs = frame["run"].nunique()
    experiment.size = (
        f"{counted(experiment.runs, 'run')} of {counted(configurations, 'configuration')}"
    )
    for name, factor in schema.factors.items():
        levels = levels_of(frame[name])
        ends = levels if len(levels) <= 16 else [levels[0], levels[-1]]
        texts = [clipped(level_text(level, factor.unit), 200) for level in ends]
        span = f"{len(levels):,} levels, from {' to '.join(texts)}"
        experiment.factors.append((name, ", ".join(texts) if len(levels) <= 16 else span))
    metrics = [
        f"{name} ({metric.better} is better)" if metric.better else name
        for name, metric in schema.metrics.items()
    ]
    experiment.facts.append(("metrics", listed(metrics, 30)))
    if blocks := frame["block"].nunique():
        experiment.facts.append(("blocks", f"{blocks:,}"))
    if frame["started"].notna().any():
        first, last = frame["started"].min(), frame["started"].max()
        experiment.days = [f"{first:%F}", f"{last:%F}"]
        experiment.facts.append(("measured", f"{first:%F %T} to {last:%F %T} UTC"))
    for column in ("system", "campaign", "host"):
        if values := [clipped(text, 200) for text in levels_of(frame[column]) if text]:
            experiment.facts.append((column, listed(values, _MOST_VALUES)))


def _list_failures(runs: Runs, experiment: Experiment, outputs: Path, beside: Path) -> None:
    frame = runs.frame
    bad = frame[frame["status"] != "ok"].drop_duplicates("run")
    if bad.empty:
        return
    experiment.failed = (
        f"{tally(frame, bad)}. Averages and spreads describe the finished runs alone; verdicts and "
        "rankings count these too."
    )
    # By name from the folder's listing: an imported run's id may be any text, such as a path.
    files = {file.stem: file for file in outputs.glob("*.txt")}
    kinds = bad.fillna({"reason": NO_REASON}).groupby(["status", "reason"], sort=False)
    sizes = kinds.size().sort_values(ascending=False, kind="stable")
    for (status, reason), count in zip(sizes.index[:_MOST_REASONS], sizes, strict=False):
        first = kinds.get_group((status, reason)).head(1)
        verb = "timed out" if status == "timeout" else "failed"
        levels = {name: first[name].iloc[0] for name in runs.schema.factors if first[name].count()}
        file = files.get(first["run"].iloc[0])
        experiment.failures.append(
            Failure(
                f"{counted(count, 'run')} {verb}: {clipped(reason, 500)}",
                clipped(setting_text(levels, runs.schema.factors), 1000),
                link_to(file, beside) if file else None,
                ending(file) if file else "",
            )
        )
    if others := int(sizes.iloc[_MOST_REASONS:].sum()):
        sentence = f"{counted(others, 'run')} had other reasons: see `reason` in runs.parquet."
        experiment.failures.append(Failure(sentence, "", None, ""))
    if files:
        experiment.failed += f" Their output is in {link_to(outputs, beside).text}/."


def _provenance(file: Path) -> list[tuple[str, list[str]]]:
    """Each key's distinct values, with their counts of jobs where some jobs agree and some not."""
    if not file.is_file():
        return []
    jobs = pd.DataFrame([dict(job) for job in json.loads(file.read_bytes())], dtype=object)
    rows = [("jobs", [f"{len(jobs):,}"])] if len(jobs) else []
    for key in jobs.columns[:100]:
        texts = jobs[key].dropna().astype(str)
        counts = texts[texts != ""].value_counts(sort=False)
        plain = len(counts) == len(jobs) or counts.max() == len(jobs)
        values = [
            clipped(str(text), 1000) + ("" if plain else f" ({counted(count, 'job')})")
            for text, count in counts.items()
        ]
        if values:
            rows.append((clipped(str(key), 200), _first(values, _MOST_VALUES, 1100)))
    return rows
