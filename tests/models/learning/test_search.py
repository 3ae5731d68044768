import numpy as np
import pytest

from varimap.models.learning.choice import best_rows, first_few, shortfall, with_noise
from varimap.models.learning.search import Data, Search, Surrogate


def sample(count, seed=0):
    random = np.random.default_rng(seed)
    X = np.column_stack([2 ** random.uniform(0, 8, (count, 2)), random.integers(2, size=count)])
    noise = np.exp(0.05 * random.normal(size=count))
    return Data(X, (X[:, 0] / 16 + 16 / X[:, 0]) * (1 + X[:, 2]) * noise, 2)


def test_the_learner_that_can_bend_wins_and_its_intervals_hold():
    data, fresh = sample(100), sample(400, seed=1)
    search = Search(data, ["linear", "svm"], 0)
    assert search.best().learner == "svm"
    assert search.best("linear").learner == "linear"
    model = Surrogate(data, search.best(), 0)
    assert np.abs(model(fresh.X) / fresh.y - 1).mean() < 0.1
    lower, upper = model.interval(fresh.X, search.measured, search.held_out()).T
    assert 0.82 < np.mean((lower <= fresh.y) & (fresh.y <= upper)) < 0.98


def test_choosing_among_settings_does_not_flatter_the_quoted_error():
    quoted, flattered = [], []
    for seed in range(5):
        data = sample(30, seed)._replace(y=np.random.default_rng(seed).normal(size=30))
        search = Search(data, ["linear", "nearest"], seed)
        quoted.append(np.mean((search.held_out() - search.measured) ** 2))
        flattered.append(np.mean((search.predictions - search.measured) ** 2, axis=1).min())
    assert np.mean(quoted) > 1.02 * np.mean(flattered)


def test_the_best_row_skips_gaps_and_prefers_the_first():
    instance, values = np.array([1, 0, 0, 0, 1]), np.array([5, np.nan, 2, 2, 7])
    assert best_rows(instance, values, -1).tolist() == [2, 0]
    assert best_rows(instance, values, 1).tolist() == [2, 4]


def test_half_the_rate_and_twice_the_time_fall_equally_short():
    assert shortfall(np.array([5.0]), np.array([10.0]), 1) == 0.5
    assert shortfall(np.array([20.0]), np.array([10.0]), -1) == 0.5


def test_smaller_samples_nest_in_larger_ones():
    random = np.random.default_rng(0)
    instance, draws = random.permutation(np.repeat([0, 1, 2], [2, 5, 9])), random.random(16)
    one, three = (first_few(instance, count, draws) for count in (1, 3))
    assert np.bincount(instance[three]).tolist() == [2, 3, 3]
    assert three[one].all()


def test_injected_noise_has_its_spread_and_keeps_times_positive():
    random = np.random.default_rng(0)
    assert with_noise(np.ones(9999), 0.1, random).std() == pytest.approx(0.1, rel=0.05)
    assert with_noise(np.ones(999), 7, random).min() > 0
