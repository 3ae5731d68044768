"""How often the summary's 95% intervals hold the truth, and how wide they are on clean runs."""

import numpy as np
from scipy import stats

from hostile.base import Figure, case
from hostile.truths import TRUTHS, clean, skewed
from varimap.models.stats.groups import Groups
from varimap.models.stats.intervals import Intervals

CONFIGURATIONS = 12
STATISTICS = {
    "mean": (np.mean, Intervals.mean),
    "median": (np.median, lambda found: found.quantile(0.5)),
    "std": (np.std, Intervals.std),
    "cv": (stats.variation, Intervals.cv),
}


def intervals_of(runs):
    """`runs` has the shape (configurations, blocks, runs in a block)."""
    group, block, _ = np.indices(runs.shape).reshape(3, -1)
    return Intervals(Groups(runs.ravel(), group, len(runs), block if runs.shape[1] > 1 else None))


def coverage(truth, shape, trials):
    """For each statistic. An empty bound is a miss."""
    random = np.random.default_rng(0)
    everything = truth(random, (40_000, *shape[1:])).ravel()
    true = {name: of(everything) for name, (of, _) in STATISTICS.items()}
    held = {name: [] for name in STATISTICS}
    for _ in range(trials // shape[0]):
        found = intervals_of(truth(random, shape))
        for name, (_, interval) in STATISTICS.items():
            lower, upper = interval(found)
            held[name] += list((lower <= true[name]) & (true[name] <= upper))
    return {name: np.mean(each) for name, each in held.items()}


@case(trials=2400, quick=240)
def in_blocks(trials):
    for name, truth in TRUTHS.items():
        # Ten runs have no target: they can lie within one swing of a drift, which nothing shows.
        for blocks, runs, least in ((3, 10, 0.9), (5, 2, None)):
            found = coverage(truth, (CONFIGURATIONS, blocks, runs), trials)
            for statistic, share in found.items():
                what = f"{name}, {blocks} blocks of {runs}"
                yield Figure(what, f"{statistic} held", share, trials, at_least=least)


@case(trials=2400, quick=240)
def lognormal_spread(trials):
    for configurations in (1, CONFIGURATIONS):
        share = coverage(skewed, (configurations, 1, 30), trials)["std"]
        what = f"lognormal, 30 runs of {configurations} configurations"
        yield Figure(what, "std held", share, trials, at_least=0.92)


@case(trials=2400, quick=240)
def clean_widths(trials):
    """Against Student's interval on the blocks' means, which is exact for these runs."""
    runs = clean(np.random.default_rng(0), (trials // CONFIGURATIONS, CONFIGURATIONS, 5, 6))
    widths = [np.diff(intervals_of(each).mean(), axis=0) for each in runs]
    exact = 2 * stats.t.ppf(0.975, 4) * stats.sem(runs.mean(axis=3), axis=2)
    ratio = np.mean(widths) / exact.mean()
    yield Figure("clean, 5 blocks of 6", "the mean's width / Student's", ratio, 0, at_most=1.5)


CASES = [in_blocks, lognormal_spread, clean_widths]
