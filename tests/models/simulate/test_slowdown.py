import numpy as np
import pytest
from support.noise import interval_times, random_trace

from varimap.models.noise.intervals import Kind, kinds_of
from varimap.models.noise.order_statistic import expected_delays
from varimap.models.noise.profiles import PROFILES
from varimap.models.noise.timeline import delays, timeline
from varimap.models.noise.trace import Trace
from varimap.models.simulate import extreme_values
from varimap.models.simulate.slowdown import predict

RNG = np.random.default_rng


def kind(*work):
    return Kind(1, np.array(work))


@pytest.mark.parametrize("work", [[1e-5], [3e-3], [0.5], [3e-3, 2.9e-3]])
def test_the_order_statistic_is_the_mean_of_sampled_maxima(work):
    trace = random_trace(1)
    line, starts = timeline(trace), RNG(2).random(64 * 8000) * trace.span
    ends = delays(line, starts, work[0]).reshape(-1, 64) + np.resize(work, 64)
    exact = expected_delays(line, [kind(*work)], [64], RNG(3))[0, 0]
    assert exact == pytest.approx(ends.max(axis=1).mean() - work[0], rel=0.03)


def test_work_of_a_whole_period_meets_exactly_one_detour():
    line = timeline(Trace(np.arange(10) * 0.1, np.full(10, 0.01), 1.0))
    found = expected_delays(line, [kind(0.09)], [1, 10**9], RNG(0))[0]
    assert found == pytest.approx([0.0095, 0.01], rel=0.005)


@pytest.mark.parametrize("work", [1e-4, 1e-2, 1.0])
@pytest.mark.parametrize("name", ["gaussian", "checkpoint", "redsky"])
def test_the_answer_matches_direct_simulation(name, work):
    trace = PROFILES[name].trace(RNG(1))
    direct = interval_times(trace, work, RNG(2).random(16384) * trace.span, 100).mean() / work
    (found,) = predict(timeline(trace), np.array([[work]]), [16384], seed=3)
    assert found.best.slowdown == pytest.approx(direct, rel=0.05)
    assert found.best.slowdown - 1 == pytest.approx(direct - 1, rel=0.2)
    assert found.best.lower <= found.best.slowdown <= found.best.upper


def test_simulation_takes_over_where_detours_outlast_intervals():
    line = timeline(PROFILES["checkpoint"].trace(RNG(1)))
    (found,) = predict(line, np.array([[1e-4]]), [512], seed=1)
    assert found.method == "simulation" and found.order_statistic.slowdown > 5000
    assert found.best.slowdown == pytest.approx(73, rel=0.1)


def test_kinds_keep_the_jobs_length():
    work = RNG(1).lognormal(-6, 3, (500, 4))
    kinds = kinds_of(work)
    assert len(kinds) <= 12
    assert sum(k.count * k.length for k in kinds) == pytest.approx(work.max(axis=1).sum())


def test_the_gev_and_hybrid_models_follow_gaussian_noise():
    line = timeline(PROFILES["gaussian"].trace(RNG(1)))
    truth = 0.03 + expected_delays(line, [kind(0.03)], [16384], RNG(2))[0, 0]
    (model,) = extreme_values.fit_intervals(line, [kind(0.03)], 16384, RNG(3), [512], 0)
    assert model.length(16384) == pytest.approx(truth, rel=0.03)
    assert model.length(16384, exact=True) == pytest.approx(truth, rel=0.03)
    assert np.isnan(model.length(100))
    hybrid = extreme_values.NoiseProfile(line, 512, RNG(4)).slowdown(0.03, 16384)
    assert hybrid == pytest.approx(truth / 0.03, rel=0.15)


def test_a_failed_test_enlarges_the_block_and_then_smooths_all_shorter_intervals():
    line = timeline(PROFILES["checkpoint"].trace(RNG(1)))
    models = extreme_values.fit_intervals(line, [kind(1e-3), kind(7.0)], 16384, RNG(2), [8, 16])
    assert [(m.block_size, m.smoothed) for m in models] == [(16, True), (16, True)]


def test_emma_is_right_when_its_family_is():
    work = 1 + RNG(1).exponential(2, 20_000)
    quiet = timeline(Trace([], [], 1.0))
    lengths = extreme_values.assumed_families(quiet, Kind(1, np.sort(work)), [1000], RNG(2))
    assert lengths["exponential"][0] == pytest.approx(
        1 + 2 * np.sum(1 / np.arange(1, 1001)), rel=0.02
    )
