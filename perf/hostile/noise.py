"""Whether the bounds of `interference` hold for jobs that meet more noise than was measured."""

import numpy as np
import pandas as pd
from scipy import stats

from hostile.base import Figure, analysed, case, table
from varimap.formats.recording import DETOURS
from varimap.tables.runs import Runs

LENGTHS = stats.expon(), stats.lognorm(1), stats.lognorm(2, scale=0.1), stats.pareto(2)
_UNIT, _GAP, _COUNT, _INTERVAL = 5e-5, 0.05, 500, 1e-3
_RANKS = {"as much core time as the trace": 25_000, "400 times that": 10_000_000}


def _true_slowdown(lengths, ranks):
    """Detours are so rare that the longest one decides an interval, and they are Poisson."""
    x = np.geomspace(1e-4, 1e7, 20_000)
    some_longer = -np.expm1(-ranks * _INTERVAL / _GAP * lengths.sf(x))
    return 1 + np.trapezoid(some_longer, x) * _UNIT / _INTERVAL


def _traced(lengths, random):
    durations = _UNIT * lengths.rvs(_COUNT, random_state=random)
    ends = np.cumsum(random.exponential(_GAP, _COUNT) + durations)
    trace = pd.DataFrame({"start": ends - durations, "duration": durations})
    trace.attrs = {"span": ends[-1] + _GAP}
    runs = table(pd.DataFrame({"overhead": [0.0]}), [], {"overhead": {}}, traces=[DETOURS])
    return Runs(
        runs.frame, runs.schema.model_copy(update={"synthetic": False}), {(DETOURS, "0"): trace}
    )


@case(trials=8)
def unseen_detours(trials):
    held, settings = [], {"intervals": _INTERVAL, "ranks": list(_RANKS.values()), "block_size": 512}
    for seed in range(trials):
        for lengths in LENGTHS:
            runs = _traced(lengths, np.random.default_rng(seed))
            found = analysed(runs, seed, method="interference", **settings).tables["slowdown"]
            truth = found["ranks"].map(lambda ranks, own=lengths: _true_slowdown(own, ranks))
            held.append(truth.between(found["lower"], found["upper"]))
    for size, share in zip(_RANKS, np.mean(held, axis=0), strict=True):
        truth = f"four laws of detours, an interval on all ranks is {size}"
        yield Figure(truth, "the slowdown's 95% bounds hold", share, len(held), 0.9)


CASES = [unseen_detours]
