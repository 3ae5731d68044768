"""Values and levels as text, with units such as MiB/s. It needs no Matplotlib."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from varimap.study.units import digits_apart, show
from varimap.tables.runs import Factor


def shown(value: object, unit: str = "", digits: int = 3) -> str:
    """`show`, which also knows NumPy's and pandas's scalars, and `%` for a share."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or value is pd.NA or value != value:
        return "n/a"
    if unit == "%" and isinstance(value, int | float):
        return show(100 * value, "", digits) + "%"
    return show(value, unit, digits)


def shown_apart(values: Sequence[Any], unit: str = "") -> list[str]:
    """An estimate and its bounds, with the digits that it takes to tell them apart."""
    digits = digits_apart([value for value in values if pd.notna(value)], unit)
    return [shown(value, unit, digits) for value in values]


def level_text(value: object, unit: str = "") -> str:
    """A factor's level, exact unless it takes more than six digits."""
    text = shown(value, unit, 6)
    # 4,000 B is not 4 KiB, and reads better than 3.90625 KiB.
    if unit == "B" and isinstance(value, int | float | np.number) and text != shown(value, unit, 5):
        return f"{value:,.0f} B"
    return text


def setting_text(setting: Mapping[Any, object], factors: Mapping[str, Factor]) -> str:
    """`threads = 4, file_size = 1 MiB`."""
    return ", ".join(
        f"{name} = {level_text(value, factors[name].unit)}" for name, value in setting.items()
    )


def shortened(text: str, width: int = 24) -> str:
    """On one line and without its middle, as paths and flags differ at their ends."""
    text = " ".join(text.split())
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def wrapped(text: str, width: int = 36) -> str:
    return textwrap.fill(shortened(text, 3 * width - 10), width)


def level_labels(levels: Iterable[object], unit: str = "", width: int = 24) -> list[str]:
    """Short labels that still tell the levels apart."""
    full = [level_text(level, unit) for level in levels]
    labels = [shortened(text, width) for text in full]
    if len(set(labels)) == len(labels):
        return labels
    return [f"{label} [{number}]" for number, label in enumerate(labels, start=1)]


def levels_of(column: "pd.Series[Any]") -> list[Any]:
    """Distinct values in order, with digits in text read as numbers: node9, then node10."""
    levels = column.dropna().drop_duplicates()
    if pd.api.types.is_numeric_dtype(levels):
        return sorted(levels)
    padded = levels.astype(str).str.replace(r"\d+", lambda run: run[0].zfill(20), regex=True)
    return list(levels.iloc[np.argsort(padded.to_numpy(), kind="stable")])


def is_geometric(levels: ArrayLike) -> bool:
    """Whether a factor's levels are spread more evenly on a log scale than on a linear one."""
    ordered = np.unique(np.asarray(levels, dtype=float))
    ordered = ordered[np.isfinite(ordered)]
    if len(ordered) < 3 or ordered[0] <= 0 or ordered[-1] < 4 * ordered[0]:
        return False
    even = np.linspace(0, 1, len(ordered))
    linear, log = (
        np.abs((x - x[0]) / (x[-1] - x[0]) - even).sum() for x in (ordered, np.log(ordered))
    )
    return bool(log < linear)
