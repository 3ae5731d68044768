"""The Titan search beside a scikit-learn loop, and its predictions of real 8-node writes."""

import time

import numpy as np
import yaml
from harness import ROOT, best_time, report, shared_data, skip
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.model_search.features import Features, Lustre
from varimap.analyses.running import run_analysis
from varimap.design.configurations import Choice
from varimap.models.search.search import Search
from varimap.models.search.space import CONSTANT, Space, transformed
from varimap.study.experiment import MeasuredExperiment
from varimap.study.fields import validated
from varimap.study.imports import ImportedExperiment
from varimap.tables.importing.experiment import import_experiment

STUDY = yaml.safe_load((ROOT / "config/papers/titan.yaml").read_text())
SAMPLED = 150


def speed():
    choice = Choice(validated(MeasuredExperiment, STUDY["experiments"]["samples"]), 1, ROOT)
    points, factors = choice.columns(choice.configurations(""))
    features = Features({}, Lustre(servers=144, targets=1008), factors)
    values = features.values(points[points["nodes"] <= 128])
    named = dict(zip(features.meanings, values.T, strict=True))
    rng = np.random.default_rng(0)
    y = 0.3 + np.hypot(named["node"] / 2e9, named["server"] / 1e9)  # synthetic
    y *= rng.lognormal(0, 0.1, len(y))

    def prepared():
        columns = transformed(values)
        space = Space.of_alternatives(features.stages, np.isfinite(columns).all(axis=0))
        return Search(space, columns, y, "squared", 0)

    search = prepared()
    models = search.space.models()
    scores = search.folds.mean_error(search.folds.scores(models))
    ours = best_time(lambda: prepared().best(), 3, time.process_time)

    standard = StandardScaler().fit_transform(search.columns)
    folds = [search.folds.fold == fold for fold in range(10)]
    sampled, theirs = rng.choice(len(models), SAMPLED, replace=False), []
    start = time.process_time()
    for model in models[sampled]:
        X, total = standard[:, model[model > CONSTANT]], 0
        for held in folds:
            total += (
                (LinearRegression().fit(X[~held], y[~held]).predict(X[held]) - y[held]) ** 2
            ).sum()
        theirs.append(total / len(y))
    loop = (time.process_time() - start) * len(models) / SAMPLED
    report(
        f"{len(models):,} models, 10 folds, {len(y):,} samples",
        f"{ours:.2f} s, {loop / ours:,.0f} times as fast as scikit-learn ({loop / 60:.0f} min)",
        "500 times",
        loop / ours >= 500,
    )
    worst = np.abs(scores[sampled] / theirs - 1).max()
    report(f"scores of {SAMPLED} models", f"differ by {worst:.0e} at most", "1e-06", worst < 1e-6)


def vast():
    if (path := shared_data("vast/ior-out.tgz.csv")) is None:
        skip("8-node times on VAST", "vast/ior-out.tgz.csv")
        return
    given = STUDY["analyses"]["vast_search"]
    for access in ("write", "read"):
        written = STUDY["experiments"]["vast"] | {
            "data": str(path),
            "where": f"access == '{access}'",
        }
        table = import_experiment(validated(ImportedExperiment, written), ROOT)
        for what, changes in (
            ("the paper's features", {}),
            ("no features given", {"features": {}}),
            ("the paper's features and squared loss", {"loss": "squared"}),
        ):
            analysis = find_analysis(given | changes)
            best = run_analysis(Inputs(analysis, {"vast": table}, 1)).tables["errors"].iloc[0]
            aimed = access == "write" and "loss" not in changes
            report(
                f"VAST {access}s on 8 nodes from 1 to 4, with {what}",
                f"{best['within_20']:.0%} within 20%; 90% intervals held {best['coverage']:.0%}",
                "90% within 20%" if aimed else "",
                best["within_20"] >= 0.9 if aimed else None,
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        speed()
        vast()
