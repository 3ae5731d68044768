"""The tables that OSU and IMB print: a heading, then a row for each message size."""

from collections.abc import Mapping
from decimal import Decimal
from itertools import pairwise

from varimap.formats.base import Row
from varimap.formats.text import last_number_is_whole, number
from varimap.study.fields import Metric

Column = tuple[str, int | Decimal]
"""Our name for a column, and the multiplier into its base unit."""

MICROSECOND = Decimal("1e-6")
TIME = Metric(unit="s", better="lower")
METRICS = {
    "latency": TIME,
    "bandwidth": Metric(unit="B/s", better="higher", fixed="work"),
    "min_latency": TIME,
    "max_latency": TIME,
    "message_rate": Metric(unit="1/s", better="higher", fixed="work"),
    "pure_latency": TIME,
    "overlap": Metric(unit="%", better="higher", fixed="duration"),
}
_COUNTS = ("message_size", "iterations", "group")


def table_rows(
    heading: str,
    names: list[str],
    lines: list[str],
    columns: Mapping[str, Column],
    unread: list[str],
) -> list[Row]:
    """The rows in `lines`, whose cells have these `names`. Cells with other names are dropped."""
    rows: list[Row] = []
    above = heading
    for position, line in enumerate(lines, start=1):
        cells = line.split()
        row = _row(dict(zip(names, cells, strict=False)), columns)
        torn = position == len(lines) and not last_number_is_whole(line, above)
        if len(cells) != len(names) or row is None or torn:
            unread.append(line)
        else:
            rows.append(row)
            above = line
    return rows


def _row(cells: Mapping[str, str], columns: Mapping[str, Column]) -> Row | None:
    row: Row = {}
    for theirs, cell in cells.items():
        ours, scale = columns.get(theirs, ("", 1))
        value = number(cell, scale)
        if value is None and cell != "Pass" and cell.lstrip("-") not in ("nan", "inf"):
            return None
        if ours in _COUNTS and not cell.isdecimal():
            return None
        if ours and value is not None:
            row[ours] = int(value) if ours in _COUNTS else value
    spread = [float(row[name]) for name in ("min_latency", "latency", "max_latency") if name in row]
    # Within a printed digit: a row that breaks this order stands under another table's heading.
    in_order = all(low <= high + 1.5e-8 for low, high in pairwise(spread))
    return row if in_order and any(name in METRICS for name in row) else None
