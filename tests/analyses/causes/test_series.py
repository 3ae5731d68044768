"""`series`, from a real program's output and from synthetic steps."""

import numpy as np
import pytest
from support.analyses import analyse
from support.sessions import measure

from varimap.models.causes import steps


def noisy(profile, seed=0):
    return list(profile * np.random.default_rng(seed).lognormal(0, 0.03, (8, len(profile))))


def test_a_warm_up_a_drift_and_stalls_are_told_apart():
    step = np.arange(120)
    runs = noisy((1 + step / 500) * np.where(step < 5, 2, 1) + (step % 11 == 7))
    assert steps.warm_up(runs) == 5
    later = [run[5:] for run in runs]
    assert steps.drift(later).change == pytest.approx(
        (1 + 100.5 / 500) / (1 + 24 / 500) - 1, abs=0.02
    )
    assert steps.stalls(later) == pytest.approx((11, 1), abs=0.1)


def test_a_steady_fall_is_no_warm_up():
    assert steps.warm_up(noisy(np.linspace(2, 1, 90))) == 0


def test_a_timers_stalls_are_found_wherever_they_begin():
    runs = noisy(np.ones(300))
    for number, run in enumerate(runs):
        run[np.arange(number, 299, 23.5).astype(int)] += 1
    assert steps.stalls(runs).period in (23, 24)


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.3])
def test_stalls_at_random_have_no_period(rate):
    for seed in range(20):
        extra = np.random.default_rng(seed).random((8, 100)) < rate
        runs = list(np.array(noisy(np.ones(100), seed)) + extra)
        assert steps.stalls(runs) is None


def test_the_phase_that_holds_the_variance_is_named(tmp_path):
    experiment = {
        "command": "for i in 5 1 1 1 1 1 1 1 1; do echo solve $i us; done; "
        "t=0.$((VARIMAP_REPLICATE % 2 * 3))1; sleep $t; echo write $t s",
        "series": {"step": r"^(\w+) (.+)$", "absent": r"^none (\d+)"},
        "repeat": {"runs": 8, "blocks": 1},
    }
    table = measure(tmp_path, experiment)
    assert "series 'absent': the pattern" in table.schema.warnings[-1]
    result = analyse(table, method="series")
    top = result.tables["phases"].iloc[0]
    assert (top["phase"], top["mean"]) == ("write", pytest.approx(0.16))
    assert top["share"] > 0.7
    assert result.tables["patterns"][["warm_up_steps", "warm_up_cost"]].to_numpy() == pytest.approx(
        np.array([[1, 4e-6]])
    )
