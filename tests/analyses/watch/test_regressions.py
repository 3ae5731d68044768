"""What `varimap check` says of synthetic histories. Its rates are in `perf/hostile/watching.py`."""

import numpy as np
import pytest
from hostile.watching import checked, nights


def steady(count, runs=24):
    return nights(np.random.default_rng(0), count, runs=runs, between=0.005)


@pytest.mark.parametrize(("times", "state"), [(1.3, "skipped"), (3, "failed")])
def test_the_third_night_tells_only_a_large_slowdown(times, state):
    [case] = checked(steady(3) * np.array([1, 1.1, times])[:, None, None])
    assert case.state == state
    assert case.message.startswith("cannot tell yet") == (state == "skipped")


def test_a_rate_of_fixed_work_is_judged_by_its_total_time():
    costs = np.full((12, 1, 24), 1 / 100)
    costs[-1] = np.where(np.arange(24) < 3, 1 / 12, 1 / 140)
    [case] = checked(costs, fixed="work")
    total = 24 / (3 / 12 + 21 / 140)
    assert case.message.startswith(f"worse by {1 - total / 100:.0%} over all its runs: 3 of 24")
    assert checked(costs, fixed="duration")[0].state == "passed"


def test_a_slower_usual_run_is_no_alarm_where_the_slow_ones_have_gone():
    costs = steady(12)
    costs[:-1] *= np.where(np.arange(24) < 3, 8, 0.7)
    assert checked(costs)[0].message.startswith("no worse over all its runs")


def test_a_hang_in_the_past_hides_no_slowdown():
    costs = steady(12)
    costs[4, 0, 0] *= 1000
    costs[-1] *= 1.3
    assert checked(costs)[0].message.startswith("worse by")


def test_more_timeouts_are_an_alarm_though_the_rest_is_faster():
    costs, late = steady(12), np.zeros((12, 1, 24), dtype=bool)
    costs[-1] *= 0.85
    late[-1, 0, :6] = True
    [case] = checked(costs, late)
    assert case.state == "failed" and "timed out in 6 of 24 runs, against 0 of 264" in case.message


def test_a_creep_is_an_alarm_and_an_old_step_is_none():
    night = np.arange(30)[:, None, None]
    [case] = checked(steady(30) * 1.004**night)
    assert case.message.startswith("worse little by little over 30 campaigns")
    assert checked(steady(30) * (1 + 0.12 * (night >= 15)))[0].state == "passed"
    assert checked(steady(30) * 0.996**night)[0].state == "passed"


def test_a_level_that_wanders_gets_a_wider_limit_than_the_same_nights_in_any_order():
    swing = 1 + 0.04 * np.sin(np.arange(30) / 2.5)
    shuffled = np.random.default_rng(0).permutation(swing)

    def state(earlier, last):
        return checked(steady(31) * np.r_[earlier, last][:, None, None])[0].state

    assert (state(shuffled, 1.095), state(swing, 1.095)) == ("failed", "passed")
    assert state(swing, 1.2) == "failed"
