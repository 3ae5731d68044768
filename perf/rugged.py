"""Grids with cliffs: `AutoMap` beside stock boosting, and the searches beside Optuna's TPE.

Install `optuna` in another environment, and give that one's interpreter as OPTUNA_PYTHON.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import ask_peer, report, shared_data, skip
from hostile.base import analysed, table
from hostile.maps import real_grids
from hostile.rugged_grids import synthetic_grids
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from varimap import AutoMap
from varimap.design.adaptive import Adaptive
from varimap.design.base import Space
from varimap.study.factors import FactorSpec

SEEDS = range(4 if "--quick" in sys.argv else 20)
TRAINED, SEARCHED = 400, 100
TARGETS = {"GPU kernel, A100": 0.10, "GPU kernel, MI250X": 0.15}
# A setting that is invalid, or was measured before, costs TPE nothing.
TPE = """
import json, sys
import optuna
optuna.logging.set_verbosity(optuna.logging.ERROR)
places, times, count, seeds, ordered = json.load(sys.stdin)
grid, sizes = dict(zip(map(tuple, places), times)), [max(each) + 1 for each in zip(*places)]
found = []
for seed in seeds:
    study, seen = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)), {}
    while len(seen) < count and len(study.get_trials(False)) < 5 * count:
        trial = study.ask()
        place = tuple(
            trial.suggest_int(str(j), 0, size - 1)
            if ordered
            else trial.suggest_categorical(str(j), range(size))
            for j, size in enumerate(sizes)
        )
        if place in grid:
            seen[place] = grid[place]
        study.tell(trial, grid.get(place, float("inf")))
    found.append(min(seen.values()))
print(json.dumps(found))
"""


def grids():
    """A name, the settings, the values and the columns of categories."""
    for name, tables in real_grids() if shared_data("gpu") else ():
        kinds = ("A100", "MI250X") if name == "GPU kernel" else ("mean", "std")
        for kind, each in zip(kinds, tables, strict=False):
            texts = list(each.select_dtypes(exclude="number"))
            numbers = each.assign(**{c: pd.factorize(each[c])[0] for c in texts}).dropna()
            X, y = numbers.to_numpy(float)[:, :-1], numbers.iloc[:, -1].to_numpy()
            yield f"{name}, {kind}", X, y, [each.columns.get_loc(c) for c in texts]
    for name, X, y in synthetic_grids():
        yield f"synthetic {name}", X, y, []


def accuracy(name, X, y, categorical):
    rows = []
    for seed in SEEDS:
        order = np.random.default_rng(seed).permutation(len(y))
        train, test = np.split(order, [min(TRAINED, len(y) // 2)])
        start = time.process_time()
        model = AutoMap(categorical).fit(X[train], y[train])
        seconds, predictions = time.process_time() - start, [model.predict(X[test])]
        for peer in (GradientBoostingRegressor, HistGradientBoostingRegressor):
            fitted = peer(random_state=0).fit(X[train], np.log(y[train]))
            predictions.append(np.exp(fitted.predict(X[test])))
        lower, upper = model.predict_interval(X[test[:500]]).T
        held = np.mean((lower <= y[test[:500]]) & (y[test[:500]] <= upper))
        rows.append([*np.abs(predictions / y[test] - 1).mean(axis=1), held, seconds])
    ours, *peers, held, seconds = np.mean(rows, axis=0)
    target = min(1.05 * min(peers), TARGETS.get(name, np.inf))
    errors = f"{ours:.1%} in {seconds:.1f} s; the better stock boosting {min(peers):.1%}"
    report(f"{name}, relative error", errors, f"{target:.1%}", ours <= target)
    report(f"{name}, 90% intervals", f"{held:.1%}", "85% or more", held >= 0.85)


class Searches:
    """Each gives the time of the setting that it ends with."""

    def __init__(self, X, y):
        self.y, self.points = y, pd.DataFrame(X.astype(int)).add_prefix("x")
        self.row = {key: row for row, key in enumerate(self.points.itertuples(False, None))}

    def row_of(self, setting):
        return self.row.get(tuple(setting[name] for name in self.points))

    def at_random(self, seed):
        return np.random.default_rng(seed).permutation(len(self.y))[:SEARCHED]

    def adaptively(self, seed):
        levels = {n: FactorSpec(levels=np.unique(x).tolist()) for n, x in self.points.items()}
        space = Space(levels, lambda each: self.row_of(each) is not None, seed, Path())
        design, chosen, rows = Adaptive(kind="", configurations=SEARCHED, goal="min"), [], []
        while batch := design.next_round(space, chosen, self.y[rows]):
            chosen += batch
            rows += map(self.row_of, batch)
        return rows

    def tuned(self, rows, seed):
        """The valid setting that `tuning` would choose."""
        frame, names = self.points.iloc[rows].assign(time=self.y[rows]), list(self.points)
        runs = table(frame.reset_index(drop=True), names, {"time": {"better": "lower"}})
        model = analysed(runs, seed, method="tuning", tune=names).model.predictors.merit
        return self.y[model.cautious(self.points, model.values(self.points)).argmin()]

    def by_tpe(self, ordered):
        places = (self.points.rank(method="dense").astype(int) - 1).to_numpy().tolist()
        return ask_peer("optuna", TPE, [places, self.y.tolist(), SEARCHED, list(SEEDS), ordered])


def search(name, X, y):
    searches = Searches(X, y)
    drawn, chosen = (list(map(how, SEEDS)) for how in (searches.at_random, searches.adaptively))
    peers = {
        "random search": [y[rows].min() for rows in drawn],
        "TPE, levels in order": searches.by_tpe(ordered=True),
        "TPE, levels as categories": searches.by_tpe(ordered=False),
    }
    ours = {
        "the adaptive design": [y[rows].min() for rows in chosen],
        "tuning, from the adaptive design": list(map(searches.tuned, chosen, SEEDS)),
        "tuning, from random settings": list(map(searches.tuned, drawn, SEEDS)),
    }
    least = np.inf
    for way, times in (peers | ours).items():
        if times is None:
            skip(f"{name}, {way}", "Optuna")
            continue
        missed = np.mean(1 - y.min() / np.array(times))
        least = min(least, missed) if way in peers else least
        target = (f"under {least:.1%}", missed < least) if way in ours else ()
        report(f"{name}, {way}, short of the best by", f"{missed:.1%}", *target)


def main():
    if not shared_data("gpu"):
        skip("real rugged grids", "../shared/data")
    for name, X, y, _ in grids():
        if name in TARGETS:
            search(name, X, y)
    for grid in grids():
        accuracy(*grid)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
