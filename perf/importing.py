"""Importing: a large table beside pandas, a folder of IOR outputs, and growth with size.

Each import runs in a process of its own, so that its time includes start-up and its peak memory
is its own. Times are CPU times. The tables are synthetic.
"""

import os
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from harness import best_time, report, shared_data, skip

ROWS = 4_000_000
WRITE = """
import sys, numpy as np, pandas as pd
rows, random = int(sys.argv[2]), np.random.default_rng(1)
def pick(*levels):
    return pd.Categorical.from_codes(random.integers(len(levels), size=rows), levels)
table = pd.DataFrame({
    "machine": pick("new"), "store": pick("HDD"), "journal": pick("yes"), "hypervisor": pick("xen"),
    "host_scheduler": pick("CFQ", "DEAD", "NOOP"), "guest_scheduler": pick("CFQ", "DEAD", "NOOP"),
    "queue": pick(128), "file_size": pick(64, 256, 1024), "record_size": pick(32, 128, 512),
    "threads": pick(*(2**n for n in range(9))), "mode": pick(*(f"mode_{n}" for n in range(13))),
    "frequency": pick(*range(1_200_000, 2_700_000, 100_000)),
    "throughput": random.lognormal(14, 1, rows).round(2),
})
if sys.argv[3] == "json":
    table.to_json(sys.argv[1], orient="records", lines=True)
    sys.exit()
if sys.argv[3] == "dated":
    order, sys.argv[3] = random.permutation(rows), ","
    table["run"] = "r" + pd.Series(order).astype(str)
    table["started"] = pd.Timestamp("2020") + pd.to_timedelta(order, "s")
table.to_csv(sys.argv[1], index=False, sep=sys.argv[3], decimal=sys.argv[4])
"""
IMPORT = """
import sys
from pathlib import Path
from varimap.study.imports import ImportedExperiment
from varimap.tables.importing.experiment import import_experiment
factors = "host_scheduler guest_scheduler file_size record_size threads mode frequency".split()
experiment = ImportedExperiment(data=sys.argv[1], factors=factors, metrics=["throughput"])
runs = import_experiment(experiment, Path())
assert len(runs.frame) == int(sys.argv[2]) and not runs.schema.warnings
runs.save(Path(sys.argv[1]).with_suffix(".parquet"))
"""
PEER = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_parquet(sys.argv[1] + '.parquet')"
READ = "import sys, varimap; assert len(varimap.read_runs(sys.argv[1])) == int(sys.argv[2])"


def cost(script, *arguments):
    """CPU seconds and peak GiB of a Python script."""
    command = [sys.executable, "-c", script, *map(str, arguments)]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    if status:
        sys.exit("the measured script failed")
    per_gib = 2**30 if sys.platform == "darwin" else 2**20
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / per_gib


def large_tables(folder):
    table = folder / "table.csv"
    styles = {
        "commas": ",.",
        "semicolons and decimal commas": ";,",
        "shuffled, with ids and dates": ("dated", "."),
        "JSON lines": ("json",),
    }
    for what, saved in styles.items():
        cost(WRITE, table, ROWS, *saved)
        seconds, gib = cost(IMPORT, table, ROWS)
        measured = f"{seconds:.1f} s, {gib:.2f} GiB"
        if saved == ",.":
            measured += "; pandas, with no checks, {:.1f} s, {:.2f} GiB".format(*cost(PEER, table))
            large = seconds
        report(f"4 million rows, {what}", measured, "15 s, 2 GiB", seconds <= 15 and gib <= 2)
    times = []
    for rows in (100, ROWS // 10):
        cost(WRITE, table, rows, *",.")
        times.append(cost(IMPORT, table, rows)[0])
    growth("rows", (large - times[0]) / (times[1] - times[0]))


def growth(what, ratio):
    report(f"ten times the {what}", f"{ratio:.1f} times the time", "about 10", ratio <= 14)


def ior_outputs(folder):
    archive = shared_data("vast/ior-out.tgz")
    if archive is None:
        return skip("700 IOR outputs", "../shared/data/vast")
    seconds, _ = cost(READ, archive, 1400)
    report("700 IOR outputs, with start-up", f"{seconds:.2f} s", "3 s", seconds <= 3)
    from varimap import read_runs

    with tarfile.open(archive) as opened:
        opened.extractall(folder / "ior", filter="data")
    files = sorted((folder / "ior").iterdir())
    few, many = (
        best_time(lambda count=count: read_runs(files[:count]), 3, time.process_time)
        for count in (70, 700)
    )
    return growth("files", many / few)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        ior_outputs(Path(scratch))
        large_tables(Path(scratch))
