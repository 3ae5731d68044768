"""The most trustworthy slowdown for each case: the order statistic, if simulation bears it out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from varimap.models.noise.intervals import kinds_of
from varimap.models.noise.order_statistic import expected_delays
from varimap.models.noise.timeline import Timeline
from varimap.models.noise.trace import Floats
from varimap.models.simulate.bulk_synchronous import Estimate, long_run_slowdown

ORDER_STATISTIC, SIMULATION = "order_statistic", "simulation"
MOST_SIMULATED = 2**22
# How closely the two must agree: as a share of the slowdown, and of the time lost.
_OF_SLOWDOWN, _OF_LOSS = 0.01, 0.04
_BUDGETS = (1e6, 8e6, 6e7)
# A longer simulation is run only while its margin exceeds these shares.
_ROUGH_SLOWDOWN, _ROUGH_LOSS = 0.02, 0.08


@dataclass(frozen=True)
class Prediction:
    method: str
    best: Estimate
    order_statistic: Estimate | None
    simulation: Estimate | None


def predict(
    line: Timeline,
    work: Floats,
    ranks: Sequence[int],
    seed: int,
    *,
    barrier: float = 0.0,
    skew: float | None = None,
) -> list[Prediction]:
    """For `work`, as intervals x recorded ranks, at each count of ranks.

    The order statistic takes every interval to start at fresh places in the trace. That fails where
    detours outlast intervals and ranks are few, and where noise is coordinated (`skew`).
    """
    if not line.lost[-1]:
        none = Estimate(1.0, 1.0, 1.0)
        return [Prediction(ORDER_STATISTIC, none, none, none)] * len(ranks)
    ideal = work.max(axis=1).sum() + barrier * len(work)
    losses = expected_delays(line, kinds_of(work), ranks, np.random.default_rng(seed)) / ideal
    predictions = []
    for count, loss in zip(ranks, losses.T, strict=True):
        formula, simulated = _bounded(loss), None
        if count > MOST_SIMULATED and skew is None:
            predictions.append(Prediction(ORDER_STATISTIC, formula, formula, None))
            continue
        for budget in _BUDGETS:
            rng = np.random.default_rng([seed, count])
            simulated = long_run_slowdown(
                line, work, count, rng, barrier=barrier, skew=skew, budget=budget
            )
            agree = skew is None and _is_close(formula.slowdown, simulated.slowdown)
            if _is_settled(simulated, agree):
                break
        assert simulated
        if agree:
            low, high = (
                min(formula.lower, simulated.slowdown),
                max(formula.upper, simulated.slowdown),
            )
            best = Estimate(formula.slowdown, low, high)
        else:
            best = _widened(simulated, formula)
        method = ORDER_STATISTIC if agree else SIMULATION
        predictions.append(Prediction(method, best, formula if skew is None else None, simulated))
    return predictions


def _bounded(losses: Floats) -> Estimate:
    """No resample holds a longer detour than the trace, so the lower margin is mirrored upward."""
    low, high = np.quantile(losses[1:], [0.025, 0.975])
    loss = float(losses[0])
    return Estimate(1 + loss, 1 + min(float(low), loss), 1 + float(max(high, 2 * loss - low, loss)))


def _is_close(slowdown: float, reference: float) -> bool:
    return abs(slowdown - reference) <= min(_OF_SLOWDOWN * reference, _OF_LOSS * (reference - 1))


def _is_settled(simulated: Estimate, agree: bool) -> bool:
    """Agreement with a very rough simulation may be luck."""
    slowdown, margin = simulated.slowdown, (simulated.upper - simulated.lower) / 2
    allowed = min(_ROUGH_SLOWDOWN * slowdown, _ROUGH_LOSS * (slowdown - 1))
    return slowdown > 1 and margin <= allowed * (2 if agree else 1)


def _widened(simulated: Estimate, formula: Estimate) -> Estimate:
    """Add the trace's own chance, in the proportion that it has in the order statistic."""
    loss = simulated.slowdown - 1
    scale = loss / max(formula.slowdown - 1, 1e-300)
    below = np.hypot(
        simulated.slowdown - simulated.lower, scale * (formula.slowdown - formula.lower)
    )
    above = np.hypot(
        simulated.upper - simulated.slowdown, scale * (formula.upper - formula.slowdown)
    )
    return Estimate(1 + loss, 1 + max(loss - float(below), 0), 1 + loss + float(above))
