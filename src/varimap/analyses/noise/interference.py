"""What noise on one core costs a bulk-synchronous job of many ranks."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from varimap.analyses.base import Inputs, NotEnoughData
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.noise import interference_report
from varimap.analyses.noise.sources import Noise, NoiseAnalysis, applications, as_list
from varimap.analyses.wording import listed, percent
from varimap.benchmarks.recording import DETOURS, INTERVALS
from varimap.errors import InputError
from varimap.models.noise.periods import harmonic_with, periodic_parts
from varimap.models.noise.trace import Floats
from varimap.study.fields import Duration
from varimap.study.units import show
from varimap.tables.runs import Layout

_INTERVALS = [1e-4, 1e-3, 1e-2, 0.1, 1.0]
_MOST_BY_DEFAULT, _FEWEST_INTERVALS, _MOST_SKEWED = 16, 4, 2**22
_Length = Annotated[Duration, Field(ge=1e-7, le=1e6)]


def _whole(written: object) -> object:
    """YAML reads 1e6 as text."""
    if isinstance(written, bool):
        raise InputError(f"expected a count, not {written}")
    return float(written) if isinstance(written, str) and "e" in written[1:2] else written


_Ranks = Annotated[int, Field(ge=1, le=10**9), BeforeValidator(_whole)]


class Interference(NoiseAnalysis):
    """The slowdown that noise causes, by the length of the intervals and the number of ranks."""

    intervals: Annotated[list[_Length], Field(min_length=1), BeforeValidator(as_list)] = _INTERVALS
    """The lengths of work between barriers."""
    application: str | None = None
    """In place of `intervals`, an experiment whose runs recorded their own, such as `bsp`."""
    ranks: Annotated[list[_Ranks], Field(min_length=1), BeforeValidator(as_list)] = Field(
        default=[10**power for power in range(1, 7)]
    )
    """The sizes of the job."""
    barrier: Duration = 0
    """How long a barrier takes after the last rank arrives, at every size."""
    skew: Duration | None = None
    """The standard deviation of the ranks' offsets in the trace; 0 is perfect gang scheduling.
    Left out, the offsets are independent."""
    block_size: Annotated[int, Field(ge=2, le=2**16, strict=True)] | None = None
    """The GEV model's block, in ranks. Left out, a bootstrap test chooses 512, 1024 or 2048."""
    smooth_below: Duration | None = None
    """The GEV model smooths shorter intervals. Left out: up to the longest that fails the test."""
    hybrid_below: Duration = 0.1
    """The hybrid model takes shorter intervals from the noise profile."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.application and "intervals" in self.model_fields_set:
            raise InputError("give either `intervals` or `application`")
        if self.skew and max(self.ranks) > _MOST_SKEWED:
            raise InputError(f"it needs a simulation, of up to {_MOST_SKEWED:,} ranks", key="skew")
        return self

    @classmethod
    def defaults(cls, layout: Layout) -> dict[str, dict[str, Any]]:
        suits = DETOURS in layout.traces and layout.configurations <= _MOST_BY_DEFAULT
        return {"interference": {}} if suits else {}

    def experiments(self) -> dict[str, str]:
        own = {"application": self.application} if self.application else {}
        return super().experiments() | own

    def check(self, layouts: Mapping[str, Layout]) -> None:
        super().check(layouts)
        if self.application and INTERVALS not in layouts[self.application].traces:
            raise InputError(f"'{self.application}' records no intervals", key="application")

    def fit(self, inputs: Inputs, folder: Folder) -> None:
        warnings: list[str] = []
        tables: dict[str, list[pd.DataFrame]] = {"slowdown": [], "methods": [], "gev": []}
        jobs, noises = list(self._jobs(inputs)), self.noises(inputs, folder)
        for noise in noises:
            said: list[str] = []
            for name, table in self._tables(noise, jobs, inputs.seed, said):
                tables[name].append(table.assign(noise=noise.label))
            warnings += [f"{noise.label}: {each}" if len(noises) > 1 else each for each in said]
        if not tables["slowdown"]:
            raise NotEnoughData(" ".join(warnings[:3]))
        for name, parts in tables.items():
            if parts:
                folder.write(name, pd.concat(parts, ignore_index=True))
        folder.keep_facts("warnings", warnings)

    def plot(self, folder: Folder, findings: Findings) -> None:
        self.state_sources(folder, findings)
        interference_report.report(folder, findings)

    def _jobs(self, inputs: Inputs) -> Iterator[tuple[dict[str, str], Floats]]:
        """Each job's own columns, and its work as intervals x recorded ranks."""
        if not self.application:
            yield from (({}, np.array([[length]])) for length in sorted(set(self.intervals)))
            return
        for label, runs in applications(inputs, "application"):
            recorded = min(run.shape[1] for run in runs)
            work = np.vstack([run[:, :recorded] for run in runs])
            if not work.size or work.max() <= 0:
                raise NotEnoughData(f"{label} has no interval between two collectives.")
            yield {"application": label}, work

    def _tables(
        self, noise: Noise, jobs: list[tuple[dict[str, str], Floats]], seed: int, said: list[str]
    ) -> Iterator[tuple[str, pd.DataFrame]]:
        # Numba loads only now, not when a study is checked.
        from varimap.analyses.noise.dissertation import dissertation_tables
        from varimap.models.noise.slowdown import predict
        from varimap.models.noise.timeline import timeline

        trace, jobs = noise.trace, self._answerable(noise, jobs, said)
        line, compared = timeline(trace), []
        said += _harmonics(noise, [float(work[0, 0]) for _, work in jobs if work.size == 1])
        for columns, work in jobs:
            ranks = sorted({count for count in self.ranks if count >= work.shape[1]})
            if len(ranks) < len(set(self.ranks)) and (
                "ranks" in self.model_fields_set or not ranks
            ):
                said.append(f"Sizes below the {work.shape[1]:,} recorded ranks are left out.")
            if not ranks:
                continue
            length = float(work.max(axis=1).mean())
            stretch = (length * noise.stretch + self.barrier) / (length + self.barrier)
            found = predict(line, work, ranks, seed, barrier=self.barrier, skew=self.skew)
            case = pd.DataFrame({"interval": length, "ranks": ranks})
            best = pd.DataFrame([asdict(each.best) for each in found]) * stretch
            best["method"] = [each.method for each in found]
            best["extrapolated"] = (case["ranks"] * length > trace.span) & (
                self.skew is None and not noise.synthetic
            )
            yield "slowdown", case.join(best).assign(**columns)
            for name in ("order_statistic", "simulation"):
                estimates = (getattr(each, name) for each in found)
                case[name] = [each.slowdown * stretch if each else np.nan for each in estimates]
            compared.append((case, columns, work))
        # The dissertation's model, too, needs ranks that meet noise independently.
        if self.skew is not None or not len(trace) or not compared:
            yield from (("methods", case.assign(**columns)) for case, columns, _ in compared)
            return
        settings = self.block_size, self.smooth_below, self.hybrid_below, self.barrier
        yield from dissertation_tables(line, compared, seed, *settings)

    def _answerable(
        self, noise: Noise, jobs: list[tuple[dict[str, str], Floats]], said: list[str]
    ) -> list[tuple[dict[str, str], Floats]]:
        """A trace cannot say what an interval meets unless it holds several. A profile repeats."""
        spans = [part.span for part in noise.parts]
        longest = np.inf if noise.synthetic else min(max(spans), sum(spans) / _FEWEST_INTERVALS)
        if refused := [work.max() for _, work in jobs if work.max() > longest * 1.001]:
            said.append(
                f"The trace is too short for intervals of {listed([show(w, 's') for w in refused])}"
                f": it covers {show(sum(spans), 's')}, and needs {_FEWEST_INTERVALS} whole "
                "intervals or more. Measure for longer."
            )
        return [job for job in jobs if job[1].max() <= longest * 1.001]


def _harmonics(noise: Noise, intervals: list[float]) -> list[str]:
    parts = periodic_parts(noise.trace)
    found = {length: harmonic_with(length, parts) for length in intervals}
    return [
        f"Intervals of {listed([show(n, 's') for n in found if found[n] == part])} are harmonic "
        f"with the noise's period of {show(part.period, 's')} ({percent(part.share)} of it). "
        "A job can fall into step with it, so a slightly different interval may fare differently."
        for part in dict.fromkeys(filter(None, found.values()))
    ]
