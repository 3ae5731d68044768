"""The maps' accuracy on real data, and their speed beside R's earth and SciPy."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import best_time, report, shared_data, skip
from scipy.interpolate import LinearNDInterpolator
from sklearn.datasets import make_friedman1
from threadpoolctl import threadpool_limits

from varimap import MARS, AutoMap, Delaunay

EARTH = """
suppressMessages(library(earth))
train <- as.matrix(read.table("train")); test <- as.matrix(read.table("test"))
x <- train[, -1]; y <- train[, 1]
model <- earth(x, y, degree = 2)
seconds <- replicate(5, sum(system.time(for (i in 1:4) earth(x, y, degree = 2))[1:2]) / 4)
colnames(test) <- colnames(x)
cat(min(seconds), predict(model, test))
"""


def relative_error(predicted, measured):
    return np.mean(np.abs(predicted / measured - 1))


def spreads(name, factors):
    """The factors of each configuration, with categories as codes, and its standard deviation."""
    table = pd.read_csv(shared_data(name)).groupby(factors)["Throughput"].std().reset_index()
    for text in table.select_dtypes(exclude="number"):
        table[text] = pd.factorize(table[text])[0]
    return table[factors].to_numpy(float), table["Throughput"].to_numpy()


def auto_on_fread(X, y):
    for share, target in [(0.9, 0.065), (0.1, 0.10)]:
        errors, held, start = [], [], time.process_time()
        for seed in range(20):
            train, test = np.split(
                np.random.default_rng(seed).permutation(len(y)), [int(share * len(y))]
            )
            model = AutoMap().fit(X[train], y[train])
            lower, upper = model.predict_interval(X[test]).T
            errors.append(relative_error(model.predict(X[test]), y[test]))
            held.append(np.mean((lower <= y[test]) & (y[test] <= upper)))
        what, error, coverage = (
            f"AutoMap, Fread, {share:.0%} training",
            np.mean(errors),
            np.mean(held),
        )
        report(f"{what}, relative error", f"{error:.1%}", f"{target:.1%}", error <= target)
        report(f"{what}, 90% intervals", f"{coverage:.1%}", "85 to 95%", 0.85 <= coverage <= 0.95)
        report(
            f"{what}, one fit and its predictions", f"{(time.process_time() - start) / 20:.2f} s"
        )


def auto_on_unseen_sizes(X, y):
    train = np.isin(X[:, 0], [64, 256, 1024])
    test = ~train & ~((X[:, 0] == 768) & (X[:, 1] == 512))
    model = AutoMap(categorical=[2, 3, 4]).fit(X[train], y[train])
    error = relative_error(model.predict(X[test]), y[test])
    report(
        f"AutoMap, MOANA's {test.sum()} unseen configurations", f"{error:.1%}", "15%", error <= 0.15
    )


def mars_beside_earth(what, X, y):
    train, test = np.split(np.random.default_rng(0).permutation(len(y)), [int(0.8 * len(y))])
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "train"), np.column_stack([y[train], X[train]]))
        np.savetxt(Path(folder, "test"), X[test])
        peer = subprocess.run(["Rscript", "-e", EARTH], cwd=folder, capture_output=True, text=True)
    if peer.returncode:
        return skip(f"MARS, {what}", "R's earth")
    peer_seconds, *peer_values = map(float, peer.stdout.split())
    model = MARS()
    seconds = best_time(lambda: model.fit(X[train], y[train]), 20, time.process_time)
    ratio = peer_seconds / seconds
    times = f"{ratio:.1f} times as fast ({seconds * 1e3:.1f} ms, earth {peer_seconds * 1e3:.1f} ms)"
    report(f"MARS, {what}, fit", times, "3 times", ratio >= 3)
    ours, theirs = (np.std(y[test] - p) / np.std(y) for p in (model.predict(X[test]), peer_values))
    errors = f"{ours:.3f} of the spread, earth {theirs:.3f}"
    return report(f"MARS, {what}, held-out error", errors, "within 5%", ours <= 1.05 * theirs)


def delaunay_beside_scipy():
    random = np.random.default_rng(0)
    X, queries = random.random((2000, 6)), random.random((1000, 6))
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    y = np.sin(3 * X).sum(axis=1)
    start = time.process_time()
    theirs = LinearNDInterpolator(X, y)(queries)
    middle = time.process_time()
    ours = Delaunay().fit(X, y).predict(queries)
    seconds, peer_seconds = time.process_time() - middle, middle - start
    what, ratio = "Delaunay, 2,000 points in 6-D, 1,000 queries", peer_seconds / seconds
    times = f"{ratio:.0f} times as fast ({seconds:.2f} s, SciPy {peer_seconds:.0f} s)"
    report(what, times, "20 times", ratio >= 20)
    gap = np.nanmax(np.abs(ours - theirs))
    report(f"{what}, largest difference within the hull", f"{gap:.1e}", "1e-9", gap < 1e-9)


def main():
    cases = {"synthetic, 2,000 points in 6-D": make_friedman1(2500, 6, noise=1, random_state=0)}
    if shared_data("varsys"):
        cases["Fread"] = spreads(
            "varsys/fread_runs.csv.gz", ["F_Size", "R_Size", "Threads", "Freq"]
        )
        auto_on_fread(*cases["Fread"])
        factors = ["F_size", "R_Size", "Mode", "Hyp_Sched", "VM_Sched"]
        auto_on_unseen_sizes(*spreads("varsys/upstream/Test.txt", factors))
    else:
        skip("AutoMap's accuracy", "../shared/data/varsys")
    for what, (X, y) in cases.items():
        if shutil.which("Rscript"):
            mars_beside_earth(what, X, y)
        else:
            skip(f"MARS, {what}", "R's earth")
    delaunay_beside_scipy()


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
