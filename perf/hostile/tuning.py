"""Whether `tuning` advises what is best over many runs, and quotes the gain that is real."""

import itertools

import numpy as np
import pandas as pd

from hostile.base import Figure, analysed, case, table

TIME = {"time": {"unit": "s", "better": "lower"}}
RATE = {"rate": {"better": "higher"}}


def _advice(frame, factors, metrics, seed, **settings):
    result = analysed(table(frame, factors, metrics), seed, method="tuning", **settings)
    return result.tables["recommendations"]


def _repeated(points, runs):
    frame = points.loc[points.index.repeat(runs)].reset_index(drop=True)
    return frame.assign(block=np.arange(len(frame)) % runs % 3 + 1 if runs > 2 else np.nan)


def _grid(random, smooth, rough, sides=(6, 6)):
    """A bowl of that depth, and effects that no model can foresee, on a log scale."""
    points = pd.DataFrame(
        itertools.product(*(2 ** np.arange(n) for n in sides)), columns=["a", "b"]
    )
    away = np.log2(points) / (np.array(sides) - 1) - random.uniform(0.2, 0.9, 2)
    truth = np.exp(smooth * (away**2).sum(axis=1) + rough * random.normal(size=len(points)))
    return points.assign(truth=truth)


GAINS = {  # depth of the bowl, roughness, noise of a run, runs, share of the grid measured
    "no gain, 3 runs with 50% noise": (0, 0, 0.5, 3, 1),
    "no gain, one run with 30% noise": (0, 0, 0.3, 1, 1),
    "a bowl, 3 runs with 100% noise": (1, 0.1, 1, 3, 1),
    "no pattern, 2 runs with 50% noise": (0, 0.3, 0.5, 2, 1),
    "a bowl, 40% of the grid, 3 runs with 30% noise": (1, 0.1, 0.3, 3, 0.4),
    "a rough bowl, 9 runs with 3% noise": (1, 0.1, 0.03, 9, 1),
}


def gain_trial(seed, smooth, rough, noise, runs, share, sides=(6, 6), metrics=TIME, **settings):
    """The logs of the claimed speedup, its bounds, the real one, and the best possible."""
    random = np.random.default_rng([seed, runs])
    grid = _grid(random, smooth, rough, sides)
    measured = grid[(random.random(len(grid)) < share) | (grid.index == 0)]
    frame = _repeated(measured, runs)
    time = frame["truth"] * random.lognormal(0, noise, len(frame))
    frame = frame.assign(time=time, rate=1 / time)
    found = _advice(frame, ["a", "b"], metrics, seed, tune=["a", "b"], **settings)
    chosen = found.merge(grid, on=["a", "b"]).iloc[0]
    claimed = 1 + chosen[["gain", "gain_lower", "gain_upper"]].to_numpy(float)
    return np.log(
        [*claimed, *(grid["truth"][0] / np.array([chosen["truth"], grid["truth"].min()]))]
    )


@case(trials=20, quick=1)
def quoted_gains(trials):
    found = [gain_trial(seed, *setup) for setup in GAINS.values() for seed in range(trials)]
    claimed, lower, upper, real, _ = np.array(found).T
    held = np.mean((lower - 1e-9 <= real) & (real <= upper + 1e-9))
    truth = "the best of 36 settings, under six mixes of pattern and noise"
    yield Figure(truth, "the real gain is in its 90% interval", held, len(found), 0.9)
    yield Figure(truth, "claimed over real speedup", np.exp(np.mean(claimed - real)), 0)


def _buffer_sizes(seed, runs=12):
    """Four buffer sizes at four counts of threads, with 3% noise. Size 8 is 15% faster."""
    random = np.random.default_rng([seed, 1])
    points = pd.DataFrame(itertools.product([1, 2, 4, 8], repeat=2), columns=["size", "threads"])
    frame = _repeated(points, runs)
    time = np.where(frame["size"] == 8, 0.85, 1) * random.lognormal(0, 0.03, len(frame))
    return frame.assign(time=time, seconds=time), random


def _chooses_size_8(frame, metrics, seed):
    found = _advice(frame, ["size", "threads"], metrics, seed, tune=["size", "threads"])
    return found["size"].iloc[0] == 8


def _with_bad(frame, bad, status, seconds):
    status = np.where(bad, status, "ok")
    return frame.assign(
        status=status, time=frame["time"].mask(bad), seconds=frame["time"].mask(bad, seconds)
    )


@case(trials=20, quick=1)
def bad_runs_count(trials):
    def timing_out(frame, draws):
        return _with_bad(frame, (frame["size"] == 8) & (draws < 0.25), "timeout", 3.0), TIME

    def crashing(frame, draws):
        return _with_bad(frame, (frame["size"] == 8) & (draws < 0.25), "failed", 0.01), TIME

    def stalling(frame, draws):
        slow = frame.groupby(["size", "threads"]).cumcount() == 3
        rate = np.where(frame["size"] == 8, np.where(slow, 12, 140) * 0.85, 100) / frame["time"]
        return frame.assign(rate=rate), RATE

    def flaky(frame, draws):
        return _with_bad(frame, draws < 0.05, "failed", 0.5), TIME

    truths = {
        "15% faster, but a quarter time out": (timing_out, None, 0),
        "15% faster, but a quarter crash at once": (crashing, None, 0),
        "a rate of 140 with one run in 12 at 12, against 100": (stalling, None, 0.05),
        "15% faster": (lambda frame, draws: (frame, TIME), 0.95, None),
        "15% faster, and 5% of all runs fail": (flaky, 0.9, None),
    }
    for truth, (change, least, most) in truths.items():
        chosen = []
        for seed in range(trials):
            frame, random = _buffer_sizes(seed)
            chosen.append(_chooses_size_8(*change(frame, random.random(len(frame))), seed))
        yield Figure(truth, "recommended", np.mean(chosen), trials, least, most)


@case(trials=40, quick=6)
def gains_over_a_default_that_hangs(trials):
    held = []
    for seed in range(trials):
        frame, random = _buffer_sizes(seed)
        frame = frame.query("threads == 1")
        late = (frame["size"] == 8) & (random.random(len(frame)) < 0.25)
        frame, settings = _with_bad(frame, late, "timeout", 3.0), {"default": {"size": 8}}
        found = _advice(frame, ["size"], TIME, seed, tune="size", **settings).iloc[0]
        real = 0 if found["size"] == 8 else 0.85 + 3 / 3 - 1  # a timeout for each three good runs
        held.append(found["gain_lower"] <= real <= found["gain_upper"])
    truth = "the default times out in a quarter of 12 runs"
    yield Figure(truth, "the real gain is in its 90% interval", np.mean(held), trials, 0.9)


CASES = [quoted_gains, gains_over_a_default_that_hangs, bad_runs_count]
