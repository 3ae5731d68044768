import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

from varimap.models.search import lustre, search
from varimap.models.search.intervals import UNTESTED_GROWTH, calibrated, smaller_parts
from varimap.models.search.monomials import monomials
from varimap.models.search.search import Search
from varimap.models.search.space import CONSTANT, Space, column_of, transformed

NAMES = list(lustre.MEANINGS)
STAGES = [[[NAMES.index(name) for name in each] for each in stage] for stage in lustre.STAGES]


def everything(stages, columns):
    return Space.of_alternatives(stages, np.isfinite(columns).all(axis=0))


def bursts(count, seed=0):
    rng = np.random.default_rng(seed)
    nodes, ranks = 2.0 ** rng.integers(0, 8, count), rng.integers(1, 17, count).astype(float)
    size, width = 2 ** rng.uniform(20, 33, count), rng.integers(1, 65, count)
    used = lustre.striping(nodes * ranks, size, np.array(2.0**20), width, 144, 1008)
    features = lustre.write_path(nodes, ranks, size, used)
    y = (0.3 + np.hypot(features["node"] / 2e9, features["server"] / 1e9)) * rng.lognormal(
        0, 0.1, count
    )
    return transformed(np.column_stack([features[name] for name in NAMES])), y


def test_the_papers_spaces_have_its_counts():
    space = everything(STAGES, bursts(10)[0])
    assert (space.size, len(space.models()), space.smallest().size) == (135_000, 135_000, 625)


@pytest.mark.parametrize("loss", ["relative", "squared"])
def test_scores_equal_scikit_learns_on_ill_conditioned_and_singular_models(loss):
    columns, y = bursts(300)
    found = Search(everything(STAGES, columns), columns, y, loss, seed=1)
    every = found.space.models()
    ours = found.folds.mean_error(found.folds.scores(every))
    weights = (y.min() / y) ** 2 if loss == "relative" else np.ones(len(y))
    for index in np.random.default_rng(2).choice(len(every), 25):
        X = StandardScaler().fit_transform(columns[:, every[index][every[index] > CONSTANT]])
        X = np.unique(X, axis=1)
        errors = np.empty(len(y))
        for fold in range(10):
            held = found.folds.fold == fold
            fit = LinearRegression().fit(X[~held], y[~held], weights[~held])
            errors[held] = fit.predict(X[held]) - y[held]
        assert ours[index] == pytest.approx(np.mean(weights * errors**2), rel=1e-7)


def planted(count=80, noise=0.001):
    rng = np.random.default_rng(3)
    features = rng.uniform(1, 100, (count, 3))
    y = 5 + 2 * np.log(features[:, 0]) + 0.01 * features[:, 2] ** 1.5
    return transformed(features), y * rng.lognormal(0, noise, count)


@pytest.mark.parametrize("most", [10**6, 1], ids=["enumerated", "greedy"])
def test_a_planted_formula_is_found(monkeypatch, most):
    monkeypatch.setattr(search, "MOST_ENUMERATED", most)
    columns, y = planted()
    space = everything([[[0]], [[1], [2]]], columns)
    models = Search(space, columns, y, "relative", 0).three_models()
    assert models["best"].columns == [CONSTANT, column_of(0, 1), column_of(2, 4)]
    assert models["best"].coefficients == pytest.approx([5, 2, 0.01], rel=0.01)
    assert models["original"].columns == [CONSTANT, column_of(0, 0), column_of(2, 0)]


def test_a_fold_has_no_say_in_its_own_predictions():
    columns, y = planted(40, noise=0.3)
    space = everything([[[], [0]], [[], [1]], [[], [2]]], columns)
    first = Search(space, columns, y, "squared", 0)
    held = first.folds.fold == 4
    second = Search(space, columns, np.where(held, columns[:, 6] * 9, y), "squared", 0)
    assert first.best().columns != second.best().columns
    for name, predictions in first.nested_predictions().items():
        assert second.nested_predictions()[name][held] == pytest.approx(predictions[held])


def test_a_formula_that_goes_negative_predicts_the_least_value_seen():
    x = np.arange(1.0, 21)[:, None]
    model = Search(everything([[[0]]], transformed(x)), transformed(x), 30 - x[:, 0], "squared", 0)
    assert model.best().predict(transformed(np.array([[25.0], [99.0]]))) == pytest.approx([5, 10])


@pytest.mark.parametrize("servers, targets", [(144, 1008), (4, 12), (5, 7), (1, 1)])
def test_formulas_3_to_5_agree_with_enumerated_stripes(servers, targets):
    rng = np.random.default_rng(targets)
    for _ in range(150):
        files, stripes = int(2 ** rng.uniform(0, 10.3)), int(2 ** rng.uniform(0, 6))
        size, width = stripes * 1000 - rng.integers(1000), rng.integers(1, min(targets, 70) + 1)
        first = rng.integers(targets)
        touched = [
            {(first + file + offset // 1000 % width) % targets for offset in range(0, size, 1000)}
            for file in range(files)
        ]
        used = set().union(*touched)
        expected = len(touched[0]), len(used), len({target % servers for target in used})
        found = lustre.striping(*np.array([files, size, 1000, width], float), servers, targets)
        if targets % servers:  # then a run of targets that wraps round may meet a server twice
            assert found[:2] == expected[:2] and found.servers >= expected[2]
        else:
            assert found == expected


def test_intervals_grow_as_fast_as_backtests_went_wrong():
    places = np.column_stack([np.repeat(np.arange(5.0), 20), np.tile([0.0, 1], 50)])
    y = np.ones(100)

    def retrained(rows):
        return np.exp(0.4 * np.maximum(places[:, 0] - places[rows, 0].max(), 0))

    backtests = [(0, part) for part in smaller_parts(places[:, 0])]
    widths = calibrated(y, y, places, backtests, [retrained(part) for _, part in backtests])
    assert widths.growth == pytest.approx([0.4, UNTESTED_GROWTH])
    _, upper = widths.around(np.ones(3), np.array([[4.0, 0], [5, 0], [7, 1]]))
    assert np.log(upper) == pytest.approx([0, 0.4, 1.2])


def test_derived_features_stay_few_however_many_the_factors():
    assert len(monomials(3)) == 26
    assert len(monomials(30)) < 140 and (1,) * 30 in monomials(30)
