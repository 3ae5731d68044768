import numpy as np
import pytest
from support.noise import random_trace

from varimap.models.noise.mending import mended
from varimap.models.noise.periods import harmonic_with, periodic_parts
from varimap.models.noise.profiles import PROFILES


@pytest.mark.parametrize(
    ("name", "overhead", "period"),
    [
        ("gaussian", 0.0334, 3),
        ("checkpoint", 1 / 120, 120),
        ("predata", 0.0244, 5),
        ("bonds", 0.028, 5),
    ],
)
def test_profiles_have_their_published_overhead_and_period(name, overhead, period):
    trace = PROFILES[name].trace(np.random.default_rng(1))
    assert trace.overhead == pytest.approx(overhead, rel=0.01)
    assert periodic_parts(trace)[0].period == pytest.approx(period, rel=0.01)


@pytest.mark.parametrize("count", [8, 30, 300, 5000])
def test_random_noise_has_no_period(count):
    assert not any(periodic_parts(random_trace(seed, count)) for seed in range(15))


def test_a_tick_and_a_daemon_are_found_among_random_detours():
    rng = np.random.default_rng(1)
    starts = np.r_[np.arange(0, 20, 0.004), np.arange(0.301, 20, 1.5), rng.random(4000) * 20]
    durations = np.r_[rng.normal(5e-6, 3e-7, 5000), [1e-3] * 14, rng.exponential(4e-6, 4000)]
    parts = periodic_parts(mended(starts, durations, 20).trace)
    assert [part.period for part in parts[:2]] == pytest.approx([0.004, 1.5], rel=0.01)
    assert harmonic_with(0.008, parts) is parts[0] and harmonic_with(0.5, parts) is parts[1]
    assert harmonic_with(0.0053, parts) is None
