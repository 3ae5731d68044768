"""The summary's and the ANOVA's cost at MOANA's size."""

import math
import resource
import tempfile
import time

import numpy as np
import pandas as pd
from harness import best_time, report

from varimap.analyses.base import Inputs
from varimap.analyses.effects.analysis import Effects
from varimap.analyses.running import run_analysis
from varimap.analyses.summary.analysis import Summary
from varimap.tables.runs import Factor, Runs, TableSchema, with_fixed_columns

LEVELS = {"host": 3, "guest": 3, "mode": 13, "frequency": 15, "threads": 9, "sizes": 6}
RUNS = 40


def synthetic_runs():
    rng, count = np.random.default_rng(0), math.prod(LEVELS.values())
    grid = np.indices((RUNS, *LEVELS.values())).reshape(len(LEVELS) + 1, -1)
    frame = pd.DataFrame(dict(zip(LEVELS, grid[1:] + 1, strict=True)))
    frame["y"] = frame.threads * frame.frequency * rng.lognormal(0, 0.02 * frame["mode"])
    frame["started"] = pd.to_datetime(frame.index, unit="s", utc=True)
    frame = frame.assign(run=frame.index, block=grid[0] // 10, status="ok", system="", campaign="")
    factors, metrics = dict.fromkeys(LEVELS, Factor()), {"y": {"better": "higher"}}
    schema = TableSchema(factors=factors, metrics=metrics, configurations=count, synthetic=True)
    return Runs(with_fixed_columns(frame, schema), schema)


def cost():
    runs = synthetic_runs()
    grouped = runs.frame.groupby(list(LEVELS)).y
    peer = best_time(lambda: grouped.quantile([0.05, 0.25, 0.5, 0.75, 0.95]), 1, time.process_time)
    for method, kind in {"summary": Summary, "effects": Effects}.items():
        inputs = Inputs(kind(method=method, experiment="e"), {"e": runs}, seed=0)
        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            result = run_analysis(inputs)
            result.save(folder)
            took = time.process_time() - start
        report(
            f"{method} of {runs.schema.configurations:,} synthetic configurations x {RUNS} runs",
            f"{took:.0f} s of CPU, {took / peer:.0f} times pandas's five quantiles alone",
            "120 s",
            result.status == "ok" and took <= 120,
        )
    report("peak memory", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GiB")


if __name__ == "__main__":
    cost()
