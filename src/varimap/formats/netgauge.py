"""The output of Netgauge's selfish-detour benchmark (`netgauge -x noise`)."""

import re

import numpy as np

from varimap.errors import InputError
from varimap.formats.base import Format, ToolRun
from varimap.formats.detours import detour_runs
from varimap.formats.recording import NOISE_METRICS
from varimap.models.noise.trace import Floats
from varimap.study.units import NUMBER, UNITS

_HEADING = re.compile(r"# Time \[(\w+)\]\s+selfish duration \[(\w+)\]")
_ROW = re.compile(rf"^[ \t]*({NUMBER})[ \t]+({NUMBER})[ \t\r]*\n", re.MULTILINE)
# The measurement period is printed to 10 ms, and ends with the last detour.
_ROUNDING = 0.01


class NetgaugeOutput(Format):
    name = "netgauge"
    metrics = NOISE_METRICS

    def recognises(self, text: str) -> bool:
        return "selfish duration [" in text or "# Benchmark Method: selfish" in text

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        runs = []
        before, *rest = _HEADING.split(text)
        for first in range(0, len(rest), 3):
            header = rest[first - 1] if first else before
            try:
                found = _runs(*rest[first : first + 3])
            except InputError as fault:
                skipped.append(fault.cause if len(rest) == 3 else f"run {first // 3 + 1}: {fault}")
                continue
            hosts = re.findall(r"# Nodename: *(\S+)", header)
            for run in found:
                run.host = hosts[-1] if hosts else None
            runs += found
        if not rest:
            skipped.append("it ends before its first detour")
        return runs


def _runs(time_unit: str, duration_unit: str, body: str) -> list[ToolRun]:
    for unit in (time_unit, duration_unit):
        if UNITS.get(unit, ("",))[0] != "s":
            raise InputError(f"its times are in '{unit}', which is not a unit of time")
    rows = np.array(_ROW.findall(body), dtype=float).reshape(-1, 2)
    if not len(rows):
        raise InputError("the trace holds no detours")
    starts = rows[:, 0] * float(UNITS[time_unit][1])
    durations = rows[:, 1] * float(UNITS[duration_unit][1])
    cautions = []
    if unread := len(re.findall(r"(?m)^[ \t]*[^#\s]", body)) - len(rows):
        cautions.append(f"lines that are not whole rows were left out ({unread:,})")
    period = re.search(rf"# Measurement period: *({NUMBER}) s", body)
    span = float(period[1]) if period else None
    if span is None:
        cautions.append("the closing lines are missing, so it is taken to end at its last detour")
    elif len(rows) > 1 and not _covers(np.sort(starts), span):
        cautions.append(
            "the rows do not cover the measurement period, so only their own time counts"
        )
        span = None
    return detour_runs(starts, durations, span, cautions=cautions)


def _covers(starts: Floats, span: float) -> bool:
    """Lost rows would pass for quiet time."""
    slack = 2 * np.diff(starts).max() + _ROUNDING
    return bool(0 <= starts[0] <= slack and span <= starts[-1] + slack)
