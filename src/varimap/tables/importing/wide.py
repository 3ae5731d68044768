"""Wide tables, which have a column for each run, made long."""

import re
from collections import defaultdict
from fnmatch import fnmatchcase

import numpy as np
import pyarrow as pa

from varimap.errors import InputError, unknown
from varimap.study.imports import ImportedMetric
from varimap.tables.importing.headings import name_and_unit
from varimap.tables.importing.numbers import is_datum
from varimap.tables.importing.parts import Request, plain
from varimap.tables.importing.rows import Columns

RUN_WORDS = (
    "run",
    "rep",
    "repeat",
    "repetition",
    "replicate",
    "trial",
    "sample",
    "iter",
    "iteration",
)
_NUMBERED = re.compile(r"(.*?)[\s_.#-]*(\d{1,9})")
# Fewer numbered columns than this may well be settings, such as size1 to size3.
_PLAINLY_RUNS = 10


def made_long(columns: Columns, request: Request, notes: list[str], warnings: list[str]) -> Columns:
    groups = _stated(columns, request) if request.reading.wide else _detected(columns, request)
    if not groups:
        return columns
    runs, rows = max(map(len, groups.values())), len(columns[0][1])
    # Row by row, so that each configuration's runs stay together and in order.
    order = np.arange(runs * rows).reshape(runs, rows).T.ravel()
    metrics = {name: _stacked(columns, group, runs).take(order) for name, group in groups.items()}
    present = np.any([np.array(cells.is_valid()) for cells in metrics.values()], axis=0)
    # A row with no run at all stays, as one without a value.
    present[::runs] |= ~present.reshape(rows, runs).any(axis=1)
    row, run = np.divmod(np.flatnonzero(present), runs)
    stacked = {position for group in groups.values() for position in group}
    long = [(name, cells.take(row)) for c, (name, cells) in enumerate(columns) if c not in stacked]
    if "replicate" not in (plain(name) for name, _ in long):
        long.append(("replicate", pa.chunked_array([run + 1])))
    for name, group in groups.items():
        first, last = columns[group[0]][0], columns[group[-1]][0]
        said = f"the {len(group):,} columns '{first}' to '{last}' are read as runs of '{name}'"
        if request.reading.wide or request.about(name):
            notes.append(said)
        else:
            warnings.append(f"{said}; if they are not, set `wide` to false")
        unit = name_and_unit(first)[1]
        long.append((f"{name} ({unit})" if unit else name, metrics[name].filter(present)))
    return long


def _stacked(columns: Columns, group: list[int], runs: int) -> pa.ChunkedArray:
    arrays = [columns[position][1] for position in group]
    if len({name_and_unit(columns[position][0])[1] for position in group}) > 1:
        raise InputError("the columns of one metric's runs have different units", key="wide")
    kinds = {array.type for array in arrays} - {pa.null()}
    numeric = all(pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in kinds)
    kind = pa.float64() if numeric else pa.string()
    chunks = [chunk for array in arrays for chunk in array.cast(kind).chunks]
    absent = pa.nulls(len(arrays[0]) * (runs - len(arrays)), kind)
    return pa.chunked_array([pa.concat_arrays([*chunks, absent])])


def _stated(columns: Columns, request: Request) -> dict[str, list[int]]:
    wide = request.reading.wide or []
    names = [name for name, _ in columns]

    def matching(patterns: list[str]) -> list[int]:
        found: dict[int, None] = {}
        for pattern in patterns:
            hits = [
                c
                for c, name in enumerate(names)
                if plain(name) == plain(pattern) or fnmatchcase(name.lower(), pattern.lower())
            ]
            if not hits:
                raise InputError(unknown("column", pattern, names), key="wide")
            found |= dict.fromkeys(hits)
        return list(found)

    if isinstance(wide, dict):
        return {metric: matching(patterns) for metric, patterns in wide.items() if patterns}
    group = matching(wide)
    stem = _NUMBERED.fullmatch(name_and_unit(names[group[0]])[0])
    return {_metric_name(stem[1] if stem else "", columns, request): group}


def _detected(columns: Columns, request: Request) -> dict[str, list[int]]:
    if request.reading.wide is False:
        return {}
    series: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for position, (heading, _) in enumerate(columns):
        if numbered := _NUMBERED.fullmatch(name_and_unit(heading)[0][:200]):
            series[numbered[1]].append((position, int(numbered[2])))
    groups = {}
    for stem, found in series.items():
        found.sort(key=lambda each: each[1])
        group, numbers = (list(each) for each in zip(*found, strict=True))
        counts_up = numbers[0] < 2 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
        if len(group) < 2 or not counts_up or any(request.about(columns[c][0]) for c in group):
            continue
        cells = columns[group[0]][1].drop_null()[:20].to_pylist()
        is_metric = isinstance(request.about(stem), ImportedMetric)
        many = len(group) >= (3 if not stem else _PLAINLY_RUNS) and len(stem) != 1
        # A study that names its metrics, and finds them, has no use for other numbered columns.
        guessable = not request.named or bool(_absent_metrics(columns, request))
        if (is_metric or (guessable and (many or plain(stem) in RUN_WORDS))) and any(
            is_datum(str(cell)) for cell in cells
        ):
            groups[stem] = group
    if len(groups) == 1:
        return {_metric_name(stem, columns, request): group for stem, group in groups.items()}
    return {stem or "value": group for stem, group in groups.items()}


def _absent_metrics(columns: Columns, request: Request) -> list[str]:
    present = {plain(each) for name, _ in columns for each in (name, name_and_unit(name)[0])}
    return [name for name in request.metrics if plain(name) not in present]


def _metric_name(stem: str, columns: Columns, request: Request) -> str:
    """The columns' common name, unless the study has one metric that is nowhere else."""
    absent = _absent_metrics(columns, request)
    if len(absent) == 1 and not request.about(stem):
        return absent[0]
    return "value" if not stem or plain(stem) in RUN_WORDS else stem
