"""Logs with no header, whose cells name themselves (`nodes=4`), such as ReFrame 3's."""

import re
from dataclasses import dataclass, field

import pyarrow as pa

from varimap.counting import counted
from varimap.errors import InputError
from varimap.study.fields import Metric
from varimap.tables.importing import limits
from varimap.tables.importing.header import COMMENT, split
from varimap.tables.importing.headings import known_unit
from varimap.tables.importing.parts import Part, Request
from varimap.tables.importing.tidy import tidy

_KEYED = re.compile(r"([^\W\d][\w.\-/()\[\]]*)=(.*)")
_WORD = re.compile(r'(?:[^\s"]|"[^"]*")+')
_DATE = r"\d{4}-\d\d-\d\d"
# ReFrame logs a value, then its reference and bounds. Sites put the unit before or after those.
_VALUE = re.compile(
    r"\|(?P<name>[^|=]+)=(?P<value>[^|=]*)(?:\|(?P<before>[^|=]*))?"
    r"\|ref=[^|]*\(l=[^|]*, u=[^|]*\)(?(before)|(?:\|(?P<after>[^|=]*)(?=\||$))?)"
)
_TESTS = (
    re.compile(r"(?P<test>.+) on (?P<system>\S+):(?P<partition>\S+) using (?P<environ>\S+)"),
    re.compile(r"(?P<test>.+?)(?: /\w{8})? @(?P<system>\S+):(?P<partition>\S+?)\+(?P<environ>\S+)"),
)
_SETTINGS = ("test", "partition", "environ", "num_tasks", "num_nodes")
_SAMPLE = 2**14


@dataclass
class _Log:
    rows: list[dict[str, str]] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)
    """Each value that ReFrame measured, with its unit where that is none that can be converted."""
    odd: list[str] = field(default_factory=list)


def read_keyed(text: bytes, request: Request, warnings: list[str]) -> Part | None:
    """The log as a table, or None if `text` is no such log."""
    if b"=" not in text[:_SAMPLE] or request.reading.header is not None:
        return None
    sample = _lines(text[:_SAMPLE].decode(errors="ignore"))[:40]
    if sum(_VALUE.search(line) is not None for line in sample) >= len(sample) / 4 > 0:
        log = _reframe(_lines(text.decode()), is_whole=text.endswith(b"\n"))
    elif delimiter := _delimiter(sample, request.reading.delimiter):
        log = _plain(_lines(text.decode()), delimiter)
    else:
        return None
    if log.odd:
        lines = counted(len(log.odd), "line")
        warnings.append(f"skipped {lines} without a whole result, such as {log.odd[0][:60]!r}")
    names = dict.fromkeys(name for row in log.rows for name in row)
    if not names:
        raise InputError("holds no rows")
    limits.check_columns(len(names))
    limits.check_cells(len(names) * len(log.rows))
    part = tidy(
        [
            (name, pa.chunked_array([[row.get(name) or None for row in log.rows]], pa.string()))
            for name in names
        ],
        request,
    )
    for written, unit in log.units.items():
        if (name := part.find(written)) and part.frame[name].dtype.kind in "iuf":
            part.units |= {name: unit} if unit and name not in part.units else {}
            part.metrics[name] = Metric(unit=part.units.get(name, ""))
    if log.units:
        part.factors = [name for name in _SETTINGS if name in names]
    return part


def _lines(text: str) -> list[str]:
    lines = (line.strip() for line in text.split("\n"))
    return [line for line in lines if line and not re.match(COMMENT, line)]


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return [word.replace('"', "") for word in _WORD.findall(line)]
    return [cell.strip() for cell in next(split(line, delimiter))]


def _delimiter(sample: list[str], stated: str | None) -> str | None:
    """What parts the cells, if they name themselves from the first line on."""
    for delimiter in stated or "|\t;, ":
        keyed = [
            sum(_KEYED.fullmatch(cell) is not None for cell in _cells(line, delimiter)) > 1
            for line in sample
        ]
        if sum(keyed) <= len(keyed) / 2:
            continue
        # Under a header, such cells are only values: a table may have columns of flags.
        first = keyed.index(True)
        if not first or len({len(_cells(sample[n], delimiter)) for n in (first - 1, first)}) > 1:
            return delimiter
    return None


def _named(cells: list[str]) -> dict[str, str]:
    row: dict[str, str] = {}
    for position, cell in enumerate(cells, start=1):
        if (keyed := _KEYED.fullmatch(cell)) and keyed[1] not in row:
            row[keyed[1]] = keyed[2].strip().strip('"')
        elif re.match(_DATE, cell) and "started" not in row:
            row["started"] = cell
        elif position == 2 and re.fullmatch(_DATE, row.get("started", "")) and ":" in cell:
            row["started"] += f" {cell}"
        elif cell:
            row[f"column_{position}"] = cell
    return row


def _plain(lines: list[str], delimiter: str) -> _Log:
    log = _Log()
    for line in lines:
        cells = _cells(line, delimiter)
        if any(map(_KEYED.fullmatch, cells)):
            log.rows.append(_named(cells))
        else:
            log.odd.append(line)
    return log


def _reframe(lines: list[str], *, is_whole: bool) -> _Log:
    """A line for each value. Those of one job make one row."""
    log, previous = _Log(), None
    for number, line in enumerate(lines, start=1):
        found = _VALUE.search(line)
        unit = (found["before"] or found["after"] or "").strip() if found else ""
        unit = "" if unit in ("None", "null") else unit
        own = "" if known_unit(unit) else unit
        torn = found and number == len(lines) and not is_whole
        if not found or (torn and _differs(log, found["name"], unit)):
            log.odd.append(line)
            continue
        name, value = found["name"].strip(), found["value"].strip().replace("None", "")
        if log.units.setdefault(name, own) != own:
            raise InputError(f"'{name}' changes its unit to '{unit}'; split the file")
        job = _job(f"{line[: found.start()]}{line[found.end() :]}".split("|"))
        # Older versions stamp each line with the time of its writing.
        identity = job | {"started": ""} if "jobid" in job else dict(job)
        name = f"{name}_value" if name in job else name
        if identity != previous or name in log.rows[-1]:
            log.rows.append(job)
        log.rows[-1][name] = f"{value} {unit}" if value and unit and not own else value
        previous = identity
    return log


def _differs(log: _Log, name: str, unit: str) -> bool:
    """Whether a last line lacks the unit that this value had before, and so was cut."""
    before = next((row[name] for row in reversed(log.rows) if row.get(name)), None)
    return before is not None and (before.partition(" ")[2] or log.units[name]) != unit


def _job(cells: list[str]) -> dict[str, str]:
    known: dict[str, str] = {}
    for position, cell in enumerate(cells):
        if test := next(filter(None, (each.fullmatch(cell) for each in _TESTS)), None):
            known |= test.groupdict()
        elif cell.startswith("reframe "):
            known["version"] = cell
        elif cell != "None":
            continue
        cells[position] = ""
    return known | _named([cell.strip() for cell in cells])
