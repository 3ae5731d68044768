"""What all four regressors promise."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from varimap import MARS, AutoMap, Delaunay, LinearShepard

pytestmark = pytest.mark.parametrize("regressor", [LinearShepard, MARS, Delaunay, AutoMap])


def grid():
    levels = [4096, 65536, 2**20, 2**24], [1.2e6, 2.1e6, 3e6], [1, 2, 4, 8]
    X = np.array(np.meshgrid(*levels)).reshape(3, -1).T
    return X, np.random.default_rng(0).lognormal(20, 0.1, len(X)) * X[:, 2]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_the_estimator_checks(regressor):
    results = check_estimator(regressor(), on_fail=None)
    assert [r["check_name"] for r in results if r["status"] == "failed"] == []


def test_row_order_and_units_do_not_matter(regressor):
    X, y = grid()
    random = np.random.default_rng(1)
    queries, order = random.uniform(X.min(0), X.max(0), (50, 3)), random.permutation(len(y))
    expected = regressor().fit(X, y).predict(queries)
    assert regressor().fit(X[order], y[order]).predict(queries) == pytest.approx(expected)
    units = np.array([2**-10, 1024, 1])
    rescaled = regressor().fit(X * units, y / 1024).predict(queries * units)
    assert 1024 * rescaled == pytest.approx(expected, rel=0.02)


def test_a_constant_column_is_ignored(regressor):
    X, y = grid()
    model = regressor().fit(np.column_stack([X, np.full(len(X), 7)]), y)
    at_seven, at_nine = (model.predict([[1e5, 2e6, 3, level]]) for level in (7, 9))
    assert at_seven == at_nine


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [0, -3.5, 2e9])
@pytest.mark.parametrize("rows", [1, 2, 48])
def test_a_constant_response_comes_back(regressor, value, rows):
    X = grid()[0]
    assert regressor().fit(X[:rows], np.full(rows, value)).predict(X + 1) == pytest.approx(value)


@pytest.mark.filterwarnings("error")
def test_small_awkward_tables_give_finite_predictions(regressor):
    random = np.random.default_rng(2)
    for _ in range(60):
        n, m = random.integers(1, 14), random.integers(1, 5)
        X = random.choice([-1, 0, 1, 2, 1024, 2**30], (n, m))
        y = random.choice([[0, 1e-20, 5], [-2, 0, 3], [1, 10, 1e9]][random.integers(3)], n)
        assert np.isfinite(regressor().fit(X, y).predict(random.normal(0, 1e4, (5, m)))).all()
