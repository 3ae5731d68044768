from math import ceil

import numpy as np
import pandas as pd
import pytest
from support import shared_data

from varimap import LinearShepard


def by_the_formulas(X, y, query):
    """MOANA's equations 2 to 7, a point at a time."""
    count = ceil(1.5 * X.shape[1])
    diameter = max(np.linalg.norm(a - b) for a in X for b in X)
    total = weights = 0
    for point, value in zip(X, y, strict=True):
        distance = np.linalg.norm(X - point, axis=1)
        near = np.argsort(distance)[1:count]
        reach = distance[near].max()
        root = (1.1 * reach - distance[near]) / (1.1 * reach * distance[near])
        slope = np.linalg.lstsq(root[:, None] * (X[near] - point), root * (y[near] - value))[0]
        radius, away = min(diameter / 2, reach), np.linalg.norm(query - point)
        weight = (max(radius - away, 0) / (radius * away)) ** 2
        total, weights = total + weight * (value + slope @ (query - point)), weights + weight
    return total / weights


def test_follows_the_formulas_and_interpolates():
    random = np.random.default_rng(0)
    X = np.vstack([np.zeros(3), np.ones(3), random.random((40, 3))])
    y, queries = random.normal(size=42), X[2:12] + 0.03
    model = LinearShepard().fit(X, y)
    assert model.predict(queries) == pytest.approx([by_the_formulas(X, y, q) for q in queries])
    assert model.predict(X) == pytest.approx(y)


def test_outside_every_radius_it_weighs_the_nearest_by_inverse_distance():
    model = LinearShepard().fit([[0], [1], [2]], [5, 1, 2])
    assert model.predict([[12]]) == pytest.approx(np.average([1, 2], weights=[11**-2, 10**-2]))


def test_agrees_with_the_authors_own_predictions():
    runs = pd.read_csv(shared_data("varsys/fread_runs.csv.gz")).query("Freq <= 3e6")
    spread = runs.groupby(["F_Size", "R_Size", "Threads", "Freq"])["Throughput"].std()
    model = LinearShepard().fit(spread.index.to_frame().to_numpy(), spread)
    theirs = pd.read_csv(shared_data("varsys/upstream/predictions.csv"))
    theirs = theirs.query("Mode == 'Fread' and io == 1 and vmio == 3 and fs == 512")
    ours = model.predict(theirs[["fs", "rs", "thread", "freq"]].to_numpy() * [1, 1, 1, 1e6])
    assert len(ours) == 3
    assert ours == pytest.approx(theirs["lsp.pre"].to_numpy(), rel=0.01)
