"""The MOANA paper study, run as a user would: its error on unseen configurations, and its time.

The data are IOzone runs by the Virginia Tech VarSys project (github.com/tchlux/VarSys).
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from harness import ROOT, report, shared_data, skip


def main():
    data = shared_data("varsys/upstream")
    if data is None:
        return skip("the MOANA paper study", "varsys/upstream")
    command = [sys.executable, "-m", "varimap", "run", ROOT / "config/papers/moana.yaml"]
    env = os.environ | {"VARIMAP_DATA": str(data)}
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        test = pd.read_csv(Path(folder, "results/moana/unseen/test.csv"))
    error = (test["prediction"] / test["measured"] - 1).abs().mean()
    held = test["measured"].between(test["lower"], test["upper"]).mean()
    what = f"average relative error at {len(test)} unseen configurations"
    report(what, f"{error:.1%}", "15%; the paper has 29.75%", error <= 0.15)
    report("their 90% intervals held", f"{held:.0%}")
    cpu = os.times().children_user + os.times().children_system
    return report("the whole study", f"{seconds:.0f} s, with {cpu:.0f} s of CPU")


if __name__ == "__main__":
    main()
