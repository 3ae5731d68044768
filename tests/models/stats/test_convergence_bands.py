import numpy as np
import pandas as pd
import pytest
from scipy import stats

from varimap.models.stats import convergence


def test_bands_of_normal_runs_match_the_textbook():
    values = 1e9 + 2 * stats.norm.ppf((np.arange(5000) + 0.5) / 5000)
    sizes = convergence.sample_sizes(40)
    mean, std = convergence.bands(values, sizes, 20_000, np.random.default_rng(0))
    ends = np.array([[0.05], [0.95]])
    assert mean - 1e9 == pytest.approx(stats.norm.ppf(ends) * 2 / np.sqrt(sizes), rel=0.04)
    assert std == pytest.approx(
        2 * np.sqrt(stats.chi2.ppf(ends, sizes - 1) / (sizes - 1)), rel=0.02
    )


def test_marks_follow_the_square_root_law():
    sizes = convergence.sample_sizes(80)
    widths = np.array([sizes**-0.5, 0 * sizes])
    # 1 / sqrt(n) = 0.1 / sqrt(10) + 0.9 / sqrt(80) at n = 57.2.
    assert convergence.runs_to_converge(sizes, widths, 0.9) == pytest.approx(
        [58, np.nan], nan_ok=True
    )
    needed = convergence.runs_for_precision(np.array([0.1, 0.001]), sizes, 0.05)
    assert needed.tolist() == [320, 10]


def test_running_estimates_match_pandas():
    values = 1e6 + np.random.default_rng(0).normal(size=30)
    expanding = pd.Series(values).expanding()
    np.testing.assert_allclose(
        convergence.running(values), [expanding.mean(), expanding.std()], 1e-7
    )


def test_an_estimate_settles_after_its_last_excursion():
    assert convergence.settles_at(np.array([np.nan, 10, 12, 10.2, 10]), 0.05) == 4
    assert convergence.settles_at(np.array([10.0, 10.0]), 0.05) == 1
