"""A table of detours, one a row, read as a noise trace."""

import re

import numpy as np
import pandas as pd

from varimap.errors import InputError
from varimap.formats.base import Format, ToolOutput, ToolRun
from varimap.formats.detours import detour_run, detour_runs
from varimap.formats.recording import NOISE_METRICS
from varimap.models.noise.trace import Floats
from varimap.study.units import show, to_base
from varimap.tables.importing.headings import known_unit
from varimap.tables.importing.parts import Ambiguous, Part, Request, plain

_START = r"(detour|noise|event)?(start|begin|time|timestamp|t|offset|at|when)(time)?"
_LENGTH = r"(detour|noise|event|selfish)?(duration|dur|length|len|detour|noise|delay)"
_END = r"(end|stop|finish)(time)?"
_LABELS = {"run", "file", "cpu", "task"}
# Numbers with no unit are taken as seconds only if that gives a plausible trace, within these
# limits.
_LONGEST_SPAN, _LONGEST_DETOUR = 7200, 2


class DetourTable(Format):
    name = "trace"
    metrics = NOISE_METRICS


def as_trace(table: Part, request: Request) -> ToolOutput | None:
    """None unless the table is a trace: one that is said to be, or that plainly is."""
    stated = request.reading.time_unit is not None
    columns = [str(name) for name in table.frame if plain(str(name)) not in _LABELS]
    if not (stated or request.may_be_trace):
        return None
    start, length, end = (_called(pattern, columns) for pattern in (_START, _LENGTH, _END))
    if not (start and (length or end)):
        if len(columns) != 2 or not (stated or columns == ["column_1", "column_2"]):
            if stated:
                raise InputError("a trace needs two columns, `start` and `duration`")
            return None
        start, length = columns
    elif len(columns) > 2 and not stated:
        return None
    if table.frame.empty:
        raise InputError("the trace holds no detours")
    (starts, first), (durations, second) = (
        _seconds(table, name, request) for name in (start, length or end)
    )
    durations = durations if length else durations - starts
    cautions = [] if first and second else [_assumed(starts, durations, first or second)]
    table.frame = table.frame.rename(columns=lambda name: plain(str(name)))
    groups = table.frame.groupby("run", dropna=False).indices if "run" in table.frame else None
    runs = [
        run
        for rows in (groups.values() if groups else [np.arange(len(starts))])
        for run in _runs(table.frame.iloc[rows], starts[rows], durations[rows], cautions)
    ]
    output = DetourTable().output(runs, list(table.warnings))
    output.synthetic = table.synthetic
    return output


def _name_and_unit(column: str) -> tuple[str, str | None]:
    """`start_ns` as `start` and `ns`."""
    name, _, suffix = column.replace(" ", "_").rpartition("_")
    unit = known_unit(suffix) if name else None
    return (name, unit) if unit else (column, None)


def _called(pattern: str, columns: list[str]) -> str:
    return next((c for c in columns if re.fullmatch(pattern, plain(_name_and_unit(c)[0]))), "")


def _seconds(table: Part, column: str, request: Request) -> tuple[Floats, bool]:
    """The column in seconds, and whether its unit is known."""
    if table.frame[column].dtype.kind not in "iuf":
        raise InputError(f"a trace's column '{column}' must hold numbers")
    unit = table.units.get(column) or _name_and_unit(column)[1] or request.reading.time_unit
    base, size = to_base(unit or "s")
    if base != "s":
        raise InputError(f"a trace's column '{column}' must hold times, not {base}")
    values = table.frame[column].to_numpy(dtype=float, na_value=np.nan)
    return values * size, unit is not None


def _assumed(starts: Floats, durations: Floats, one_is_known: bool) -> str:
    remedy = "write it in the headings, as in `start (ns)`, or set `time_unit`"
    span, typical = (
        pd.Series(starts).agg(["min", "max"]).diff().iloc[1],
        pd.Series(durations).median(),
    )
    if one_is_known or span > _LONGEST_SPAN or typical > _LONGEST_DETOUR or typical % 1 == 0:
        raise Ambiguous(f"the trace's times have no unit; {remedy}")
    return (
        f"the times have no unit and are taken as seconds, which makes it {show(span, 's')} long; "
        f"if the unit is another, {remedy}"
    )


def _runs(
    frame: pd.DataFrame, starts: Floats, durations: Floats, cautions: list[str]
) -> list[ToolRun]:
    tasks = frame["task"].fillna("unknown").to_numpy(dtype=str) if "task" in frame else None
    if "cpu" not in frame or frame["cpu"].nunique() < 2:
        return detour_runs(starts, durations, None, tasks, cautions)
    cpus = frame["cpu"] if frame["cpu"].dtype.kind in "iu" else pd.factorize(frame["cpu"])[0]
    starts = starts - np.nanmin(starts)
    columns = {"cpu": np.asarray(cpus), "start": starts, "duration": durations}
    columns |= {} if tasks is None else {"task": tasks}
    span = float(np.nanmax(starts + durations))
    return [detour_run(columns, span, np.unique(cpus).tolist(), cautions)]
