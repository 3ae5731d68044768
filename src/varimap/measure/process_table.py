"""The processes that a command has started, as /proc shows them."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Process(NamedTuple):
    pid: int
    name: str
    parent: int
    session: int
    ticks_at_birth: int

    @property
    def age(self) -> float:
        """In seconds, to a hundredth or so."""
        since_boot = float(Path("/proc/uptime").read_text().split()[0])
        return since_boot - self.ticks_at_birth / os.sysconf("SC_CLK_TCK")


def _living() -> Iterator[Process]:
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, ValueError, IndexError):
            before, _, after = path.read_text(errors="replace").rpartition(")")
            pid, _, name = before.partition(" (")
            fields = after.split()
            if fields[0] != "Z":
                yield Process(int(pid), name, *(int(fields[place]) for place in (1, 3, 19)))


def descendants(leader: int) -> dict[int, Process]:
    """The living members of a session and their children, in whatever group or session."""
    everyone = list(_living())
    found = {each.pid: each for each in everyone if each.session == leader}
    while children := [each for each in everyone if each.parent in found and each.pid not in found]:
        found |= {each.pid: each for each in children}
    return found


def just_started(leader: int) -> str | None:
    """The name of what an ended command put in the background as its last act, if anything.

    A monitor that ran beside the work is older. A helper that is only slow to end, such as the
    `tee` of `> >(tee log)`, is gone a moment later.
    """
    ended = time.monotonic()
    try:
        os.killpg(leader, 0)
    except (ProcessLookupError, PermissionError):
        return None
    time.sleep(0.03)
    left = descendants(leader)
    orphans = (each for each in left.values() if each.parent not in left)
    return next((e.name for e in orphans if e.age < 0.1 + time.monotonic() - ended), None)
