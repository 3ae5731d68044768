"""`effects`: false terms where jobs have noise of their own, and real terms found."""

from itertools import product

import numpy as np
import pandas as pd

from hostile.base import Figure, analysed, case, table

GRID = {"a": 3, "b": 2, "c": 2}


def study(random, levels=GRID, blocks=3, runs=12, jobs="", noise="normal", mean=0, spread=1):
    """Runs scatter by 3%. `jobs` names the factors that jobs follow, each with 5% of its own."""
    columns = [*levels, "replicate"]
    frame = pd.DataFrame(product(*map(range, levels.values()), range(runs)), columns=columns)
    frame["block"], size = frame["replicate"] % blocks, len(frame)
    job = frame.groupby([*jobs, "block"]).ngroup().to_numpy()
    raised = (frame["a"] == 1).to_numpy()
    errors = random.normal(0, 0.03, size) * np.where(raised, spread, 1)
    y = 1 + mean * raised + random.normal(0, 0.05, size)[job] * bool(jobs)
    if noise == "noisy jobs":
        errors *= random.lognormal(0, 0.5, size)[job]
    elif noise == "skew":
        errors = random.lognormal(0, 1, size) / 10
    elif noise == "rare slow runs":
        errors += 3 * (random.random(size) < 0.03)
    elif noise == "two modes":
        errors += 0.5 * (random.random(size) < 0.4)
    elif noise == "drift":
        errors += 0.1 * frame["block"]
    frame["y"] = np.round(y + errors, 1 if noise == "ties" else 9)
    if noise == "timeouts":
        frame = timed_out(frame, random.random(size) < 0.1)
    return frame


def timed_out(frame, late):
    return frame.assign(y=frame["y"].mask(late), status=np.where(late, "timeout", "ok"))


def named(frame):
    """The terms called real, for each response, and the factors blamed for bad runs."""
    factors = [name for name in GRID if name in frame]
    tables = analysed(table(frame, factors, {"y": {"better": "lower"}}), method="effects").tables
    real = tables["effects"].query("verdict == 'real'")
    found = {each: set(real["term"][real["response"] == each]) for each in ("mean", "std", "cv")}
    return found | {"bad": set(tables["failing"]["term"])}


def _false_terms(truth, kinds, trials):
    """The trials take the `kinds` of study in turn."""
    random = np.random.default_rng(1)
    found = [named(study(random, **kinds[n % len(kinds)])) for n in range(trials)]
    for what, keys in (("mean", ["mean", "bad"]), ("spreads", ["std", "cv"])):
        share = np.mean([any(each[key] for key in keys) for each in found])
        yield Figure(truth, f"a false term of the {what}", share, trials, at_most=0.05)


@case(trials=160, quick=8)
def job_noise(trials):
    kinds = [
        {"jobs": "a"},
        {"jobs": "ab"},
        {"jobs": "a", "noise": "noisy jobs"},
        {"jobs": "a", "blocks": 2, "runs": 4},
    ]
    yield from _false_terms("each job has noise of its own", kinds, trials)


@case(trials=150)
def other_noise(trials):
    kinds = ["skew", "rare slow runs", "two modes", "drift", "ties", "timeouts"]
    truth = "skew, slow runs, modes, drift, ties or timeouts"
    yield from _false_terms(truth, [{"noise": kind} for kind in kinds], trials)


@case(trials=40, quick=2)
def real_terms(trials):
    random = np.random.default_rng(2)
    for truth, key, settings, target in [
        ("a level 5% higher", "mean", {"mean": 0.05}, 0.95),
        ("a level 30% higher, with job noise", "mean", {"mean": 0.3, "jobs": "a"}, 0.8),
        ("a level with 3 times the spread", "std", {"spread": 3, "runs": 30}, 0.9),
    ]:
        share = np.mean(["a" in named(study(random, **settings))[key] for _ in range(trials)])
        yield Figure(truth, "found", share, trials, at_least=target)


@case(trials=500, quick=4)
def failing_level(trials):
    random = np.random.default_rng(3)
    frames = (study(random) for _ in range(trials))
    frames = (timed_out(f, (f["a"] == 1) & (random.random(len(f)) < 0.25)) for f in frames)
    share = np.mean(["a" in named(frame)["bad"] for frame in frames])
    yield Figure("a level times out in a quarter of its runs", "found", share, trials, 0.95)


CASES = [job_noise, other_noise, real_terms, failing_level]
