"""CSV, TSV and aligned text, as columns of text."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.csv

from varimap.counting import counted
from varimap.errors import InputError
from varimap.study.imports import Reading
from varimap.tables.importing import aligned, limits
from varimap.tables.importing.header import COMMENT, RULE, Header, find_header, split, top
from varimap.tables.importing.parts import Ambiguous
from varimap.tables.importing.rows import Columns, data_rows
from varimap.tables.importing.sections import joined, sections

# In order of preference: a file of semicolons is often full of commas too.
_DELIMITERS = "\t;|,"
_HINT = re.compile(rb'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
NOT_A_TABLE = "neither a table nor the output of a known tool; if it is one, set `format`"


@dataclass
class _Way:
    delimiter: str
    header: Header
    prepare: Callable[[bytes], bytes] = bytes


def read_delimited(
    text: bytes, reading: Reading, warnings: list[str], *, called_csv: bool = False
) -> tuple[Columns, str]:
    """The table's columns, and the delimiter that it was found to have."""
    delimiter = reading.delimiter or {"tsv": "\t", "text": " "}.get(reading.format or "")
    if hint := _HINT.match(text):
        delimiter = delimiter or hint[1].decode()
        text = text[hint.end() - 1 :]
    changing = reading.header != 0 and sections(
        text, delimiter or _DELIMITERS + " ", reading.header, warnings
    )
    if not changing:
        return _table(text, delimiter, reading.header, warnings, called_csv)
    texts, delimiter = changing
    return joined([_table(each, delimiter, 1, warnings)[0] for each in texts]), delimiter


def _table(
    text: bytes,
    delimiter: str | None,
    header_line: int | None,
    warnings: list[str],
    called_csv: bool = False,
) -> tuple[Columns, str]:
    way = _choose(top(text, header_line or 0), delimiter, header_line, called_csv)
    header = way.header
    if header.passed_over:
        skipped = counted(header.passed_over, "line")
        warnings.append(f"skipped {skipped} above the header; if that is wrong, set `header`")
    if header.names is None and header.width > 1 and header_line is None:
        warnings.append(
            "no line names the columns, so they are numbered; if one does, set `header`"
        )
    names = header.names or (["value"] if header.width == 1 else [])
    names = names + [""] * (header.width - len(names))
    text = way.prepare(text)
    start = 0
    for _ in range(header.lines_above):
        start = text.find(b"\n", start) + 1 or len(text)
    cells = _cells(text, start, way, names, warnings)
    columns = data_rows(list(zip(names, cells, strict=True)), warnings)
    if not text.endswith(b"\n"):
        _check_the_end(columns[-1][1], warnings)
    return columns, way.delimiter


def _choose(sample: str, stated: str | None, header: int | None, called_csv: bool) -> _Way:
    faults: list[InputError] = []

    def tried(delimiter: str, prepare: Callable[[bytes], bytes] = bytes) -> list[_Way]:
        try:
            found = find_header(prepare(sample.encode()).decode(), delimiter, header)
        except limits.OverLimit:
            raise
        except InputError as fault:
            faults.append(fault)
            return []
        return [_Way(delimiter, found, prepare)]

    if stated and stated != " ":
        ways = tried(stated)
    else:
        present = [] if stated else [each for each in _DELIMITERS if each in sample]
        ways = [way for each in present for way in tried(each) if _is_delimited(way.header)]
        if doubts := [fault for fault in faults if isinstance(fault, Ambiguous)]:
            raise doubts[0]
        if not any(way.header.names and way.header.agreeing >= way.header.rows / 2 for way in ways):
            spaced = [way for each in aligned.ways(sample) for way in tried(*each)]
            ways += [way for way in spaced if stated or _is_aligned(way.header, sample)]
    if not ways and called_csv and not any(each in sample for each in _DELIMITERS):
        ways = tried(",")
    if not ways:
        raise faults[0] if faults else InputError(NOT_A_TABLE)
    return max(ways, key=lambda way: way.header.merit)


def _is_delimited(header: Header) -> bool:
    if header.names and len(header.names) > max(2, header.width) and header.numeric > 0:
        return header.width > 1
    enough = header.agreeing >= header.rows / 2
    return header.width > 1 and enough and (header.names is not None or header.numeric > 0)


def _is_aligned(header: Header, sample: str) -> bool:
    """Prose splits at spaces too, so the lines must agree and hold numbers."""
    if header.names and len(header.names) != header.width:
        return False
    if header.width == 1 and header.names and set(header.names[0]) & set(_DELIMITERS):
        return False
    if header.width == 1 and header.agreeing == header.rows > 0 and header.numeric <= 0:
        return not any(mark in sample for mark in _DELIMITERS + " ")
    return header.numeric > 0 and header.agreeing >= 0.6 * header.rows


def _cells(
    text: bytes, start: int, way: _Way, names: list[str], warnings: list[str]
) -> list[pa.ChunkedArray]:
    body = memoryview(text)[start:]
    quoted = b'"' in text
    # A wide table's rows end where their runs do.
    ragged = all(re.search(r"\d$", name) for name in names[-2:]) and way.delimiter in _DELIMITERS
    named = max((c for c, name in enumerate(names, start=1) if name), default=len(names))
    least = min(way.header.width, named)
    if ragged:
        least = next(
            (c for c in range(len(names), 0, -1) if not re.search(r"\d$", names[c - 1])), 0
        )
        least = min(least + 1, way.header.width) if len(names) - least > 2 else way.header.width
    padded_quotes = quoted and way.delimiter != " " and f'{way.delimiter} "'.encode() in text
    table, odd = _parse(body, way.delimiter, len(names), quoted)
    if padded_quotes or any(_evened(row, way.delimiter, least, len(names)) for row in odd[:1000]):
        evened = _rewritten(bytes(body).decode(), way.delimiter, least, len(names))
        table, odd = _parse(memoryview(evened), way.delimiter, len(names), quoted)
    if quoted and text.count(b'"') % 2 and _swallowed_lines(table, odd):
        raise InputError("a quotation mark is never closed")
    if len(odd) > table.num_rows:
        raise InputError(
            f"most rows do not have the header's {len(names)} cells, such as {odd[0][:60]!r}; "
            "set `delimiter` or `header`"
        )
    if odd:
        lines = counted(len(odd), "line")
        warnings.append(f"skipped {lines} without {len(names)} cells, such as {odd[0][:60]!r}")
    return list(table.columns)


def _parse(
    body: memoryview, delimiter: str, width: int, quoted: bool
) -> tuple[pa.Table, list[str]]:
    """The rows that have `width` cells, and the text of the others."""
    odd: list[str] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        line = row.text.replace(aligned.SEPARATOR, " ")
        empty = not line.strip(delimiter + ' \t"') or re.fullmatch(RULE, line)
        if not empty and not re.match(COMMENT, line):
            odd.append(row.text)
        return "skip"

    names = [str(c) for c in range(width)]
    if not len(body):
        raise InputError("has a header but no rows")
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(body),
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=2 * limits.LINE_BYTES, use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=quoted, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid as error:
        raise InputError(f"cannot be read as a table: {str(error)[:100]}") from None
    return table, odd


def _fitted(cells: list[str], least: int, width: int) -> list[str] | None:
    """A row that differs from the header only by empty cells at its end, made to fit."""
    if len(cells) < least or any(cell.strip() for cell in cells[width:]):
        return None
    return cells[:width] + [""] * (width - len(cells))


def _evened(row: str, delimiter: str, least: int, width: int) -> bool:
    return _fitted(row.split(delimiter), least, width) is not None


def _rewritten(text: str, delimiter: str, least: int, width: int) -> bytes:
    """Slower than Arrow, and more forgiving."""
    rewritten = io.StringIO()
    writer = csv.writer(rewritten, delimiter=delimiter, lineterminator="\n")
    last = text.count("\n") + 1
    reader = split(text, delimiter)
    try:
        for cells in reader:
            # A short line with no end was cut, perhaps inside a number.
            cut = reader.line_num == last and len(cells) < width and least < width - 1
            writer.writerow((None if cut else _fitted(cells, least, width)) or cells)
    except csv.Error:
        raise InputError("a quotation mark is never closed") from None
    return rewritten.getvalue().encode()


def _swallowed_lines(table: pa.Table, odd: list[str]) -> bool:
    last = [column[-1].as_py() or "" for column in table.columns] if table.num_rows else []
    return any("\n" in text.strip() for text in (*last, *odd))


def _check_the_end(column: pa.ChunkedArray, warnings: list[str]) -> None:
    *others, last = (cell or "" for cell in column[-50:].to_pylist())
    decimals = [len(re.sub(r"^[-+]?\d*", "", cell)) for cell in (last, *others)]
    if len(others) > 1 and last[:1].isdigit() and decimals[0] < min(decimals[1:]):
        warnings.append(f"the last line has no end, and its last value ({last}) may be cut short")
