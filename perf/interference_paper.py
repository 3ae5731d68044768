"""The interference study: what LAMMPS loses under a reservation, and real noise against profiles.

The traces are by De Sensi and others (github.com/DanieleDeSensi/cloud_noise_data).
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from harness import ROOT, report, shared_data, skip

from varimap import Study, read_runs
from varimap.models.noise.mending import mended
from varimap.models.noise.profiles import Poisson
from varimap.models.noise.timeline import timeline
from varimap.models.noise.trace import joined
from varimap.models.simulate.slowdown import predict

PAPERS = ROOT / "config/papers"


def crack():
    if not shutil.which("lmp"):
        return skip("the crack deck", "lmp")
    paper = yaml.safe_load((PAPERS / "interference.yaml").read_text())
    analyses = {"spacing": paper["analyses"]["spacing"]}
    analyses["paper"] = paper["analyses"]["paper"] | {"uses": ["spacing"]}
    experiments = {"crack": paper["experiments"]["crack"]}
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(PAPERS / "interference", Path(folder, "interference"))
        Study(paper | {"experiments": experiments, "analyses": analyses}, workdir=folder).run()
        table = pd.read_csv(Path(folder, "results", paper["name"], "paper/section-5.2.1.csv"))
    lost = table.pivot_table("lost", ["interval", "job"], "policy", "max")
    for (interval, job), row in lost.iterrows():
        found = f"{row['deadline']:.1%} under the reservation, {row['best_effort']:.0%} without"
        report(f"{job}, a collective every {1e3 * interval:.2f} ms", found)
    ends = lost["deadline"].max(), lost["deadline"].min()
    found = "from {:.0%} to {:.1%}".format(*ends)
    return report("the loss falls", found, "past the dissertation's 10%", ends[0] > 0.1 > ends[1])


def traces():
    if (folder := shared_data("noise")) is None:
        return skip("measured traces", "../shared/data/noise")
    for path in sorted(folder.iterdir()):
        runs = [rows for _, rows in read_runs(path).groupby("run")]
        real = joined([mended(r["start"].to_numpy(), r["duration"].to_numpy()).trace for r in runs])
        profile = Poisson(real.durations.mean(), real.span / len(real))
        lost = [
            predict(timeline(each), np.array([[1e-3]]), [16_384], 1)[0].best.slowdown - 1
            for each in (real, profile.trace(np.random.default_rng(0)))
        ]
        found = "{:.1%}, and {:.1%} by a profile with its means".format(*lost)
        report(f"{path.name}, time lost by 16,384 ranks in intervals of 1 ms", found)
    return None


if __name__ == "__main__":
    traces()
    crack()
