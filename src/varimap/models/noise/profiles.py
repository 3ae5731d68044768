"""Synthetic noise, from the statistics in Mondragon's dissertation (2016)."""

import math
from dataclasses import dataclass

import numpy as np

from varimap.models.noise.trace import Trace

_BURSTS, _PLAIN_BURSTS, _POISSON_DETOURS = 2000, 24, 100_000
# The dissertation does not say how closely a burst's pieces follow each other.
_GAP_IN_BURST = 0.05


@dataclass(frozen=True)
class Periodic:
    """A burst that takes `duration` of the core every `period`, each normally distributed."""

    duration: float
    period: float
    duration_sd: float = 0.0
    period_sd: float = 0.0
    piece: float | None = None
    """The mean length of the detours that a burst is cut into; None for one detour."""

    def trace(self, rng: np.random.Generator) -> Trace:
        count = _BURSTS if self.duration_sd or self.period_sd else _PLAIN_BURSTS
        busy = np.maximum(rng.normal(self.duration, self.duration_sd, count), 0)
        pieces = max(1, round(self.duration / self.piece)) if self.piece else 1
        durations = busy[:, None] * rng.dirichlet(np.ones(pieces), count)
        steps = durations * (1 + (_GAP_IN_BURST if pieces > 1 else 0))
        periods = np.maximum(rng.normal(self.period, self.period_sd, count), steps.sum(axis=1))
        starts = (np.cumsum(periods) - periods)[:, None] + np.cumsum(steps, axis=1) - steps
        return Trace(starts.ravel(), durations.ravel(), float(periods.sum()))


@dataclass(frozen=True)
class Poisson:
    """Detours and gaps with exponential lengths, for noise of which only the means are known."""

    duration: float
    period: float

    def trace(self, rng: np.random.Generator) -> Trace:
        durations = rng.exponential(self.duration, _POISSON_DETOURS)
        steps = durations + rng.exponential(self.period - self.duration, _POISSON_DETOURS)
        return Trace(np.cumsum(steps) - steps, durations, math.fsum(steps))


PROFILES: dict[str, Periodic | Poisson] = {
    # Section 4.3.1.
    "gaussian": Periodic(0.1, 3.0, 0.01, 0.3),
    "checkpoint": Periodic(1.0, 120.0),
    # Section 1.3's bursts, and the same with the overheads and mean detours of Table 3.1.
    "analytics": Periodic(0.1, 5.0),
    "predata": Periodic(0.0244 * 5, 5.0, piece=460.2e-6),
    "bonds": Periodic(0.0280 * 5, 5.0, piece=722.5e-6),
    # The operating systems of Table 3.1.
    "volta": Poisson(14.0e-6, 316.2e-6),
    "chester": Poisson(1.5e-6, 2282.6e-6),
    "redsky": Poisson(2.7e-6, 435.5e-6),
    "muzia": Poisson(1.5e-6, 3979.5e-6),
}


def space_shared_stretch(cores: int) -> float:
    """How much longer work takes when one of every `cores` cores is given away (section 3.3.2)."""
    return cores / (cores - 1)
