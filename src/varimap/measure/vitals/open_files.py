"""The files that a process has open to read while it waits for storage."""

import contextlib
import os
import stat
from pathlib import Path

from varimap.measure.vitals import procfs

_SMALLEST, _MOST_DESCRIPTORS = 2**18, 32


def being_read(pid: int) -> set[str]:
    """Only their names are asked for: to ask more of a stalled file system would stall this too."""
    found = set()
    for descriptor in sorted(procfs.numbered(f"/proc/{pid}/fd"))[:_MOST_DESCRIPTORS]:
        link = Path(f"/proc/{pid}/fd/{descriptor}")
        with contextlib.suppress(OSError):
            if not link.lstat().st_mode & stat.S_IWUSR:  # the link shows how it was opened
                found.add(str(link.readlink()))
    return {path for path in found if path.startswith("/")}


def largest(paths: set[str], folder: str, most: int = 2) -> list[str]:
    """From the run's folder where they lie in it. Few, as they go into the journal."""
    sizes = {}
    for path in paths:
        with contextlib.suppress(OSError):
            if len(path) < 200 and (size := Path(path).stat().st_size) >= _SMALLEST:
                sizes[path.removeprefix(f"{os.path.realpath(folder)}/")] = size
    return sorted(sizes, key=lambda path: -sizes[path])[:most]
