"""JSON tables: an object a line, or one array of objects."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from varimap.errors import InputError
from varimap.tables.importing import limits
from varimap.tables.importing.parts import counted
from varimap.tables.importing.rows import Columns, trimmed
from varimap.tables.importing.stored import columns_of

_START = re.compile(rb'\A\s*(?:\[\s*)?\{\s*"|^\{\s*".*\}[ \t,]*$', re.MULTILINE)


def is_json(text: bytes) -> bool:
    return _START.search(text[: 2**14]) is not None


def read_records(text: bytes, warnings: list[str]) -> Columns:
    table = _quickly(text)
    if table is None:
        table = _as_table(_records(text.decode(), warnings))
    columns = columns_of(_with_lists_as_rows(table))
    return [(n, trimmed(cells) if cells.type == pa.string() else cells) for n, cells in columns]


def _quickly(text: bytes) -> pa.Table | None:
    """Arrow reads JSON lines many times faster, but only where every line is in order."""
    if not text.startswith(b"{") or not text[: text.find(b"\n")].rstrip().endswith(b"}"):
        return None
    options = pyarrow.json.ReadOptions(block_size=limits.LINE_BYTES + 1, use_threads=False)
    try:
        table = pyarrow.json.read_json(pa.BufferReader(text), options)
        table.validate(full=True)
    except pa.ArrowException:
        return None
    return table if table.num_columns else None


def _records(text: str, warnings: list[str]) -> list[dict[str, Any]]:
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        fault = f"not valid JSON: {error}"
    else:
        if isinstance(whole, dict):
            tables = [value for value in whole.values() if _is_table(value)]
            whole = tables[0] if len(tables) == 1 else [whole]
        if not _is_table(whole):
            raise InputError("this JSON is not a list of objects")
        return list(whole)
    records, odd = [], []
    for number, line in enumerate(text.split("\n"), start=1):
        if (line := line.strip().rstrip(",")) in ("", "[", "]") or line.startswith(("#", "//")):
            continue
        try:
            record = json.loads(re.sub(r",\s*\}$", "}", line))
        except (ValueError, RecursionError):
            record = None
        if isinstance(record, dict) and record:
            records.append(record)
        else:
            odd.append(number)
    if len(odd) > len(records) or not records:
        raise InputError(fault)
    if odd:
        warnings.append(f"skipped {counted(len(odd), 'line')} of broken JSON, from line {odd[0]}")
    return records


def _is_table(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) and v for v in value)


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and prefix.count(".") < 20:
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _as_table(records: list[dict[str, Any]]) -> pa.Table:
    rows = [dict(_flat(record)) for record in records]
    names = dict.fromkeys(name for row in rows for name in row)
    limits.check_columns(len(names))
    limits.check_cells(len(names) * len(rows))
    if not names:
        raise InputError("holds no rows")
    return pa.table({_text(name): _array([row.get(name) for row in rows]) for name in names})


def _array(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return pa.array([None if value is None else _text(value) for value in values], pa.string())


def _text(value: object) -> str:
    # Half of an escaped pair is valid JSON, and not valid text.
    return str(value).encode(errors="replace").decode()


def _with_lists_as_rows(table: pa.Table) -> pa.Table:
    """One list of measurements in each record, `"times": [1.2, 1.3]`, holds a run an entry."""
    lists = [f.name for f in table.schema if f.type == pa.list_(pa.float64())]
    if len(lists) != 1 or "replicate" in table.column_names:
        return table
    runs = table[lists[0]].combine_chunks()
    runs = pc.if_else(
        pc.greater(runs.value_lengths().fill_null(0), 0), runs, pa.scalar([None], runs.type)
    )
    long = (
        table.drop_columns(lists).take(pc.list_parent_indices(runs))
        if table.num_columns > 1
        else None
    )
    return (
        pa.table({lists[0]: runs.flatten()})
        if long is None
        else long.append_column(lists[0], runs.flatten())
    )
