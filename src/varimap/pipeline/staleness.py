"""Tells Snakemake what is out of date, through stamp files that the rules take as input.

Its own triggers do not suffice: they are lost with `.snakemake/`, are skipped for a job that
waits on a checkpoint, and cannot see the journal, which no rule declares.
"""

import json
import secrets
from pathlib import Path

from pydantic import BaseModel

from varimap.measure import journal, notes
from varimap.measure.hardware import Hardware
from varimap.pipeline.digests import digest, library
from varimap.pipeline.session import Session


class Collected(BaseModel):
    """What `collect` found, on this system and in this campaign."""

    fingerprint: str = ""
    runs: int = 0
    missing: int = 0
    failures: dict[str, int] = {}
    """How many runs failed, by reason."""
    damage: list[str] = []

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
        return outline.digest
    absent = getattr(session.source.study.experiments[experiment], "not_installed", "")
    return digest(journal_digest(session, experiment), absent, session.changed.get(experiment))


def is_stale(session: Session, experiment: str) -> bool:
    collected, request = Collected.of(session, experiment), session.request
    wants_runs = bool(collected.missing or (collected.failures and request.retry_failed))
    changed = collected.fingerprint != fingerprint(session, experiment)
    return (
        changed or (wants_runs and request.measure) or not session.paths.runs(experiment).exists()
    )


def update_stamps(session: Session) -> None:
    paths, outline = session.paths, session.outline
    for name in outline.experiments:
        stale = is_stale(session, name)
        _stamp(paths.step(name, "collect.stamp"), "", force=stale)
        if stale:
            paths.step(name, "measured").unlink(missing_ok=True)
    for name, analysis in outline.analyses.items():
        fitted = digest(
            analysis.model_dump(), session.source.study.seed, library("models", "analyses")
        )
        _stamp(paths.step(name, "fit.stamp"), fitted, force=_needs_refit(session, name))
        _stamp(paths.step(name, "plot.stamp"), digest(library("figures")))
    _stamp(
        paths.state / "report.stamp",
        digest(session.source.text, list(outline.analyses), library("report")),
    )


def _needs_refit(session: Session, analysis: str) -> bool:
    """Whether it failed last time, or has lost a file since."""
    if not session.paths.step(analysis, "fit.json").exists():
        return True
    folder = session.paths.results / analysis
    try:
        made = json.loads(session.paths.step(analysis, "made.json").read_bytes())
    except (OSError, ValueError):
        return not folder.exists()
    return made["failed"] or not all((folder / name).exists() for name in made["files"])


def _stamp(path: Path, content: str, *, force: bool = False) -> None:
    if force or not path.exists() or path.read_text().partition("\n")[0] != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Snakemake overlooks a newer file whose content is the same.
        path.write_text(f"{content}\n{secrets.token_hex(8)}\n")


def is_reported(session: Session) -> bool:
    """Whether the report is newer than all that it is made from."""
    paths, outline = session.paths, session.outline
    sources = [paths.state / "report.stamp", *paths.state.glob("steps/*/*.stamp")]
    sources += [*map(paths.runs, outline.experiments), *map(paths.findings, outline.analyses)]
    try:
        return all(path.stat().st_mtime <= paths.report.stat().st_mtime for path in sources)
    except OSError:
        return False
