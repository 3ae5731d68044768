"""`causes`: the intervals of shares, remedies that do nothing, and signals that only drift."""

import numpy as np
import pandas as pd

from hostile.base import Figure, analysed, case, table
from varimap.models.causes import trial
from varimap.models.causes.shares import shares_and_bounds, spells
from varimap.study.fields import Metric


@case(1000, quick=150)
def share_intervals(trials):
    rng = np.random.default_rng(1)
    truths = {
        "a third of the runs slow": (lambda: 2.0 * (rng.random(40) < 0.3), 4 * 0.21),
        "one run in eight slow": (lambda: 3.0 * (rng.random(40) < 0.125), 9 * 0.125 * 0.875),
        "skewed": (lambda: rng.exponential(size=40), 1),
    }
    for name, (draw, variance) in truths.items():
        held = 0
        for _ in range(trials):
            part, noise = (each - each.mean() for each in (draw(), rng.normal(0, 0.7, 40)))
            outcome = part + noise
            credits = (part * outcome)[:, None]
            _, lower, upper = shares_and_bounds(credits, outcome**2, spells(outcome), rng)
            held += lower[0] <= variance / (variance + 0.49) <= upper[0]
        yield Figure(name, "a share's interval holds", held / trials, trials, at_least=0.9)


def _looks(outcome, trace, rng):
    """As `varimap why` looks at its pairs."""
    for pairs in (15, 30, 50):
        verdict = trial.verdict(outcome[:pairs], trace[:pairs], 0.8, rng)
        if verdict in ("confirmed", "refuted"):
            break
    return verdict


@case(400, quick=25)
def remedies(trials):
    rng = np.random.default_rng(2)

    def tried(*, removes, cures, shift=0.0, rate=0.3):
        slow = rng.random((50, 2)) < rate
        drift = 0.01 * rng.normal(size=(50, 1)).cumsum(axis=0)
        noise = drift + 0.02 * rng.standard_t(3, (50, 2))
        outcome = noise + 0.4 * slow * [1, not cures] + [0, shift]
        return _looks(outcome, 1.0 * slow * [1, not removes], rng)

    def share(verdict, **truth):
        return np.mean([tried(**truth) == verdict for _ in range(trials)])

    decoy = {"removes": True, "cures": False}
    yield Figure(
        "a decoy is removed", "confirmed", share("confirmed", **decoy), trials, at_most=0.05
    )
    faster = share("confirmed", **decoy, shift=-0.2)
    yield Figure("and every run is faster", "confirmed", faster, trials, at_most=0.05)
    steady = share("confirmed", **decoy | {"removes": False}, rate=0)
    yield Figure("nothing is planted", "confirmed", steady, trials, at_most=0.05)
    yield Figure("a decoy is removed", "refuted", share("refuted", **decoy), trials)
    cured = share("confirmed", removes=True, cures=True)
    yield Figure("the cause is removed", "confirmed", cured, trials, at_least=0.9)


@case(100, quick=4)
def drifting_signals(trials):
    rng = np.random.default_rng(3)
    credited = found = 0
    for seed in range(trials):
        walks = rng.normal(size=(4, 240)).cumsum(axis=1) / 8
        load = rng.exponential(size=240)
        frame = pd.DataFrame({f"walk{n}": walk for n, walk in enumerate(walks[1:])})
        frame = frame.assign(
            load=load, time=np.exp(0.1 * (walks[0] + 0.6 * load + rng.normal(0, 0.5, 240)))
        )
        signals = list(frame.columns[:4])
        runs = table(frame, [], {"time": Metric(unit="s", better="lower")}, signals=signals)
        causes = set(analysed(runs, seed, method="causes").tables["causes"]["cause"])
        credited += bool(causes & set(signals[:3]))
        found += "load" in causes
    truth = "a drifting result, three random walks and one true signal"
    yield Figure(truth, "a walk gets a share", credited / trials, trials, at_most=0.05)
    yield Figure(truth, "the signal gets one", found / trials, trials, at_least=0.9)


CASES = [share_intervals, remedies, drifting_signals]
