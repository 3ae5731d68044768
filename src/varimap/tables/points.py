"""The points at which a user asks for predictions."""

import sys
from pathlib import Path

import pandas as pd

from varimap.errors import InputError
from varimap.study.units import KINDS, to_base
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
