"""Whether a study that has its report also succeeded."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from varimap.run.session import Session
from varimap.run.staleness import Collected

HALTED_BY_CHANGE = "changed"


def is_halted_by_change(session: Session) -> bool:
    """Whether a build made another program than the campaign's runs are of."""
    folders = map(session.paths.halts, session.outline.experiments)
    return any((folder / HALTED_BY_CHANGE).exists() for folder in folders)


def halts(session: Session, experiment: str) -> list[str]:
    files = sorted(session.paths.halts(experiment).glob("*"))
    return list(dict.fromkeys(path.read_text(encoding="utf-8") for path in files))


def problems(session: Session) -> Iterator[str]:
    """A line for each reason to exit non-zero."""
    results = session.paths.results
    if results.is_relative_to(Path.cwd()):
        results = results.relative_to(Path.cwd())
    for name in session.outline.experiments:
        collected = Collected.of(session, name)
        for cause in halts(session, name):
            yield f"{name}: stopped early: {cause}"
        if collected.failures:
            reason, failed = next(iter(collected.failures)), sum(collected.failures.values())
            most = "" if len(collected.failures) == 1 else "most often "
            yield (
                f"{name}: {failed:,} of {collected.runs:,} runs failed ({most}{reason}); "
                f"their output is in {results}/{name}/failed/"
            )
        if collected.missing and session.request.measure:
            yield f"{name}: {collected.missing:,} planned runs were not made"
    for name, found in _findings(session).items():
        if found["status"] == "failed":
            yield f"{name}: {found['warnings'][-1]} See {results}/logs/{name}/"


def written_problems(session: Session, log: str) -> str:
    text = "".join(f"varimap: {line}\n" for line in problems(session))
    Path(log).write_text(text, encoding="utf-8")
    return text


def _findings(session: Session) -> dict[str, dict[str, Any]]:
    # Read as plain JSON, since a study with nothing to do need not load pandas.
    paths = {name: session.paths.findings(name) for name in session.outline.analyses}
    return {name: json.loads(path.read_bytes()) for name, path in paths.items() if path.exists()}
