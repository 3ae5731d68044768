from collections import Counter

import numpy as np
import pytest

from varimap.models.stats.drift import find_drift
from varimap.models.stats.groups import Groups

TIME, BLOCK = np.arange(300.0), np.arange(300) // 100


def drifts(disturbance, block=BLOCK):
    """Ten configurations of very different levels, in a hundred simulated studies."""
    rng = np.random.default_rng(0)
    for _ in range(100):
        group = rng.permuted(np.tile(range(10), (30, 1)), axis=1).ravel()
        values = 2.0**group * np.exp(0.05 * rng.standard_t(4, 300) + disturbance(rng))
        yield find_drift(Groups(values, group, 10, block), TIME)


@pytest.mark.parametrize("block", [BLOCK, None])
def test_steady_runs_raise_few_alarms(block):
    assert Counter(drift.verdict for drift in drifts(lambda _: 0, block))["steady"] >= 97


def test_a_trend_is_found_with_its_size():
    found = list(drifts(lambda _: np.log(0.8) * TIME / 300))
    assert Counter(drift.verdict for drift in found)["trend"] >= 95
    assert np.median([drift.change for drift in found]) == pytest.approx(-0.2, abs=0.015)


def test_block_effects_are_shifts_and_not_a_trend():
    verdicts = Counter(d.verdict for d in drifts(lambda rng: rng.normal(0, 0.1, 3)[BLOCK]))
    assert verdicts["trend"] <= 4 and verdicts["shifts"] >= 85


def test_configurations_measured_one_after_another_cannot_show_drift():
    group = np.repeat(range(10), 30)
    assert find_drift(Groups(TIME + 1, group, 10), TIME) is None
