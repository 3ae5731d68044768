"""The contents of a file, through any compression and archives. Nothing is written to disk."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from varimap.errors import InputError
from varimap.tables.importing import limits

_COMPRESSIONS: dict[bytes | tuple[bytes, ...], Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)
# What zipfile raises for a password, an unknown compression or a garbled directory.
_UNREADABLE = (*_DAMAGE, RuntimeError, ValueError)


@dataclass
class Member:
    name: str
    content: bytes
    packed: bool = False
    """Whether it came out of an archive."""


def members(path: Path, name: str, skipped: list[str]) -> Iterator[Member]:
    """The file itself, or every file in it. `skipped` gets a sentence for each damaged part."""
    try:
        limits.check_size(path.stat().st_size, name)
        if not (path.is_file() or path.is_fifo()):
            raise InputError("not a file or a pipe", file=name)
        with path.open("rb") as stream:
            # A pipe does not tell its size beforehand.
            content = stream.read() if path.is_file() else _read_all(stream, name)
    except OSError as error:
        raise InputError(error.strerror or "cannot be read", file=name) from None
    yield from _Unpacker(limits.Allowance(len(content), name), skipped).open(Member(name, content))


def _read_all(stream: IO[bytes], name: str) -> bytes:
    whole = io.BytesIO()
    while chunk := stream.read(2**20):
        whole.write(chunk)
        limits.check_size(whole.tell(), name)
    return whole.getvalue()


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04") and b"xl/workbook.xml" in content[-(2**16) :]


def _is_tar(content: bytes) -> bool:
    return content[257:263] in (b"ustar\0", b"ustar ")


@dataclass
class _Unpacker:
    allowance: limits.Allowance
    skipped: list[str]

    def open(self, member: Member, depth: int = 0) -> Iterator[Member]:
        if (inside := self._inside(member)) is None:
            yield member
            return
        # Each level of nesting takes two steps: the compression, then the archive.
        if depth >= 2 * limits.ARCHIVE_DEPTH:
            limit = limits.ARCHIVE_DEPTH
            raise limits.OverLimit(
                f"is nested past the limit of {limit} archives", file=member.name
            )
        for each in inside:
            yield from self.open(each, depth + 1)

    def _inside(self, member: Member) -> Iterator[Member] | None:
        for magic, decompress in _COMPRESSIONS.items():
            if member.content.startswith(magic):
                return self._decompressed(member, decompress)
        if _is_tar(member.content):
            return self._from_tar(member)
        if member.content.startswith(b"PK\x03\x04") and not is_workbook(member.content):
            return self._from_zip(member)
        return None

    def _expand(self, stream: Any, packed: io.BytesIO, whole: io.BytesIO, name: str) -> None:
        start = packed.tell()
        while chunk := stream.read1(2**20):
            # Against what has been read so far, so that a large bomb is refused early too.
            limits.check_expansion(whole.tell(), packed.tell() - start, name)
            self.allowance.spend(len(chunk))
            whole.write(chunk)
            limits.check_size(whole.tell(), name)

    def _decompressed(self, member: Member, decompress: Callable[..., Any]) -> Iterator[Member]:
        packed, whole = io.BytesIO(member.content), io.BytesIO()
        try:
            self._expand(decompress(packed), packed, whole, member.name)
        except EOFError:
            self.skipped.append(f"{member.name}: it is cut short; only what is whole was read.")
            if not _is_tar(whole.getvalue()):
                whole.truncate(whole.getvalue().rfind(b"\n") + 1)
        except _DAMAGE as error:
            self.skipped.append(f"{member.name}: it is damaged ({error}), and was skipped.")
            return
        yield Member(member.name, whole.getvalue(), member.packed)

    def _from_tar(self, member: Member) -> Iterator[Member]:
        try:
            with tarfile.open(fileobj=io.BytesIO(member.content), mode="r:") as archive:
                for entry in archive:
                    # A sparse entry is larger than the bytes that hold it.
                    self.allowance.spend(entry.size if entry.issparse() else 0, members=1)
                    name = _name_in(member, entry.name)
                    if name and (entry.issym() or entry.islnk()):
                        self.skipped.append(f"{name}: it is a link, and was skipped.")
                    elif name and entry.isfile() and (stream := archive.extractfile(entry)):
                        limits.check_size(entry.size, name)
                        yield Member(name, stream.read(), packed=True)
        except _DAMAGE as error:
            self.skipped.append(f"{member.name}: the rest of the archive is unreadable ({error}).")

    def _from_zip(self, member: Member) -> Iterator[Member]:
        packed = io.BytesIO(member.content)
        try:
            archive = zipfile.ZipFile(packed)
        except _UNREADABLE:
            self.skipped.append(f"{member.name}: it is a damaged zip archive or workbook.")
            return
        for entry in archive.infolist():
            self.allowance.spend(0, members=1)
            if entry.is_dir() or not (name := _name_in(member, entry.filename)):
                continue
            limits.check_size(entry.file_size, name)
            whole = io.BytesIO()
            try:
                self._expand(archive.open(entry), packed, whole, name)
            except limits.OverLimit:
                raise
            except _UNREADABLE:
                self.skipped.append(f"{name}: it is damaged or encrypted, and was skipped.")
            else:
                yield Member(name, whole.getvalue(), packed=True)


def is_hidden(name: str) -> bool:
    """What file managers and spreadsheets leave beside the data."""
    return name.startswith((".", "~$", "__MACOSX")) and name not in (".", "..")


def _name_in(archive: Member, entry: str) -> str | None:
    if any(map(is_hidden, entry.split("/"))):
        return None
    return printable(f"{archive.name}/{entry.removeprefix('./')}")


def printable(name: str) -> str:
    """A file's name may hold bytes that are not text, and a table's cell may not."""
    return name.encode(errors="replace").decode()
