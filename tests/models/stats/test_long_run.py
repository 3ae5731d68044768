"""The long-run figure against totals worked out by hand, and which settings are blamed."""

import numpy as np
import pytest
from scipy import stats

from varimap.models.stats.failing import chance_of_excess, failure_risks
from varimap.models.stats.long_run import Tries, charged, long_run

NAN = np.nan


def tries(values, seconds=None):
    values = np.array(values, dtype=float)
    seconds = np.full(len(values), NAN) if seconds is None else np.array(seconds, dtype=float)
    return Tries(values, np.isnan(values), seconds, np.zeros(len(values), dtype=np.intp), 1)


@pytest.mark.parametrize(
    ("values", "seconds", "better", "fixed_work", "expected"),
    [
        ([1, 2, 3], None, "lower", True, 2),
        ([1, 2, 3, NAN], None, "lower", True, (1 + 2 + 3 + 3) / 3),
        ([1, 2, 3, NAN], [1, 2, 3, 30], "lower", True, (1 + 2 + 3 + 30) / 3),
        ([1, 2, 3, NAN], [1, 2, 3, 0.01], "lower", True, (1 + 2 + 3 + 3) / 3),
        ([140, 140, 12], None, "higher", True, stats.hmean([140, 140, 12])),
        ([140, 140, 12], None, "higher", False, 292 / 3),
        ([10, 10, NAN], [1, 1, 8], "higher", True, 20 / 10),
        ([10, 10, NAN], [1, 1, 8], "higher", False, 20 / 10),
        ([10, 10, 0], None, "higher", True, 20 / 3),
        ([-1, 3, NAN], None, "higher", True, 1 / 3),
    ],
)
def test_the_long_run_is_the_ratio_of_totals(values, seconds, better, fixed_work, expected):
    found = long_run(tries(values, seconds), better, fixed_work=fixed_work)
    assert found.value == pytest.approx([expected])


def test_a_bad_run_is_as_bad_as_its_rivals_worst():
    values = np.array([1, NAN, 5, 6, 50])
    given = Tries(values, np.isnan(values), values * NAN, np.array([0, 0, 1, 1, 2]), 3)
    assert charged(given, "lower", contenders=np.array([0, 0, 1])).tolist() == [1, 6, 5, 6, 50]


def test_the_chance_of_an_excess_is_fishers():
    found = chance_of_excess(*np.array([[7, 1], [20, 20], [1, 7], [25, 25]]))
    expected = stats.fisher_exact([[7, 13], [1, 24]], alternative="greater").pvalue
    assert found == pytest.approx([expected, 1])


GRID = np.indices((2, 5, 4)).reshape(3, -1).T


def test_a_level_that_hangs_is_blamed_where_it_was_lucky_or_never_tried():
    tried = np.r_[np.full(39, 10), 0]
    random = np.random.default_rng(0)
    for _ in range(50):
        risks = failure_risks(GRID, random.binomial(tried, 0.25 * GRID[:, 0]), tried)
        assert not risks[:20].any()
        assert np.count_nonzero(risks[20:]) >= 18


def test_a_corner_that_fails_does_not_taint_its_levels():
    corner = (GRID[:, 1] == 4) & (GRID[:, 2] == 3)
    assert failure_risks(GRID, 10 * corner, np.full(40, 10)).tolist() == corner.tolist()


def test_failures_that_fall_at_random_mostly_blame_nobody():
    random, tried = np.random.default_rng(0), np.full(40, 30)
    spreads = [np.ptp(failure_risks(GRID, random.binomial(tried, 0.02), tried)) for _ in range(100)]
    assert np.mean(np.array(spreads) == 0) > 0.8


def test_one_bad_run_counts_against_a_rival_with_none():
    risks = failure_risks(np.array([[0], [1]]), np.array([0, 1]), np.array([10, 10]))
    assert risks.tolist() == [0, 0.1]
