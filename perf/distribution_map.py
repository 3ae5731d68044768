"""How near DistributionMap comes to the distributions of configurations that it has not seen.

The data are IOzone runs by the Virginia Tech VarSys project (github.com/tchlux/VarSys).
"""

import sys
import time

import numpy as np
import pandas as pd
from harness import report, shared_data, skip
from scipy.spatial import KDTree
from scipy.stats import ks_2samp

from varimap import DistributionMap

LEVELS = (np.arange(1000) + 0.5) / 1000


def distance(samples, measured):
    return ks_2samp(samples, measured, axis=1, method="asymp").statistic


def main(folds):
    path = shared_data("varsys/random_writers_150.csv.gz")
    if path is None:
        return skip("DistributionMap", "random_writers_150.csv.gz")
    table = pd.read_csv(path)
    X, runs = table.iloc[:, :4].to_numpy(float), table.iloc[:, 5:].to_numpy()
    cube = (np.log(X) - np.log(X).min(axis=0)) / np.ptp(np.log(X), axis=0)
    ours, nearest, held, seconds = [], [], [], []
    for test in np.array_split(np.random.default_rng(0).permutation(len(X)), 10)[:folds]:
        train, start = np.delete(np.arange(len(X)), test), time.process_time()
        model = DistributionMap().fit(X[train].repeat(runs.shape[1], axis=0), runs[train].ravel())
        seconds.append(time.process_time() - start)
        ours.append(distance(model.predict_quantiles(X[test], LEVELS), runs[test]).mean())
        neighbours = train[KDTree(cube[train]).query(cube[test])[1]]
        nearest.append(distance(runs[neighbours], runs[test]).mean())
        lower, upper = np.hsplit(model.predict_quantiles(X[test], [0.05, 0.95]), 2)
        held.append(np.mean((lower <= runs[test]) & (runs[test] <= upper)))
    mean, coverage = np.mean(ours), np.mean(held)
    measured = f"{mean:.3f} ({min(ours):.3f} to {max(ours):.3f} over {folds} held-out tenths)"
    report("mean Kolmogorov-Smirnov distance", measured, "0.11", mean <= 0.11)
    report("the same for the nearest neighbour", f"{np.mean(nearest):.3f}")
    measured = f"{coverage:.1%} ({min(held):.1%} to {max(held):.1%})"
    report("runs within the 90% band", measured, "87 to 93%", 0.87 <= coverage <= 0.93)
    return report("CPU time of one fit", f"{min(seconds):.1f} s")


if __name__ == "__main__":
    main(folds=int(sys.argv[1]) if sys.argv[1:] else 10)
