"""A column as the script takes it: numbers with a unit, times, or codes of levels."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from varimap.figures.labels import is_geometric, level_text, levels_of
from varimap.report.explore.pack import Json, Pack
from varimap.report.tables import Table
from varimap.report.text import clipped
from varimap.study.units import SHOWN, UNITS, canonical
from varimap.tables.runs import Factor


def numbers(pack: Pack, frame: pd.DataFrame, name: str, *sources: str, unit: str = "") -> Json:
    """`sources` are the columns of the value, and perhaps of its lower and upper bounds."""
    sources = sources or (name,)
    packed = (pack.numbers(frame[each].to_numpy(float, na_value=np.nan)) for each in sources)
    places = dict(zip(("data", "lower", "upper"), packed, strict=False))
    return {"kind": "number", "name": name, "headers": sources, "unit": unit, **places}


def times(pack: Pack, name: str, column: "pd.Series[Any]") -> Json:
    since = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    data = pack.numbers(np.floor((since / pd.Timedelta(1, "ms")).to_numpy(float, na_value=np.nan)))
    return {"kind": "time", "name": name, "headers": [str(column.name)], "unit": "", "data": data}


def levels(
    pack: Pack,
    name: str,
    column: "pd.Series[Any]",
    unit: str = "",
    text: Callable[[Any, str], str] = level_text,
) -> Json:
    """The levels are in order, and an empty one is last."""
    known = levels_of(column)
    codes = pd.Index(known, dtype=column.dtype).get_indexer(pd.Index(column))
    known += [None] * bool((codes < 0).any())
    return {
        "kind": "level",
        "name": name,
        "headers": [str(column.name)],
        "unit": unit,
        "numeric": column.dtype.kind in "iuf",
        "data": pack.numbers(np.where(codes < 0, len(known) - 1, codes)),
        "labels": pack.texts([clipped(text(level, unit), 200) for level in known]),
        "levels": pack.texts([_plain(level) for level in known]),
    }


def factor(pack: Pack, name: str, column: "pd.Series[Any]", about: Factor) -> Json:
    """`scale` says how its levels are placed along an axis."""
    scale = "names"
    if not about.categorical and column.dtype.kind in "iuf":
        scale = "log" if is_geometric(column.dropna().to_numpy(float)) else "linear"
    return levels(pack, name, column, about.unit) | {"scale": scale}


def of_table(pack: Pack, table: Table) -> list[Json]:
    columns = []
    for each in table.columns:
        if len(each.sources) > 1 or (each.numeric and each.text is not level_text):
            columns.append(numbers(pack, table.frame, each.name, *each.sources, unit=each.unit))
        else:
            column = table.frame[each.sources[0]]
            columns.append(levels(pack, each.name, column, each.unit, each.text))
    return columns


def units() -> Json:
    """For each base unit, the sizes of those that a filter may have and of those that are shown."""
    sizes = {unit: float(size) for unit, (_, size) in UNITS.items()}
    return {
        base: {"shown": shown, "sizes": {u: sizes[u] for u in UNITS if UNITS[u][0] == base}}
        for base, shown in SHOWN.items()
    }


def _plain(level: Any) -> str | float | None:
    """As a CSV file has it."""
    level = level.item() if isinstance(level, np.generic) else level
    # JavaScript would round a longer whole number, such as a seed.
    if type(level) in (int, float) and math.isfinite(level) and abs(level) < 2**53:
        return canonical(level)
    return None if level is None else str(level)
