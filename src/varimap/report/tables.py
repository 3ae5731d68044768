"""The first rows of a table, as text with readable units."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from varimap.figures.labels import level_text, shown
from varimap.report.text import clipped
from varimap.study.units import digits_apart
from varimap.tables.runs import Factor

MOST_ROWS = 30
_MOST_COLUMNS = 40


class Cell(NamedTuple):
    text: str
    interval: str = ""


class Column(NamedTuple):
    name: str
    numeric: bool
    cells: list[Cell]
    sources: list[str]
    """The frame's column, then those of its bounds if it has any."""
    unit: str
    text: Callable[[Any, str], str]


@dataclass(eq=False)
class Table:
    caption: str
    columns: list[Column]
    shown_rows: int
    rows: int
    hidden_columns: int
    frame: pd.DataFrame = field(repr=False)
    key: int | None = None
    """Its number among those that the script can sort and filter, once all its rows are packed."""


def tabulated(
    frame: pd.DataFrame, caption: str, units: Mapping[str, str], factors: Mapping[str, Factor]
) -> Table:
    """Columns `X_lower` and `X_upper`, or `lower` and `upper` after `X`, go under `X`."""
    frame = frame.rename(columns=str)
    head = frame.head(MOST_ROWS)
    names = [str(name) for name in frame]
    bounded = {name: [f"{name}_lower", f"{name}_upper"] for name in names}
    bounded |= {
        a: [b, c]
        for a, b, c in zip(names, names[1:], names[2:], strict=False)
        if (b, c) == ("lower", "upper")
    }
    bounded = {
        name: ends
        for name, ends in bounded.items()
        if all(each in names and each not in factors for each in (name, *ends))
        and not any(isinstance(cell, str) for each in (name, *ends) for cell in head[each])
    }
    bounds = {end for ends in bounded.values() for end in ends}
    names = [name for name in names if name not in bounds]
    columns = []
    for name in names[:_MOST_COLUMNS]:
        unit = units.get(name, factors[name].unit if name in factors else "")
        text = level_text if name in factors else _p_value if name == "p" else _number
        cells = [Cell(clipped(text(value, unit), 200)) for value in head[name]]
        if name in bounded:
            rows = head[[name, *bounded[name]]].itertuples(index=False)
            cells = [_with_interval(*row, unit=unit) for row in rows]
        # Our headings read better with spaces; a user's factor keeps its spelling.
        heading = name if name in factors else name.replace("_", " ")
        numeric, sources = head[name].dtype.kind in "iuf", [name, *bounded.get(name, ())]
        columns.append(Column(clipped(heading, 200), numeric, cells, sources, unit, text))
    return Table(caption, columns, len(head), len(frame), len(names) - len(columns), frame)


def _number(value: Any, unit: str, digits: int = 3) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    if unit == "%" and isinstance(value, float) and 0 < value < 1e-4:
        return "<0.01%"
    return shown(value, unit, digits)


def _p_value(value: Any, unit: str) -> str:
    return "<0.001" if isinstance(value, float) and 0 <= value < 0.001 else _number(value, unit)


def _with_interval(value: Any, low: Any, high: Any, *, unit: str) -> Cell:
    digits = digits_apart([each for each in (value, low, high) if pd.notna(each)], unit)
    middle, start, end = (_number(each, unit, digits) for each in (value, low, high))
    if pd.isna(low) and pd.isna(high):
        return Cell(middle)
    if pd.isna(low) or pd.isna(high):
        return Cell(middle, f"at most {end}" if pd.isna(low) else f"at least {start}")
    if " " in end:
        start = start.removesuffix(end[end.index(" ") :])
    return Cell(middle, f"{start} to {end}")
