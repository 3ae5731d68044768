"""A parallel job as barriers or as a schedule, and its slowdown under a trace."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from varimap.analyses.base import NotEnoughData
from varimap.analyses.noise.schedules import ScheduleSettings
from varimap.analyses.wording import listed
from varimap.errors import InputError
from varimap.models.noise.timeline import timeline
from varimap.models.noise.trace import Floats, Trace
from varimap.models.simulate import loggops, patterns, sampling, schedule
from varimap.models.simulate.expansion import expanded
from varimap.models.simulate.recorded import program_of
from varimap.models.simulate.schedule import NANOSECONDS, Network
from varimap.models.simulate.slowdown import predict
from varimap.study.units import show

Row = dict[str, Any]
LOGGOPS = "loggops"
_GOAL_KINDS = {"send": schedule.SEND, "recv": schedule.RECV, "calc": schedule.CALC}


@dataclass(frozen=True)
class Conditions:
    trace: Trace
    seed: int
    skew: float | None = None
    stretch: float = 1.0
    """How much longer all computation takes."""


class Job:
    least = 1
    """The fewest ranks that it runs on."""

    def __init__(self, columns: dict[str, str], work: Floats) -> None:
        self.columns = columns
        self.work = work
        """Seconds of work between collectives: a row an interval, a column a recorded rank."""
        self.length = float(work.max(axis=1).mean()) if work.size else 0.0
        self.longest = float(work.max(initial=0))

    def sizes(self, wanted: Sequence[int]) -> list[int]:
        return sorted({count for count in wanted if count >= self.least})

    def doubts(self, sizes: Sequence[int]) -> list[str]:
        return []

    def slowdowns(self, under: Conditions, ranks: Sequence[int], said: list[str]) -> Iterator[Row]:
        """`ranks`, `slowdown`, its bounds and `method`, and each method's own answer.

        A size that is out of reach is left out, and `said` gets the cause.
        """
        raise NotImplementedError


class BulkSynchronous(Job):
    def __init__(self, columns: dict[str, str], work: Floats, barrier: float) -> None:
        super().__init__(columns, work)
        self.least, self.barrier = work.shape[1], barrier

    def slowdowns(self, under: Conditions, ranks: Sequence[int], said: list[str]) -> Iterator[Row]:
        ratio = (self.length * under.stretch + self.barrier) / (self.length + self.barrier)
        line, barrier = timeline(under.trace), self.barrier
        found = predict(line, self.work, ranks, under.seed, barrier=barrier, skew=under.skew)
        for count, each in zip(ranks, found, strict=True):
            row = {name: value * ratio for name, value in asdict(each.best).items()}
            for name in ("order_statistic", "simulation"):
                estimate = getattr(each, name)
                row[name] = estimate.slowdown * ratio if estimate else np.nan
            yield {"ranks": count, **row, "method": each.method}


class _Simulated(Job):
    def __init__(self, columns: dict[str, str], work: Floats, network: Network) -> None:
        super().__init__(columns, work)
        self.network = network

    def source(self, ranks: int) -> sampling.Source:
        raise NotImplementedError

    def slowdowns(self, under: Conditions, ranks: Sequence[int], said: list[str]) -> Iterator[Row]:
        line, name = loggops.prepared(under.trace), self.columns.get("application", "The schedule")
        for count in ranks:
            rng = np.random.default_rng([under.seed, count])
            try:
                found = sampling.slowdown(
                    self.source(count),
                    self.network,
                    line,
                    rng,
                    skew=under.skew,
                    stretch=under.stretch,
                )
            except sampling.TooLarge as cause:
                said.append(
                    f"{name} is left out from {count:,} ranks on: {cause}. "
                    "Without `schedule`, any size is answered as a bulk-synchronous job."
                )
                return
            except InputError as fault:
                raise NotEnoughData(f"{name} cannot be simulated: {fault}.") from None
            if len(under.trace) and found.estimate.upper <= 1:
                skew = "" if under.skew is None else f" and a skew of {show(under.skew, 's')}"
                why = "it met no detour in the time simulated"
                said.append(f"{name} is left out at {count:,} ranks{skew}: {why}.")
                continue
            if not found.covered:
                said.append(
                    f"{name} meets only a part of the trace in the time allowed for simulating it, "
                    "so rare detours may be missing from its slowdown and bounds."
                )
            row = asdict(found.estimate) | {LOGGOPS: found.estimate.slowdown}
            yield {"ranks": count, **row, "method": LOGGOPS}


class Generated(_Simulated):
    def __init__(
        self, columns: dict[str, str], work: Floats, network: Network, settings: ScheduleSettings
    ) -> None:
        super().__init__(columns, work, network)
        self.settings = settings

    def doubts(self, sizes: Sequence[int]) -> list[str]:
        grids = [patterns.grid(n, self.settings.dimensions) for n in sizes]
        flat = [" × ".join(map(str, sides)) for sides in grids if 1 in sides]
        if self.settings.kind != "stencil" or not flat:
            return []
        return [f"A stencil's ranks have fewer neighbours on a grid of {listed(flat)}."]

    def source(self, ranks: int) -> sampling.Source:
        own = self.settings
        if own.kind != "stencil":
            program = patterns.collective(own.kind, self.length, own.bytes, own.iterations)
            return sampling.windows(program, ranks)
        each = ranks * (8 * own.dimensions + 1)
        iterations, every = own.iterations, own.allreduce_every or 0
        if every:
            # The stretches between allreduces are alike, so a few stand for them all.
            iterations = every * max(
                1, min(iterations, sampling.WINDOW_OPERATIONS // each) // every
            )
        if each * iterations > schedule.MOST_OPERATIONS:
            raise sampling.TooLarge(each * iterations)
        sizes = ranks, own.dimensions, self.length, own.bytes, iterations, every
        return sampling.windows(patterns.stencil(*sizes), 1)


class Recorded(_Simulated):
    def __init__(
        self, columns: dict[str, str], work: Floats, network: Network, runs: list[pd.DataFrame]
    ) -> None:
        super().__init__(columns, work, network)
        # A recording cannot tell noise from work, so take the fastest run, which met the least.
        frame = min(runs, key=lambda run: run["start"].max())
        if frame.empty:
            raise NotEnoughData(f"{columns['application']} has no recorded MPI calls.")
        facts = frame.attrs
        if not facts["cut"]:  # the work after each rank's last call
            ends = pd.DataFrame({"rank": range(facts["ranks"]), "start": facts["spans"]})
            ends = ends.reindex(columns=frame.columns, fill_value=0).assign(call="nothing")
            frame = pd.concat([frame, ends]).sort_values("rank", kind="stable")
        record = {name: frame[name].to_numpy() for name in frame.columns}
        self.program = program_of(record, facts["ranks"], facts["cut"])
        self.least = self.program.ranks
        if not work.size:
            self.length = self.longest = expanded(self.program).typical_work

    def sizes(self, wanted: Sequence[int]) -> list[int]:
        return sorted({round(n / self.least) * self.least for n in super().sizes(wanted)})

    def source(self, ranks: int) -> sampling.Source:
        return sampling.windows(self.program, ranks // self.least)


class Written(_Simulated):
    """A GOAL schedule. Its collectives are messages already, so it has one size."""

    def __init__(
        self, columns: dict[str, str], network: Network, written: pd.DataFrame, links: pd.DataFrame
    ) -> None:
        super().__init__(columns, np.empty((0, 0)), network)
        self.schedule = schedule_of(written, links)
        self.length = self.longest = self.schedule.typical_work
        try:
            ends = loggops.simulate(
                self.schedule, network, place=lambda at: f"line {written['line'].iloc[at]}"
            )
        except InputError as fault:
            raise NotEnoughData(f"{columns['application']} never ends: {fault}.") from None
        if not ends.any():
            raise NotEnoughData(f"{columns['application']} takes no time.")

    def sizes(self, wanted: Sequence[int]) -> list[int]:
        return [self.schedule.ranks]

    def source(self, ranks: int) -> sampling.Source:
        return lambda _: self.schedule


def schedule_of(written: pd.DataFrame, links: pd.DataFrame) -> schedule.Schedule:
    """From an `operations` trace and its `dependencies`."""
    operations = np.zeros(len(written), schedule.OPERATION)
    operations["kind"] = written["operation"].map(_GOAL_KINDS)
    operations["amount"] = written["bytes"] + np.rint(written["duration"] * NANOSECONDS)
    operations["rank"], operations["peer"] = written["rank"], written["peer"]
    tags = written["tag"].to_numpy()
    if tags.max() > np.iinfo(np.int32).max:
        tags = np.where(tags < 0, schedule.ANY, pd.factorize(tags)[0])
    operations["tag"] = tags
    pairs = np.column_stack([links["leader"], 2 * links["follower"] + links["on_start"]])
    return schedule.linked(written.attrs["ranks"], operations, pairs)


def work_of(runs: Sequence[pd.DataFrame]) -> Floats:
    """The runs' `intervals` traces end to end: a row an interval, a column a rank."""
    tables = [
        run.pivot_table("duration", "interval", "rank").dropna().to_numpy(dtype=float)
        for run in runs
        if len(run)
    ]
    recorded = min((table.shape[1] for table in tables), default=0)
    return np.vstack([table[:, :recorded] for table in tables] or [np.empty((0, 0))])
