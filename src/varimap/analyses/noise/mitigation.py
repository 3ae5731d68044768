"""Which way of scheduling co-located work would cut its cost to a parallel job."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from varimap.analyses.base import Inputs, NotEnoughData
from varimap.analyses.noise.jobs import (
    MOST_SKEWED,
    JobAnalysis,
    Lengths,
    Ranks,
    answerable,
    outruns,
    unseen_slowdown,
)
from varimap.analyses.noise.reservation import MOST_UTILISATION, choose, chrt_line
from varimap.analyses.noise.sources import Noise, labelled, new_result
from varimap.analyses.result import Result
from varimap.errors import InputError
from varimap.study.fields import ONE_OR_MORE, Duration, from_percent

if TYPE_CHECKING:
    from varimap.analyses.noise.job_kinds import Job
    from varimap.analyses.noise.policies import Scheduled

_Share = Annotated[float, Field(gt=0, le=1), BeforeValidator(from_percent)]
_Cores = Annotated[int, Field(ge=2, strict=True)]
_Row = dict[str, Any]


@dataclass
class _Rows:
    """The rows of the four tables, as they are gathered."""

    advice: list[_Row] = field(default_factory=list)
    policies: list[_Row] = field(default_factory=list)
    waits: list[_Row] = field(default_factory=list)
    gev: list[_Row] = field(default_factory=list)


class Mitigation(JobAnalysis):
    """Space sharing, gang scheduling and a deadline reservation, against best effort."""

    intervals: Lengths = [1e-2]
    """The lengths of work between barriers."""
    ranks: Ranks = [100_000]
    """The sizes of the job; with a `schedule`, 1,000. The advice is for the largest."""
    periods: Lengths = [1e-3, 1e-2, 0.1]
    """The reservation's periods to try."""
    utilisations: Annotated[list[_Share], ONE_OR_MORE] = []
    """Its budgets, as shares of the period. Left out: 1.25, 2 and 4 times what the work needs."""
    skews: Annotated[list[Duration], ONE_OR_MORE] = [0, 1e-4, 1e-3, 1e-2, 0.1]
    """For gang scheduling, standard deviations of the ranks' clocks."""
    space_shared: Annotated[list[_Cores], ONE_OR_MORE] = [16, 32]
    """Try giving the work one core in so many."""
    max_wait: Duration | None = None
    """Recommend only a reservation that holds no piece of the work up for longer."""
    tick: Annotated[Duration, Field(le=1)] = 4e-3
    """How often the kernel looks whether a budget is spent: 1 / `CONFIG_HZ`, or 0 with
    `HRTICK_DL`."""

    scheduled_ranks: ClassVar[list[int]] = [1000]

    report_section = "action"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(self.skews) and max(self.ranks) > MOST_SKEWED:
            raise InputError(f"they need a simulation, of up to {MOST_SKEWED:,} ranks", key="skews")
        if any(each.space_shared for each in self.profile):
            raise InputError("give `space_shared` to the analysis, not the profile", key="profile")
        return self

    def run(self, inputs: Inputs) -> Result:
        # Matplotlib loads only now, not when a study is checked.
        from varimap.analyses.noise.mitigation_report import report

        cautions, warnings, rows = list[str](), list[str](), _Rows()
        jobs, noises = self.jobs(inputs, cautions), self.noises(inputs)
        for noise in noises:
            warnings += labelled(self._compare(noise, jobs, inputs.seed, rows), noise, noises)
        if not rows.policies:
            raise NotEnoughData(" ".join(list(dict.fromkeys(warnings))[:3]))
        result = new_result(noises)
        tables = map(pd.DataFrame, (rows.advice, rows.policies, rows.waits, rows.gev))
        advice, policies, waits, gev = tables
        warnings = list(dict.fromkeys(cautions + warnings))
        report(result, advice, policies, waits, gev, warnings, self.tick)
        return result

    def _compare(self, noise: Noise, jobs: list["Job"], seed: int, rows: _Rows) -> list[str]:
        """Add what each policy costs under this noise to `rows`, and return the warnings."""
        if not len(noise.trace):
            return ["The trace has no detours, so there is no work to schedule."]
        said: list[str] = []
        options = self._options(noise)
        best_effort = options[0]
        rows.waits += [each.summary() | {"noise": noise.label} for each in options]
        for job in answerable(noise, jobs, said):
            if not (sizes := self.sizes(job, said)):
                continue
            found = {each: each.slowdowns(job, sizes, seed, said) for each in options}
            if not found[best_effort]:
                continue
            advice, reservation = self._advice(found, best_effort)
            slowdowns = [row for own in found.values() for row in own]
            for each in filter(None, (best_effort, reservation)):
                for skew in sorted(set(self.skews)):
                    slowdowns += each.slowdowns(job, sizes, seed, said, skew)
            names = job.columns | {"noise": noise.label}
            rows.policies += [_allowing_for_unseen(row, noise, job) | names for row in slowdowns]
            rows.advice.append(_allowing_for_unseen(advice, noise, job) | names)
            rows.gev += [
                {"interval": job.length} | each.policy.columns | each.gev(job.length, seed) | names
                for each in options
                if job.work.size == 1 and found[each] and not each.policy.space_shared
            ]
        return said

    def _options(self, noise: Noise) -> list["Scheduled"]:
        """The noise under each policy to try, starting with best effort."""
        # Numba loads only now, not when a study is checked.
        from varimap.analyses.noise.policies import Policy, Scheduled, utilisations_for

        trace = noise.trace
        shares = sorted(set(self.utilisations)) or utilisations_for(trace, MOST_UTILISATION)
        policies = [Policy(), *(Policy(cores) for cores in sorted(set(self.space_shared)))]
        policies += [Policy(None, n, share) for n in sorted(set(self.periods)) for share in shares]
        return [Scheduled(trace, policy, self.tick) for policy in policies]

    def _advice(
        self, slowdowns: dict["Scheduled", list[_Row]], best_effort: "Scheduled"
    ) -> tuple[_Row, "Scheduled | None"]:
        """The advice for the job's largest size, and the best reservation, advised or not."""
        before = slowdowns[best_effort][-1]
        reservations = {
            each: row
            for each, rows in slowdowns.items()
            for row in rows
            if each.policy.period and row["ranks"] == before["ranks"]
        }
        settings = pd.DataFrame([each.summary() | row for each, row in reservations.items()])
        overhead = best_effort.detours.overhead
        best, why_not = choose(settings, before["lower"], overhead, self.max_wait)
        names = ["period", "utilisation", "budget", "slowdown", "lower", "upper", "max_wait"]
        row = {name: before[name] for name in ("interval", "ranks")}
        row |= {name: None if best is None else settings[name].iloc[best] for name in names}
        command = "" if why_not else chrt_line(row["period"], row["budget"])
        row |= {"best_effort": before["slowdown"], "command": command, "reason": why_not}
        return row, None if best is None else list(reservations)[best]


def _allowing_for_unseen(row: _Row, noise: Noise, job: "Job") -> _Row:
    """The row, marked `extrapolated` if the job would meet more noise than was measured."""
    independent = row.get("skew") is None and not row.get("space_shared")
    row = row | {"extrapolated": independent and outruns(noise, job.length, row["ranks"])}
    # Only best effort can suffer a longer detour than any in the trace: the others cap its length.
    if row.get("policy") == "best_effort":
        row["upper"] += unseen_slowdown(noise, job.length, row["ranks"])
    return row
