"""The append-only journal: a folder of JSON-lines files, each with one writer.

docs/journal.md gives the format. Like all that the runner imports, this needs only the
standard library.
"""

import errno
import json
import os
import re
import secrets
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from varimap.errors import InputError

FORMAT = 1
Record = dict[str, Any]

_SEAL = b',"crc":"%08x"}'
_SEAL_LENGTH = len(_SEAL % 0)
_FILE_NAME = re.compile(r".+\.(?P<recipe>[0-9a-f]{12})\.\d{8}T\d{6}Z\.[0-9a-f]+\.jsonl")
_SYNC_SECONDS = 1.0


def sealed(record: Record) -> bytes:
    """A record's line. Its last key is the CRC-32 of the bytes before that key."""
    body = json.dumps(record, separators=(",", ":"))[:-1].encode("ascii")
    return body + _SEAL % zlib.crc32(body) + b"\n"


def _unsealed(line: bytes, loads: Callable[[bytes], Any] = json.loads) -> Record | None:
    body = line[:-_SEAL_LENGTH]
    if line[-_SEAL_LENGTH:] != _SEAL % zlib.crc32(body):
        return None
    record: Record = loads(line)
    return record


class JournalFull(Exception):
    """There is no room for more records."""


class Writer:
    """Appends to a file of its own, which is made when the first record comes."""

    def __init__(self, folder: Path, header: Record, make_room: Callable[[], object]) -> None:
        self.folder, self.header, self._make_room = folder, header, make_room
        self._descriptor: int | None = None
        self._synced = 0.0

    def append(self, records: list[Record]) -> None:
        """Once this returns, killing the process cannot lose the records."""
        lines = b"".join(map(sealed, records))
        try:
            self._write(lines)
        except OSError as first:
            # The file may now end in a torn record, so nothing may follow there.
            self.close()
            disk_full = first.errno != errno.EFBIG
            if disk_full:
                self._make_room()
            try:
                self._write(lines)
            except OSError as error:
                raise JournalFull(f"cannot write to {self.folder}: {error.strerror}") from None
            if disk_full:
                raise JournalFull(f"cannot write to {self.folder}: {first.strerror}") from None

    def _write(self, lines: bytes) -> None:
        if self._descriptor is None:
            stamp = datetime.now(UTC).strftime("%Y%m%dT%H%M%SZ")
            name = [self.header["experiment"], self.header["recipe"], stamp, secrets.token_hex(4)]
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            self._descriptor = os.open(self.folder / f"{'.'.join(name)}.jsonl", flags, 0o666)
            lines = sealed({"varimap_journal": FORMAT, **self.header}) + lines
        while lines:
            lines = lines[os.write(self._descriptor, lines) :]
        # A sync for each record would cost more than a short run, and disturb an I/O benchmark.
        if time.monotonic() - self._synced >= _SYNC_SECONDS:
            os.fsync(self._descriptor)
            self._synced = time.monotonic()

    def close(self) -> None:
        if self._descriptor is not None:
            descriptor, self._descriptor, self._synced = self._descriptor, None, 0.0
            try:
                os.fsync(descriptor)
            except OSError:
                pass  # whatever did not arrive is missing from the next plan, and is made again
            finally:
                os.close(descriptor)


@dataclass(frozen=True)
class Damage:
    """A line that is not as it was written."""

    line: int


def files(folder: Path, recipe: str | None = None) -> list[Path]:
    """The journal's files, in subfolders too, less those named for another recipe."""
    found = sorted(path for path in folder.rglob("*.jsonl") if not path.name.startswith("."))
    names = (_FILE_NAME.fullmatch(path.name) for path in found)
    return [
        path
        for path, name in zip(found, names, strict=True)
        if recipe is None or name is None or name["recipe"] == recipe
    ]


def versions(folder: Path, recipe: str | None = None) -> dict[str, list[int]]:
    """What changes whenever the journal gains, loses or alters a run of this recipe."""
    statuses = {path: path.stat() for path in files(folder, recipe)}
    return {str(p.relative_to(folder)): [s.st_size, s.st_mtime_ns] for p, s in statuses.items()}


@dataclass
class Bookmark:
    """How much of a file has been read, and the checksum of that much."""

    size: int = 0
    lines: int = 0
    crc: int = 0

    def holds_in(self, path: Path) -> bool:
        """Whether the file has only grown since, and from the end of a line."""
        crc, left, last = 0, self.size, b"\n"
        with path.open("rb") as stream:
            while chunk := stream.read(min(left, 2**20)):
                crc, left, last = zlib.crc32(chunk, crc), left - len(chunk), chunk[-1:]
        return (crc, left, last) == (self.crc, 0, b"\n")


def read(
    path: Path, mark: Bookmark | None = None, loads: Callable[[bytes], Any] = json.loads
) -> Iterator[Record | Damage]:
    """The header, then each run. A torn last record is passed over.

    With a bookmark it starts there, and moves it on.
    """
    mark = mark or Bookmark()
    with path.open("rb") as stream:
        stream.seek(mark.size)
        for line in stream:
            if mark.lines == 0:
                _check_format(line, path)
            record = _unsealed(line.rstrip(), loads)
            if record is None and not line.endswith(b"\n"):
                return
            mark.size += len(line)
            mark.lines += 1
            mark.crc = zlib.crc32(line, mark.crc)
            if record is not None:
                yield record
            elif line.strip():
                yield Damage(mark.lines)


def _check_format(line: bytes, path: Path) -> None:
    version = re.match(rb'\{"varimap_journal": ?(\d+)', line)
    if version and int(version[1]) > FORMAT:
        cause = f"journal format {int(version[1])} needs a newer varimap; this one reads {FORMAT}"
        raise InputError(cause, file=path)


def is_header(record: Record) -> bool:
    return "varimap_journal" in record


def fills_slot(record: Record) -> bool:
    """Whether a try settles its slot, as one that was cut off or will be repeated does not."""
    return record["status"] in ("ok", "failed", "timeout") and not record.get("retried")


def starts_slot(line: bytes) -> bool:
    """Whether a line settles a slot. Of a run on each node, only the first node's does."""
    record = _unsealed(line.rstrip())
    if record is None or is_header(record):
        return False
    return fills_slot(record) and ("node" not in record or record["run"].endswith(".1"))


def headers(folder: Path) -> list[Record]:
    """Every readable header, oldest first."""
    firsts = (next(read(path), None) for path in files(folder))
    found = [first for first in firsts if isinstance(first, dict) and is_header(first)]
    return sorted(found, key=lambda header: header["started"])


def latest_campaign(folder: Path, system: str) -> str:
    """The campaign that began last on this system."""
    labels = [header["campaign"] for header in headers(folder) if header["system"] == system]
    return str(list(dict.fromkeys(labels))[-1]) if labels else "default"
