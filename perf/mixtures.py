"""Mixtures beside scikit-learn's, sample sizes against resampling, and a study of 3,861 fits.

`--quick` leaves out the study, which takes the longest.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from harness import report, shared_data, skip
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from varimap import fit_mixture
from varimap.models.distributions.sample_size import range_of_runs, runs_for

LEVELS = [0.1, 0.9]


def peer_bic(x):
    """The best of five normal mixtures. They are fitted to z-scores, so add the Jacobian."""
    z = ((x - x.mean()) / x.std())[:, None]
    fits = [GaussianMixture(k, tol=1e-6, max_iter=2000, random_state=0) for k in range(1, 6)]
    return min(fit.fit(z).bic(z) for fit in fits) + 2 * len(x) * np.log(x.std())


def against_scikit_learn(samples):
    fit_mixture(samples[0])  # compiles
    ours = theirs = as_good = 0
    for x in samples:
        start = time.process_time()
        bic = fit_mixture(x).bic
        middle = time.process_time()
        as_good += bic <= peer_bic(x) + 1
        ours, theirs = ours + middle - start, theirs + time.process_time() - middle
    each, share = ours / len(samples), as_good / len(samples)
    report("30 mixtures on 150 runs", f"{1000 * each:.0f} ms", "50 ms", each <= 0.05)
    report("against scikit-learn's five", f"{theirs / ours:.1f}x as fast", "3x", theirs >= 3 * ours)
    report("BIC as good, within 1", f"{share:.0%} of {len(samples)}", "90%", share >= 0.9)


def sample_sizes(series, random):
    """Each series of 10,200 runs is a population, from which independent runs are drawn."""
    ratios, pilots, held, in_order = [], [], [], []
    for x in series:
        whole = fit_mixture(x)
        fits = [fit_mixture(random.choice(x, 600), whole.family) for _ in range(30)]
        scatter = np.std([fit.quantile(LEVELS) for fit in fits], axis=0, ddof=1)
        predicted = whole.scaled_error(LEVELS, 600) * whole.quantile(LEVELS)
        ratios += list(scatter / predicted)
        blocks = np.quantile(x.reshape(-1, 600), LEVELS, axis=1)
        in_order += list(blocks.std(axis=1, ddof=1) / predicted)
        needed = runs_for(whole, LEVELS, 0.001)
        for seed in range(6):
            pilot = random.choice(x, 40, replace=False)
            fit = fit_mixture(pilot)
            pilots.append(runs_for(fit, LEVELS, 0.001) / needed)
            lower, upper = range_of_runs(pilot, fit.family, LEVELS, 0.001, seed)
            held.append(lower <= needed <= upper)
    for what, values in {
        "real error over the delta method's, 600 independent runs": ratios,
        "the same for 600 back-to-back runs": in_order,
        "runs needed by a pilot of 40, over those by all 10,200": pilots,
    }.items():
        low, middle, high = np.quantile(values, [0.1, 0.5, 0.9])
        report(what, f"median {middle:.2f}, middle 80% from {low:.2f} to {high:.2f}")
    report("pilots whose range holds that count", f"{np.mean(held):.0%} of {len(held)}")


def whole_study(path):
    runs = {
        "data": {"path": str(path), "wide": {"throughput": "Sorted *"}},
        "factors": ["Frequency", "File Size", "Record Size", "Num Threads"],
        "metrics": ["throughput"],
    }
    study = {"name": "s", "experiments": {"e": runs}, "analyses": {"m": {"method": "mixtures"}}}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.yaml").write_text(yaml.safe_dump(study))
        command = [sys.executable, "-m", "varimap", "run", "study.yaml", "--cores", "2"]
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        minutes = (time.perf_counter() - start) / 60
        fitted = pd.read_csv(Path(folder, "results/s/m/mixtures.csv"))["family"].count()
    what = f"a study of {fitted:,} configurations on 2 cores"
    report(what, f"{minutes:.1f} min", "10 min", minutes <= 10 and fitted == 3861)


def main():
    random = np.random.default_rng(1)
    many = shared_data("varsys/random_writers_150.csv.gz")
    long = shared_data("varsys/initial_writers_10200.csv.gz")
    if not many or not long:
        skip("mixtures", "../shared/data/varsys")
        return
    with threadpool_limits(1):
        samples = pd.read_csv(many).filter(like="Sorted").to_numpy()
        against_scikit_learn(random.choice(samples, 60, replace=False))
        sample_sizes(pd.read_csv(long).filter(like="throughput").to_numpy()[::4], random)
    if "--quick" not in sys.argv:
        whole_study(many)


if __name__ == "__main__":
    main()
