"""Excel workbooks. A sheet is written out as text, and then read like any other table."""

import csv
import io
import re
import warnings as python_warnings
import zipfile
from datetime import time, timedelta

from varimap.errors import InputError, unknown
from varimap.study.imports import Reading
from varimap.tables.importing import limits
from varimap.tables.importing.delimited import read_delimited
from varimap.tables.importing.numbers import EITHER_WAY, is_datum
from varimap.tables.importing.parts import Ambiguous, plain, some
from varimap.tables.importing.rows import Columns


def read_workbook(content: bytes, reading: Reading, warnings: list[str]) -> Columns:
    sheets = _sheets(content, reading.sheet)
    as_text = reading.model_copy(update={"delimiter": "\t"})
    tables: dict[str, tuple[Columns, list[str]]] = {}
    for name, text in sheets.items():
        said: list[str] = []
        try:
            tables[name] = read_delimited(text, as_text, said)[0], said
        except InputError as error:
            if len(sheets) == 1 or isinstance(error, Ambiguous | limits.OverLimit):
                raise
    with_numbers = [name for name, (columns, _) in tables.items() if _has_numbers(columns)]
    candidates = with_numbers or list(tables)
    if not candidates:
        raise InputError("no sheet holds a table")
    if len(candidates) > 1:
        raise Ambiguous(f"several sheets hold tables; set `sheet` to one of {some(candidates, 12)}")
    columns, said = tables[candidates[0]]
    warnings += said
    return columns


def _has_numbers(columns: Columns) -> bool:
    return any(is_datum(cell) for _, cells in columns for cell in cells.drop_null()[:5].to_pylist())


def _sheets(content: bytes, wanted: str | None) -> dict[str, bytes]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            expanded = sum(entry.file_size for entry in archive.infolist())
        limits.Allowance(len(content)).spend(expanded)
        with python_warnings.catch_warnings():
            # About styles and extensions, which do not concern the cells.
            python_warnings.simplefilter("ignore")
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = {sheet.title: sheet for sheet in book.worksheets}
            chosen = [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
            if wanted is not None:
                chosen = [name for name in sheets if plain(name) == plain(wanted)]
                if not chosen:
                    raise InputError(unknown("sheet", wanted, sheets))
            for sheet in sheets.values():
                # The size that a sheet declares is often wrong.
                sheet.reset_dimensions()
            return {name: _as_text(list(sheets[name].values)) for name in chosen}
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged file causes.
        raise InputError(f"not a readable xlsx workbook: {str(error)[:100]}") from None


def _as_text(rows: list[tuple[object, ...]]) -> bytes:
    ends = (max((c for c, v in enumerate(row, 1) if v is not None), default=0) for row in rows)
    width = max(ends, default=0)
    limits.check_cells(width * len(rows))
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [*map(_cell, row[:width]), *[""] * (width - len(row))] for row in rows
    )
    return text.getvalue().encode()


def _cell(value: object) -> str:
    if isinstance(value, timedelta):
        return f"{value.total_seconds()}0 s"
    if isinstance(value, float):
        # One more zero, so that the point in 1.234 is never taken to group thousands.
        return f"{value}0" if re.match(EITHER_WAY, str(value)) else str(value)
    return "" if value is None else value.isoformat() if isinstance(value, time) else str(value)
