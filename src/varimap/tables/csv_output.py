"""CSV that a spreadsheet opens as data."""

from pathlib import Path
from typing import TextIO

import pandas as pd

from varimap.study.units import NUMBER

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA = r"'*\s*[=+\-@\t\r]"


def write_csv(frame: pd.DataFrame, target: Path | TextIO) -> None:
    """Write `frame`, with an apostrophe before any text that would run as a formula."""
    safe = frame.copy(deep=False)
    for name, column in frame.items():
        if column.dtype == object or isinstance(column.dtype, pd.StringDtype | pd.CategoricalDtype):
            safe[name] = _as_text(column.astype("str"))
    safe.columns = pd.Index(_as_text(pd.Series(frame.columns, dtype="str")))
    safe.to_csv(target, index=False, lineterminator="\n")


def _as_text(cells: "pd.Series[str]") -> "pd.Series[str]":
    risky = cells.str.match(_FORMULA, na=False) & ~cells.str.fullmatch(NUMBER, na=False)
    return cells.mask(risky, "'" + cells)
