"""The points at which a user asks for predictions."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from varimap.errors import InputError
from varimap.study.units import KINDS, canonical, to_base
from varimap.tables.importing.reading import read_paths
from varimap.tables.runs import Layout


def read_points(path: Path, layout: Layout) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table as read, and its factors' columns under the factors' own names.

    A plain number is in its factor's unit, as in the runs table.
    """
    table = read_paths([path], {"wide": False})
    frame = table.frame
    for sentence in table.warnings:
        print(f"varimap: {sentence}", file=sys.stderr)
    spelt = {str(name).strip().casefold(): str(name) for name in frame.columns}
    factors = {}
    for name, factor in layout.factors.items():
        column = name if name in frame else spelt.get(name.casefold())
        if column is None:
            continue
        factors[name] = frame[column]
        if unit := table.units.get(column):
            base, size = to_base(factor.unit)
            if base != unit:
                measured = f"a {KINDS[base]}" if base in KINDS else "plain numbers"
                cause = f"'{column}' is in {unit}, but was measured as {measured}"
                raise InputError(cause, file=path)
            factors[name] = frame[column] if size == 1 else frame[column] / size
    return frame, pd.DataFrame(factors, index=frame.index)


def level_texts(column: "pd.Series[Any]") -> list[str]:
    """Levels in a form that survives a CSV file: `true` for True, and `2` for 2.0."""

    def text(level: Any) -> str:
        if isinstance(level, int | float) and not isinstance(level, bool):
            return str(canonical(level))
        return str(level).lower() if str(level) in ("True", "False") else str(level)

    codes, levels = pd.factorize(column)
    texts = [*map(text, levels.tolist()), ""]
    return [texts[code] for code in codes]


def point_numbers(column: "pd.Series[Any]", *, may_be_empty: bool = False) -> NDArray[np.float64]:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    empty = column.isna().to_numpy()
    if (bad := ~np.isfinite(numbers) & ~(empty & may_be_empty)).any():
        row = int(bad.argmax())
        found = "empty" if empty[row] else f"'{column.iloc[row]}'"
        raise InputError(f"'{column.name}' must be a number, but in point {row + 1} it is {found}")
    return numbers
