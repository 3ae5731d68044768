"""The points at which a user asks for predictions."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from varimap.errors import InputError, unknown
from varimap.study.factors import level
from varimap.study.imports import ImportedFactor, Reading, Source
from varimap.study.units import KINDS, NUMBER, canonical, to_base
from varimap.tables.importing.parts import Named, Request
from varimap.tables.importing.reading import read_sources
from varimap.tables.importing.stored import read_frame
from varimap.tables.runs import TableSchema

_TRUTHS = {"1": "true", "yes": "true", "0": "false", "no": "false"}


def read_points(points: Any, schema: TableSchema) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table as read, and its factors' columns under the factors' own names.

    A plain number is in its factor's unit, as in the runs table.
    """
    # As numbers, the labels 9.1 and 9.10 would be one.
    labels: dict[str, Named] = {
        name: ImportedFactor(categorical=True)
        for name, factor in schema.factors.items()
        if factor.categorical and not factor.unit
    }
    path = os.fspath(points) if isinstance(points, str | os.PathLike) else ""
    if path:
        table = read_sources([Source(path=path, wide=False)], Path(), Request(named=labels))
    else:
        one = isinstance(points, Mapping) and not any(
            map(pd.api.types.is_list_like, points.values())
        )
        given = pd.DataFrame([points] if one else points)
        table = read_frame(given, Request(named=labels, reading=Reading(wide=False)))
        table.frame.index = given.index
    frame = table.frame
    for sentence in table.warnings:
        print(f"varimap: {sentence}", file=sys.stderr)
    spelt = {str(name).strip().casefold(): str(name) for name in frame.columns}
    factors = {}
    for name, factor in schema.factors.items():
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


def level_codes(column: "pd.Series[Any]", levels: Sequence[str]) -> list[int]:
    """Each cell's place among `levels`. Another spelling will do where it fits only one."""
    texts, codes = level_texts(column), {text: code for code, text in enumerate(levels)}
    for text in dict.fromkeys(text for text in texts if text not in codes):
        plain = str(level(float(text) if re.fullmatch(NUMBER, text) else text)).casefold()
        if set(levels) <= {"true", "false"}:
            plain = _TRUTHS.get(plain, plain)
        fitting = [code for code, known in enumerate(levels) if known.casefold() == plain]
        if len(fitting) != 1:
            raise InputError(unknown(str(column.name), text, levels))
        codes[text] = fitting[0]
    return [codes[text] for text in texts]


def point_numbers(column: "pd.Series[Any]", *, may_be_empty: bool = False) -> NDArray[np.float64]:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    empty = column.isna().to_numpy()
    if (bad := ~np.isfinite(numbers) & ~(empty & may_be_empty)).any():
        row = int(bad.argmax())
        found = "empty" if empty[row] else f"'{column.iloc[row]}'"
        raise InputError(f"'{column.name}' must be a number, but in point {row + 1} it is {found}")
    return numbers
