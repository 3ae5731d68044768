"""Switches a remedy on for one run. Each touches only the user's own files and processes."""

import ctypes
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

_ADDR_NO_RANDOMIZE, _ASK_PERSONALITY = 0x0040000, 0xFFFFFFFF
_PR_SET_THP_DISABLE, _PR_GET_THP_DISABLE = 41, 42
_IDLE_SECONDS = 0.06


class Start(NamedTuple):
    """How a command is to be started."""

    within: AbstractContextManager[None] = nullcontext()
    cpus: Sequence[int] = ()
    """Its threads are to be put back on these, should it bind them elsewhere."""


def prepared(remedy: Mapping[str, Any], folder: str, *, on: bool) -> Start:
    """Does what comes before the run."""
    # Both halves pause to look for idle CPUs, or the pause itself could be what helps.
    cpus = idlest_cpus(remedy["pin"]) if remedy.get("pin") else ()
    if not (on and remedy):
        return Start()
    for kind, action in (("warm", _warm), ("evict", _evict)):
        for name in remedy.get(kind, ()):
            # A file that is gone leaves the cause in place, which the analysis then says.
            with suppress(OSError):
                action(Path(folder, name))
    if cpus:
        pinned = _inherited(partial(os.sched_setaffinity, 0), cpus, os.sched_getaffinity(0))
        return Start(pinned, cpus)
    return Start(_memory_setting(remedy))


def _memory_setting(remedy: Mapping[str, Any]) -> AbstractContextManager[None]:
    libc = ctypes.CDLL(None)
    if remedy.get("fixed_layout"):
        usual = libc.personality(_ASK_PERSONALITY)
        return _inherited(libc.personality, usual | _ADDR_NO_RANDOMIZE, usual)
    if remedy.get("no_huge_pages"):

        def control(option: int, value: int = 0) -> int:
            return int(libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))

        return _inherited(partial(control, _PR_SET_THP_DISABLE), 1, control(_PR_GET_THP_DISABLE))
    return nullcontext()


@contextmanager
def _inherited(change: Callable[[Any], object], wanted: object, usual: object) -> Iterator[None]:
    """A setting of this process, for just long enough that a child gets it."""
    change(wanted)
    try:
        yield
    finally:
        change(usual)


def _warm(path: Path) -> None:
    if path.is_file():
        with path.open("rb", buffering=0) as stream:
            while stream.read(2**20):
                pass


def _evict(path: Path) -> None:
    # The cache is shared, so to evict a library or a colleague's file would slow other people.
    if path.is_file() and path.stat().st_uid == os.getuid():
        with path.open("rb", buffering=0) as stream:
            os.fsync(stream.fileno())
            os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def idlest_cpus(count: int) -> Sequence[int]:
    def busy() -> dict[int, int]:
        lines = (line.split() for line in Path("/proc/stat").read_text().splitlines())
        cpus = (words for words in lines if words[0][:3] == "cpu" and words[0][3:])
        return {int(words[0][3:]): sum(map(int, words[1:4])) for words in cpus}

    before = busy()
    time.sleep(_IDLE_SECONDS)
    later = busy()
    allowed = os.sched_getaffinity(0)
    return sorted(allowed, key=lambda cpu: later.get(cpu, 0) - before.get(cpu, 0))[:count]
