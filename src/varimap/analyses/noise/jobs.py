"""The parallel jobs whose slowdown an analysis gives: their keys, and their sources."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from varimap.analyses.base import Inputs, NotEnoughData
from varimap.analyses.noise.schedules import NetworkSettings, ScheduleSettings
from varimap.analyses.noise.sources import Noise, NoiseAnalysis, traces_by_configuration
from varimap.analyses.wording import listed
from varimap.errors import InputError
from varimap.formats.recording import CALLS, DEPENDENCIES, INTERVALS, OPERATIONS
from varimap.models.noise.unseen import unseen_delay
from varimap.study.fields import ONE_OR_MORE, Duration
from varimap.study.units import show
from varimap.tables.runs import TableSchema

if TYPE_CHECKING:
    from varimap.analyses.noise.job_kinds import Job

MOST_SKEWED = 2**22
_FEWEST_INTERVALS = 4
Length = Annotated[Duration, Field(ge=1e-7, le=1e6)]
Lengths = Annotated[list[Length], Field(min_length=1), ONE_OR_MORE]


def _whole(written: object) -> object:
    """A count may be written as 1e6, which YAML gives us as text."""
    if isinstance(written, bool):
        raise InputError(f"expected a count, not {written}")
    return float(written) if isinstance(written, str) and "e" in written[1:2] else written


Ranks = Annotated[
    list[Annotated[int, Field(ge=1, le=10**9), BeforeValidator(_whole)]],
    Field(min_length=1),
    ONE_OR_MORE,
]


class JobAnalysis(NoiseAnalysis):
    """The base of analyses that put a parallel job under noise."""

    intervals: Lengths = [1e-4, 1e-3, 1e-2, 0.1, 1.0]
    """The lengths of work between barriers."""
    application: str | None = None
    """In place of `intervals`, an experiment that has its own: `bsp`, a program run with
    `record_mpi`, or GOAL files."""
    ranks: Ranks = Field(default=[10**power for power in range(1, 7)])
    """The sizes of the job. With a `schedule`, the default stops at 8,000."""
    barrier: Duration = 0
    """How long a barrier takes after the last rank arrives, at every size."""
    schedule: ScheduleSettings | None = None
    """Simulate every message under the LogGOPS model, in place of barriers."""
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    """For a `schedule` or a GOAL file."""

    scheduled_ranks: ClassVar[list[int]] = [8, 64, 1000, 8000]

    @model_validator(mode="after")
    def _check_job(self) -> Self:
        if self.application and "intervals" in self.model_fields_set:
            raise InputError("give either `intervals` or `application`")
        if self.schedule and self.barrier:
            raise InputError("with a `schedule`, `network` sets what messages take", key="barrier")
        if self.schedule and (self.schedule.kind == "recorded") != bool(self.application):
            cause = "`recorded` goes with `application`, and the other kinds with `intervals`"
            raise InputError(cause, key="schedule")
        return self

    def experiments(self) -> dict[str, str]:
        own = {"application": self.application} if self.application else {}
        return super().experiments() | own

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        traces = schemas[self.application].traces if self.application else []
        if OPERATIONS in traces:
            if given := sorted(self.model_fields_set & {"ranks", "barrier"}):
                raise InputError("a GOAL schedule runs as it is written", key=given[0])
            return
        if self.application and (needed := CALLS if self.schedule else INTERVALS) not in traces:
            cause = f"'{self.application}' records no {needed}; give it `record_mpi: true`"
            raise InputError(cause, key="application")
        if "network" in self.model_fields_set and not self.schedule:
            raise InputError("only a `schedule` sends messages", key="network")

    def jobs(self, inputs: Inputs, said: list[str]) -> list["Job"]:
        """The jobs that the settings describe. Warnings about a recording are added to `said`."""
        # Numba loads only now, not when a study is checked.
        from varimap.analyses.noise import job_kinds as kinds
        from varimap.models.simulate.schedule import Network

        network = Network(**self.network.model_dump())
        if not self.application:
            works = [np.array([[length]]) for length in sorted(set(self.intervals))]
            if self.schedule:
                return [kinds.Generated({}, work, network, self.schedule) for work in works]
            return [kinds.BulkSynchronous({}, work, self.barrier) for work in works]
        stored = inputs.tables[self.application]
        if OPERATIONS in stored.schema.traces:
            return list(self._written(inputs, said))
        jobs: list[Job] = []
        for label, frames in traces_by_configuration(inputs, INTERVALS, "application"):
            work = kinds.work_of(frames)
            if not self.schedule:
                if not work.size or work.max() <= 0:
                    raise NotEnoughData(f"{label} has no interval between two collectives.")
                jobs.append(kinds.BulkSynchronous({"application": label}, work, self.barrier))
            else:
                frames = dict(traces_by_configuration(inputs, CALLS, "application"))[label]
                jobs.append(kinds.Recorded({"application": label}, work, network, frames))
            cautions = (each for frame in frames for each in frame.attrs.get("cautions", ()))
            said += [f"{label}: {sentence}" for sentence in dict.fromkeys(cautions)][:3]
        return jobs

    def _written(self, inputs: Inputs, said: list[str]) -> Iterator["Job"]:
        from varimap.analyses.noise.job_kinds import Written
        from varimap.models.simulate.schedule import Network

        network = Network(**self.network.model_dump())
        links = dict(traces_by_configuration(inputs, DEPENDENCIES, "application"))
        for label, frames in traces_by_configuration(inputs, OPERATIONS, "application"):
            if len(frames) > 1:
                said.append(f"{label} has {len(frames)} schedules, of which the first is used.")
            yield Written({"application": label}, network, frames[0], links[label][0])

    def sizes(self, job: "Job", said: list[str]) -> list[int]:
        """The counts of ranks at which the job can be run."""
        asked = "ranks" in self.model_fields_set
        wanted = self.scheduled_ranks if self.schedule and not asked else self.ranks
        sizes = job.sizes(wanted)
        if min(wanted) < job.least and (asked or not sizes):
            said.append(f"Sizes below the {job.least:,} recorded ranks are left out.")
        said += job.doubts(sizes)
        return sizes


def answerable(noise: Noise, jobs: list["Job"], said: list[str]) -> list["Job"]:
    """The jobs whose intervals fit into the trace several times. A warning names the others.

    A synthetic profile repeats without end, so it suits every job.
    """
    spans = [part.span for part in noise.parts]
    longest = np.inf if noise.synthetic else 1.001 * min(max(spans), sum(spans) / _FEWEST_INTERVALS)
    if refused := [job.longest for job in jobs if job.longest > longest]:
        said.append(
            f"The trace is too short for intervals of {listed([show(n, 's') for n in refused])}"
            f": it covers {show(sum(spans), 's')}, and needs {_FEWEST_INTERVALS} whole "
            "intervals or more. Measure for longer."
        )
    return [job for job in jobs if job.longest <= longest]


def outruns(noise: Noise, interval: float, ranks: int) -> bool:
    """Whether one interval on all ranks is more core time than was watched."""
    return not noise.synthetic and ranks * interval > sum(part.span for part in noise.parts)


def unseen_slowdown(noise: Noise, interval: float, ranks: int) -> float:
    """What to add to a slowdown's upper bound, for detours that the trace was too short to meet."""
    return 0.0 if noise.synthetic else unseen_delay(noise.trace, ranks * interval) / interval
