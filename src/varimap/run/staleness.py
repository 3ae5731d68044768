"""Writes the files by which Snakemake sees what is out of date.

It cannot see the journal, which no rule declares, nor a setting or an imported module. So each of
those is stood for by a file, which is rewritten only when it changes.
"""

import json
import time
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from varimap.measure import journal, notes
from varimap.measure.hardware import Hardware
from varimap.run.digests import digest, library
from varimap.run.session import Session


class Collected(BaseModel):
    """What `collect` found, on this system and in this campaign."""

    fingerprint: str = ""
    runs: int = 0
    missing: int = 0
    failures: dict[str, int] = {}
    """How many runs failed, by reason."""
    damage: list[str] = []
    warnings: list[str] = []

    @classmethod
    def of(cls, session: Session, experiment: str) -> "Collected":
        try:
            return cls.model_validate_json(
                session.paths.step(experiment, "collected.json").read_bytes()
            )
        except (OSError, ValueError):
            return cls()


def journal_digest(session: Session, experiment: str) -> str:
    """Of the experiment, its runs, and where they are looked at from."""
    outline, folder = session.outline.experiments[experiment], session.paths.journal
    files = journal.versions(folder, outline.recipe or ""), [p.name for p in notes.files(folder)]
    place = session.request.site.system, session.campaign, str(Hardware.here())
    return digest(outline.digest, files, place, session.request.site.one_machine)


def fingerprint(session: Session, experiment: str) -> str:
    outline = session.outline.experiments[experiment]
    if outline.recipe is None:
        acknowledged = [path.name for path in notes.files(session.paths.journal)]
        return digest(outline.digest, acknowledged) if acknowledged else outline.digest
    absent = getattr(session.source.study.experiments[experiment], "not_installed", "")
    return digest(journal_digest(session, experiment), absent, session.changed.get(experiment))


def is_stale(session: Session, experiment: str) -> bool:
    collected, request = Collected.of(session, experiment), session.request
    wants_runs = bool(collected.missing or (collected.failures and request.retry_failed))
    changed = collected.fingerprint != fingerprint(session, experiment)
    return (
        changed or (wants_runs and request.measure) or not session.paths.runs(experiment).exists()
    )


def write_inputs(session: Session) -> None:
    paths, outline = session.paths, session.outline
    for name, experiment in outline.experiments.items():
        stale = is_stale(session, name)
        _write(paths.version(name), {"experiment": name}, force=stale)
        if stale:
            paths.jobs_run(name).unlink(missing_ok=True)
        if experiment.recipe and (session.request.draws_graph or not paths.jobs_run(name).exists()):
            session.stale_or_drawn.append(name)
    code = digest(library("models", "analyses", "figures", "papers"))
    for name, analysis in outline.analyses.items():
        settings = analysis.model_dump() | {"seed": session.source.study.seed, "library": code}
        _write(paths.settings(name), settings, force=_needs_refit(paths.result(name)))
    study = {"text": session.source.text, "analyses": list(outline.analyses)}
    _write(paths.study_as_run, study | {"library": library("report")})


def _needs_refit(folder: Path) -> bool:
    """Whether it failed last time, or has lost a file since."""
    try:
        failed = json.loads((folder / "findings.json").read_bytes())["status"] == "failed"
        files = json.loads((folder / ".data" / "files.json").read_bytes())
    except (OSError, ValueError):
        return True
    return failed or not all((folder / name).exists() for name in files)


def _write(path: Path, content: Mapping[str, object], *, force: bool = False) -> None:
    text = json.dumps(content, indent=1, default=str)
    if force or not path.exists() or not path.read_text().startswith(text[:-2]):
        path.parent.mkdir(parents=True, exist_ok=True)
        # Snakemake overlooks a newer file whose content is the same, so each says when it was made.
        path.write_text(json.dumps({**content, "written": time.time()}, indent=1, default=str))


def is_reported(session: Session) -> bool:
    """Whether the report is newer than all that it is made from."""
    paths, experiments, analyses = (
        session.paths,
        session.outline.experiments,
        session.outline.analyses,
    )
    sources = [paths.study_as_run, *map(paths.version, experiments), *map(paths.runs, experiments)]
    sources += [*map(paths.settings, analyses), *map(paths.findings, analyses)]
    try:
        made = min(path.stat().st_mtime for path in (paths.report, paths.brief, paths.first_screen))
        return all(path.stat().st_mtime <= made for path in sources)
    except OSError:
        return False
