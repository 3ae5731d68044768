"""Finding cliffs, on synthetic grids."""

import numpy as np
import pytest
from hostile import rugged_grids
from sklearn.ensemble import GradientBoostingRegressor

from varimap import AutoMap
from varimap.models.maps import cliffs
from varimap.models.maps.rugged import Step, find_steps


def test_the_quantities_match_whole_number_arithmetic():
    pairs = [(a, b) for a in (1, 6, 8, 48, 2**40, 3 * 2**40) for b in (1, 3, 16)]
    a, b = np.array(pairs, dtype=float).T
    bits = [f"{x * y:b}" for x, y in pairs]
    assert cliffs.alignment(a, b).tolist() == [len(s) - len(s.rstrip("0")) for s in bits]
    assert cliffs.is_power_of_two(a, b).tolist() == [s.count("1") == 1 for s in bits]
    assert cliffs.is_multiple(a, b).tolist() == [x % y == 0 for x, y in pairs]
    assert 2 ** cliffs.padding(a, b) == pytest.approx([(x + -x % y) / x for x, y in pairs])


def test_doubling_levels_say_nothing_of_alignment():
    X = 2.0 ** np.arange(8)[:, None]
    assert not cliffs.Cliffs(X, np.ones(1)).quantities


def test_a_step_is_found_where_it_is_and_seldom_in_noise():
    random = np.random.default_rng(0)
    columns, noise = random.integers(10, size=(100, 20)) / 10, random.normal(size=(50, 100))
    assert sum(bool(find_steps(np.eye(100), columns, z)) for z in noise) <= 5
    assert find_steps(np.eye(100), columns, noise[0] + 3 * (columns[:, 7] > 0.45)) == [
        Step(7, 0.4, 0.5)
    ]


@pytest.mark.parametrize("name", ["striped_writes", "blocked_loops", "ranks_and_threads"])
def test_cliffs_are_mapped_with_half_the_error_of_boosting(name):
    X, y = getattr(rugged_grids, name)()
    train, test = np.split(np.random.default_rng(0).permutation(len(y))[:600], [120])
    ours = AutoMap().fit(X[train], y[train]).predict(X[test])
    peer = GradientBoostingRegressor(random_state=0).fit(X[train], np.log(y[train]))
    theirs = np.exp(peer.predict(X[test]))
    assert np.abs(ours / y[test] - 1).mean() < np.abs(theirs / y[test] - 1).mean() / 2


def test_a_power_of_two_that_was_never_measured_is_expected_to_be_fast():
    X = np.array([(n, k) for n in range(2, 41) if n != 16 for k in (1.5, 2.5)])
    model = AutoMap().fit(X, X[:, 1] * np.where(np.log2(X[:, 0]) % 1, 3, 1))
    assert model.predict([[16, 1.5], [17, 1.5]]) == pytest.approx([1.5, 4.5], rel=0.1)
    assert np.isfinite(model.predict_interval([[0, 1.5], [-3, 0], [1e30, 2], [2.5, 2]])).all()
