"""The `bsp` probe: work between barriers, and the offsets between the nodes' clocks."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from varimap.benchmarks import probing
from varimap.benchmarks.base import Benchmark, Result
from varimap.errors import InputError
from varimap.formats.recording import BARRIERS, CLOCKS, INTERVALS, Recording
from varimap.study.fields import Count, Duration, Metric

_LISTS = ("intervals", "ideal", "work", "offsets", "errors")


class BSP(Benchmark):
    """Each rank works for a drawn time and then waits at a barrier."""

    metrics = {
        "interval": Metric(unit="s", better="lower"),
        "slowdown": Metric(better="lower"),
        "max_interval": Metric(unit="s", better="lower"),
        "clock_offset": Metric(unit="s", better="lower"),
    }
    units = dict.fromkeys(("work", "noise_duration", "noise_period"), "s")
    mpi = True
    probe = "bsp"
    traces = (INTERVALS, BARRIERS, CLOCKS)

    work: Annotated[Duration, Field(ge=1e-6, le=3600)] = 1e-3
    """A rank's work between barriers: its length, the exponential's mean, or Pareto's scale."""
    distribution: Literal["deterministic", "exponential", "pareto"] = "deterministic"
    """How each rank's work is drawn."""
    shape: Annotated[float, Field(gt=1, le=1000)] = 3
    """Pareto's shape. At 1 or below the work would have no mean."""
    iterations: Annotated[Count, Field(le=10**6)] = 1000
    """How many intervals a run has."""
    noise_duration: Duration = 0
    """Injects noise: each rank stops working for this long, once in every `noise_period`."""
    noise_period: Duration = 0
    """The period of the injected noise. Each rank has a phase of its own."""
    seed: Annotated[Count, Field(lt=2**63)] | None = None
    """Makes every run draw the same work and phases. Left out, each draws its own."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.noise_duration > 0.9 * self.noise_period:
            cause = "it needs a `noise_period`, of which it may take up to 90%"
            raise InputError(cause, key="noise_duration")
        return self

    def command(self) -> list[str]:
        times = {name: round(getattr(self, name) * 1e9) for name in self.units}
        settings = self.model_dump(include={"distribution", "shape", "iterations"})
        return ["bsp", *probing.arguments(**times, **settings, seed=self.seed or 0)]

    def _record(self, output: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """The run's facts, and its lists in seconds."""
        record = probing.records(output, "bsp")[-1]
        lists = {name: np.array(record.pop(name), dtype=float) / 1e9 for name in _LISTS}
        if len(lists["intervals"]) != self.iterations or len(lists["work"]) % self.iterations:
            raise ValueError(f"bsp did not print {self.iterations} whole intervals")
        return record, lists

    def parse(self, output: str) -> Result:
        record, lists = self._record(output)
        intervals = lists["intervals"]
        record["interval"], record["max_interval"] = intervals.mean(), intervals.max()
        record["slowdown"] = intervals.sum() / lists["ideal"].sum()
        if len(lists["offsets"]) > 1:
            record["clock_offset"] = np.ptp(lists["offsets"])
            record["clock_error"] = float(np.sort(lists["errors"])[-2:].sum())
        return record

    def recordings(self, output: str) -> Mapping[str, Recording]:
        record, lists = self._record(output)
        rank, interval = np.divmod(np.arange(len(lists["work"])), self.iterations)
        barriers = {"duration": lists["intervals"], "ideal": lists["ideal"]}
        clocks = {"offset": lists["offsets"], "error": lists["errors"]}
        return {
            INTERVALS: Recording(
                {"rank": rank, "interval": interval, "duration": lists["work"]},
                {"ranks": record["ranks"]},
            ),
            BARRIERS: Recording({"interval": np.arange(self.iterations), **barriers}),
            CLOCKS: Recording({"node": np.arange(len(lists["offsets"])), **clocks}),
        }
