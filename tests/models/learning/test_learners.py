"""Each learner shares work between its settings, and must equal the library's separate fits."""

import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import scale
from sklearn.svm import SVR

from varimap.models.learning.learners import LEARNERS, SVM_TUBE, TREES
from varimap.models.learning.preprocessing import Preprocessing, box_cox_power

RANDOM = np.random.default_rng(0)
X, QUERIES = RANDOM.normal(size=(80, 3)), 0.7 * RANDOM.normal(size=(30, 3))


def truth(points):
    return np.sin(points[:, 0]) + 0.3 * points[:, 1] * points[:, 2]


def ours(name, outer, inner):
    return LEARNERS[name].fit(X, truth(X), outer, inner, 0)(QUERIES)


def theirs(models):
    return np.array([model.fit(X, truth(X)).predict(QUERIES) for model in models])


def test_each_learner_has_thirty_settings():
    assert {len(each.outer) * len(each.inner) for each in LEARNERS.values()} == {30}


def test_linear():
    assert ours("linear", 0, [1e-6, 30]) == pytest.approx(theirs([Ridge(1e-6), Ridge(30)]))


@pytest.mark.parametrize(("power", "weights"), [(0, "uniform"), (1, "distance")])
def test_nearest(power, weights):
    expected = theirs(KNeighborsRegressor(k, weights=weights) for k in (1, 4, 15))
    assert ours("nearest", power, [1, 4, 15]) == pytest.approx(expected)


def test_svm():
    expected = theirs(SVR(gamma=0.2, C=cost, epsilon=SVM_TUBE) for cost in (1, 30))
    assert ours("svm", 0.6, [1, 30]) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("least", [2, 11, 30])
def test_a_cut_forest_is_one_grown_with_that_limit(least):
    # On one column no two splits tie, so the draws within a tree play no part.
    forest = RandomForestRegressor(TREES, min_samples_split=least, random_state=0)
    cut = LEARNERS["forest"].fit(X[:, :1], truth(X), 1.0, [least], 0)(QUERIES[:, :1])[0]
    assert cut == pytest.approx(forest.fit(X[:, :1], truth(X)).predict(QUERIES[:, :1]))


def test_a_network_improves_as_its_decay_falls():
    errors = np.abs(ours("neural_network", 9, [10, 0.1, 0.01]) - truth(QUERIES)).mean(axis=1)
    assert errors[2] < 0.05 < errors[0]


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_cubist():
    cubist = pytest.importorskip("cubist")
    plain, corrected = theirs(cubist.Cubist(n_committees=3, neighbors=k) for k in (None, 5))
    found = ours("cubist", 3, [0, 5])
    assert found[0] == pytest.approx(plain, abs=1e-4)
    # The library measures distance in a slightly different way.
    assert np.abs(found[1] - corrected).mean() < np.abs(plain - corrected).mean() / 2


@pytest.mark.parametrize("power", [0.5, 1, 3])
def test_box_cox_finds_scipys_power(power):
    x = np.random.default_rng(1).gamma(3, size=200) ** power * 1e9
    assert box_cox_power(x) == pytest.approx(stats.boxcox_normmax(x, method="mle"), abs=0.051)


def test_preprocessing_is_the_libraries_pipeline_without_what_is_collinear():
    numbers = np.column_stack([np.exp(X[:, 0]), 16 * np.exp(X[:, 0]), X[:, 1], np.full(80, 5.0)])
    plain = [stats.boxcox(x, box_cox_power(x)) for x in numbers.T[:2]]
    expected = PCA(2).fit_transform(scale(np.column_stack([*plain, X[:, 1]])))
    assert np.abs(Preprocessing(numbers, 4)(numbers)) == pytest.approx(np.abs(expected))
