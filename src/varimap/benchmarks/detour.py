"""The `detour` and `ftrace` probes: the noise that a busy core meets."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from varimap.benchmarks import probing
from varimap.benchmarks.base import Benchmark, Result
from varimap.formats.base import ToolRun
from varimap.formats.detours import detour_run
from varimap.formats.ftrace import lost_time
from varimap.formats.recording import DETOURS, NOISE_METRICS, Recording
from varimap.study.fields import Duration


class _BusyCore(Benchmark):
    metrics = NOISE_METRICS
    units = {"duration": "s"}
    probe = "detour"
    traces = (DETOURS,)

    duration: Annotated[Duration, Field(ge=1e-3, le=86400)] = 5
    """How long each run watches. Noise that is rarer than the runs' total is missed."""
    cpu: Annotated[int, Field(ge=0, strict=True)] | None = None
    """The CPU to watch. Left out: the last that the job may use."""
    beside: str = ""
    """A shell command that shares the CPU, such as an analysis task. It is killed at the end."""

    def _command(self, threshold: float, *, ftrace: bool) -> list[str]:
        arguments = probing.arguments(
            nanoseconds=round(self.duration * 1e9),
            threshold=round(threshold * 1e9),
            cpu=-1 if self.cpu is None else self.cpu,
            beside=self.beside,
            ftrace=ftrace,
        )
        return ["detour", *arguments]

    def _detours(self, record: Mapping[str, Any], output: str) -> dict[str, Any]:
        raise NotImplementedError

    def _run(self, output: str) -> ToolRun:
        record = probing.records(output, "detour")[-1]
        said = {
            "full": "the probe's buffer filled, so it stopped early; raise `threshold`",
            "beside_ended": "the command beside ended before the run did, so its noise is diluted",
        }
        cautions = [sentence for flag, sentence in said.items() if record[flag]]
        run = detour_run(self._detours(record, output), record["span"] / 1e9, (), cautions)
        run.results[0]["cpu"] = record["cpu"]
        return run

    def parse(self, output: str) -> Result:
        return self._run(output).results[0]

    def recordings(self, output: str) -> Mapping[str, Recording]:
        return self._run(output).recordings


class Detour(_BusyCore):
    """Reads the clock in a tight loop. Whatever holds the loop up is noise, interrupts included."""

    units = {"duration": "s", "threshold": "s"}

    threshold: Annotated[Duration, Field(ge=1e-8, le=1)] = 1e-6
    """The shortest delay that counts as a detour."""

    def command(self) -> list[str]:
        return self._command(self.threshold, ftrace=False)

    def _detours(self, record: Mapping[str, Any], output: str) -> dict[str, Any]:
        starts, durations = np.array(record["detours"], dtype=float).reshape(-1, 2).T / 1e9
        return {"start": starts, "duration": durations}


class Ftrace(_BusyCore):
    """Has the kernel record which tasks take the core from a busy loop. Needs rights."""

    def command(self) -> list[str]:
        return self._command(1, ftrace=True)

    def hooks(self) -> Mapping[str, str]:
        # The probe removes its instance itself, unless it is killed outright.
        mounts = "awk '$3 == \"tracefs\" {print $2}' /proc/mounts"
        remove = 'rmdir "$at/instances/varimap-$VARIMAP_RUN" 2>/dev/null'
        return {"after_run": f"for at in $({mounts}); do {remove}; done; true"}

    def _detours(self, record: Mapping[str, Any], output: str) -> dict[str, Any]:
        begin, span = record["begin"] / 1e9, record["span"] / 1e9
        return lost_time(output, "varimap-loop", record["cpu"], begin, begin + span)
