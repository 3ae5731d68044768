import numpy as np
import pytest

from varimap.models.stats.groups import Groups
from varimap.models.stats.spreads import log_spreads


def test_the_number_of_runs_does_not_shift_the_log_spread():
    values = np.random.default_rng(0).normal(size=30_000)
    spreads = log_spreads(Groups(values, np.arange(30_000) // 3, 10_000), relative=False)
    assert spreads.values.mean() == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("blocks", [1, 3])
@pytest.mark.parametrize(("widest", "fewest", "most"), [(1, 0, 8), (5, 95, 100)])
def test_spreads_differ_only_when_they_do(blocks, widest, fewest, most):
    rng, group = np.random.default_rng(1), np.repeat(range(8), 30)
    studies = np.geomspace(1, widest, 8)[group] * rng.standard_t(6, (100, 240))
    found = [Groups(values, group, 8, np.arange(240) % blocks) for values in studies]
    assert fewest <= sum(log_spreads(g, relative=False).differ() for g in found) <= most


@pytest.mark.parametrize("runs", [4, 5, 10])
@pytest.mark.parametrize("draw", ["normal", "exponential"])
def test_the_noise_is_the_scatter_of_equal_spreads(runs, draw):
    values = getattr(np.random.default_rng(1), draw)(size=5000 * runs)
    spreads = log_spreads(Groups(values, np.arange(len(values)) // runs, 5000), relative=False)
    assert 0.97 < spreads.noise / (spreads.values.var() * (runs - 1)) < 1.45
