"""Ways to share a node between an application and other work, and what each costs either side."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from varimap.analyses.noise.job_kinds import Conditions, Job, Row
from varimap.models.noise.profiles import space_shared_stretch
from varimap.models.noise.scheduling import Waits, earliest_deadline, keeps_up, on_shared_core
from varimap.models.noise.timeline import timeline
from varimap.models.noise.trace import Floats, Trace
from varimap.models.simulate.extreme_values import BLOCK_SIZES, block_maxima, fitted

_HEADROOM = (1.25, 2, 4)


@dataclass(frozen=True)
class Policy:
    """With nothing set, best effort: the work takes the core whenever it wakes."""

    space_shared: int | None = None
    period: float | None = None
    utilisation: float | None = None
    skew: float | None = None

    @property
    def name(self) -> str:
        if self.space_shared:
            return "space_shared"
        if self.skew is None:
            return "deadline" if self.period else "best_effort"
        return "gang_deadline" if self.period else "gang"

    @property
    def budget(self) -> float | None:
        """In whole nanoseconds, as the kernel takes it."""
        return (
            round(self.period * self.utilisation, 9) if self.period and self.utilisation else None
        )

    @property
    def columns(self) -> Row:
        return {"policy": self.name, **asdict(self), "budget": self.budget}


class Scheduled:
    """A trace's work under one policy. `waits` is None if the work falls behind without bound."""

    def __init__(self, trace: Trace, policy: Policy, tick: float = 0.0) -> None:
        self.policy, self.detours = policy, trace
        self.waits: Waits | None = None
        if policy.space_shared:
            if keeps_up(trace, 1 / (policy.space_shared - 1)):
                self.waits = on_shared_core(trace, policy.space_shared - 1)
        elif not policy.period:
            self.waits = Waits(*np.zeros((2, len(trace))))
        elif policy.budget and keeps_up(trace, policy.budget / policy.period):
            self.detours, self.waits = earliest_deadline(trace, policy.period, policy.budget, tick)

    def summary(self) -> Row:
        """How long the co-located work waits under this policy."""
        row = self.policy.columns | {"keeps_up": self.waits is not None}
        if self.waits:
            for name, times in (("latency", self.waits.latency), ("delay", self.waits.delay)):
                row |= {f"mean_{name}": times.mean(), f"max_{name}": times.max()}
            row["max_wait"] = (self.waits.latency + self.waits.delay).max()
        return row

    def lengths(self, interval: float, seed: int) -> Floats:
        """How long successive intervals take on one block of ranks (section 5.3)."""
        line, rng = timeline(self.detours), np.random.default_rng(seed)
        return block_maxima(line, np.array([interval]), BLOCK_SIZES[0], rng)

    def gev(self, interval: float, seed: int) -> Row:
        fit = fitted(self.lengths(interval, seed))
        shape = fit.shape if fit.scale else np.nan
        return {
            "shape": shape,
            "location": fit.location,
            "scale": fit.scale,
            "converged": fit.converged,
        }

    def slowdowns(
        self, job: Job, ranks: Sequence[int], seed: int, said: list[str], skew: float | None = None
    ) -> list[Row]:
        """The application's slowdown. With `skew`, the work is gang scheduled across the ranks."""
        if self.waits is None:
            return []
        under = Conditions(self.detours, seed, skew)
        if cores := self.policy.space_shared:
            quiet = Trace(np.empty(0), np.empty(0), self.detours.span)
            under = Conditions(quiet, seed, stretch=space_shared_stretch(cores))
        columns = replace(self.policy, skew=skew).columns
        return [
            {"interval": job.length, "ranks": row["ranks"], **columns}
            | {name: row[name] for name in ("slowdown", "lower", "upper")}
            for row in job.slowdowns(under, ranks, said)
        ]


def utilisations_for(trace: Trace, most: float) -> list[float]:
    """Some multiples of what the work needs, rounded up to two digits."""
    shares = (min(trace.overhead * times, most) for times in _HEADROOM)
    digits = ((share, 1 - math.floor(math.log10(share))) for share in shares)
    return sorted({math.ceil(round(share * 10**n, 6)) / 10**n for share, n in digits})
