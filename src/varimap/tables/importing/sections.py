"""A log whose columns change part-way, cut into tables that each have their own header."""

import csv
import re
from dataclasses import dataclass, field
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

from varimap.errors import InputError
from varimap.tables.importing.header import COMMENT, RULE, split, top
from varimap.tables.importing.headings import known_unit, name_and_unit, unit_cell
from varimap.tables.importing.numbers import is_datum
from varimap.tables.importing.parts import Ambiguous, plain, some
from varimap.tables.importing.rows import SECOND_HEADER, Columns

_READ_CLOSELY = 2**18
_LEAST_STRETCH = 3


@dataclass
class Section:
    names: list[str]
    line: int
    """Where it starts in the file, from 0."""
    header: str = ""
    """Its first line, where the file has none for it."""
    rows: list[tuple[int, int]] = field(default_factory=list)
    """The line and the number of cells of each row."""


def sections(
    text: bytes, delimiters: str, header: int | None, warnings: list[str]
) -> tuple[list[bytes], str] | None:
    """The tables in `text` and their delimiter, or None if its columns stay the same."""
    sample = top(text, header or 0).split("\n")
    openings = [(one, each) for each in delimiters if (one := _opening(sample, each, header))]
    if not openings:
        return None
    # A log of one column shows its delimiter only later.
    first, delimiter = min(
        openings, key=lambda each: (each[0].line, each[1] == " ", -len(each[0].names))
    )
    if len(first.names) == 1:
        first, delimiter = next(
            (each for each in openings if each[1].encode() in text), (first, delimiter)
        )
    if len(text) > _READ_CLOSELY and not _may_change(text, sample, first, delimiter):
        return None
    lines = text.decode().split("\n")
    found = _under_headers(lines, first, delimiter)
    for section in found[1:]:
        warnings.append(f"from line {section.line + 1} the columns are {some(section.names, 8)}")
    found = [part for each in found for part in _by_width(each, lines, delimiter, warnings)]
    if len(found) == 1:
        return None
    for section in found[1:]:
        _drop_titles(lines, section, delimiter)
    ends = [*(section.line for section in found[1:]), len(lines)]
    texts = [
        section.header + "\n".join(lines[section.line : end]) + "\n" * (end < len(lines))
        for section, end in zip(found, ends, strict=True)
        if section.rows
    ]
    if any(any(map(is_datum, _cells(line, delimiter)[:1])) for line in lines[: first.line]):
        warnings.append("skipped the lines above the header; if that is wrong, set `header`")
    return [each.encode() for each in texts], delimiter


def _drop_titles(lines: list[str], below: Section, delimiter: str) -> None:
    """Blank the titles that came with a later header, which would be rows of the table above."""
    for number in reversed(range(below.line)) if not below.header else ():
        cells = _cells(lines[number], delimiter)
        if _is_row(lines[number], cells) or (len(cells) > 1 and all(cells)):
            break
        lines[number] = ""


def _cells(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return line.split() if delimiter == " " else [c.strip() for c in line.split(delimiter)]
    try:
        return [cell.strip() for cell in next(split(line.strip(" "), delimiter))]
    except csv.Error:
        return []


def _names(line: str, delimiter: str) -> list[str]:
    """The names in a line that could be a header."""
    cells = _cells(line.removeprefix("#"), delimiter)
    is_words = any(cells) and not any(map(is_datum, cells)) and not re.fullmatch(RULE, line)
    return cells if is_words and None in map(unit_cell, cells) else []


def _key(name: str) -> str:
    return plain(name_and_unit(name)[0])


def _is_row(line: str, cells: list[str]) -> bool:
    return any(map(is_datum, cells)) and not (re.match(COMMENT, line) or re.fullmatch(RULE, line))


def _opening(lines: list[str], delimiter: str, stated: int | None) -> Section | None:
    """The first line of names that has a row of numbers below it."""
    above = None
    for number, line in enumerate(lines):
        if (names := _names(line, delimiter)) and stated in (None, number + 1):
            above = Section(names, number)
        elif above and _is_row(line, cells := _cells(line, delimiter)):
            if len(cells) == len(above.names) or min(len(cells), len(above.names)) > 1:
                return above if len(cells) > 1 or not set(above.names[0]) & set(" ,;|\t") else None
            above = None
    return None


def _may_change(text: bytes, sample: list[str], first: Section, delimiter: str) -> bool:
    """A few quick searches spare a large, regular file a look at each line."""
    last = text[-_READ_CLOSELY:].decode(errors="ignore").rstrip("\n").split("\n")[-3:]
    rows = [*sample[first.line + 1 : first.line + 4], *last]
    if delimiter != " " and len({len(_cells(row, delimiter)) for row in rows if row}) > 1:
        return True
    name = max(first.names, key=len).encode()
    times = text.count(name)
    return times > 1 and times > text.count(sample[first.line].encode() + b"\n")


def _under_headers(lines: list[str], first: Section, delimiter: str) -> list[Section]:
    found, known = [first], set(map(_key, filter(None, first.names)))
    for number in range(first.line + 1, len(lines)):
        line, current = lines[number], found[-1]
        if _is_row(line, cells := _cells(line, delimiter)):
            current.rows.append((number, len(cells)))
            continue
        names = _names(line, delimiter)
        keys = set(map(_key, filter(None, names)))
        if not (shared := keys & known) or list(map(plain, names)) == list(
            map(plain, current.names)
        ):
            continue
        below = [each for each in lines[number + 1 : number + 5] if each.strip()]
        rows = [row for each in below if _is_row(each, row := _cells(each, delimiter))]
        if not rows or len(rows[0]) != len(names):
            continue
        if len(shared) > min(len(keys), len(known)) / 2:
            found.append(Section(names, number))
            known |= keys
        elif len(current.rows) >= _LEAST_STRETCH and not re.match(COMMENT, line):
            raise InputError(f"in line {number + 1}, {SECOND_HEADER}")
    return found


def _by_width(
    section: Section, lines: list[str], delimiter: str, warnings: list[str]
) -> list[Section]:
    """Rows that gain or lose their last cells from some line on, with no new header."""
    names, rows = section.names, [row for row in section.rows if row[1] > 1]
    stretches = [list(group) for _, group in groupby(rows, key=lambda row: row[1])]
    stretches = [each for each in stretches if len(each) >= _LEAST_STRETCH]
    widths = {each[0][1] for each in stretches}
    is_wide = all(re.search(r"\d$", name) for name in names[-2:])
    if delimiter == " " or is_wide or len(widths) < 2 or len(names) not in widths:
        return [section]
    tables = [[_cells(lines[number], delimiter) for number, _ in each] for each in stretches]
    model = next(table for table in tables if len(table[0]) == len(names))
    found = []
    for stretch, table in zip(stretches, tables, strict=True):
        number, width = stretch[0]
        own = (names + [f"column_{c + 1}" for c in range(len(names), width)])[:width]
        if not any(any(row[len(names) :]) for row in table):
            own[len(names) :] = [""] * (width - len(names))
        if own[-1] and width != len(names):
            said = f"from line {number + 1} rows have {width} cells, and the header {len(names)}"
            if not all(map(_alike, zip(*table, strict=True), zip(*model, strict=True))):
                raise Ambiguous(f"{said}; put a line above them that names their columns")
            warnings.append(f"{said}; the columns that differ are taken to be the last")
        header = delimiter.join('"{}"'.format(name.replace('"', '""')) for name in own)
        found.append(Section(own, number, header + "\n", stretch))
    found[0].line = section.line + 1
    return found


def _alike(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether two stretches of cells could be one column."""
    sides = [
        [abs(float(c.replace(",", "."))) for c in cells if re.fullmatch(r"-?\d+([.,]\d+)?", c)]
        for cells in (one, other)
    ]
    if not all(sides):
        return not any(sides) or not (any(one) and any(other))
    whole = {all(number.is_integer() for number in side) for side in sides}
    return len(whole) == 1 and max(map(min, sides)) <= 4 * min(map(max, sides))


def joined(tables: list[Columns]) -> Columns:
    """One table, in which a column is empty where a section lacks it."""
    headings: dict[tuple[str, int], str] = {}
    keyed = []
    for columns in tables:
        own: dict[tuple[str, int], pa.ChunkedArray] = {}
        for heading, cells in columns:
            key = _key(heading), sum(name == _key(heading) for name, _ in own)
            own[key] = _in_unit_of(headings.setdefault(key, heading), heading, cells)
        keyed.append((own, pa.chunked_array([pa.nulls(len(columns[0][1]), pa.string())])))
    return [
        (heading, pa.chunked_array([c for own, none in keyed for c in own.get(key, none).chunks]))
        for key, heading in headings.items()
    ]


def _in_unit_of(first: str, heading: str, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Where a later heading has another unit, its cells carry that."""
    usual, unit = name_and_unit(first)[1], name_and_unit(heading)[1]
    if unit == usual:
        return cells
    if not (known_unit(unit) and known_unit(usual)):
        raise Ambiguous(f"the column '{first}' becomes '{heading}'; give it one unit throughout")
    return pc.replace_substring_regex(cells, r"(\d)$", rf"\1 {unit}")
