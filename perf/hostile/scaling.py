"""`model_search` with no features, asked for 2 and for 8 times the largest scale that it saw."""

import itertools
import warnings

import numpy as np
import pandas as pd
from harness import shared_data, skip

from hostile.base import Figure, analysed, case, table
from varimap import read_runs

RATE, TIME = {"unit": "B/s", "better": "higher"}, {"unit": "s", "better": "lower"}
FURTHER = 2, 8
_HOLDS = "the 90% interval holds"
# Of the nodes p, and a scale k at which something changes. It may lie beyond the runs.
RATES = {
    "in proportion": lambda p, k: p,
    "a power": lambda p, k: p ** (1 - 1 / np.log2(2 * k)),
    "Amdahl's law": lambda p, k: p / (1 + p / k),
    "a hard limit": lambda p, k: np.minimum(p, k),
    "an exponential approach": lambda p, k: -np.expm1(-p / k),
    "contention": lambda p, k: p / (1 + p / k + (p / k / 4) ** 2),
}
TIMES = {
    "a tree": lambda p, k: k + 3 * np.log2(p),
    "strong scaling": lambda p, k: 1 / p + np.log2(2 * p) / k / 4,
    "a shared link": lambda p, k: np.maximum(1, p / k),
    "a root": lambda p, k: 1 + np.cbrt(p / k),
    "all to all": lambda p, k: 1 + p * np.log2(p) / k,
    "a ceiling": lambda p, k: np.tanh(p / k) + 0.2,
}


def answers(runs, asked, metric):
    """`runs` has the factors, of which `nodes` is one, and then `y`."""
    result = analysed(table(runs, list(runs)[:-1], {"y": metric}), method="model_search")
    return result.predict(asked[list(runs)[:-1]]).assign(y=asked["y"].to_numpy())


def held(found):
    return found["y"].between(found["lower"], found["upper"])


def trial(law, metric, random):
    """4 to 7 scales, at one size or three, with 1% to 8% of noise in each of 3 runs."""
    top, noise = random.integers(3, 7), random.choice([0.01, 0.03, 0.08])
    k, sizes = 2 ** random.uniform(1, top + 2), [1, 4, 16][: random.choice([1, 3])]

    def measured(scales):
        frame = pd.DataFrame(itertools.product(scales, sizes), columns=["nodes", "size"])
        by_size = 1 / (1 + 1 / frame["size"]) if metric is RATE else frame["size"]
        y = law(frame["nodes"], k) * by_size * random.lognormal(0, noise, len(frame))
        return frame.assign(y=y)

    runs = measured(np.repeat(2 ** np.arange(top + 1), 3))
    asked = measured(2**top * np.array(FURTHER))
    return answers(runs, asked, metric).assign(further=asked["nodes"] // 2**top)


def figures(what, found):
    """`found` has a row for each prediction, with its `kind` of law and its `trial`."""
    found = found.assign(held=held(found), width=found["upper"] / found["lower"])
    for further, rows in found.groupby("further"):
        trials = rows.groupby(["kind", "trial"])["held"].mean()
        each, where = trials.groupby("kind").mean(), f"at {further} times the scale"
        yield Figure(f"{what}, {where}", _HOLDS, each.mean(), len(trials), 0.85)
        worst = each.idxmin()
        yield Figure(
            f"the worst of them ({worst}), {where}", _HOLDS, each.min(), len(trials[worst])
        )
        yield Figure(f"{what}, {where}", "upper over lower bound", rows["width"].median(), 0)
        error = (rows["prediction"] / rows["y"] - 1).abs().median()
        yield Figure(f"{what}, {where}", "median error", error, 0)


@case(trials=20, quick=1)
def synthetic_laws(trials):
    for what, laws, metric in (("laws of rates", RATES, RATE), ("laws of times", TIMES, TIME)):
        found = [
            trial(law, metric, np.random.default_rng([seed, number])).assign(kind=kind, trial=seed)
            for number, (kind, law) in enumerate(laws.items())
            for seed in range(trials)
        ]
        yield from figures(what, pd.concat(found))


def real_series():
    """A name, the runs, their metric, and the largest scale to train on."""
    vast = pd.read_csv(shared_data("vast/ior-out.tgz.csv")).rename(columns={"bw(mib/s)": "y"})
    for access, runs in vast.groupby("access"):
        yield f"VAST {access}s", runs[["nodes", "ppn", "xfersize", "y"]], RATE, 4
        for _, one in runs.query("nodes == 8").groupby("xfersize"):
            yield (
                f"VAST {access}s by ranks",
                one[["ppn", "y"]].rename(columns={"ppn": "nodes"}),
                RATE,
                8,
            )
    fread = pd.read_csv(shared_data("varsys/fread_runs.csv.gz"))
    fread = fread.rename(columns={"Threads": "nodes", "Throughput": "y"})
    for _, one in fread.groupby(["F_Size", "R_Size"]):
        yield "Fread by threads", one[["nodes", "Freq", "y"]], RATE, 32
        yield "Fread by threads", one[["nodes", "Freq", "y"]], RATE, 8
    with warnings.catch_warnings(action="ignore"):  # of sizes that IMB left out
        calls = read_runs(shared_data("imb")).rename(columns={"latency": "y"})
    calls = calls.assign(nodes=calls["ranks"] // 128).query("ranks % 128 == 0")
    for (test, size), one in calls.groupby(["test", "message_size"]):
        if size in 8 ** np.arange(1, 7):
            yield f"{test} on ARCHER2", one[["nodes", "y"]], TIME, 8
            yield f"{test} on ARCHER2", one[["nodes", "y"]], TIME, 16


@case(trials=1)
def real_laws(_):
    if not shared_data("vast"):
        skip("scaling: real series", "../shared/data")
        return
    found = []
    for number, (kind, runs, metric, top) in enumerate(real_series()):
        asked = runs[runs["nodes"].isin(top * np.array(FURTHER))]
        if asked.empty:
            continue
        asked = asked.groupby(list(runs)[:-1], as_index=False).mean()
        rows = answers(runs[runs["nodes"] <= top], asked, metric)
        found.append(rows.assign(further=asked["nodes"] // top, kind=kind, trial=number))
    yield from figures("real series", pd.concat(found))


CASES = [synthetic_laws, real_laws]
