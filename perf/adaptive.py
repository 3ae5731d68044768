"""The adaptive design, replayed on the VarSys project's Fread grid: 864 configurations x 40 runs.

The error is that of `AutoMap`, fitted to the chosen configurations' standard deviations, on all
the others.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from harness import report, shared_data, skip

from varimap.design.adaptive import Adaptive
from varimap.design.base import Space
from varimap.design.space_filling import LatinHypercube, Sobol
from varimap.models.maps import AutoMap
from varimap.study.factors import FactorSpec

FACTORS, COUNT, TARGET = ["F_Size", "R_Size", "Threads", "Freq"], 43, 0.10


class Grid:
    def __init__(self, path):
        self.truth = pd.read_csv(path).groupby(FACTORS)["Throughput"].std()
        self.X = self.truth.index.to_frame().to_numpy(float)
        self.row = {key: row for row, key in enumerate(self.truth.index)}
        levels = zip(FACTORS, self.truth.index.levels, strict=True)
        self.factors = {name: FactorSpec(levels=each.tolist()) for name, each in levels}

    def space(self, seed):
        return Space(self.factors, lambda each: self.key(each) in self.row, seed, Path())

    def key(self, configuration):
        return tuple(configuration[name] for name in FACTORS)

    def rows(self, configurations):
        return [self.row[self.key(each)] for each in configurations]

    def adaptive(self, seed, **keys):
        design = Adaptive(kind="adaptive", configurations=COUNT, statistic="std", **keys)
        space, chosen = self.space(seed), []
        while batch := design.next_round(space, chosen, self.truth.to_numpy()[self.rows(chosen)]):
            chosen += batch
        return self.rows(chosen)

    def filling(self, design, seed):
        return self.rows(design(kind="", configurations=COUNT).choose(self.space(seed)))

    def random(self, seed):
        return np.random.default_rng(seed).permutation(len(self.X))[:COUNT]

    def error(self, rows):
        y, others = self.truth.to_numpy(), np.setdiff1d(np.arange(len(self.X)), rows)
        predicted = AutoMap().fit(self.X[rows], y[rows]).predict(self.X[others])
        return np.abs(predicted / y[others] - 1).mean()


def main():
    if not (path := shared_data("varsys/fread_runs.csv.gz")):
        return skip("adaptive design", "fread_runs.csv.gz")
    grid, seeds = Grid(path), range(5 if "--quick" in sys.argv else 20)
    choices = {
        "adaptive": grid.adaptive,
        "its space-filling start alone (rounds: 1)": lambda seed: grid.adaptive(seed, rounds=1),
        "Latin hypercube": lambda seed: grid.filling(LatinHypercube, seed),
        "Sobol": lambda seed: grid.filling(Sobol, seed),
        "random": grid.random,
    }
    for name, choose in choices.items():
        errors = np.array([grid.error(choose(seed)) for seed in seeds])
        what = f"{name}, {COUNT} of {len(grid.X)} configurations"
        text = f"ARE {errors.mean():.1%} over {len(errors)} seeds, at worst {errors.max():.1%}"
        target = (f"{TARGET:.0%}", errors.mean() <= TARGET) if name == "adaptive" else ()
        report(what, text, *target)
    ranks = grid.truth.rank(ascending=False).to_numpy()
    searches = {"goal: max": lambda s: grid.adaptive(s, goal="max"), "random": grid.random}
    for name, choose in searches.items():
        best = [ranks[choose(seed)].min() for seed in seeds]
        report(f"{name}, rank of the best found", f"median {np.median(best):g} of {len(ranks)}")
    return None


if __name__ == "__main__":
    main()
