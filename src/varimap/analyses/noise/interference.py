"""What noise on one core costs a bulk-synchronous job of many ranks."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import pandas as pd
from pydantic import Field, model_validator

from varimap.analyses.base import Inputs, NotEnoughData
from varimap.analyses.noise.jobs import (
    MOST_SKEWED,
    JobAnalysis,
    answerable,
    outruns,
    unseen_slowdown,
)
from varimap.analyses.noise.sources import Noise, labelled, new_result
from varimap.analyses.result import Result
from varimap.analyses.wording import listed, percent
from varimap.errors import InputError
from varimap.formats.recording import DETOURS
from varimap.models.noise.periods import harmonic_with, periodic_parts
from varimap.study.fields import Duration
from varimap.study.units import show
from varimap.tables.runs import TableSchema

if TYPE_CHECKING:
    from varimap.analyses.noise.job_kinds import Job

_MOST_BY_DEFAULT = 16
_ANSWER = ["interval", "ranks", "slowdown", "lower", "upper", "method", "extrapolated"]
_OWN_ANSWERS = ["order_statistic", "simulation", "loggops"]


@dataclass
class _Pieces:
    """The three tables, in a piece for each noise and job."""

    slowdown: list[pd.DataFrame] = field(default_factory=list)
    methods: list[pd.DataFrame] = field(default_factory=list)
    gev: list[pd.DataFrame] = field(default_factory=list)


class Interference(JobAnalysis):
    """The slowdown that noise causes, by the length of the intervals and the number of ranks."""

    skew: Duration | None = None
    """The standard deviation of the ranks' offsets in the trace; 0 is perfect gang scheduling.
    Left out, the offsets are independent."""
    block_size: Annotated[int, Field(ge=2, le=2**16, strict=True)] | None = None
    """The GEV model's block, in ranks. Left out, a bootstrap test chooses 512, 1024 or 2048."""
    smooth_below: Duration | None = None
    """The GEV model smooths shorter intervals. Left out: up to the longest that fails the test."""
    hybrid_below: Duration = 0.1
    """The hybrid model takes shorter intervals from the noise profile."""

    reads_traces: ClassVar[bool] = True

    report_section = "why"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.skew and max(self.ranks) > MOST_SKEWED:
            raise InputError(f"it needs a simulation, of up to {MOST_SKEWED:,} ranks", key="skew")
        return self

    @classmethod
    def defaults(cls, schema: TableSchema) -> dict[str, dict[str, Any]]:
        suits = DETOURS in schema.traces and schema.configurations <= _MOST_BY_DEFAULT
        return {"interference": {}} if suits else {}

    def run(self, inputs: Inputs) -> Result:
        # Matplotlib loads only now, not when a study is checked.
        from varimap.analyses.noise.interference_report import report

        cautions, warnings, pieces = list[str](), list[str](), _Pieces()
        jobs, noises = self.jobs(inputs, cautions), self.noises(inputs)
        for noise in noises:
            warnings += labelled(self._estimate(noise, jobs, inputs.seed, pieces), noise, noises)
        if not pieces.slowdown:
            raise NotEnoughData(" ".join(list(dict.fromkeys(warnings))[:3]))

        result = new_result(noises)
        report(
            result,
            pd.concat(pieces.slowdown, ignore_index=True),
            pd.concat(pieces.methods, ignore_index=True),
            pd.concat(pieces.gev, ignore_index=True) if pieces.gev else None,
            list(dict.fromkeys(cautions + warnings)),
        )
        if works := [_work(job) for job in jobs if job.work.size]:
            result.details["work"] = pd.concat(works, ignore_index=True)
        return result

    def _estimate(self, noise: Noise, jobs: list["Job"], seed: int, pieces: _Pieces) -> list[str]:
        """Add the jobs' slowdowns under this noise to `pieces`, and return the warnings."""
        # Numba loads only now, not when a study is checked.
        from varimap.analyses.noise.dissertation import Case, dissertation_tables
        from varimap.analyses.noise.job_kinds import BulkSynchronous, Conditions
        from varimap.models.noise.timeline import timeline

        said: list[str] = []
        trace, jobs, compared = noise.trace, answerable(noise, jobs, said), []
        under = Conditions(trace, seed, self.skew, noise.stretch)
        said += _harmonics(noise, [job.length for job in jobs if job.work.size == 1])
        for job in jobs:
            sizes = self.sizes(job, said)
            if not (found := list(job.slowdowns(under, sizes, said)) if sizes else []):
                continue
            rows = pd.DataFrame(found).assign(interval=job.length)
            beyond = [self.skew is None and outruns(noise, job.length, n) for n in rows["ranks"]]
            rows["extrapolated"] = beyond
            if self.skew is None:
                rows["upper"] += [unseen_slowdown(noise, job.length, n) for n in rows["ranks"]]
            pieces.slowdown.append(rows[_ANSWER].assign(**job.columns, noise=noise.label))
            # The formulas apply only to a job with intervals, whose ranks are not coordinated.
            has_formulas = job.work.any() and self.skew is None
            if has_formulas and self.schedule:
                plain = BulkSynchronous(job.columns, job.work, 0.0)
                answers = plain.slowdowns(under, list(rows["ranks"]), said)
                rows["order_statistic"] = [each["order_statistic"] for each in answers]
            case = rows[["interval", "ranks", *(name for name in _OWN_ANSWERS if name in rows)]]
            if has_formulas and len(trace):
                compared.append(Case(case, job.columns | {"noise": noise.label}, job.work))
            else:
                pieces.methods.append(case.assign(**job.columns, noise=noise.label))
        if compared:
            settings = self.block_size, self.smooth_below, self.hybrid_below, self.barrier
            for methods, gev in dissertation_tables(timeline(trace), compared, seed, *settings):
                pieces.methods.append(methods)
                pieces.gev.append(gev)
        return said


def _work(job: "Job") -> pd.DataFrame:
    """Each interval's longest work, for the paper's figures."""
    table = pd.DataFrame({"length": job.work.max(axis=1)}).reset_index(names="number")
    return table.assign(interval=job.length, ranks=job.least, **job.columns)


def _harmonics(noise: Noise, intervals: list[float]) -> list[str]:
    parts = periodic_parts(noise.trace)
    found = {length: harmonic_with(length, parts) for length in intervals}
    return [
        f"Intervals of {listed([show(n, 's') for n in found if found[n] == part])} are harmonic "
        f"with the noise's period of {show(part.period, 's')} ({percent(part.share)} of it). "
        "A job can fall into step with it, so a slightly different interval may fare differently."
        for part in dict.fromkeys(filter(None, found.values()))
    ]
