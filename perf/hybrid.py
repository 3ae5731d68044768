"""The hybrid model against the black box, on the simulated machine of the collective I/O study.

python perf/hybrid.py [SEED ...]    # each seed draws the machine's noise anew
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from harness import ROOT, report
from threadpoolctl import threadpool_limits

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.tuning.hybrid import HybridModel
from varimap.analyses.tuning.hybrid_inputs import read_terms
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.searching import problem_data
from varimap.models.collective.two_phase import CACHE_TERMS, TERMS
from varimap.models.learning.choice import best_rows, shortfall, with_noise
from varimap.models.learning.search import AUTO, Pick, Surrogate
from varimap.study.loading import StudyFile
from varimap.tables.runs import Runs

EXPERIMENTS = ("grid", "sample", "collectives", "shuffles", "storage")
PICKS = dict.fromkeys(["black_box", *TERMS], Pick(AUTO))
DRAWS = 10


def measured(folder, seed):
    study = yaml.safe_load((ROOT / "config/papers/collective-io.yaml").read_text())
    study["experiments"] = {name: study["experiments"][name] for name in EXPERIMENTS}
    for each in study["experiments"].values():
        options = each.get("options", {})
        each["options"] = options | {"seed": 2 * seed + options.get("seed", 0)}
    analysis = find_analysis(study["analyses"]["tuned"])
    study["analyses"] = {"s": {"method": "summary", "experiment": "sample"}}
    (path := Path(folder, "study.yaml")).write_text(yaml.safe_dump(study, sort_keys=False))
    command = [sys.executable, "-m", "varimap", "run", path, "--cores", "1"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    results = Path(folder, "results", study["name"])
    tables = {name: Runs.load(results / name / "runs.parquet") for name in EXPERIMENTS}
    return Inputs(analysis, tables, seed, source=StudyFile.read(path))


def shortfalls(inputs):
    """A row for each model, share of its training runs, noise and draw."""
    analysis, random = inputs.analysis, np.random.default_rng(inputs.seed)
    sample, grid = Problem.of(analysis, inputs), Problem.of(analysis, inputs, "evaluate.against")
    best = grid.values[best_rows(grid.instance, grid.values, -1)]

    def row(model, predicted, share=1, noise=0):
        chosen = grid.values[best_rows(grid.instance, predicted, -1)]
        error = np.abs(predicted / grid.values - 1).mean()
        return model, share, noise, shortfall(chosen, best, -1).mean(), error

    terms = read_terms(analysis, inputs, list(TERMS))
    uncached = {term: times for term, times in terms.items() if term not in CACHE_TERMS}
    yield row("hybrid without the cache", HybridModel(sample, PICKS, uncached).values(grid.points))
    data, queries = problem_data(sample), sample.space.encoded(grid.points)
    for share, noise in [(1, 0), *[(0.25, 0), (1, 0.1), (1, 0.5)] * DRAWS]:
        some = data.take(random.permutation(len(data.y))[: round(share * len(data.y))])
        model = Surrogate(some._replace(y=with_noise(some.y, noise, random)), Pick(AUTO), 0)
        yield row("black box", model(queries), share, noise)
        tables = {
            name: Runs(runs.frame.sample(frac=share, random_state=random), runs.schema)
            for name, runs in inputs.tables.items()
        }
        terms = read_terms(analysis, Inputs(analysis, tables, source=inputs.source), list(TERMS))
        predicted = HybridModel(sample, PICKS, terms).noisy_values(grid.points, noise, random)
        yield row("hybrid", predicted, share, noise)


def main(seeds):
    rows = []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
            rows += shortfalls(measured(folder, seed))
    table = pd.DataFrame(rows, columns=["model", "share", "noise", "shortfall", "error"])
    means = table.groupby(["model", "share", "noise"]).mean()
    for model in means.index.levels[0]:
        missed, error = means.loc[model, 1, 0]
        target = ("5% at most", missed <= 0.05) if model == "hybrid" else ()
        report(f"{model}, short of the best by", f"{missed:.1%}, off by {error:.0%}", *target)
    for (share, noise), ours in means.loc["hybrid", "shortfall"].drop((1, 0)).items():
        theirs = means.loc[("black box", share, noise), "shortfall"]
        what = f"from {share:.0%} of each model's runs, with {noise:.0%} noise"
        report(what, f"hybrid {ours:.1%}, black box {theirs:.1%}", "ahead", ours < theirs)


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or [0, 1, 2])
