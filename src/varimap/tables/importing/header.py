"""Where a table starts: its header among titles and comments, judged from the first lines."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from varimap.counting import counted
from varimap.errors import InputError
from varimap.tables.importing import limits
from varimap.tables.importing.headings import unit_cell
from varimap.tables.importing.numbers import is_datum
from varimap.tables.importing.parts import Ambiguous

if TYPE_CHECKING:
    from _csv import Reader

COMMENT = r"\s*(?:#(?:$|[^A-Z]|[A-Z][^A-Z/])|// )"  # not a spreadsheet's #N/A or #DIV/0!
RULE = r"[-=_:+| \t]{3,}"
_PREAMBLE = re.compile(rb"(?:[ \t]*(?:#[^\n]*)?\n)*+")
_CANDIDATES = 15


@dataclass
class Line:
    number: int
    cells: list[str]


@dataclass
class Header:
    """One way to read the top of a file, and how well the lines below agree with it."""

    names: list[str] | None
    lines_above: int
    """How many lines come before the data."""
    width: int
    """How many cells most rows have."""
    agreeing: int
    rows: int
    numeric: int
    """How many columns hold numbers."""
    passed_over: int = 0
    """Lines above the header that could be rows."""

    @property
    def merit(self) -> tuple[bool, int, int]:
        return self.names is not None, self.agreeing, self.numeric


def top(text: bytes, below: int = 0) -> str:
    """Any opening comments, and a few hundred lines more."""
    preamble = _PREAMBLE.match(text)
    start = end = preamble.end() if preamble else 0
    for count in range(200 + below):
        end = text.find(b"\n", end) + 1 or len(text)
        if end == len(text) or (count > 8 + below and end - start > 2**18):
            break
    if not below and start > 2**16:
        # Only the last comments can matter. The others stay as empty lines, to keep the count.
        near = text.rfind(b"\n", 0, start - 2**15) + 1
        return "\n" * text.count(b"\n", 0, near) + text[near:end].decode()
    return text[:end].decode()


def split(text: str, delimiter: str) -> "Reader":
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")


def find_header(sample: str, delimiter: str, stated: int | None) -> Header:
    lines, comments = _lines(sample, delimiter)
    if stated:
        named = [line for line in (*lines, *comments) if line.number == stated]
        if not named:
            raise InputError(f"`header` is {stated}, but that line names no columns")
        return _below(named[0], [line for line in lines if line.number > stated])
    if not lines:
        raise InputError("holds no rows")
    width = _usual_width(lines)
    body = [line.cells for line in lines if len(line.cells) == width]
    filled = [c for c in range(width) if sum(bool(row[c]) for row in body) > len(body) / 2]
    full = [line for line in lines if _is_full(line.cells, filled, width)] or lines
    rest = [line for line in lines if line.number >= full[0].number]
    if stated == 0:
        return _below(None, rest)
    if (header := _best(full, _numeric_columns(body, width))) is not None:
        found = _below(header, [line for line in lines if line.number > header.number])
        found.passed_over = full.index(header)
        return found
    for line in reversed([each for each in comments if each.number < full[0].number][-3:]):
        if len(line.cells) == width > 1 and not all(map(is_datum, line.cells[1:])):
            return _below(line, rest)
    for line in [each for each in lines if each.number < full[0].number][-1:]:
        if 1 < len(line.cells) < width and not any(map(is_datum, line.cells)):
            raise InputError(
                f"line {line.number} names {counted(len(line.cells), 'column')}, but the rows "
                f"have {width} cells; set `delimiter`, or `header` to the line with the names"
            )
    return _below(None, rest)


def _lines(sample: str, delimiter: str) -> tuple[list[Line], list[Line]]:
    """The lines that hold something, and the comments without their mark."""
    lines: list[Line] = []
    comments: list[Line] = []
    reader = split(sample, delimiter)
    try:
        for written in filter(None, reader):
            limits.check_columns(len(written))
            cells = [cell.strip() for cell in written]
            if all(re.fullmatch(RULE, cell) for cell in cells if cell):
                continue
            if not re.match(COMMENT, cells[0]):
                lines.append(Line(reader.line_num, cells))
                continue
            first = cells[0].lstrip("#/ ")
            kept = [first] if first else [] if delimiter in " \x1f" else ["#"]
            comments.append(Line(reader.line_num, kept + cells[1:]))
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} cannot be read: {error}") from None
    return lines, comments


def _usual_width(lines: list[Line]) -> int:
    """The commonest width, among lines with numbers if there are any: titles have few."""
    with_data = [line for line in lines if any(map(is_datum, line.cells))] or lines
    widths = Counter(len(line.cells) for line in lines)
    # A last line that is cut short must not outvote the header.
    return max({len(line.cells) for line in (*with_data, lines[0])}, key=lambda w: (widths[w], w))


def _is_full(cells: list[str], filled: list[int], width: int) -> bool:
    blank = [c for c in filled if c >= len(cells) or not cells[c]]
    # An index column, as R and pandas write it, has no name.
    return not blank or (blank == [0] and len(cells) == width and len(filled) > 1)


def _numeric_columns(body: list[list[str]], width: int) -> list[int]:
    rows = body[-30:] if len(body) > 45 else body[len(body) // 3 + 1 :] or body[-1:]
    numeric = []
    for c in range(width):
        cells = [row[c] for row in rows if row[c]]
        if cells and sum(map(is_datum, cells)) >= len(cells) / 2:
            numeric.append(c)
    return numeric


def _best(full: list[Line], numeric: list[int]) -> Line | None:
    """The header is the line with the most words above columns of numbers."""
    first = full[0].cells
    counting = [str(n) for n in range(1, len(numeric) + 1)]
    if not numeric or (
        len(numeric) > 2 and [first[c] for c in numeric if c < len(first)] == counting != first
    ):
        return full[0]

    def words(line: Line) -> int:
        return sum(
            bool(line.cells[c]) and not is_datum(line.cells[c])
            for c in numeric
            if c < len(line.cells)
        )

    def is_a_row(line: Line) -> bool:
        """Names are not repeated in their own column, as levels and faults are."""
        others = [other.cells for other in full if other.cells != line.cells]
        return any(
            a and a == b for cells in others for a, b in zip(cells, line.cells, strict=False)
        )

    later = [
        line
        for line in full[1:-1][:_CANDIDATES]
        if words(line) > len(numeric) / 2
        and not any(map(is_datum, line.cells))
        and _units(line.cells) is None
        and not is_a_row(line)
    ]
    best = full[0] if words(full[0]) else None
    for line in later:
        if best is None or words(line) > words(best):
            best = line
        elif words(line) == words(best) and sorted(line.cells) != sorted(best.cells):
            between = [each for each in full if best.number < each.number < line.number]
            if any(not words(each) for each in between):
                break
            apart = line.number - best.number > len(between) + 1
            if not (apart or best.cells[0].endswith(":") or len(best.cells) == 1):
                raise Ambiguous(
                    f"line {best.number} or line {line.number} could name the columns; "
                    "set `header` to the one that does"
                )
            best = line
    return best


def _units(cells: list[str]) -> list[str] | None:
    units = [unit_cell(cell) for cell in cells]
    return None if None in units else [unit or "" for unit in units]


def _below(header: Line | None, rows: list[Line]) -> Header:
    names = header.cells if header else None
    above = header.number if header else rows[0].number - 1
    if names and len(rows) > 1 and (units := _units(rows[0].cells)) is not None:
        units += [""] * (len(names) - len(units))
        names = [
            f"{n} ({unit})" if unit and unit not in n else n
            for n, unit in zip(names, units, strict=False)
        ]
        above, rows = rows[0].number, rows[1:]
    widths = Counter(len(line.cells) for line in rows)
    expected = len(names or ())
    width = max(widths, key=lambda w: (widths[w] + (w == expected), w), default=expected)
    body = [line.cells for line in rows if len(line.cells) == width]
    # `4 KiB` split at its space leaves a column of units, which speaks against that split.
    stray = sum(all(unit_cell(row[c]) for row in body[:20]) for c in range(width))
    return Header(
        names,
        above,
        width,
        len(body),
        len(rows),
        len(_numeric_columns(body, width)) - stray if body else 0,
    )
