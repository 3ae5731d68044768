import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import shared_data

from varimap.models.stats.blocks import Blocks
from varimap.models.stats.groups import Groups
from varimap.models.stats.intervals import Intervals

pytestmark = pytest.mark.filterwarnings("error")


def grouped(rows, block=None):
    count, runs = np.shape(rows)
    blocks = None if block is None else np.tile(block, count)
    return Groups(np.ravel(rows), np.repeat(np.arange(count), runs), count, blocks)


def coverage(groups, population):
    intervals, mean, std = Intervals(groups), population.mean(-1), population.std(-1)
    cases = {
        "mean": (intervals.mean(), mean),
        "std": (intervals.std(), std),
        "cv": (intervals.cv(), std / mean),
        "median": (intervals.quantile(0.5), np.median(population, -1)),
        "quartile": (intervals.quantile(0.75), np.quantile(population, 0.75, -1)),
    }
    return {name: np.mean((low <= x) & (x <= high)) for name, ((low, high), x) in cases.items()}


def test_statistics_match_pandas_on_ragged_groups_with_gaps():
    rng = np.random.default_rng(0)
    values, group = 1e9 + rng.random(300), rng.integers(80, size=300)
    values[::17] = np.nan
    groups, oracle = Groups(values, group, 90), pd.Series(values - 1e9).groupby(group)
    for ours, theirs in [
        (groups.mean - 1e9, oracle.mean()),
        (groups.std, oracle.std()),
        (groups.quantile(0.9) - 1e9, oracle.quantile(0.9)),
    ]:
        np.testing.assert_allclose(ours, theirs.reindex(range(90)), atol=1e-6)


def test_independent_runs_get_the_textbook_intervals():
    x = np.random.default_rng(1).normal(size=40)
    intervals = Intervals(grouped([x]), independent=True)
    assert np.ravel(intervals.mean()) == pytest.approx(
        stats.ttest_1samp(x, 0).confidence_interval()
    )
    for level in (0.5, 0.25):
        expected = stats.quantile_test(x, p=level).confidence_interval()
        assert np.ravel(intervals.quantile(level)) == pytest.approx(expected)


def test_a_block_effect_gives_students_interval_on_the_block_means():
    x = np.random.default_rng(2).normal(size=(3, 10)) + np.array([[0], [5], [9]])
    ours = Intervals(grouped([x.ravel()], np.repeat(range(3), 10))).mean()
    assert np.ravel(ours) == pytest.approx(stats.ttest_1samp(x.mean(1), 0).confidence_interval())


def test_the_jackknife_matches_leaving_blocks_out_by_hand():
    x, block = np.random.default_rng(3).lognormal(size=12), np.repeat(range(4), [5, 4, 2, 1])
    changes = [np.log(stats.variation(x[block != b], ddof=1)) for b in range(4)]
    expected = 3 / 4 * np.sum((changes - np.log(stats.variation(x, ddof=1))) ** 2)
    ours = Blocks(grouped([x], block)).variance_of_log_spread(relative=True)
    assert ours == pytest.approx([expected])


@pytest.mark.parametrize("sizes", [[10, 10, 10], [15, 15], [30, 5, 2], [10] * 10])
@pytest.mark.parametrize("block_effect", [0, 0.5, 2])
def test_intervals_cover_with_blocks(sizes, block_effect):
    rng, block = np.random.default_rng(4), np.repeat(range(len(sizes)), sizes)
    effects = block_effect * rng.normal(size=(1500, len(sizes)))[:, block]
    population = stats.norm.ppf(np.arange(0.5, 20000) / 20000, 100, np.hypot(1, block_effect))
    held = coverage(grouped(rng.normal(100 + effects), block), population)
    assert min(held.values()) >= 0.925, held
    assert held["mean"] < 0.97 or block_effect < 2 or sizes[-1] == 2


def test_intervals_hold_on_real_runs_with_and_without_blocks():
    table = pd.read_csv(shared_data("varsys/initial_writers_10200.csv.gz"))
    runs, rng = np.tile(table.to_numpy()[:, 4:], (20, 1)), np.random.default_rng(5)

    def held(blocks, size):
        shape = (len(runs), blocks, 1)
        picks = 600 * rng.integers(17, size=shape) + rng.integers(600 - size, size=shape)
        sample = np.take_along_axis(runs, (picks + np.arange(size)).reshape(len(runs), -1), 1)
        block = np.repeat(range(blocks), size) if blocks > 1 else None
        return coverage(grouped(sample, block), runs)

    assert held(1, 40)["mean"] > 0.9
    assert min(held(4, 10).values()) > 0.93


@pytest.mark.parametrize(
    ("runs", "block"),
    [([3.0], None), ([0.1] * 30, None), ([np.nan] * 3, [0, 1, 2])],
    ids=["one run", "equal runs", "no values"],
)
def test_an_interval_without_support_is_empty(runs, block):
    intervals = Intervals(grouped([runs], block))
    every = [intervals.mean(), intervals.std(), intervals.cv(), intervals.quantile(0.5)]
    assert np.isnan(every).all()


def test_a_far_quantile_of_few_runs_is_bounded_on_one_side_only():
    lower, upper = Intervals(grouped([range(30)])).quantile(0.95)
    assert np.isfinite(lower) and np.isnan(upper)


def test_one_block_is_one_stretch_of_time_and_sorted_runs_show_no_wander():
    x = np.random.default_rng(6).normal(size=40)
    textbook = np.ptp(stats.ttest_1samp(x, 0).confidence_interval())
    alone, in_a_block, ordered = (
        np.ptp(Intervals(each).mean())
        for each in (grouped([x]), grouped([x], [7] * 40), grouped([np.sort(x)]))
    )
    assert alone == in_a_block >= ordered
    assert ordered == pytest.approx(np.hypot(textbook, 2 * 1.96 * 0.25 * x.std(ddof=1)), rel=1e-3)


def test_what_is_never_negative_gets_no_negative_bound():
    intervals = Intervals(grouped([[1, 900, 2, 3, 800, 1]], [0, 1, 0, 2, 1, 2]))
    assert intervals.mean().lower == intervals.quantile(0.5).lower == 0


def test_runs_that_tie_borrow_the_rare_runs_of_others():
    runs = np.ones((4, 20))
    runs[1:, 5] = 3
    lower, upper = Intervals(grouped(runs, np.arange(20) % 4)).mean()
    assert lower[0] == pytest.approx(1) and upper[0] > 1.1
