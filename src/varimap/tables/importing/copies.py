"""Files that hold the same runs as another: a compressed copy, a backup, an archived folder."""

import re
from dataclasses import dataclass, field

import pandas as pd

from varimap.formats.base import ToolOutput
from varimap.tables.importing.members import Member
from varimap.tables.importing.parts import Part

# Two small files may well be alike by chance.
_NO_COINCIDENCE = 1000
_ARCHIVE = r"\.(?:zip|tar(?:\.\w+)?|t[gbx]z2?)/"
_ENDINGS = re.compile(
    r"(?i)(?: \(\d+\)|(?: -)? copy)?(?:\.(?:csv|tsv|jsonl?|xlsx|parquet))?"
    r"(?:\.(?:gz|bz2|xz|bak|old|orig)|~)*$"
)


@dataclass
class Read:
    """What one file held."""

    name: str
    held: Part | list[ToolOutput]
    found: bool
    said: list[str]


@dataclass
class Originals:
    """Files as they are read, less those whose runs another has."""

    kept: dict[int, Read] = field(default_factory=dict)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    _count: int = 0
    _by_content: dict[tuple[int, int, str | None], str] = field(default_factory=dict)
    _by_place: dict[tuple[str, str, str | None], list[int]] = field(default_factory=dict)

    def add(self, read: Read, member: Member, sheet: str | None) -> None:
        if len(member.content) > _NO_COINCIDENCE and self._is_repeated(member, sheet):
            return
        own = _ENDINGS.sub("", re.sub(_ARCHIVE, "/", read.name), count=1)
        # An archive is unpacked into a folder of its name, or else beside itself.
        beside = _ENDINGS.sub("", re.sub(rf"[^/]*{_ARCHIVE}", "", read.name), count=1)
        near = [("own", own), ("own", beside), ("beside", own)]
        for number in sorted({n for key in near for n in self._by_place.get((*key, sheet), ())}):
            if (other := self.kept.get(number)) is None:
                continue
            if _begins(other.held, read.held):
                self._skip(read.name, other.name)
                return
            if _begins(read.held, other.held):  # a log that has grown since it was copied
                self._skip(self.kept.pop(number).name, read.name)
        self._count += 1
        self.kept[self._count] = read
        for key in ("own", own), ("beside", beside):
            self._by_place.setdefault((*key, sheet), []).append(self._count)

    def _is_repeated(self, member: Member, sheet: str | None) -> bool:
        identity = len(member.content), hash(member.content), sheet
        if identity in self._by_content:
            self._skip(member.name, self._by_content[identity])
            return True
        self._by_content[identity] = member.name
        return False

    def _skip(self, name: str, original: str) -> None:
        self.skipped.append((name, f"skipped: its runs are in {original} too"))


def _begins(whole: Part | list[ToolOutput], start: Part | list[ToolOutput]) -> bool:
    """Whether all the runs of `start` are the first of `whole`."""
    if isinstance(whole, list) and isinstance(start, list):
        ours, theirs = (
            [(run.started, run.rows()) for output in each for run in output.runs]
            for each in (whole, start)
        )
        return ours[: len(theirs)] == theirs
    if isinstance(whole, list) or isinstance(start, list):
        return False
    head = whole.frame[: len(start.frame)]
    try:
        pd.testing.assert_frame_equal(
            head.dropna(axis="columns", how="all"),
            start.frame.dropna(axis="columns", how="all"),
            check_dtype=False,
            rtol=1e-12,
            atol=0,
        )
    except AssertionError:
        return False
    return True
