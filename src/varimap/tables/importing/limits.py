"""How much an import takes on. Each limit is far above real use."""

from varimap.errors import InputError
from varimap.study.units import show

FILE_BYTES = 4 * 2**30
LINE_BYTES = 16 * 2**20
FILES = 1_000_000
COLUMNS = 100_000
CELLS = 500_000_000
ARCHIVE_DEPTH = 3
# A table of constants compresses about 400 times, and a run of zeros just over 1,000 times.
EXPANSION_RATIO = 500
EXPANSION_FLOOR = 256 * 2**20
EXPANSION_CEILING = 16 * 2**30


class OverLimit(InputError):
    """Refused for its size. Unlike a stray file in a folder, this is never just skipped."""


def check_size(size: int, file: object) -> None:
    if size > FILE_BYTES:
        raise OverLimit(f"larger than the limit of {show(FILE_BYTES, 'B')} for a file", file=file)


def check_count(count: int, file: object) -> None:
    if count > FILES:
        raise OverLimit(f"holds more than the limit of {FILES:,} files", file=file)


def check_columns(count: int) -> None:
    if count > COLUMNS:
        raise OverLimit(f"has more than the limit of {COLUMNS:,} columns")


def check_cells(count: int) -> None:
    if count > CELLS:
        raise OverLimit(f"has more than the limit of {CELLS:,} cells")


def check_lines(text: bytes) -> None:
    start = 0
    while len(text) - start > LINE_BYTES:
        start = text.rfind(b"\n", start, start + LINE_BYTES + 1) + 1
        if not start:
            raise OverLimit(f"has a line longer than the limit of {show(LINE_BYTES, 'B')}")


def check_expansion(size: int, packed: int, file: object) -> None:
    if size > min(max(EXPANSION_FLOOR, EXPANSION_RATIO * packed), EXPANSION_CEILING):
        limits = f"{EXPANSION_RATIO} times its size or {show(EXPANSION_CEILING, 'B')}"
        raise OverLimit(f"expands past the limit of {limits}; unpack it first", file=file)


class Allowance:
    """What one compressed file may still expand to, with all that is nested in it."""

    def __init__(self, packed: int, file: object = "") -> None:
        self._packed, self._file = packed, file
        self._bytes = self._members = 0

    def spend(self, size: int, members: int = 0) -> None:
        self._bytes += size
        self._members += members
        check_count(self._members, self._file)
        check_expansion(self._bytes, self._packed, self._file)
