"""Accuracy of the slowdowns, and the speed of `fit_gev` and of the bulk-synchronous simulator."""

import resource
import sys
import time
import warnings

import numpy as np
import pandas as pd
from harness import ROOT, best_time, report, shared_data, skip
from scipy.stats import genextreme

from varimap import fit_gev, read_runs
from varimap.models.noise.mending import mended
from varimap.models.noise.profiles import PROFILES
from varimap.models.noise.timeline import timeline
from varimap.models.noise.trace import joined
from varimap.models.simulate.bulk_synchronous import simulate
from varimap.models.simulate.slowdown import predict

sys.path.insert(0, str(ROOT / "tests"))
from support.noise import interval_times

RANKS, INTERVALS = 16_384, (1e-4, 1e-3, 1e-2, 0.1, 1.0)
LOGGOPSIM = 0.8e6
RNG = np.random.default_rng(2024)


def traces():
    found = {name: PROFILES[name].trace(RNG) for name in ("gaussian", "checkpoint")}
    if (folder := shared_data("noise")) is None:
        skip("measured traces", "../shared/data/noise")
        return found
    for path in sorted(folder.iterdir()):
        runs = [rows for _, rows in read_runs(path).groupby("run")]
        parts = [mended(r["start"].to_numpy(), r["duration"].to_numpy()).trace for r in runs]
        found[path.name] = joined(parts)
    return found


def direct(trace, line, work):
    """A long simulation, whose first intervals are checked against the plain one of the tests."""
    placements, length = (12, 5000) if work < 1e-3 else (6, 500 if work < 0.01 else 100)
    means = []
    for _ in range(placements):
        offsets = RNG.random(RANKS) * trace.span
        times = simulate(line, np.full(length, work), offsets)
        assert np.allclose(times[:5], interval_times(trace, work, offsets, 5), rtol=0, atol=1e-8)
        means.append(times.mean())
    return np.mean(means) / work


def accuracy(name, trace):
    line = timeline(trace)
    truth = np.array([direct(trace, line, work) for work in INTERVALS])
    ours = np.array(
        [predict(line, np.array([[w]]), [RANKS], 1)[0].best.slowdown for w in INTERVALS]
    )
    off, lost = np.abs(ours / truth - 1).max(), np.abs((ours - 1) / (truth - 1) - 1).max()
    measured = f"slowdown within {off:.1%}, time lost within {lost:.1%}"
    report(f"{name} at 16,384 ranks", measured, "5% and 20%", off <= 0.05 and lost <= 0.2)


def gev():
    warnings.simplefilter("ignore", RuntimeWarning)
    fit_gev(np.arange(9.0))
    for count in (65, 1000):
        ours, theirs, worse = 0.0, 0.0, 0
        for shape in (-0.34, -0.25, 0, 0.37, 0.8):
            for location, scale in ((0, 1), (100, 0.5), (250, 40)):
                x = genextreme.rvs(-shape, location, scale, count, random_state=RNG)
                start = time.process_time()
                peer = genextreme.fit(x)
                theirs += time.process_time() - start
                ours += best_time(lambda x=x: fit_gev(x), clock=time.process_time)
                worse += fit_gev(x).loglik < genextreme.logpdf(x, *peer).sum() - 1e-7
        measured = f"{theirs / ours:,.0f} times SciPy's speed, worse in {worse} of 15 fits"
        report(f"fit_gev, {count} values", measured, "50, none", theirs >= 50 * ours and not worse)
    if (path := shared_data("reference/portpirie.csv")) is None:
        return skip("Port Pirie", "../shared/data/reference")
    loglik = fit_gev(pd.read_csv(path).iloc[:, -1]).loglik
    return report("Port Pirie's loglik", f"{loglik:.6f}", "4.339058", abs(loglik - 4.339058) < 1e-5)


def speed(name, trace):
    """An event is one rank's interval. LogGOPSim would count the barrier's messages as well."""
    line = timeline(trace)
    simulate(line, [1.0], [0.0])

    def seconds(ranks, count, work):
        offsets, table = RNG.random(ranks) * trace.span, np.full(count, work)
        return best_time(lambda: simulate(line, table, offsets), 1, time.process_time)

    rates = [RANKS * 500 / seconds(RANKS, 500, work) / LOGGOPSIM for work in INTERVALS]
    measured = (
        f"{min(rates):,.0f} to {max(rates):,.0f} times LogGOPSim's 0.8 million events a second"
    )
    report(f"simulating {name}, 16,384 ranks", measured, "100", min(rates) >= 100)
    slowest = max(seconds(10**6, 100, work) for work in INTERVALS)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    measured = f"{slowest:.2f} s, {peak:.2f} GiB"
    report("a million ranks x 100 intervals", measured, "60 s, 2 GiB", slowest < 60 and peak < 2)


if __name__ == "__main__":
    every = traces()
    gev()
    name = "gcp.out.gz" if "gcp.out.gz" in every else "gaussian"
    speed(name, every[name])
    for name, trace in every.items():
        accuracy(name, trace)
