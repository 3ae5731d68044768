"""Excel workbooks. A sheet is written out as text, and then read like any other table."""

import csv
import io
import re
import warnings as python_warnings
import zipfile
from datetime import time, timedelta
from decimal import Decimal
from typing import Any

from varimap.errors import InputError, unknown
from varimap.study.imports import Reading
from varimap.tables.importing import limits
from varimap.tables.importing.delimited import read_delimited
from varimap.tables.importing.numbers import EITHER_WAY, is_datum
from varimap.tables.importing.parts import Ambiguous, plain, some
from varimap.tables.importing.rows import Columns

# In a number format, these are shown as they stand, or not at all.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')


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
            return {
                name: _as_text([list(map(_shown, row)) for row in sheets[name].rows])
                for name in chosen
            }
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged file causes.
        raise InputError(f"not a readable xlsx workbook: {str(error)[:100]}") from None


def _as_text(rows: list[list[str]]) -> bytes:
    ends = (max((c for c, v in enumerate(row, 1) if v), default=0) for row in rows)
    width = max(ends, default=0)
    limits.check_cells(width * len(rows))
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [*row[:width], *[""] * (width - len(row))] for row in rows
    )
    return text.getvalue().encode()


def _shown(cell: Any) -> str:
    """A cell with all its digits. One that shows 95% holds 0.95."""
    value = cell.value
    if isinstance(value, timedelta):
        return f"{value.total_seconds()}0 s"
    if type(value) not in (int, float):
        return "" if value is None else value.isoformat() if isinstance(value, time) else str(value)
    style, digits, unit = cell.number_format, str(value), ""
    if "%" in style and "%" in _LITERAL.sub("", style):
        digits, unit = f"{Decimal(digits).scaleb(2):f}", "%"
    elif style == "0.00" and re.fullmatch(r"\d+\.\d", digits):
        digits += "0"  # version 3.10
    # One more zero, so that the point in 1.234 is never taken to group thousands.
    return f"{digits}0{unit}" if re.match(EITHER_WAY, digits) else digits + unit
