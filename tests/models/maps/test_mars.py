import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from support import absent, program, shared_data

from varimap import MARS
from varimap.models.maps import mars_passes


def test_finds_the_published_fit_to_the_trees():
    trees = pd.read_csv(shared_data("reference/trees.csv"))
    X, y = trees[["Girth", "Height"]].to_numpy(), trees["Volume"].to_numpy()
    model = MARS(degree=1, max_terms=5).fit(X, y)
    girth, height = X.T
    hinges = np.maximum([14.2 - girth, girth - 14.2, height - 75], 0)
    assert np.ptp(model.predict(X) - [-3.420, 6.230, 0.581] @ hinges) < 0.02
    assert ((model.predict(X) - y) ** 2).sum() == pytest.approx(209, abs=0.5)
    assert model.gcv_ == pytest.approx(11.3, abs=0.05)
    assert MARS(degree=1).fit(X, y).gcv_ <= model.gcv_


def test_is_as_accurate_as_earth(tmp_path):
    X, y = make_friedman1(1500, 6, noise=1, random_state=1)
    np.savetxt(tmp_path / "data", np.column_stack([y, X]))
    script = (
        "d <- as.matrix(read.table('data')); i <- 1:500;"
        "cat(predict(earth::earth(d[i, -1], d[i, 1], degree = 2), d[-i, -1]))"
    )
    if subprocess.run([program("Rscript"), "-e", "library(earth)"], capture_output=True).returncode:
        absent("R's earth")
    theirs = subprocess.check_output(["Rscript", "-e", script], cwd=tmp_path, text=True).split()
    ours = MARS().fit(X[:500], y[:500]).predict(X[500:])
    assert np.std(ours - y[500:]) < 1.1 * np.std(np.array(theirs, dtype=float) - y[500:])


def test_each_forward_step_takes_the_pair_that_least_squares_prefers():
    X, y = make_friedman1(70, 5, noise=1, random_state=0)
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    knots = mars_passes.place_knots(X)
    terms = mars_passes.both_passes(knots, (y - y.mean()) / y.std(), 1, 7)[0]

    def rss(hinges):
        pairs = [np.maximum(side * (X[:, j] - t), 0) for j, t in hinges for side in (1, -1)]
        basis = np.column_stack([np.ones(len(y)), *pairs])
        return ((y - basis @ np.linalg.lstsq(basis, y)[0]) ** 2).sum()

    chosen = []
    for _ in range(3):
        candidates = [(j, t) for j in range(5) for t in knots.values[j]]
        chosen.append(min(candidates, key=lambda hinge: rss([*chosen, hinge])))
    assert list(dict.fromkeys((int(j), t) for _, j, t, _ in terms[1:])) == chosen


def test_compiled_and_plain_passes_agree():
    X, y = make_friedman1(120, 5, noise=1, random_state=0)
    arguments = mars_passes.place_knots(X), (y - y.mean()) / y.std(), 2, 21
    plain, compiled = mars_passes.both_passes(*arguments), mars_passes.compiled_passes()(*arguments)
    for ours, theirs in zip(plain, compiled, strict=True):
        assert ours == pytest.approx(theirs, abs=1e-8)


def test_only_the_second_degree_fits_a_product():
    X = np.random.default_rng(0).random((400, 2))
    y = (X[:, 0] - 0.3) * (X[:, 1] - 0.3)
    assert MARS(degree=1).fit(X, y).score(X, y) < 0.7 < 0.99 < MARS().fit(X, y).score(X, y)
