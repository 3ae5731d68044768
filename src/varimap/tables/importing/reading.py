"""Files, globs, folders and archives, read into one tidy table."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from varimap.counting import counted
from varimap.errors import InputError, unknown
from varimap.formats.base import ToolOutput
from varimap.formats.recording import DEPENDENCIES
from varimap.study.fields import validated
from varimap.study.imports import Source
from varimap.tables.importing.combining import combined
from varimap.tables.importing.copies import Originals, Read
from varimap.tables.importing.detour_table import as_trace
from varimap.tables.importing.formats import read_member, tools_for
from varimap.tables.importing.limits import OverLimit
from varimap.tables.importing.members import Member, members, printable
from varimap.tables.importing.parts import Ambiguous, Part, Request, some
from varimap.tables.importing.sources import files_of
from varimap.tables.importing.spellings import keep_apart
from varimap.tables.importing.tools import tool_part

PathLike = str | os.PathLike[str]


def read_runs(
    path: PathLike | Iterable[PathLike],
    *,
    format: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    dates: str | None = None,
    sheet: str | None = None,
    header: int | None = None,
    wide: Literal[False] | str | Sequence[str] | Mapping[str, str | Sequence[str]] | None = None,
    time_unit: str | None = None,
    application: str | None = None,
) -> pd.DataFrame:
    """A table or a benchmark's output as a row per result, with the format detected.

    `path` is a file, glob, folder or archive, or a list of them. The other arguments settle what
    is ambiguous, as the keys of a study's `data` do. Sizes are in bytes and times in seconds;
    `.attrs["units"]` holds each column's unit. Whatever is skipped gives a `UserWarning`, and
    input that cannot be read gives a `ValueError`.
    """
    keys = {"format": format, "delimiter": delimiter, "decimal": decimal, "encoding": encoding}
    more = {"dates": dates, "sheet": sheet, "header": header, "wide": wide}
    more |= {"time_unit": time_unit, "application": application}
    table = read_paths([path] if isinstance(path, str | os.PathLike) else path, keys | more)
    for sentence in table.warnings:
        warnings.warn(sentence, stacklevel=2)
    table.frame.attrs = {"units": table.units}
    return table.frame


def read_paths(paths: Iterable[PathLike], keys: Mapping[str, object]) -> Part:
    sources = [validated(Source, {"path": os.fspath(path), **keys}) for path in paths]
    if not sources:
        raise InputError("no file was named")
    table = read_sources(sources, Path(), Request())
    return _as_events(table) if table.traces and " and " not in table.format else table


def _as_events(table: Part) -> Part:
    """Whoever reads a trace wants its events, not the run's summary."""
    files = dict(zip(table.frame["run"], table.frame["file"], strict=True))
    frames = [
        frame.assign(run=int(run), file=files[int(run)])
        for (kind, run), frame in table.traces.items()
        if kind != DEPENDENCIES
    ]
    events = pd.concat(frames, ignore_index=True)
    return replace(table, frame=events, units={"start": "s", "duration": "s"})


def read_sources(sources: Sequence[Source], folder: Path, request: Request) -> Part:
    """Everything that can be read. A file that cannot is skipped, unless nothing is left."""
    harvest = _Harvest()
    seen: set[tuple[Path, str | None]] = set()
    unloadable: list[str] = []
    for source in sources:
        tools = tools_for(source, folder, unloadable)
        asked = replace(request, reading=source, verified=source.sha256 is not None, tools=tools)
        for path in files_of(source, folder):
            if (identity := (path.resolve(), source.sheet)) in seen:
                continue
            seen.add(identity)
            named = source.url is not None or path == folder / os.path.expanduser(source.path or "")  # noqa: PTH111
            shown = path.relative_to(folder) if path.is_relative_to(folder) else path
            harvest.add_file(path, printable(path.name if source.url else str(shown)), asked, named)
    whole = harvest.whole(request)
    whole.warnings += dict.fromkeys(unloadable)
    return whole


@dataclass
class _Harvest:
    tables: list[tuple[Part, bool]] = field(default_factory=list)
    """Each with whether it was only found, in a folder, glob or archive."""
    outputs: dict[str, list[tuple[str, ToolOutput]]] = field(default_factory=dict)
    faults: list[InputError] = field(default_factory=list)
    doubts: list[InputError] = field(default_factory=list)
    damage: list[str] = field(default_factory=list)
    said: list[tuple[str, str]] = field(default_factory=list)
    originals: Originals = field(default_factory=Originals)

    def add_file(self, path: Path, name: str, request: Request, named: bool) -> None:
        try:
            for member in members(path, name, self.damage):
                self._add(member, request, found=member.packed or not named)
        except InputError as fault:
            if named or isinstance(fault, OverLimit):
                raise
            self.faults.append(fault)

    def _add(self, member: Member, request: Request, *, found: bool) -> None:
        said: list[str] = []
        try:
            read = read_member(member, request, said, found=found)
            if found and isinstance(read, Part) and read.frame.select_dtypes("number").empty:
                raise InputError("it holds no numbers")
            if isinstance(read, Part) and (trace := as_trace(read, request)):
                read = [trace]
        except InputError as fault:
            fault.file = member.name
            if isinstance(fault, OverLimit) or (
                not found and (request.named or isinstance(fault, Ambiguous))
            ):
                raise
            (self.doubts if isinstance(fault, Ambiguous) else self.faults).append(fault)
            return
        self.originals.add(Read(member.name, read, found, said), member, request.reading.sheet)

    def _sort(self, read: Read) -> None:
        said = read.said
        if isinstance(read.held, Part):
            read.held.files = [read.name]
            read.held.warnings += said
            self.tables.append((read.held, read.found))
            return
        for output in read.held:
            self.outputs.setdefault(output.format, []).append((read.name, output))
            said += output.skipped
            for run in output.runs:
                said += [s for r in run.recordings.values() for s in r.facts.get("cautions", ())]
        self.said += [(read.name, sentence) for sentence in said]

    def whole(self, request: Request) -> Part:
        for read in self.originals.kept.values():
            self._sort(read)
        parts: list[Part] = []
        for outputs in self.outputs.values():
            runs = sum(part.frame["run"].nunique() for part in parts)
            parts.append(tool_part(outputs, first_run=runs + 1))
        # A table among a tool's output is most often somebody's summary of the same runs.
        beside = "a table among tools' output; name the file, or set `format`, to read it"
        if self.doubts and not parts:
            raise self.doubts[0]
        self.faults += [InputError(beside, file=doubt.file) for doubt in self.doubts]
        notes = []
        for table, found in self.tables:
            if found and self.outputs:
                self.faults.append(InputError(beside, file=table.files[0]))
                continue
            if len(self.tables) > 1 and (fault := _without_metrics(table, request)):
                if not found:
                    raise fault
                self.faults.append(fault)
                continue
            parts.append(table)
            self.said += [(table.files[0], sentence) for sentence in table.warnings]
            notes += [(table.files[0], sentence) for sentence in table.notes]
        if not parts:
            raise self._nothing_read()
        skipped = [(fault.file, f"skipped: {fault.cause}") for fault in self.faults]
        respelt = keep_apart(parts, request)
        whole = combined(parts)
        whole.notes = _gathered(notes)
        whole.warnings = _gathered(skipped + self.originals.skipped) + self.damage
        whole.warnings += _gathered(self.said) + respelt
        return whole

    def _nothing_read(self) -> InputError:
        if self.damage:
            return InputError(self.damage[0].removesuffix(".").removesuffix(", and was skipped"))
        if len(self.faults) > 1:
            first = min(self.faults, key=lambda fault: "column" not in fault.cause)
            return InputError(f"none of the {len(self.faults):,} files can be read; {first}")
        return self.faults[0] if self.faults else InputError("the archive holds no files")


def _without_metrics(table: Part, request: Request) -> InputError | None:
    """A stray table must not add rows that measure nothing."""
    if not request.metrics or any(map(table.find, request.metrics)):
        return None
    cause = unknown("column", request.metrics[0], table.frame.columns)
    return InputError(cause, file=table.files[0])


def _gathered(said: list[tuple[str, str]], most: int = 40) -> list[str]:
    """One sentence for all the files that it is true of."""
    files = defaultdict(list)
    for file, sentence in dict.fromkeys(said):
        files[sentence.rstrip(".")].append(file)
    sentences = [f"{some(names, 3)}: {sentence}" for sentence, names in files.items()]
    if len(sentences) > most:
        rest = {file for names in list(files.values())[most:] for file in names}
        sentences[most:] = [
            f"There is more of this kind in {counted(len(rest), 'file')}: {some(sorted(rest))}"
        ]
    return [sentence if sentence.endswith("?") else f"{sentence}." for sentence in sentences]
