"""Tables that store their types: Parquet, and NumPy's record arrays in a pickle."""

import io
import json
import pickle
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from varimap.errors import InputError
from varimap.tables.importing import limits
from varimap.tables.importing.parts import Part, Request
from varimap.tables.importing.rows import Columns
from varimap.tables.importing.tidy import tidy
from varimap.tables.runs import TableSchema


def read_parquet(content: bytes, request: Request) -> Part:
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        limits.check_cells(file.metadata.num_rows * file.metadata.num_columns)
        table = file.read()
        table.validate(full=True)
        metadata = table.schema.metadata or {}
        schema = (
            TableSchema.model_validate_json(metadata[b"varimap"])
            if b"varimap" in metadata
            else None
        )
        units = dict(json.loads(metadata.get(b"PANDAS_ATTRS", "{}")).get("units", {}))
    except limits.OverLimit:
        raise
    except (pa.ArrowException, OSError, ValueError, TypeError) as error:
        raise InputError(f"not a whole Parquet file: {str(error)[:100]}") from None
    if schema is not None:
        return _our_own(table.to_pandas(), schema)
    if not table.num_rows:
        raise InputError("holds no rows")
    return tidy(columns_of(table), request, units={k: str(unit) for k, unit in units.items()})


def read_frame(frame: pd.DataFrame, request: Request) -> Part:
    """A DataFrame, read as a file would be: `4KiB` in a cell and `time (ms)` in a heading count."""
    if frame.empty:
        raise InputError("the table holds no rows")
    named = frame.reset_index(drop=not any(frame.index.names)).rename(columns=str).infer_objects()
    mixed = {str(name): "str" for name, column in named.items() if column.dtype == object}
    try:
        table = pa.Table.from_pandas(named.astype(mixed), preserve_index=False)
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"the table cannot be read: {error}") from None
    units = {str(name): str(unit) for name, unit in frame.attrs.get("units", {}).items()}
    return tidy(columns_of(table), request, units=units)


def _our_own(frame: pd.DataFrame, schema: TableSchema) -> Part:
    return Part(
        frame,
        units={name: unit for name, unit in ({"seconds": "s"} | schema.units).items() if unit},
        metrics=schema.metrics,
        factors=list(schema.factors),
        categorical=[name for name, factor in schema.factors.items() if factor.categorical],
        synthetic=schema.synthetic,
    )


def columns_of(table: pa.Table) -> Columns:
    """Nested fields become `outer.inner`, and each type becomes the plainest of its kind."""
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    named = zip(table.column_names, table.columns, strict=True)
    return [(n, _simplest(cells)) for n, cells in named if not n.startswith("__index_level_")]


def _simplest(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    kind, types = cells.type, pa.types
    if types.is_dictionary(kind):
        return _simplest(cells.cast(kind.value_type))
    if types.is_floating(kind) or types.is_decimal(kind) or types.is_null(kind):
        return cells.cast(pa.float64())
    if types.is_duration(kind):
        seconds = pc.divide(
            cells.cast(pa.int64()).cast(pa.float64(), safe=False), _TICKS[kind.unit]
        )
        return pc.binary_join_element_wise(seconds.cast(pa.string()), "s", " ")
    if types.is_date(kind):
        return cells.cast(pa.timestamp("us"))
    if types.is_integer(kind) or types.is_boolean(kind) or types.is_timestamp(kind):
        return cells
    try:
        return cells.cast(pa.string())
    except pa.ArrowException:
        shown = [None if cell is None else str(cell) for cell in cells.to_pylist()]
        return pa.chunked_array([pa.array(shown, pa.string())])


_TICKS = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


class _Recorded:
    """Stands in for NumPy's own classes, so that a pickle gives data and never runs anything."""

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _ArrayUnpickler(pickle.Unpickler):
    _ALLOWED = {
        ("numpy", "dtype"),
        ("numpy", "ndarray"),
        ("numpy.core.multiarray", "_reconstruct"),
        ("numpy._core.multiarray", "_reconstruct"),
    }

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in self._ALLOWED:
            raise InputError(f"a pickle may hold only a NumPy record array, not {module}.{name}")
        return _Recorded


def read_pickle(content: bytes, request: Request) -> Part:
    if not request.verified:
        raise InputError("a pickle is read only when its `sha256` is given")
    try:
        *_, described, _, raw = _ArrayUnpickler(io.BytesIO(content), encoding="latin1").load().state
        names, fields, size = described.state[3:6]
        formats = [fields[name][0].state[1] + fields[name][0].arguments[0] for name in names]
        offsets = [fields[name][1] for name in names]
        layout = np.dtype(
            {"names": names, "formats": formats, "offsets": offsets, "itemsize": size}
        )
        records = np.frombuffer(raw.encode("latin1") if isinstance(raw, str) else raw, layout)
        table = pa.table({name: _native(records[name]) for name in names})
    except InputError:
        raise
    except Exception:  # A damaged pickle can raise nearly anything.
        raise InputError("the pickle is not a NumPy record array of numbers and text") from None
    return tidy(columns_of(table), request, units={})


def _native(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "S":
        return np.strings.decode(values, "utf-8", "replace")
    return values.astype(values.dtype.newbyteorder("="))
