"""Everything that the journal holds for one experiment, parsed once and then cached."""

import json
import os
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import from_json

from varimap import memory
from varimap.measure import identity, journal
from varimap.measure.journal import Bookmark, Damage, Record
from varimap.measure.workload import Workload
from varimap.parallel import in_parallel
from varimap.tables.ledger_cache import Files, LedgerCache
from varimap.tables.marks import RunMarks
from varimap.tables.parsing import Parser

# The ledger's own columns start with a dot, which no factor or metric does. Millions of rows
# repeat these few texts, which as categories take a tenth of the memory.
_REPEATED = (
    *("system", "campaign", "host", ".file", ".experiment", ".configuration", ".node"),
    *(".programs", ".modules", ".complaints", ".marks"),
)
_TYPES = {
    **dict.fromkeys(("run", "status", "reason", *_REPEATED), "str"),
    **dict.fromkeys(("started", "seconds", ".elapsed"), "float64"),
    **dict.fromkeys(("block", "replicate"), "int32"),
    **dict.fromkeys((".exited_well", ".fills_slot"), "bool"),
}
Row = tuple[Record, tuple[Any, ...]]
"""A result, and its run's values in the order of `_TYPES`."""
_CHUNK_ROWS = 100_000
# Several seconds' work, which repays a process's start. A login node is shared, so take few cores.
_BYTES_A_PROCESS, _MOST_PROCESSES = 200 * 2**20, 4
SLOT = [".configuration", "system", "campaign", "block", "replicate"]


@dataclass(frozen=True)
class Ledger:
    rows: pd.DataFrame
    """A row for each result of each try, including those that failed or were cut off."""
    files: Files
    """By file: its `version` when read, how far it was `read`, its `header` and `damaged` lines."""

    def files_of(self, invocation: str) -> list[str]:
        headers = {name: file["header"] or {} for name, file in self.files.items()}
        return [name for name, header in headers.items() if header.get("invocation") == invocation]


def load_ledger(
    folder: Path, workload: Workload, alike: Collection[str], cache: LedgerCache
) -> Ledger:
    """Parses only what the cache lacks. Runs made for the experiments in `alike` are theirs."""
    versions = journal.versions(folder, workload.recipe)
    rows, known = cache.load() or (_frame([]), {})
    files = {
        name: facts
        for name, facts in known.items()
        if name in versions
        and (
            facts["version"] == versions[name] or Bookmark(**facts["read"]).holds_in(folder / name)
        )
    }
    if len(files) < len(known):
        rows = rows[rows[".file"].isin(list(files))]
    unread = [name for name in versions if files.get(name, {}).get("version") != versions[name]]
    if unread or len(files) < len(known):
        for name in unread:
            files.setdefault(name, {"read": {}, "header": None, "damaged": []})
            files[name]["version"] = versions[name]
        size = sum(versions[name][0] - files[name]["read"].get("size", 0) for name in unread)
        count = min(size // _BYTES_A_PROCESS, len(unread), os.cpu_count() or 1, _MOST_PROCESSES)
        shares = np.array_split(unread, max(count, 1))
        tasks = [
            partial(_parsed, folder, {n: files[n] for n in each.tolist()}, workload)
            for each in shares
        ]
        frames, facts = zip(*in_parallel(tasks), strict=True)
        files |= {name: each for share in facts for name, each in share.items()}
        rows = _joined([rows, *frames])
        cache.save(rows, files)
    if alike:
        rows = rows[~rows[".experiment"].isin(alike)]
    return Ledger(rows, dict(sorted(files.items())))


def records_of(rows: pd.DataFrame, journal_folder: Path) -> Iterator[Record]:
    """The journal's records of these rows of a ledger."""
    for file, own in rows.groupby(".file", observed=True):
        wanted = set(own["run"])
        for record in journal.read(journal_folder / str(file), None, _loads):
            if isinstance(record, dict) and record.get("run") in wanted:
                wanted.remove(record["run"])
                yield record


def _parsed(folder: Path, files: Files, workload: Workload) -> tuple[pd.DataFrame, Files]:
    """The rows of what is unread in these files, and what is then known of the files."""
    parser, marks = Parser(workload), RunMarks(workload)
    new = chain.from_iterable(
        _file_rows(folder, name, files[name], parser, marks) for name in files
    )
    with memory.without_collection():
        return _joined([*map(_frame, iter(lambda: list(islice(new, _CHUNK_ROWS)), []))]), files


def _file_rows(
    folder: Path, name: str, facts: Record, parser: Parser, marks: RunMarks
) -> Iterator[Row]:
    recipe, factors = parser.workload.recipe, set(parser.workload.factors)
    mark, marks_of = Bookmark(**facts["read"]), marks.in_job(facts["header"])
    for record in journal.read(folder / name, mark, _loads):
        if isinstance(record, Damage):
            facts["damaged"].append(record.line)
        elif journal.is_header(record):
            if record["recipe"] == recipe:
                facts["header"] = _kept_of_header(record, parser.workload)
                marks_of = marks.in_job(facts["header"])
        elif record["factors"].keys() == factors and (
            _configuration(recipe, record, facts) == record["configuration"]
        ):
            yield from _record_rows(record, name, parser, marks_of(record))
    facts["read"] = asdict(mark)


def _loads(line: bytes) -> Any:
    # Pydantic's parser is twice as fast, but refuses the lone surrogates that stand for raw bytes.
    return json.loads(line) if b"\\ud" in line else from_json(line)


def _kept_of_header(header: Record, workload: Workload) -> Record:
    kept = {key: value for key, value in header.items() if key != "definition"}
    if "variable_digests" not in header:
        # An earlier release stored the variables' values, which may be secrets. Keep only digests.
        kept["variable_digests"] = workload.variable_digests(kept.pop("variables", {}))
    return kept


def _configuration(recipe: str, record: Record, facts: Record) -> str:
    """The header vouches for its own runs. Others (a damaged header, joined files) are checked."""
    if facts["header"] and record["run"].startswith(facts["header"]["id"]):
        return str(record["configuration"])
    return identity.configuration_id(recipe, record["factors"])


def _record_rows(record: Record, file: str, parser: Parser, marks: str) -> list[Row]:
    status, reason, results = record["status"], record["reason"], [{}]  # type: str, str, list[Record]
    if exited_well := status == "ok":
        try:
            results = parser(record)
        except ValueError as error:
            status, reason = "failed", str(error)
    get, programs = record.get, record.get("programs")
    own = (
        *(record["run"], status, _printable(reason) if reason else None),
        *(record["system"], record["campaign"], get("host"), file, record["experiment"]),
        *(record["configuration"], get("node", "")),
        " ".join(map("=".join, programs.items())) if programs else "",
        get("modules"),
        _printable(record["complaints"][0]) if "complaints" in record else None,
        *(marks, get("started"), get("seconds"), get("elapsed")),
        *(record["block"], record["replicate"], exited_well, journal.fills_slot(record)),
    )
    return [(result, own) for result in results]


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)


def _frame(rows: list[Row]) -> pd.DataFrame:
    results = pd.DataFrame([result for result, _ in rows], index=range(len(rows)))
    own = pd.DataFrame([each for _, each in rows], columns=list(_TYPES), dtype=object)
    own = own.astype(_TYPES).astype(dict.fromkeys(_REPEATED, "category"))
    return pd.concat([results.drop(columns=list(_TYPES), errors="ignore"), own], axis=1)


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    frames = [frame for frame in frames if len(frame)] or [_frame([])]
    for name in _REPEATED:
        first, *others = (frame[name].cat.categories.astype("str") for frame in frames)
        levels = first.append(others).unique().sort_values()
        frames = [
            frame.assign(**{name: frame[name].cat.set_categories(levels)}) for frame in frames
        ]
    joined = pd.concat(frames, ignore_index=True)
    for label, column in joined.items():
        # Arrow takes one type a column, and a tool may report a number here and text there.
        if column.dtype == object and column.dropna().map(type).nunique() > 1:
            joined[label] = column.astype("str")
    return joined
