"""`find_changes`, on synthetic series and on real ones."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from support import shared_data

from varimap import find_changes
from varimap.models.changes.evidence import strongest
from varimap.models.changes.latest import Terms, judge
from varimap.models.changes.many import changes_in_many


def noisy(levels, lengths, noise=0.02, seed=0):
    means = np.repeat(levels, lengths)
    return means * np.random.default_rng(seed).lognormal(0, noise, len(means))


@pytest.mark.parametrize(
    ("levels", "lengths"),
    [
        ([1, 2], [3, 3]),
        ([1, 0.7], [8, 4]),
        ([1, 0.7], [200, 3]),
        ([1, 0.7, 1], [150, 10, 150]),
        ([1, 2, 3, 4], [20] * 4),
        ([1, 2] * 6, [15] * 12),
        ([-5, 5], [30, 30]),
    ],
)
@pytest.mark.parametrize("noise", [0, 0.02])
def test_clear_steps_are_placed_exactly(levels, lengths, noise):
    assert find_changes(noisy(levels, lengths, noise)) == np.cumsum(lengths)[:-1].tolist()


@pytest.mark.parametrize("dip", [[40], [40, 41], [40, 41, 42, 43], [0], [98, 99]])
def test_a_dip_is_no_step(dip):
    values = noisy([1], [100])
    values[dip] *= 0.1
    assert find_changes(values) == []


def test_gaps_and_odd_input():
    values = noisy([1, 2], [20, 20])
    values[[3, 20]] = np.nan, np.inf
    assert find_changes(pd.Series(values, index=range(100, 140))) == [21]
    assert [find_changes(each) for each in ([], [1], [1, 9], [4] * 50, [np.nan] * 9)] == [[]] * 5
    with pytest.raises(ValueError, match="one series"):
        find_changes([[1, 2], [3, 4]])


@pytest.mark.parametrize("size", [7, 12, 100])
def test_the_stated_chance_bounds_the_simulated_one(size):
    series = np.random.default_rng(size).standard_t(3, (500, size))
    assert np.mean([strongest(values).chance <= 0.02 for values in series]) <= 0.03


def test_slow_noise_seldom_passes_for_a_step():
    series = lfilter([1], [1, -0.5], np.random.default_rng(0).normal(size=(40, 200)))
    assert np.mean([bool(find_changes(values)) for values in series]) <= 0.05


def test_a_sudden_jump_in_noise_that_wanders_is_a_step():
    series = lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=(20, 100)))
    jumped = series + 9 * (np.arange(100) >= 50) - 100
    assert np.mean([50 in find_changes(values) for values in jumped]) >= 0.9


def test_many_steady_series_give_no_change_and_do_not_hide_one():
    series = [noisy([1], [40], 0.1, seed) for seed in range(300)] + [noisy([1, 2], [20, 20], 0.1)]
    found = changes_in_many(series, [np.full(40, np.nan)] * 301, 0.02)
    assert [each.steps for each in found] == [[]] * 300 + [[20]]


def test_the_steps_on_cori_are_found():
    table = pd.read_csv(shared_data("tokio/daily_bandwidth.csv.gz")).sort_values("time")
    writes = table.query("system == 'cori' and app == 'hacc_io_write'")
    assert len(writes)
    for _, rows in writes.groupby("ranks"):
        fell, rose = rows["time"].iloc[find_changes(rows["bandwidth"])].str[:10]
        assert "2017-03-21" <= fell <= "2017-03-25"
        assert "2017-08-08" <= rose <= "2017-08-11"


@pytest.mark.parametrize(("nights", "most"), [(3, 0.01), (6, 0.01), (20, 0.02)])
def test_the_usual_spread_between_campaigns_raises_few_alarms(nights, most):
    # Campaigns scatter by 10%, though each one alone looks precise to 1%.
    series = np.random.default_rng(0).normal(0, 0.1, (600, nights))
    alarms = [
        judge(values, np.full(nights, 1e-4), Terms(0.01), 0.05).streak > 0 for values in series
    ]
    assert np.mean(alarms) <= most


def test_a_slowdown_is_reported_for_a_week_and_then_the_next_one_is():
    values = np.log(noisy([1, 1.3, 1.7], [10, 12, 1], 0.01))
    streaks = [judge(values[:n], np.full(n, 1e-4), Terms(0.01), 0.05).streak for n in range(1, 24)]
    assert streaks == [0] * 10 + [1, 2, 3, 4, 5, 6, 7] + [0] * 5 + [1]
