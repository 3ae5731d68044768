"""A file that tells others, on any host, whether the process that wrote it still lives."""

import contextlib
import json
import os
import secrets
import socket
import threading
import time
from pathlib import Path
from typing import Any

HEARTBEAT_SECONDS = 10.0
SILENCE_SECONDS = 90.0


def _machine() -> str:
    """Equal only where a process id means the same process."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {Path('/proc/self/ns/pid').readlink()}"
    except OSError:
        return socket.gethostname()


def _birth(pid: int) -> str | None:
    """What tells a process from a later one with its id. None if it is gone."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return None if state in "ZX" else fields[18]
    except OSError:
        pass  # there is no /proc, or it hides other users
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return None
    except PermissionError:
        pass
    return ""


class Heartbeat:
    """Creates the file, which must be new, and keeps it fresh until `leave`."""

    def __init__(self, path: Path, **facts: str) -> None:
        self.path = path
        pid = os.getpid()
        who = {"host": socket.gethostname(), "machine": _machine(), "pid": pid}
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as stream:
            stream.write(json.dumps({**who, "birth": _birth(pid), **facts}) + "\n")
        self._left = threading.Event()
        threading.Thread(target=self._beat, daemon=True).start()

    def _beat(self) -> None:
        while not self._left.wait(HEARTBEAT_SECONDS):
            with contextlib.suppress(OSError):
                os.utime(self.path)

    def leave(self) -> None:
        self._left.set()
        self.path.unlink(missing_ok=True)


def living(path: Path) -> dict[str, Any] | None:
    """What the file says, if its writer lives."""
    try:
        with path.open(encoding="utf-8") as stream:
            line, touched = stream.readline(), os.fstat(stream.fileno()).st_mtime
    except FileNotFoundError:
        return None
    try:
        facts: dict[str, Any] = json.loads(line)
    except ValueError:
        # An unreadable file is being written right now, unless it is old: then its writer has
        # failed.
        return {} if _now(path.parent) - touched < 2 else None
    if facts["machine"] == _machine():
        return facts if _birth(facts["pid"]) in (facts["birth"], "") else None
    return facts if _now(path.parent) - touched < SILENCE_SECONDS else None


def _facts(path: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError):
        return dict(json.loads(path.read_bytes()))
    return {}


def is_on_this_machine(path: Path) -> bool:
    return _facts(path).get("machine") == _machine()


def is_gone(path: Path) -> bool:
    """Whether its writer has surely left or died. Another host's silence may be only a delay."""
    return living(path) is None if is_on_this_machine(path) else not path.exists()


def _now(folder: Path) -> float:
    """The time by the file server's clock, which also stamps the heartbeats."""
    probe = folder / f".clock-{secrets.token_hex(4)}"
    try:
        probe.touch()
        return probe.stat().st_mtime
    except OSError:
        return time.time()
    finally:
        with contextlib.suppress(OSError):
            probe.unlink(missing_ok=True)
