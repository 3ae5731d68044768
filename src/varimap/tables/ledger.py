"""Everything that the journal holds for one experiment, parsed once and then cached."""

import contextlib
import json
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from varimap.measure import identity, journal
from varimap.measure.journal import Damage, Record
from varimap.measure.workload import Workload
from varimap.tables.parsing import Parser

# The ledger's own columns start with a dot, which no factor or metric does.
_TYPES = {
    **dict.fromkeys(("run", "system", "campaign", "status", "reason", "host"), "str"),
    **dict.fromkeys((".file", ".experiment", ".configuration", ".node", ".programs"), "str"),
    **dict.fromkeys((".modules", ".complaints"), "str"),
    **dict.fromkeys(("started", "seconds", ".elapsed"), "float64"),
    **dict.fromkeys(("block", "replicate"), "int32"),
    **dict.fromkeys((".exited_well", ".fills_slot"), "bool"),
}
_CHUNK_ROWS = 100_000
SLOT = [".configuration", "system", "campaign", "block", "replicate"]


@dataclass(frozen=True)
class Ledger:
    rows: pd.DataFrame
    """A row for each result of each try, including those that failed or were cut off."""
    files: dict[str, dict[str, Any]]
    """By file: its `version` when read, its `header`, and its `damaged` lines."""

    def files_of(self, invocation: str) -> list[str]:
        headers = {name: file["header"] or {} for name, file in self.files.items()}
        return [name for name, header in headers.items() if header.get("invocation") == invocation]


def load_ledger(
    folder: Path, workload: Workload, rivals: Collection[str], cache: Path, key: str, *, save: bool
) -> Ledger:
    """`key` changes with the parser. Runs made for the experiments in `rivals` are left to them."""
    versions = journal.versions(folder, workload.recipe)
    rows, files = _cached(cache, key)
    current = {name: file for name, file in files.items() if file["version"] == versions.get(name)}
    if len(current) < len(files):
        rows = rows[rows[".file"].isin(list(current))]
    if fresh := [name for name in versions if name not in current]:
        parser, frames, pending = Parser(workload), [rows], []
        for name in fresh:
            current[name] = {"version": versions[name], "header": None, "damaged": []}
            for row in _file_rows(folder, name, current[name], parser):
                pending.append(row)
                if len(pending) == _CHUNK_ROWS:
                    frames.append(_frame(pending))
                    pending = []
        rows = _joined([*frames, _frame(pending)])
    if save and current != files:
        _save(cache, key, rows, current)
    if rivals:
        rows = rows[~rows[".experiment"].isin(rivals)]
    return Ledger(rows, dict(sorted(current.items())))


def _file_rows(folder: Path, name: str, facts: Record, parser: Parser) -> Iterable[Record]:
    recipe = parser.workload.recipe
    for record in journal.read(folder / name):
        if isinstance(record, Damage):
            facts["damaged"].append(record.line)
        elif journal.is_header(record):
            if record["recipe"] == recipe:
                facts["header"] = {key: v for key, v in record.items() if key != "definition"}
        elif set(record["factors"]) == set(parser.workload.factors) and (
            _configuration(recipe, record, facts) == record["configuration"]
        ):
            yield from _record_rows(record, name, parser)


def _configuration(recipe: str, record: Record, facts: Record) -> str:
    """The header vouches for its own runs. Others (a damaged header, joined files) are checked."""
    if facts["header"] and record["run"].startswith(facts["header"]["id"]):
        return str(record["configuration"])
    return identity.configuration_id(recipe, record["factors"])


def _record_rows(record: Record, file: str, parser: Parser) -> list[Record]:
    status, reason, results = record["status"], record["reason"], [{}]  # type: str, str, list[Record]
    if status == "ok":
        try:
            results = parser(record)
        except ValueError as error:
            status, reason = "failed", str(error)
    programs = record.get("programs", {})
    row = {
        **{name: record.get(name) for name in ("run", "system", "campaign", "block", "replicate")},
        **{name: record.get(name) for name in ("started", "seconds", "host")},
        **{f".{name}": record.get(name) for name in ("experiment", "configuration", "elapsed")},
        "status": status,
        "reason": _printable(reason) if reason else None,
        ".file": file,
        ".node": record.get("node", ""),
        ".modules": record.get("modules"),
        ".programs": " ".join(f"{name}={checksum}" for name, checksum in programs.items()),
        ".complaints": _printable(record["complaints"][0]) if "complaints" in record else None,
        ".exited_well": record["status"] == "ok",
        ".fills_slot": journal.fills_slot(record),
    }
    return [result | row for result in results]


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)


def _frame(rows: list[Record]) -> pd.DataFrame:
    frame = pd.DataFrame(rows) if rows else pd.DataFrame(columns=list(_TYPES))
    return frame.astype(_TYPES)


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)
    for name, column in joined.items():
        # Parquet takes one type a column, and a tool may report a number here and text there.
        if column.dtype == object and column.dropna().map(type).nunique() > 1:
            joined[name] = column.astype("str")
    return joined


def _cached(cache: Path, key: str) -> tuple[pd.DataFrame, dict[str, dict[str, Any]]]:
    with contextlib.suppress(OSError, pa.ArrowException, KeyError):
        table = pq.read_table(cache)
        saved = json.loads(table.schema.metadata[b"varimap"])
        if saved["key"] == key:
            return table.to_pandas(self_destruct=True), saved["files"]
    return _frame([]), {}


def _save(cache: Path, key: str, rows: pd.DataFrame, files: dict[str, dict[str, Any]]) -> None:
    table = pa.Table.from_pandas(rows, preserve_index=False)
    facts = {b"varimap": json.dumps({"key": key, "files": files}).encode()}
    draft = cache.with_suffix(f".{os.getpid()}")
    with contextlib.suppress(OSError):  # it only saves time
        cache.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(table.replace_schema_metadata(table.schema.metadata | facts), draft)
        draft.replace(cache)
    draft.unlink(missing_ok=True)
