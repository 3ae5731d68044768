"""Whether `tuning` advises what is best over many runs, and quotes the gain that is real."""

import itertools

import numpy as np
import pandas as pd

from hostile.base import Figure, case, fitted, table

TIME = {"time": {"unit": "s", "better": "lower"}}
RATE = {"rate": {"better": "higher"}}


def _advice(frame, factors, metrics, seed, **settings):
    """The default learner's cross-validation only fills the report, so one quick one does."""
    with fitted(table(frame, factors, metrics), seed, method="tuning", **settings) as folder:
        return folder.read("recommendations"), folder.has("passed_over")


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
    found = _advice(frame, ["a", "b"], metrics, seed, tune=["a", "b"], **settings)[0]
    chosen = found.merge(grid, on=["a", "b"]).iloc[0]
    claimed = 1 + chosen[["gain", "gain_lower", "gain_upper"]].to_numpy(float)
    return np.log(
        [*claimed, *(grid["truth"][0] / np.array([chosen["truth"], grid["truth"].min()]))]
    )


@case(trials=40, quick=4)
def quoted_gains(trials):
    for truth, setup in GAINS.items():
        found = np.array([gain_trial(seed, *setup) for seed in range(trials)])
        claimed, lower, upper, real, best = found.T
        held = np.mean((lower - 1e-9 <= real) & (real <= upper + 1e-9))
        yield Figure(truth, "the real gain is in its interval", held, trials, 0.9)
        judged = trials >= 20  # a ratio has no allowance for few trials
        inflation = np.exp(np.mean(claimed - real))
        yield Figure(
            truth, "claimed over real speedup", inflation, 0, None, 1.2 if judged else None
        )
        yield Figure(truth, "best over real speedup", np.exp(np.mean(best - real)), 0)
        yield Figure(truth, "upper over lower bound", np.exp(np.median(upper - lower)), 0)
