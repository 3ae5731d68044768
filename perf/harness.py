"""What every script here shares: timing, the data folder, and one way to print a result."""

import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def shared_data(name):
    """A path under `../shared/data`, or None where that is absent."""
    path = ROOT.parent / "shared" / "data" / name
    return path if path.exists() else None


def best_time(action, repeats=5, clock=time.perf_counter):
    """The shortest of several timings: other work on the machine only ever adds time."""
    timings = []
    for _ in range(repeats):
        start = clock()
        action()
        timings.append(clock() - start)
    return min(timings)


def report(what, measured, target="", met=None):
    verdict = {True: "met", False: "MISSED", None: ""}[None if met is None else bool(met)]
    print(f"{verdict:7}{what}: {measured}" + (f" (target: {target})" if target else ""), flush=True)


def skip(what, missing):
    print(f"{'skip':7}{what}: {missing} is not available", flush=True)
