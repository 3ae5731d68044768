"""Digests of what results depend on. Snakemake sees neither the journal nor an imported module."""

import hashlib
import json
from functools import cache
from pathlib import Path

from varimap.benchmarks.registry import BENCHMARKS
from varimap.design.registry import DESIGNS, find_design
from varimap.errors import under
from varimap.formats.registry import FORMATS
from varimap.study.experiment import MeasuredExperiment
from varimap.study.imports import ImportedExperiment
from varimap.study.loading import StudyFile
from varimap.tables.importing.sources import format_digests, source_files

_PACKAGE = Path(__file__).resolve().parents[1]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:20]


@cache
def _layer(name: str) -> str:
    paths = sorted(
        p
        for p in (_PACKAGE / name).rglob("*.*")
        if p.suffix in (".py", ".html", ".css", ".js", ".j2")
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def library(*layers: str) -> list[str]:
    return [_layer(name) for name in layers]


def adapter_digest(experiment: MeasuredExperiment, folder: Path) -> str:
    if experiment.format:
        return FORMATS.source_digest(experiment.format.name, folder)
    return BENCHMARKS.source_digest(experiment.benchmark, folder) if experiment.benchmark else ""


def experiment_digest(source: StudyFile, name: str) -> str:
    study, experiment = source.study, source.study.experiments[name]
    parts: list[object] = [source.written["experiments"][name]]
    parts += library("study", "formats", "benchmarks", "measure", "tables", "design", "run")
    if isinstance(experiment, MeasuredExperiment):
        parts += [study.seed, [source.templates[file] for file in experiment.files]]
        parts += [adapter_digest(experiment, source.folder), alike_experiments(source, name)]
        with under("design"):
            tables = find_design(experiment.design, source.folder).tables()
            parts.append(DESIGNS.source_digest(experiment.design.kind, source.folder))
    else:
        tables = [experiment]
    with under("design.table" if isinstance(experiment, MeasuredExperiment) else ""):
        parts += [_versions(table, source.folder) for table in tables]
    if experiment.signals and experiment.signals.data:
        with under("signals"):
            parts.append(_versions(ImportedExperiment(data=experiment.signals.data), source.folder))
    return digest(*parts)


def _versions(table: ImportedExperiment, folder: Path) -> list[object]:
    files = ([p, p.stat().st_size, p.stat().st_mtime_ns] for p in source_files(table, folder))
    return [format_digests(table, folder), *files]


def alike_experiments(source: StudyFile, name: str) -> list[str]:
    """The study's other experiments that could hold the very same configurations.

    Each keeps its own runs. Those made under a name that is gone pass to a renamed experiment.
    """

    def what_runs(experiment: object) -> object:
        progress = isinstance(experiment, MeasuredExperiment)
        return progress and (
            getattr(experiment, "benchmark", None),
            getattr(experiment, "command", None),
        )

    experiments = source.study.experiments
    mine = what_runs(experiments[name])
    return [
        other for other, each in experiments.items() if other != name and what_runs(each) == mine
    ]
