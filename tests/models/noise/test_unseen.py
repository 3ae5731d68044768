import numpy as np
import pytest
from scipy import stats

from varimap.models.noise.trace import Trace
from varimap.models.noise.unseen import unseen_delay


def trace_of(durations):
    return Trace(np.arange(len(durations)), durations, len(durations))


def test_detours_of_one_length_hide_no_longer_one():
    assert unseen_delay(trace_of(np.full(100, 1e-3)), 1e9) == 0
    assert unseen_delay(trace_of(np.full(1, 1e-3)), 1e9) == 0


@pytest.mark.parametrize(
    ("lengths", "share"), [(stats.expon(), 0.95), (stats.lognorm(1), 0.95), (stats.pareto(3), 0.7)]
)
def test_it_bounds_the_longest_detour_of_a_trace_100_times_as_long(lengths, share):
    """A Pareto tail has only the one standard error to spare."""
    draws = 1e-5 * lengths.rvs((40, 30_000), random_state=0)
    bounds = [row.max() + unseen_delay(trace_of(row), 30_000) for row in draws[:, :300]]
    ratios = bounds / draws.max(axis=1).mean()
    assert np.mean(ratios >= 1) >= share and np.median(ratios) < 12
