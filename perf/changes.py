"""Change points on a year of TOKIO benchmarks, beside Apache Otava; and the cost of campaign 366.

Otava pins its own NumPy. Install `apache-otava` in another environment, and give that one's
interpreter as OTAVA_PYTHON.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from harness import report, shared_data, skip

from varimap import find_changes
from varimap.measure import journal

SHUFFLES = 40
OTAVA_SHUFFLES = 2
# Model-labelled from plots: the first day of the new level lies between these dates.
STEPS = {
    "hacc_io_write": [("2017-03-21", "2017-03-25"), ("2017-08-08", "2017-08-11")],
    "dbscan_read": [("2017-08-08", "2017-08-11")],
}
OTAVA = """
import json, sys, time
from otava.analysis import compute_change_points
series, start = json.load(sys.stdin), time.process_time()
found = [[int(point.index) for point in compute_change_points(each)[0]] for each in series]
print(json.dumps([found, time.process_time() - start]))
"""
STUDY = """
name: nightly
experiments:
  e: {command: 'echo {n}', factors: {n: [1, 2, 3, 4, 5, 6, 7, 8]}, repeat: {runs: 6}}
"""


def ours(series):
    start = time.process_time()
    return [find_changes(each) for each in series], time.process_time() - start


def otava(series):
    python = os.environ.get("OTAVA_PYTHON", sys.executable)
    text = json.dumps([list(each) for each in series])
    return json.loads(subprocess.check_output([python, "-c", OTAVA], input=text, text=True))


def has_otava():
    python = os.environ.get("OTAVA_PYTHON", sys.executable)
    return not subprocess.run([python, "-c", "import otava"], capture_output=True).returncode


def score(name, finder, groups, shuffles, targets):
    random = np.random.default_rng(7)
    real = [rows["bandwidth"].to_numpy() for rows in groups]
    shuffled = [random.permutation(each) for _ in range(shuffles) for each in real]
    places = [random.integers(len(each) // 10, 9 * len(each) // 10) for each in shuffled]
    dropped = [np.r_[x[:at], 0.7 * x[at:]] for x, at in zip(shuffled, places, strict=True)]
    alarms = np.mean([bool(found) for found in finder(shuffled)[0]])
    pairs = zip(finder(dropped)[0], places, strict=True)
    hits = np.mean([any(abs(cut - at) <= 5 for cut in found) for found, at in pairs])
    found, seconds = finder(real)
    listed = [
        any(first <= f"{rows['time'].iloc[cut]:%F}" <= last for cut in cuts)
        for rows, cuts in zip(groups, found, strict=True)
        for first, last in STEPS.get(rows["app"].iloc[0], [])
        if rows["system"].iloc[0] == "cori"
    ]
    for what, measured, target, met in [
        (f"false alarms in {len(shuffled)} shuffles", f"{alarms:.1%}", "3%", alarms <= 0.03),
        ("30% drops found within 5 points", f"{hits:.1%}", "85%", hits >= 0.85),
        ("listed steps found", f"{sum(listed)} of {len(listed)}", "all", all(listed)),
    ]:
        report(f"{name}, {what}", measured, *((target, met) if targets else ()))
    report(f"{name}, real order", f"{sum(map(len, found))} changes in {seconds:.2f} s of CPU")


def tokio():
    path = shared_data("tokio/daily_bandwidth.csv.gz")
    if path is None:
        return skip("change points", "../shared/data/tokio")
    table = pd.read_csv(path, parse_dates=["time"]).sort_values("time")
    groups = [rows for _, rows in table.groupby(["system", "app", "op", "layout", "ranks"])]
    score("find_changes", ours, groups, SHUFFLES, targets=True)
    if not has_otava():
        return skip("change points beside a peer", "Apache Otava")
    return score("Apache Otava", otava, groups, OTAVA_SHUFFLES, targets=False)


def campaign(folder, label):
    """The CPU time of `varimap run`, its jobs included. The runs themselves are only `echo`."""
    line = [sys.executable, "-m", "varimap", "run", "study.yaml", "--campaign", label]
    process = subprocess.Popen(line, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime


def add_history(folder, nights):
    """Synthetic earlier campaigns: the first one's files, a day apart, with fresh noise."""
    random = np.random.default_rng(1)
    files = {path: list(journal.read(path)) for path in journal.files(folder)}
    for night in range(1, nights + 1):
        for path, records in files.items():
            if records[0]["campaign"] != "1":
                continue
            old, new = records[0]["id"], random.bytes(6).hex()
            lines = []
            for record in records:
                copy = record | {
                    "campaign": f"n{night}",
                    "started": record["started"] - 86400 * night,
                }
                if journal.is_header(record):
                    copy["id"] = new
                else:
                    copy["run"] = record["run"].replace(old, new)
                    copy["seconds"] *= random.lognormal(0, 0.05)
                lines.append(journal.sealed(copy))
            name = f"{path.name.rsplit('.', 2)[0]}.{new}.jsonl"
            (folder / name).write_bytes(b"".join(lines))


def campaigns():
    """Side by side. The long journal has never been parsed, which can only add to its cost."""
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        short, long = Path(scratch, "short"), Path(scratch, "long")
        short.mkdir()
        (short / "study.yaml").write_text(STUDY + "analyses: {}")
        campaign(short, "1")
        (short / "study.yaml").write_text(STUDY)
        shutil.copytree(short, long)
        add_history(long / "measurements" / "nightly", 364)
        second, last = pool.map(campaign, (short, long), ("2", "366"))
    measured = f"{last / second:.2f} times the second ({last:.1f} s and {second:.1f} s of CPU)"
    report("campaign 366, with the default analyses", measured, "2 at most", last <= 2 * second)


if __name__ == "__main__":
    for part in (tokio, campaigns):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
