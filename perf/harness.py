"""What every script here shares: timing, the data folder, and one way to print a result."""

import json
import os
import subprocess
import sys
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


def ask_peer(module, script, question):
    """Run `script` under MODULE_PYTHON, with JSON in and out. None if `module` is not there."""
    command = [os.environ.get(f"{module.upper()}_PYTHON", sys.executable), "-c", script]
    done = subprocess.run(command, input=json.dumps(question), capture_output=True, text=True)
    if f"No module named '{module}'" in done.stderr:
        return None
    done.check_returncode()
    return json.loads(done.stdout.splitlines()[-1])


def report(what, measured, target="", met=None):
    verdict = {True: "met", False: "MISSED", None: ""}[None if met is None else bool(met)]
    print(f"{verdict:7}{what}: {measured}" + (f" (target: {target})" if target else ""), flush=True)


def skip(what, missing):
    print(f"{'skip':7}{what}: {missing} is not available", flush=True)
