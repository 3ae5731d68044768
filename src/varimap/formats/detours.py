"""What every source of noise traces shares: mending, and the metrics of a run."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from varimap.errors import InputError
from varimap.formats.base import Row, ToolRun
from varimap.formats.recording import DETOURS, NOISE_METRICS, Recording
from varimap.models.noise.mending import UnusableTrace, mended, restarts
from varimap.models.noise.trace import Floats


def detour_runs(
    starts: Floats,
    durations: Floats,
    span: float | None = None,
    tasks: Any = None,
    cautions: Sequence[str] = (),
) -> list[ToolRun]:
    """One core's detours: a run for each time that the clock starts."""
    pieces = restarts(starts)
    if len(pieces) > 1:
        span = None
        cautions = [*cautions, f"time restarts, so it is read as {len(pieces)} runs"]
    columns = {"start": starts, "duration": durations} | ({} if tasks is None else {"task": tasks})
    return [
        detour_run({name: values[piece] for name, values in columns.items()}, span, (), cautions)
        for piece in pieces
    ]


def detour_run(
    columns: Mapping[str, Any],
    span: float | None,
    cpus: Sequence[int] = (),
    cautions: Sequence[str] = (),
) -> ToolRun:
    """A run with its mended trace. With `cpus`, it needs `span` and a `cpu` column."""
    groups = [np.flatnonzero(columns["cpu"] == cpu) for cpu in cpus]
    groups = groups or [np.arange(len(columns["start"]))]
    try:
        parts = [mended(columns["start"][rows], columns["duration"][rows], span) for rows in groups]
    except UnusableTrace as cause:
        raise InputError(str(cause)) from None
    kept = np.concatenate([rows[part.rows] for rows, part in zip(groups, parts, strict=True)])
    trace = {name: values[kept] for name, values in columns.items()}
    trace["start"] = np.concatenate([part.trace.starts for part in parts])
    trace["duration"] = np.concatenate([part.trace.durations for part in parts])
    span = max(part.trace.span for part in parts)
    said = dict.fromkeys([*cautions, *(each for part in parts for each in part.cautions)])
    facts = {"span": span, "cpus": list(cpus), "cautions": [f"In the trace, {s}." for s in said]}
    return ToolRun(
        results=[_metrics(trace["duration"], span * len(parts))],
        recordings={DETOURS: Recording(trace, facts)},
    )


def _metrics(durations: Floats, observed: float) -> Row:
    row: Row = {"overhead": float(durations.sum() / observed)}
    if count := len(durations):
        means = float(durations.mean()), float(durations.max()), observed / count
        row |= dict(zip(list(NOISE_METRICS)[1:], means, strict=True))
    return row | {"detours": count, "observed": observed}
