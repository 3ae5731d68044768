"""Short digests of files, by which a changed program or input is told from a copied one."""

import hashlib
import os
import shutil
import stat
import time
from collections.abc import Mapping, Sequence
from typing import BinaryIO

CHANGED, MADE = "changed", "made"
"""In place of a digest: it changed while the command ran; or the run or a hook made it."""

_WHOLE_PROGRAM, _WHOLE_INPUT = 2**31, 2**28
_SAMPLES, _SAMPLE_BYTES = 256, 2**16
# Some file systems keep time to the second, so a young file can change and keep its stamp.
_YOUNG_SECONDS, _SMALL = 2, 2**20

Version = tuple[int, int, int] | None


def version(path: str) -> Version:
    try:
        status = os.stat(path)  # noqa: PTH116 (several times a run, and a Path costs more)
    except (OSError, ValueError):
        return None
    regular = stat.S_ISREG(status.st_mode)
    return (status.st_size, status.st_mtime_ns, status.st_ino) if regular else None


def _sampled(stream: BinaryIO, size: int) -> str:
    digest = hashlib.sha256(str(size).encode())
    for number in range(_SAMPLES):
        stream.seek(number * (size - _SAMPLE_BYTES) // (_SAMPLES - 1))
        digest.update(stream.read(_SAMPLE_BYTES))
    return digest.hexdigest()


class Fingerprints:
    """Reads a file again only when it has changed."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, ...], str] = {}
        self._places: dict[tuple[str, str], str] = {}

    def __call__(self, path: str, whole_up_to: int = _WHOLE_INPUT) -> str | None:
        """None for what is no file that can be read."""
        if version(path) is None:
            return None
        try:
            # Opened first, since NFS may answer a stat from its cache.
            with open(path, "rb", buffering=0) as stream:  # noqa: PTH123
                status = os.fstat(stream.fileno())
                size, whole = status.st_size, status.st_size <= whole_up_to
                key = (status.st_dev, status.st_ino, size, status.st_ctime_ns, whole)
                if key in self._known:
                    return self._known[key]
                digest = (
                    hashlib.file_digest(stream, "sha256").hexdigest()
                    if whole
                    else _sampled(stream, size)
                )[:16]
        except OSError:
            return None
        if size > _SMALL or time.time() - status.st_ctime > _YOUNG_SECONDS:
            self._known[key] = digest
        return digest

    def place(self, program: str, search_path: str) -> str:
        if (program, search_path) not in self._places:
            found = program if "/" in program else shutil.which(program, path=search_path)
            self._places[program, search_path] = found or ""
        return self._places[program, search_path]

    def of_program(self, path: str) -> str | None:
        return self(path, _WHOLE_PROGRAM)

    def of_programs(self, programs: Sequence[str], search_path: str) -> dict[str, str]:
        places = (self.place(program, search_path) for program in programs)
        found = {path.rpartition("/")[2]: self.of_program(path) for path in places}
        return {name: digest for name, digest in found.items() if digest}


class InputWatch:
    """Follows the files that a run names, to tell those it reads from those it writes."""

    def __init__(self, fingerprints: Fingerprints) -> None:
        self._fingerprint = fingerprints
        self._writes: dict[str, int] = {}
        self._made: set[str] = set()
        self._paths: Mapping[str, str] = {}
        self._versions: dict[str, Version] = {}
        self.found: dict[str, str] = {}
        """By label, each file's digest, or how it changed."""

    def begin(self, paths: Mapping[str, str]) -> None:
        """Before any hook, which may empty the cache that reading a file fills."""
        self._paths = paths
        self.found = dict.fromkeys(self._made & paths.keys(), MADE)
        for label, path in paths.items():
            # An output is not read again and again, which would disturb the runs.
            if label not in self._made and self._writes.get(label, 0) < 2:
                self.found |= {label: digest} if (digest := self._fingerprint(path)) else {}
        self._versions = {label: version(path) for label, path in paths.items()}

    def after_hooks(self) -> None:
        for label in self._moved():
            self._made.add(label)
            self.found[label] = MADE

    def after_command(self) -> None:
        absent = {label for label, found in self._versions.items() if found is None}
        moved = self._moved()
        self._made |= moved & absent
        self.found |= dict.fromkeys(moved & absent, MADE)
        for label, digest in self.found.items():
            small = (self._versions[label] or (_SMALL,))[0] < _SMALL
            if (
                small
                and digest not in (MADE, CHANGED)
                and self._fingerprint(self._paths[label]) != digest
            ):
                moved.add(label)
        for label in moved - self._made:
            self._writes[label] = self._writes.get(label, 0) + 1
            self.found[label] = CHANGED

    def _moved(self) -> set[str]:
        before, self._versions = self._versions, {k: version(p) for k, p in self._paths.items()}
        return {label for label, now in self._versions.items() if now != before[label]}
