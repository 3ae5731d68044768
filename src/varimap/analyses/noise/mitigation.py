"""Which way of scheduling co-located work would cut its cost to a parallel job."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from varimap.analyses.base import Inputs, NotEnoughData
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.noise import mitigation_report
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
from varimap.analyses.noise.sources import Noise
from varimap.errors import InputError
from varimap.study.fields import ONE_OR_MORE, Duration, from_percent

if TYPE_CHECKING:
    from varimap.analyses.noise.job_kinds import Job
    from varimap.analyses.noise.policies import Scheduled

_Share = Annotated[float, Field(gt=0, le=1), BeforeValidator(from_percent)]
_Cores = Annotated[int, Field(ge=2, strict=True)]
_Rows = Iterator[tuple[str, dict[str, Any]]]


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

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(self.skews) and max(self.ranks) > MOST_SKEWED:
            raise InputError(f"they need a simulation, of up to {MOST_SKEWED:,} ranks", key="skews")
        if any(each.space_shared for each in self.profile):
            raise InputError("give `space_shared` to the analysis, not the profile", key="profile")
        return self

    def fit(self, inputs: Inputs, folder: Folder) -> None:
        cautions, warnings = list[str](), list[str]()
        tables: dict[str, list[dict[str, Any]]] = defaultdict(list)
        jobs, noises = self.jobs(inputs, cautions), self.noises(inputs, folder)
        for noise in noises:
            said: list[str] = []
            for name, row in self._rows(noise, jobs, inputs.seed, said):
                tables[name].append(row | {"noise": noise.label})
            warnings += [f"{noise.label}: {each}" if len(noises) > 1 else each for each in said]
        if not tables["policies"]:
            raise NotEnoughData(" ".join(list(dict.fromkeys(warnings))[:3]))
        for name, rows in tables.items():
            folder.write(name, pd.DataFrame(rows))
        folder.keep_facts("warnings", list(dict.fromkeys(cautions + warnings)))
        folder.keep_facts("tick", self.tick)

    def plot(self, folder: Folder, findings: Findings) -> None:
        self.state_sources(folder, findings)
        mitigation_report.report(folder, findings)

    def _rows(self, noise: Noise, jobs: list["Job"], seed: int, said: list[str]) -> _Rows:
        # Numba loads only now, not when a study is checked.
        from varimap.analyses.noise.policies import Policy, Scheduled, utilisations_for

        if not len(trace := noise.trace):
            said.append("The trace has no detours, so there is no work to schedule.")
            return
        shares = sorted(set(self.utilisations)) or utilisations_for(trace, MOST_UTILISATION)
        policies = [Policy(), *(Policy(cores) for cores in sorted(set(self.space_shared)))]
        policies += [Policy(None, n, share) for n in sorted(set(self.periods)) for share in shares]
        options = [Scheduled(trace, policy, self.tick) for policy in policies]
        yield from (("waits", each.summary()) for each in options)
        for job in answerable(noise, jobs, said):
            if sizes := self.sizes(job, said):
                for name, row in self._compared(job, sizes, options, seed, said):
                    if name != "gev":
                        beyond = row.get("skew") is None and outruns(
                            noise, job.length, row["ranks"]
                        )
                        row["extrapolated"] = beyond and not row.get("space_shared")
                        # The other policies put a limit on a detour, however long the work is.
                        if row.get("policy") == "best_effort":
                            more = unseen_slowdown(noise, job.length, row["ranks"])
                            row = row | {"upper": row["upper"] + more}
                    yield name, row | job.columns

    def _compared(
        self, job: "Job", sizes: list[int], options: list["Scheduled"], seed: int, said: list[str]
    ) -> _Rows:
        """The first option is best effort."""
        found = {each: each.slowdowns(job, sizes, seed, said) for each in options}
        if not found[options[0]]:
            return
        yield from (("policies", row) for rows in found.values() for row in rows)
        for each in options if job.work.size == 1 else ():
            if found[each] and not each.policy.space_shared:
                yield (
                    "gev",
                    {"interval": job.length} | each.policy.columns | each.gev(job.length, seed),
                )
        before, overhead = found[options[0]][-1], options[0].detours.overhead
        largest = {
            each: row for each in options for row in found[each] if row["ranks"] == before["ranks"]
        }
        reserved = [each for each in largest if each.policy.period]
        both_sides = pd.DataFrame([each.summary() | largest[each] for each in reserved])
        best, why_not = choose(both_sides, before["lower"], overhead, self.max_wait)
        for each in [options[0], *([] if best is None else [reserved[best]])]:
            for skew in sorted(set(self.skews)):
                yield from (("policies", r) for r in each.slowdowns(job, sizes, seed, said, skew))
        names = ["period", "utilisation", "budget", "slowdown", "lower", "upper", "max_wait"]
        row = {name: before[name] for name in ("interval", "ranks")}
        row |= {name: None if best is None else both_sides[name].iloc[best] for name in names}
        command = "" if why_not else chrt_line(row["period"], row["budget"])
        yield (
            "advice",
            row | {"best_effort": before["slowdown"], "command": command, "reason": why_not},
        )
