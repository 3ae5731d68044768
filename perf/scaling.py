"""Predicting larger runs from smaller ones, beside Extra-P. Both get only the factors and the runs.

Install `extrap` in another environment, and give that one's interpreter as EXTRAP_PYTHON.
"""

import sys
import time
from fractions import Fraction

import numpy as np
import pandas as pd
from harness import ask_peer, report, shared_data, skip
from hostile.base import analysed, table
from threadpoolctl import threadpool_limits

EXTRAP = """
import json, sys, tempfile, time, warnings
import numpy as np
from extrap.fileio.file_reader.json_file_reader import JsonFileReader
from extrap.modelers.model_generator import ModelGenerator
warnings.simplefilter("ignore")
found = []
for runs, points in json.load(sys.stdin):
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as lines:
        for run in runs:
            print(json.dumps({"value": run.pop("time"), "params": run}), file=lines, flush=True)
        experiment = JsonFileReader().read_experiment(lines.name)
    start = time.process_time()
    generator = ModelGenerator(experiment)
    generator.model_all()
    seconds = time.process_time() - start
    (model,) = generator.models.values()
    points = [[point[each.name] for each in experiment.parameters] for point in points]
    evaluate = model.hypothesis.function.evaluate
    found.append([seconds, [float(np.squeeze(evaluate(point))) for point in points]])
print(json.dumps(found))
"""
POWERS = "0 1/4 1/3 1/2 2/3 3/4 4/5 1 5/4 4/3 3/2 5/3 7/4 2 9/4 7/3 5/2 8/3 11/4 3"
RANKS, SIZES = [4, 8, 16, 32, 64], [100, 200, 400, 800, 1600]
DRAWS = 6 if "--quick" in sys.argv else 20
# Synthetic run times, of kinds that are usual for computation.
LAWS = {
    "p log p": lambda p, n: 50 + p * np.log2(p),
    "n + log p": lambda p, n: 5 + 0.02 * n + 3 * np.log2(p),
    "n √p": lambda p, n: 10 + 0.01 * n * np.sqrt(p),
    "Amdahl's n / p + log p": lambda p, n: n / p + 2 * np.log2(p),
    "n p^(1/3)": lambda p, n: 10 + 0.01 * n * p ** (1 / 3),
    "n² + p": lambda p, n: 1e-4 * n**2 + p,
}


def ours(train, truth):
    factors = list(train.drop(columns="time"))
    runs = table(train.reset_index(drop=True), factors, {"time": {"unit": "s"}})
    start = time.process_time()
    result = analysed(runs, method="model_search")
    return time.process_time() - start, result.predict(truth[factors])["prediction"].to_numpy()


def compare(what, cases):
    """Each case is the runs to train on, and the truth."""
    question = [[each.to_dict("records") for each in case] for case in cases]
    tools = {"varimap": [ours(*c) for c in cases], "Extra-P": ask_peer("extrap", EXTRAP, question)}
    for name, found in tools.items():
        if found is None:
            skip(what, name)
            continue
        seconds, predictions = zip(*found, strict=True)
        errors = np.abs(np.hstack(predictions) / np.hstack([t["time"] for _, t in cases]) - 1)
        measured = f"median error {np.median(errors):.1%}, {np.mean(errors <= 0.2):.0%} within 20%"
        report(f"{what}, {name}", f"{measured}, in {np.median(seconds):.2f} s")


def vast():
    if (path := shared_data("vast/ior-out.tgz.csv")) is None:
        skip("VAST", "vast/ior-out.tgz.csv")
        return
    for access, runs in pd.read_csv(path).groupby("access"):
        bandwidth = runs.filter(regex=r"^bw").iloc[:, 0]
        size = runs["xfersize"] / 1024
        times = runs[["nodes", "ppn"]].assign(
            size=size, time=runs["nodes"] * runs["ppn"] * size / bandwidth
        )
        truth = times.query("nodes > 4").groupby(["nodes", "ppn", "size"], as_index=False).mean()
        compare(f"VAST {access}s on 8 nodes from 1 to 4", [(times.query("nodes <= 4"), truth)])


def case(law, sizes, noise, rng):
    """Five runs of each setting, and the truth at four times the ranks."""
    train, truth = (
        pd.MultiIndex.from_product([ranks, sizes], names=["ranks", "n"]).to_frame(index=False)
        for ranks in (RANKS * 5, [256])
    )
    train["time"] = law(train["ranks"], train["n"]) * rng.lognormal(0, noise, len(train))
    truth["time"] = law(truth["ranks"], truth["n"])
    return [each if len(sizes) > 1 else each.drop(columns="n") for each in (train, truth)]


def of_extraps_family(rng):
    """A constant and x^i log^j x of each factor, added or multiplied."""

    def shape(levels):
        power, log = float(Fraction(rng.choice(POWERS.split()))), rng.integers(3)
        middle = levels[len(levels) // 2]
        return lambda x: (x / middle) ** power * (np.log(x) / np.log(middle)) ** log

    f, g, (a, b) = shape(RANKS), shape(SIZES), 10 ** rng.uniform(-0.5, 1.5, 2)
    forms = lambda p, n: 1 + a * f(p) * g(n), lambda p, n: 1 + a * f(p) + b * g(n)
    return forms[rng.integers(2)]


def synthetic():
    rng = np.random.default_rng(1)
    for name, law in LAWS.items():
        compare(name, [case(law, SIZES, 0.05, rng) for _ in range(DRAWS)])
    for what, sizes in (("one factor", SIZES[2:3]), ("two factors", SIZES)):
        for noise in (0, 0.05):
            cases = [case(of_extraps_family(rng), sizes, noise, rng) for _ in range(2 * DRAWS)]
            compare(f"Extra-P's family, {what}, {noise:.0%} noise", cases)


if __name__ == "__main__":
    with threadpool_limits(1):
        vast()
        synthetic()
