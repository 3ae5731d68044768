"""Which invocation may measure into a journal, settled without locks.

Batches outlive a killed driver. So a driver holds an owner file, a runner makes sure before every
run that its driver's file is still there, and a new driver removes the files of dead ones.
"""

import contextlib
import hashlib
import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from varimap.errors import InputError
from varimap.measure.heartbeat import SILENCE_SECONDS, Heartbeat, living


class Busy(InputError):
    """Another driver is at work on this study."""


def _folder(journal: Path) -> Path:
    # The name comes from the journal's path, so that a copy of a journal in use is not taken to be
    # in use too.
    place = hashlib.sha256(bytes(journal.resolve())).hexdigest()[:12]
    return journal / ".live" / place


def owner_file(journal: Path, invocation: str) -> Path:
    return _folder(journal) / f"{invocation}.owner"


def runner_file(journal: Path, runner: str) -> Path:
    return _folder(journal) / f"{runner}.runner"


def _living(journal: Path, pattern: str) -> dict[Path, dict[str, Any]]:
    found = {path: living(path) for path in _folder(journal).glob(pattern)}
    return {path: facts for path, facts in found.items() if facts is not None}


def live_driver(journal: Path) -> dict[str, Any] | None:
    return next(iter(_living(journal, "*.owner").values()), None)


def live_runners(journal: Path) -> list[dict[str, Any]]:
    return list(_living(journal, "*.runner").values())


def busy(driver: dict[str, Any]) -> Busy:
    where = f" (process {driver['pid']} on {driver['host']})" if driver else ""
    return Busy(
        f"this study is already running{where}; wait for it or stop it. One that died on another "
        f"host is given up after {SILENCE_SECONDS:.0f} s"
    )


def claim(journal: Path, invocation: str) -> None:
    """Become the owner, or raise `Busy`."""
    mine = owner_file(journal, invocation)
    for _ in range(8):
        if (driver := live_driver(journal)) is not None:
            break
        # Write our own file before looking for others. If two drivers start at once, at least one
        # of them then sees the other.
        heartbeat = Heartbeat(mine, invocation=invocation)
        if set(_living(journal, "*.owner")) == {mine}:
            for path in set(mine.parent.glob("*.owner")) - set(_living(journal, "*.owner")):
                path.unlink(missing_ok=True)
            return
        heartbeat.leave()
        time.sleep(random.uniform(0.02, 0.5))
    raise busy(driver or {})


def release(journal: Path, invocation: str) -> None:
    path = owner_file(journal, invocation)
    path.unlink(missing_ok=True)
    # A study that measured nothing leaves no journal.
    with contextlib.suppress(OSError):
        for folder in path.parents[:4]:
            folder.rmdir()


def await_runners(journal: Path, tell: Callable[[str], None]) -> None:
    """Let superseded batches record the run that they are in, so that it is not made twice."""
    if runners := live_runners(journal):
        tell(f"Waiting for {len(runners)} earlier job(s) to finish the run they are in.")
    while live_runners(journal):
        time.sleep(0.2)
    for pattern in ("*.runner", "*.reserve"):
        for path in _folder(journal).glob(pattern):
            path.unlink(missing_ok=True)
