"""Which reading of the MOANA paper's "error of 4%" for predicted convergence gives 4%.

It follows the procedure of the authors' public script: a band from 2,000 fresh draws at each count
of runs, and Delaunay interpolation from nine tenths of the configurations. The data are IOzone
runs by the Virginia Tech VarSys project (github.com/tchlux/VarSys).
"""

import numpy as np
import pandas as pd
from harness import report, shared_data, skip

from varimap.models.maps.delaunay import Delaunay

RANDOM = np.random.default_rng(0)
FIRST = 10


def band(values):
    """Counts of runs x (lower, upper), for the standard deviation."""
    counts = range(FIRST, len(values) + 1)
    spreads = [RANDOM.choice(values, (2000, count)).std(axis=1) for count in counts]
    return np.quantile(spreads, [0.05, 0.95], axis=1).T


def runs_to(mark, bands):
    widths = bands[..., 1] - bands[..., 0]
    progress = (widths[..., :1] - widths) / (widths[..., :1] - widths[..., -1:])
    return FIRST + (progress >= mark).argmax(axis=-1)


def held_out(X, y):
    predicted = np.empty(len(y))
    for fold in np.array_split(RANDOM.permutation(len(y)), 10):
        predicted[fold] = Delaunay().fit(np.delete(X, fold, 0), np.delete(y, fold)).predict(X[fold])
    return predicted


def off(predicted, truth):
    return np.abs(predicted / truth - 1).mean()


def small_files(path):
    table = pd.read_csv(path).query("Freq <= 3_000_000")
    samples = table.groupby(["F_Size", "R_Size", "Threads", "Freq"])["Throughput"].agg(list)
    X, values = samples.index.to_frame().to_numpy(dtype=float), np.array(samples.tolist())
    bands, most = np.array([band(each) for each in values]), values.shape[1]

    ends = bands[:, -1].T
    error = np.mean([off(held_out(X, end), end) for end in ends])
    report(f"the band's ends at {most} runs, relative error", f"{error:.1%}")
    # The two halves differ by twice the error that all the runs together have.
    halves = np.split(RANDOM.permuted(values, axis=1), 2, axis=1)
    one, other = (np.array([band(each)[-1] for each in half]) for half in halves)
    floor = np.abs(np.log(one / other)).mean() / 2
    report("the measured ends' own error, which no prediction can beat", f"{floor:.1%}")

    truth = runs_to(0.9, bands)
    guesses = {"Delaunay": held_out(X, truth).round(), "always the median": np.median(truth)}
    for name, guess in guesses.items():
        share = np.abs(guess - truth).mean() / most
        target = ("4%, as rounded", round(share, 2) == 0.04) if name == "Delaunay" else ()
        found = f"{share:.1%} of all {most} runs, or {off(guess, truth):.1%} of the count"
        report(f"the runs to 90% convergence, by {name}, off by", found, *target)


def large_files(path):
    named = "F_size == 200_000 and R_Size == 16_384 and Threads == 3 and Freq == 2_100_000"
    values = pd.read_csv(path).query(named)["Throughput"].to_numpy()
    bands = np.array([band(values) for _ in range(20)])
    for mark, published in ((0.75, 36), (0.9, 57)):
        runs = runs_to(mark, bands)
        what = f"the script's large-file configuration, runs to {mark:.0%} in 20 bootstraps"
        holds = runs.min() <= published <= runs.max()
        report(what, f"{runs.min()} to {runs.max()}", f"the paper's {published}", holds)


if __name__ == "__main__":
    cases = {"fread_runs.csv.gz": small_files, "upstream/MODIFIED-wendy-virtual.csv": large_files}
    for name, case in cases.items():
        if path := shared_data(f"varsys/{name}"):
            case(path)
        else:
            skip("MOANA's convergence", name)
