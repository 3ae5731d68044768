"""Predicting larger runs from smaller ones, beside Extra-P. Both get only the factors and the runs.

Install `extrap` in another environment, and give that one's interpreter as EXTRAP_PYTHON.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import ROOT, report, shared_data, skip

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.running import run_analysis
from varimap.study.fields import validated
from varimap.study.imports import ImportedExperiment
from varimap.tables.importing.experiment import import_experiment

EXTRAP = """
import json, sys, time, warnings
import numpy as np
from extrap.fileio.file_reader.json_file_reader import JsonFileReader
from extrap.modelers.model_generator import ModelGenerator
warnings.simplefilter("ignore")
experiment = JsonFileReader().read_experiment(sys.argv[1])
start = time.process_time()
generator = ModelGenerator(experiment)
generator.model_all()
seconds = time.process_time() - start
(model,) = generator.models.values()
points = [[point[each.name] for each in experiment.parameters] for point in json.load(sys.stdin)]
evaluate = model.hypothesis.function.evaluate
print(json.dumps([seconds, [float(np.squeeze(evaluate(point))) for point in points]]))
"""
# Synthetic run times, of kinds that are usual for computation.
LAWS = {
    "p log p": lambda p, n: 50 + p * np.log2(p),
    "n + log p": lambda p, n: 5 + 0.02 * n + 3 * np.log2(p),
    "n √p": lambda p, n: 10 + 0.01 * n * np.sqrt(p),
    "Amdahl's n / p + log p": lambda p, n: n / p + 2 * np.log2(p),
    "n p^(1/3), which we lack": lambda p, n: 10 + 0.01 * n * p ** (1 / 3),
    "n² + p": lambda p, n: 1e-4 * n**2 + p,
}


def ours(train, points, folder):
    train.to_csv(folder / "runs.csv", index=False)
    written = {"data": str(folder / "runs.csv"), "factors": list(points), "metrics": ["time"]}
    table = import_experiment(validated(ImportedExperiment, written), ROOT)
    analysis = find_analysis({"method": "model_search", "experiment": "e"})
    start = time.process_time()
    result = run_analysis(Inputs(analysis, {"e": table}, 1))
    return time.process_time() - start, result.predict(points)["prediction"].to_numpy()


def extrap(train, points, folder):
    with (folder / "runs.jsonl").open("w") as lines:
        for row in train.to_dict("records"):
            print(json.dumps({"value": row.pop("time"), "params": row}), file=lines)
    command = [os.environ.get("EXTRAP_PYTHON", sys.executable), "-c", EXTRAP, folder / "runs.jsonl"]
    asked = points.to_json(orient="records")
    done = subprocess.run(command, input=asked, capture_output=True, text=True)
    if "No module named 'extrap'" in done.stderr:
        return None
    done.check_returncode()
    return json.loads(done.stdout.splitlines()[-1])


def compare(what, train, truth):
    for name, tool in (("varimap", ours), ("Extra-P", extrap)):
        with tempfile.TemporaryDirectory() as folder:
            if (found := tool(train, truth.drop(columns="time"), Path(folder))) is None:
                skip(what, name)
                continue
        errors = np.abs(found[1] / truth["time"].to_numpy() - 1)
        measured = f"median error {np.median(errors):.1%}, {np.mean(errors <= 0.2):.0%} within 20%"
        report(f"{what}, {name}", f"{measured}, in {found[0]:.2f} s")


def vast():
    if (path := shared_data("vast/ior-out.tgz.csv")) is None:
        skip("VAST", "vast/ior-out.tgz.csv")
        return
    for access, runs in pd.read_csv(path).groupby("access"):
        bandwidth = runs.filter(regex=r"^bw").iloc[:, 0]
        size = runs["xfersize"] / 1024
        table = runs[["nodes", "ppn"]].assign(
            size=size, time=runs["nodes"] * runs["ppn"] * size / bandwidth
        )
        truth = table.query("nodes > 4").groupby(["nodes", "ppn", "size"], as_index=False).mean()
        compare(f"VAST {access}s on 8 nodes from 1 to 4", table.query("nodes <= 4"), truth)


def synthetic():
    rng, sizes = np.random.default_rng(1), [100, 200, 400, 800, 1600]
    for name, law in LAWS.items():
        train, truth = (
            pd.MultiIndex.from_product([ranks, sizes], names=["ranks", "n"]).to_frame(index=False)
            for ranks in ([4, 8, 16, 32, 64] * 5, [256])
        )
        train["time"] = law(train["ranks"], train["n"]) * rng.lognormal(0, 0.05, len(train))
        truth["time"] = law(truth["ranks"], truth["n"])
        compare(f"synthetic {name}, at 4 times the ranks", train, truth)


if __name__ == "__main__":
    vast()
    synthetic()
