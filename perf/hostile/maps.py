"""A map's 90% intervals at levels that it never saw: between the measured ones, and beyond."""

import itertools

import numpy as np
import pandas as pd
from harness import shared_data, skip

from hostile.base import Figure, case
from hostile.rugged_grids import synthetic_grids
from varimap import AutoMap, DistributionMap
from varimap.analyses.variability_map.model import MapModel
from varimap.tables.runs import Factor

_MOST_TRAINED, _MOST_TESTED = 500, 150
_HOLDS = "the 90% interval holds"


def fit(table):
    """A map of the last column."""
    points = table.iloc[:, :-1].reset_index(drop=True)
    factors = {name: Factor(categorical=points[name].dtype.kind not in "iuf") for name in points}
    model = MapModel(points, factors, table.iloc[:, -1].to_numpy(float), "auto", 0)
    return model, model.fitted("auto", np.arange(len(points)))


def held(fitted, points, values):
    model, regressor = fitted
    lower, upper = regressor.predict_interval(model.encoded(points), 0.9).T
    return np.mean((lower <= values) & (values <= upper))


def real_grids():
    """Tables of factors, with a last column to map."""
    fread = pd.read_csv(shared_data("varsys/fread_runs.csv.gz"))
    by_setting = fread.groupby(["F_Size", "R_Size", "Threads", "Freq"])["Throughput"]
    yield "Fread", [by_setting.agg(statistic).reset_index() for statistic in ("mean", "std")]
    writers = pd.read_csv(shared_data("varsys/random_writers_150.csv.gz"))
    runs = writers.filter(like="Sorted")
    yield (
        "random writers",
        [writers.iloc[:, :4].assign(y=y) for y in (runs.mean(axis=1), runs.std(axis=1))],
    )
    vast = pd.read_csv(shared_data("vast/ior-out.tgz.csv"))
    by_setting = vast.groupby(["nodes", "ppn", "xfersize", "access"])["bw(mib/s)"]
    yield "VAST", [by_setting.agg(statistic).reset_index() for statistic in ("mean", "std")]
    cards = [pd.read_csv(shared_data(f"gpu/convolution_{n}.csv.gz")) for n in ("A100", "MI250X")]
    yield "GPU kernel", cards
    s3d = pd.read_csv(shared_data("mpiio/s3d_runs.csv"))
    numbers = s3d["problem"].str.split("-", expand=True).astype(int).to_numpy()
    s3d = s3d.assign(cells=numbers[:, :3].prod(axis=1), ranks=numbers[:, 3:6].prod(axis=1))
    settings = ["cells", "ranks", "stripe_size", "stripe_count"]
    yield "S3D-IO", [s3d.groupby(settings)["write_bw"].mean().reset_index()]


def splits(table, random):
    """For each numeric factor: without an inner level, and without its top or bottom levels."""
    for name in table.iloc[:, :-1].select_dtypes("number"):
        levels = np.unique(table[name])
        if len(levels) < 3:
            continue
        end = max(1, len(levels) // 5)
        unseen = [levels[1:-1:2], levels[-end:], levels[:end]]
        for where, chosen in zip(
            ["between levels", *["beyond the range"] * 2], unseen, strict=True
        ):
            shuffled = table.iloc[random.permutation(len(table))]
            out = shuffled[name].isin(chosen)
            yield where, shuffled[~out].head(_MOST_TRAINED), shuffled[out].head(_MOST_TESTED)


def _shape(kind, random):
    """The logarithm of a response, against a factor's doublings from 0 to 6."""
    slope, at = random.choice([-1, 1]) * random.uniform(0.2, 0.7), random.uniform(0.5, 6.5)
    return {
        "power law": lambda x: slope * x,
        "saturation": lambda x: -slope * np.logaddexp(0, 2 * (at - x)) / 2,
        "bend": lambda x: slope * np.abs(x - at),
        "bowl": lambda x: slope * (x - at) ** 2 / 6,
        "cliff": lambda x: slope * (0.3 * x - 2 * (x > at)),
    }[kind]


SHAPES = ("power law", "saturation", "bend", "bowl", "cliff")


def surfaces(kind, count):
    """Synthetic grids of 2 to 7 levels, each with points between its levels and beyond them."""
    for seed in range(count):
        random = np.random.default_rng([seed, SHAPES.index(kind)])
        along, across = _shape(kind, random), _shape("saturation", random)
        noise, levels = random.choice([0.01, 0.03, 0.1]), np.linspace(0, 6, 2 + seed % 6)

        def measured(a, along=along, across=across, noise=noise, random=random):
            a, b = np.array(list(itertools.product(a, range(0, 7, 2)))).T
            y = np.exp(along(a) + across(b) + noise * random.normal(size=len(a)))
            return pd.DataFrame({"a": 2.0**a, "b": 2.0**b, "y": y})

        grid = measured(levels)
        yield grid, measured(random.uniform(0, 6, 8)), measured([6.5, 7, 8, -1])


@case(trials=24, quick=6)
def synthetic_surfaces(trials):
    """The target is for all shapes together: no data shows a turn just outside its range."""
    shares = {
        kind: [
            [held(model, test, test["y"]) for test in tests]
            for grid, *tests in surfaces(kind, trials)
            for model in [fit(grid)]
        ]
        for kind in SHAPES
    }
    for index, where in enumerate(("between levels", "beyond the range")):
        each = {kind: np.mean(found, axis=0)[index] for kind, found in shares.items()}
        share = np.mean(list(each.values()))
        yield Figure(f"five shapes, {where}", _HOLDS, share, trials * len(SHAPES), 0.85)
        worst = min(each, key=each.get)
        yield Figure(f"the worst of them ({worst}), {where}", _HOLDS, each[worst], trials)
        two = np.array([found[::6] for found in shares.values()])[..., index]
        yield Figure(f"those with two levels, {where}", _HOLDS, two.mean(), two.size)


@case(trials=18, quick=6)
def distributions(trials):
    shares = []
    for kind in SHAPES:
        for grid, *tests in surfaces(kind, trials):
            random = np.random.default_rng(len(shares))
            runs = grid.loc[grid.index.repeat(10)]
            noisy = runs["y"] * random.lognormal(0, 0.05, len(runs))
            model = DistributionMap().fit(runs[["a", "b"]], noisy)
            shares.append([])
            for test in tests:
                lower, upper = model.predict_quantiles(test[["a", "b"]], [0.05, 0.95]).T
                y = test["y"] * random.lognormal(0, 0.05, len(test))
                shares[-1].append(np.mean((lower <= y) & (y <= upper)))
    for where, share in zip(
        ("between levels", "beyond the range"), np.mean(shares, 0), strict=True
    ):
        truth = f"five shapes, {where}"
        yield Figure(truth, "a distribution map's 90% band holds", share, len(shares), 0.85)


@case(trials=1)
def real_surfaces(_):
    if not shared_data("varsys"):
        skip("maps: real grids", "../shared/data")
        return
    shares = {"between levels": {}, "beyond the range": {}}
    for name, tables in real_grids():
        for table in tables:
            for where, train, test in splits(table.dropna(), np.random.default_rng(0)):
                share = held(fit(train), test, test.iloc[:, -1])
                shares[where].setdefault(name, []).append(share)
    for where, found in shares.items():
        each = {name: np.mean(splits) for name, splits in found.items()}
        count = sum(map(len, found.values()))
        yield Figure(f"five real grids, {where}", _HOLDS, np.mean(list(each.values())), count, 0.85)
        worst = min(each, key=each.get)
        yield Figure(
            f"the worst of them ({worst}), {where}", _HOLDS, each[worst], len(found[worst])
        )


@case(trials=10, quick=1)
def cliffs(trials):
    """With few settings, the search for cliffs has the most room to fit luck."""
    for count in (30, 100):
        shares = []
        for (_, X, y), seed in itertools.product(synthetic_grids(), range(trials)):
            train, test = np.split(np.random.default_rng(seed).permutation(len(y))[:400], [count])
            lower, upper = AutoMap().fit(X[train], y[train]).predict_interval(X[test]).T
            shares.append(np.mean((lower <= y[test]) & (y[test] <= upper)))
        yield Figure(f"rugged grids, {count} settings", _HOLDS, np.mean(shares), len(shares), 0.85)


CASES = [synthetic_surfaces, cliffs, distributions, real_surfaces]
