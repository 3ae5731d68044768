"""`requirements`: a system exactly at its limit, once and when it is looked at again and again."""

import numpy as np
import pandas as pd

from hostile.base import Figure, case, table
from varimap.analyses.requirements.judging import judged
from varimap.analyses.requirements.requirement import Requirement
from varimap.study.fields import Metric
from varimap.study.repeat import Repeat

METRICS = {"time": Metric(better="lower"), "rate": Metric(better="higher", fixed="work")}


def _truths(rng):
    """Each gives times, for blocks x runs."""
    return {
        "clean": lambda *shape: rng.normal(1, 0.05, shape),
        "blocks differ": lambda *shape: (
            rng.normal(1, 0.04, shape) + rng.normal(0, 0.04, (shape[0], 1))
        ),
        "skew": lambda *shape: rng.lognormal(0, 0.5, shape),
        "a tenth are twice as slow": lambda *shape: (
            rng.normal(1, 0.03, shape) * (1 + (rng.random(shape) < 0.1))
        ),
    }


def _at_the_limit(draw):
    times = draw(100_000, 10)
    return {
        "mean": f"mean(time) <= {times.mean()}",
        "a rate's mean": f"mean(rate) >= {1 / times.mean()}",
        "a quantile": f"quantile(rate, 0.2) >= {np.quantile(1 / times, 0.2)}",
        "cv": f"cv(time) <= {times.std() / times.mean()}",
    }


def _verdicts(times, requirements, repeat=None):
    block = np.arange(times.size) // times.shape[1]
    frame = pd.DataFrame({"time": times.ravel(), "rate": 1 / times.ravel(), "block": block})
    found = judged(table(frame, [], METRICS), [Requirement(that=r) for r in requirements], repeat)
    return np.array([each.numbers["verdict"].item() for each in found])


@case(500, quick=25)
def one_look(trials):
    for truth, draw in _truths(np.random.default_rng(1)).items():
        limits = _at_the_limit(draw)
        passes = np.mean(
            [_verdicts(draw(3, 10), limits.values()) == "pass" for _ in range(trials)], 0
        )
        for name, share in zip(limits, passes, strict=True):
            yield Figure(f"at the limit, {truth}", f"{name} passes", share, trials, at_most=0.05)


@case(500, quick=25)
def clear_of_the_limit(trials):
    draw = _truths(np.random.default_rng(2))["clean"]
    required = ["mean(time) <= 1.1", "mean(rate) >= 0.9091", "mean(time) <= 0.9091"]
    for blocks in (1, 3):
        found = [_verdicts(draw(blocks, 30 // blocks), required) for _ in range(trials)]
        right = (np.array(found) == ["pass", "pass", "fail"]).mean(axis=0).min()
        truth = f"10% clear, 5% noise, 30 runs in {blocks} blocks"
        yield Figure(truth, "rightly decided", right, trials, at_least=0.95)


@case(200, quick=2)
def many_looks(trials):
    """From 15 runs to 1,920: at each doubling, and halfway, as if a budget had run out there."""
    looks = sorted({5 * size * 2**step // 2 for step in range(8) for size in (2, 3)})[:-1]
    for truth, draw in _truths(np.random.default_rng(3)).items():
        limits, passes = _at_the_limit(draw), []
        # Fifteen runs often miss the slow ones. That is why the default is to make 120 first.
        repeat = Repeat(until="decided", min_runs=120 if "slow" in truth else 15)
        own = [blocks for blocks in looks if 3 * blocks >= repeat.least]
        for _ in range(trials):
            times = draw(looks[-1], 3)
            seen = [_verdicts(times[:blocks], limits.values(), repeat) for blocks in own]
            passes.append((np.array(seen) == "pass").any(axis=0))
        for name, share in zip(limits, np.mean(passes, axis=0), strict=True):
            yield Figure(
                f"at the limit, {truth}", f"{name} ever passes", share, trials, at_most=0.05
            )


CASES = [one_look, clear_of_the_limit, many_looks]
