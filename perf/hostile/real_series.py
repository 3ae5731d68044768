"""Intervals on real runs, and the evidence for `stretches.LEVEL_SHIFT`. Both need `../shared`."""

import numpy as np
import pandas as pd
from harness import shared_data, skip

from hostile.base import Figure, case
from hostile.intervals import STATISTICS, intervals_of
from varimap.models.stats.stretches import LEVEL_SHIFT

STRETCH = 37
"""Four such stretches fit into the 150 runs that most of the series have."""


@case(trials=100, quick=12)
def initial_writers(trials):
    """43 series of 10,200 runs. A block is a stretch of consecutive runs from anywhere in one."""
    if not (path := shared_data("varsys/initial_writers_10200.csv.gz")):
        return skip("coverage on real runs", "initial_writers_10200.csv.gz")
    series, random = (
        pd.read_csv(path).filter(like="throughput").to_numpy(),
        np.random.default_rng(0),
    )
    true = {name: of(series, axis=1) for name, (of, _) in STATISTICS.items()}
    for blocks, size in [(1, 40), (3, 10), (10, 10)]:
        held = {name: [] for name in STATISTICS}
        for _ in range(trials):
            # The level steps every 600 runs, so a block lies within one such stretch.
            shape = (len(series), blocks, 1)
            starts = 600 * random.integers(17, size=shape) + random.integers(600 - size, size=shape)
            rows = np.arange(len(series))[:, None, None]
            found = intervals_of(series[rows, starts + np.arange(size)])
            for name, (_, interval) in STATISTICS.items():
                lower, upper = interval(found)
                held[name] += list((lower <= true[name]) & (true[name] <= upper))
        what = f"{blocks} blocks of {size}" if blocks > 1 else f"{size} runs back to back"
        for name, each in held.items():
            least = 0.92 if name == "mean" else None
            yield Figure(
                f"initial writers, {what}", f"{name} held", np.mean(each), len(each), least
            )
    return None


def other_data_sets():
    """Each with its name, the columns that fix a configuration, and its rates in order of time."""
    if path := shared_data("varsys/upstream/combined-data.csv"):
        keys = ["host", "media", "freq", "fsize", "rsize", "threads", "test"]
        for name, rows in pd.read_csv(path).groupby("data"):
            yield f"VarSys {name}", rows.groupby(keys)["throughput"]
    if path := shared_data("varsys/upstream/MODIFIED-wendy-virtual.csv"):
        rows = pd.read_csv(path)
        yield "VarSys wendy", rows.groupby(list(rows.columns[:-1]))["Throughput"]
    if path := shared_data("tokio/daily_bandwidth.csv.gz"):
        for name, rows in pd.read_csv(path).sort_values("time").groupby("system"):
            yield f"TOKIO {name}", rows.groupby(["file_system", "app", "op", "layout"])["bandwidth"]


def shift_of(series):
    """Each stretch's distance from the others, in its own standard deviations, less luck's part."""
    excess = []
    for _, values in series:
        whole = values.to_numpy()[: len(values) // STRETCH * STRETCH].reshape(-1, STRETCH)
        if (count := len(whole)) > 1 and (within := whole.var(axis=1, ddof=1)).all():
            apart = (whole.mean(axis=1) - whole.mean()) ** 2 * count / (count - 1)
            excess += list(apart / within - 1 / STRETCH)
    return np.sqrt(max(np.mean(excess), 0)) if excess else None


@case(trials=1)
def level_shift(_):
    """The initial writers are left out, as they are what the allowance is tested on."""
    shifts = {name: shift_of(series) for name, series in other_data_sets()}
    shifts = {name: shift for name, shift in shifts.items() if shift is not None}
    for name, shift in shifts.items():
        yield Figure(name, "a stretch's level, in standard deviations of its runs", shift, 0)
    if shifts:
        ratio = np.median(list(shifts.values())) / LEVEL_SHIFT
        yield Figure("their median", "over the allowance", ratio, 0, 0.8, 1.25)


CASES = [initial_writers, level_shift]
