"""The numerics of `bad_days` against plain versions. Its rates are in `perf/hostile/days.py`."""

import numpy as np
import pytest
from scipy import stats

from varimap.models.days import shift as shifting
from varimap.models.days.bad import _chance_of_counts, discoveries, tail_chances, unusual_failures
from varimap.models.days.patterns import Slots
from varimap.models.days.usual import usual_level


def test_the_usual_level_follows_a_step_and_not_a_spell():
    values = np.r_[np.zeros(50), np.ones(70)]
    level = values.copy()
    values[80:90], values[20] = 5, np.nan
    assert usual_level(values).tolist() == level.tolist()


def test_tail_chances_keep_their_word_on_exponential_noise():
    random = np.random.default_rng(0)
    least = np.array([tail_chances(random.exponential(size=60)).min() for _ in range(2000)])
    assert 0.03 < np.mean(least < 0.05 / 60) < 0.1  # the better of two tests at 5%


def test_the_chance_of_a_coincidence_is_poisson_binomial():
    suffered = np.random.default_rng(1).random((6, 40)) < np.linspace(0.1, 0.6, 6)[:, None]
    expected = stats.poisson_binom(suffered.mean(axis=1)).sf(suffered.sum(axis=0) - 1)
    assert _chance_of_counts(suffered, np.ones_like(suffered)) == pytest.approx(expected)


def test_discoveries_are_benjamini_and_hochbergs():
    chances = np.random.default_rng(2).random(50) ** 4
    expected = stats.false_discovery_control(chances) <= 0.05
    assert expected.any() and discoveries(chances, 0.05).tolist() == expected.tolist()


def test_failures_count_unless_they_are_usual():
    failed = np.array([[0, 0, 0, 1, 0], [1, 1, 0, 1, 1], [1, 2, 30, 0, 1]])
    found = unusual_failures(failed, np.array([[1], [1], [100]]).repeat(5, axis=1))
    assert np.argwhere(found).tolist() == [[0, 3], [2, 2]]


def test_a_gap_is_a_paired_t_interval_over_weeks():
    values = np.random.default_rng(3).normal(size=(10, 7))
    values[:, 2] += 3 * (-1) ** np.arange(10)  # neighbours differ, so nothing is added for them
    week, day = np.indices(values.shape).reshape(2, -1)
    gap = Slots(week, day, 7, values.ravel(), values.ravel()).gap(day[:7] == 2, day[:7] < 7)
    expected = stats.ttest_rel(values[:, 2], np.delete(values, 2, axis=1).mean(axis=1))
    assert (gap.lower, gap.upper) == pytest.approx(tuple(expected.confidence_interval()))


def test_with_white_noise_alone_a_shift_is_students(monkeypatch):
    monkeypatch.setattr(shifting, "_LASTING_SHARES", [0.0])
    monkeypatch.setattr(shifting, "_DRIFTS", [0.0])
    values, days = np.random.default_rng(4).normal(size=20), np.r_[-8:0, 1:13]
    found, expected = shifting.shift(values, days), stats.ttest_ind(values[8:], values[:8])
    assert found[1:] == pytest.approx((*expected.confidence_interval(), expected.pvalue))
