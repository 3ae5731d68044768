"""Remembers that an experiment's programs and inputs were as recorded, so as not to look again."""

import contextlib
import json
import os
import time
from collections.abc import Iterable

from varimap.measure import variables
from varimap.measure.environment import user_environment
from varimap.run.digests import digest
from varimap.run.session import Session
from varimap.run.staleness import journal_digest

_YOUNG_SECONDS = 2


def _stamp(session: Session, name: str, paths: Iterable[str]) -> dict[str, object]:
    env, site = user_environment(), session.request.site
    values = [
        variables.digest(k, variables.expanded(v, env), "") for k, v in site.variables.items()
    ]
    context = digest(journal_digest(session, name), site.model_dump(), values, env.get("PATH"))
    return {"context": context, "files": {path: _version(path) for path in paths}}


def _version(path: str) -> list[float] | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    # A file written in the last two seconds can change again and keep its time stamp. It gets a
    # version that will never match.
    young = time.time() if time.time() - status.st_ctime < _YOUNG_SECONDS else 0
    return [status.st_size, status.st_ctime_ns, young]


def remember(session: Session, name: str, paths: Iterable[str]) -> None:
    # A program may also be shadowed by a new one earlier on the PATH.
    folders = user_environment().get("PATH", "").split(os.pathsep)
    path = session.paths.step(name, "unchanged.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(_stamp(session, name, [*paths, *folders])), encoding="utf-8")


def holds(session: Session, name: str) -> bool:
    with contextlib.suppress(OSError, ValueError):
        saved = json.loads(session.paths.step(name, "unchanged.json").read_bytes())
        return bool(saved == _stamp(session, name, saved["files"]))
    return False
