"""Ratios between two sets of runs, against SciPy and by simulation."""

import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter

from varimap.models.stats import sequential
from varimap.models.stats.comparison import (
    Estimate,
    agreed,
    allowing_for_many,
    ratio_of_means,
    verdicts,
)
from varimap.models.stats.groups import Groups


def grouped(values, first_block=0):
    """`values` has the shape groups x blocks x runs."""
    group, block, _ = np.indices(values.shape)
    return Groups(values.ravel(), group.ravel(), len(values), block.ravel() + first_block)


def test_with_a_run_in_each_block_it_is_welchs_interval():
    random = np.random.default_rng(0)
    a, b = random.normal(10, 0.1, 4), random.normal(13, 0.3, 4)
    found = ratio_of_means(grouped(a[None, :, None]), grouped(b[None, :, None], 4))
    oracle = stats.ttest_ind(b / b.mean(), a / a.mean(), equal_var=False).confidence_interval()
    expected = b.mean() / a.mean() * np.exp(oracle)
    assert np.r_[found.lower, found.upper] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("shared", [False, True])
def test_the_interval_covers_when_blocks_differ(shared):
    random = np.random.default_rng(1)
    a, b = random.lognormal(0, 0.1, (2, 2000, 3, 1))
    both = random.lognormal(0, 0.1, a.shape) if shared else 1
    a, b = (side * both * random.lognormal(0, 0.03, (2000, 3, 10)) for side in (a, 1.2 * b))
    found = ratio_of_means(grouped(a), grouped(b, 0 if shared else 3))
    assert 0.94 <= np.mean((found.lower < 1.2) & (found.upper > 1.2)) <= 0.985


def test_many_equal_pairs_seldom_give_any_difference():
    alarms = []
    for a, b in np.random.default_rng(2).normal(10, 1, (100, 2, 50, 3, 4)):
        found, _ = allowing_for_many(
            lambda c, a=a, b=b: ratio_of_means(grouped(a), grouped(b, 3), c)
        )
        alarms.append(((found.lower > 1) | (found.upper < 1)).any())
    assert np.mean(alarms) <= 0.05


def test_intervals_with_only_an_upper_bound_count_among_the_many():
    open_below = Estimate(np.ones(10), np.full(10, np.nan), np.full(10, 2.0))
    assert allowing_for_many(lambda _: open_below)[1] == pytest.approx(1 - 0.05 / 10)


def test_verdicts():
    lower, upper = [1.01, 1.01, 0.5, 0.9, np.nan], [1.04, 1.2, 0.9, 1.01, np.nan]
    expected = ["no different", "worse", "better", "too few runs", "too few runs"]
    assert verdicts(lower, upper, 0.05, "lower").tolist() == expected


LOG_TIMES = {
    "skewed": lambda random, n: np.log1p(random.lognormal(-2, 2, n)),
    "drifting": lambda random, n: 0.01 * np.arange(n) + random.normal(0, 0.002, n),
    "autocorrelated": lambda random, n: lfilter([1], [1, -0.95], random.normal(0, 0.05, n)),
    "alternating": lambda random, n: np.arange(n) % 2 + random.normal(0, 0.01, n),
}


@pytest.mark.parametrize("kind", LOG_TIMES)
def test_equal_commands_are_seldom_called_different_however_often_one_looks(kind):
    random, wrong = np.random.default_rng(3), 0
    for _ in range(200):
        gaps = np.diff(LOG_TIMES[kind](random, 160))[::2] * random.choice([-1, 1], 80)
        wrong += any(sequential.is_above(way * gaps[:n]) for n in range(1, 81) for way in (1, -1))
    assert wrong / 200 <= 0.05


def test_a_clear_difference_is_settled_soon_and_covered():
    gaps = np.random.default_rng(4).normal(np.log(1.3), 0.05, 12)
    assert not sequential.is_settled(gaps[:5], 0.05)
    assert np.isfinite(np.log(sequential.typical_ratio(gaps[:10], 0.05))).all()
    assert sequential.is_settled(gaps, 0.05)
    ratio = sequential.typical_ratio(gaps, 0.05)
    assert 1 < ratio.lower < 1.3 < ratio.upper < 1.7


def test_the_forecast_of_pairs_is_about_right():
    def taken(times):
        counts = range(30, 2000, 10)
        return next(n for n in counts if sequential.verdict(times[:n], 0.05) != "too few runs")

    trials = np.random.default_rng(5).lognormal(0, 0.1, (15, 2000, 2))
    forecast = np.median([sequential.pairs_needed(times[:40], 0.05) for times in trials])
    assert 0.5 < forecast / np.median([taken(times) for times in trials]) < 2


def test_two_measures_must_agree():
    def estimate(*bounds):
        lower, upper = np.array(bounds).T
        return Estimate((lower + upper) / 2, lower, upper)

    first = estimate((1.1, 1.3), (1.1, 1.3), (1.1, 1.3), (1.01, 1.04), (0.99, 1.01))
    second = estimate((1.2, 1.4), (0.5, 0.7), (0.9, 1.3), (1.02, 1.06), (0.5, 0.7))
    expected = ["better", "mixed", "too few runs", "better", "mixed"]
    assert agreed([first, second], 0.05, "higher").tolist() == expected
