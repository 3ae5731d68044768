import numpy as np
import pandas as pd
import pytest
from support import sessions
from support.analyses import analyse, checked
from support.noise import interval_times, noisy, random_trace, with_trace

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.running import run_analysis
from varimap.run.checking import default_analyses

TRACE = random_trace(1, count=1000)


def alone(tables=None, **settings):
    analysis = find_analysis({"method": "interference", **settings})
    result = checked(run_analysis(Inputs(analysis, tables or {}, 1)))
    assert result.status == "ok", result.warnings
    return result.tables["slowdown"], result


def test_a_trace_is_described():
    tasks = np.where(TRACE.durations > 5e-5, "backup", "tick")
    result = analyse(noisy(TRACE, task=tasks), method="noise")
    row = result.tables["noise"].iloc[0]
    assert row["overhead"] == pytest.approx(row["mean_duration"] / row["mean_interarrival"])
    assert row["max_duration"] == TRACE.durations.max()
    assert "blame: backup" in result.findings[0] and not result.synthetic
    assert list(result.figures) == ["detours", "durations", "tasks"]


def test_slowdowns_are_given_only_for_intervals_that_the_trace_can_hold():
    settings = {"method": "interference", "intervals": ["2ms", "1s"], "ranks": 1024}
    result = analyse(noisy(TRACE), **settings)
    (row,) = result.tables["slowdown"].itertuples()
    offsets = np.random.default_rng(1).random(1024) * TRACE.span
    direct = interval_times(TRACE, 2e-3, offsets, 500).mean() / 2e-3
    assert (row.interval, row.ranks) == (2e-3, 1024) and row.lower <= row.slowdown <= row.upper
    assert row.slowdown == pytest.approx(direct, rel=0.03) and row.extrapolated
    assert any("too short for intervals of 1 s" in each for each in result.warnings)
    result = analyse(noisy(TRACE), method="interference", intervals="1min")
    assert result.status == "skipped" and "too short" in result.warnings[0]


def test_profiles_need_no_experiment_and_are_marked():
    shared = {"kind": "analytics", "space_shared": 16}
    table, result = alone(profile=["analytics", shared], intervals="1s", ranks="1e5")
    assert table["slowdown"].tolist() == pytest.approx([1.1, 16 / 15], rel=1e-3)
    assert result.synthetic and any("harmonic" in each for each in result.warnings)
    assert "100,000 ranks" in result.findings[0]


def test_gang_scheduling_costs_only_the_overhead():
    table, _ = alone(profile="predata", intervals="3ms", ranks=4096, skew=0)
    assert table["slowdown"].item() == pytest.approx(1 / (1 - 0.0244), rel=1e-3)
    assert table["method"].item() == "simulation"


def test_an_applications_intervals_are_summed():
    work = pd.DataFrame({"rank": 0, "interval": range(40), "duration": [0.003, 0.2] * 20})
    tables = {"app": with_trace("intervals", work)}
    table, _ = alone(tables, profile="analytics", application="app", ranks=16384)
    assert table["slowdown"].item() == pytest.approx(1 + 0.2 / 0.203, rel=0.01)


def test_an_imported_trace_gets_only_the_noise_analyses():
    assert list(default_analyses({"e": noisy(TRACE).schema})) == ["e-noise", "e-interference"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("profile: gausian", "did you mean 'gaussian'"),
        ("profile: {duration: 1ms}", "needs `duration` and `period`"),
        ("profile: {duration: 2s, period: 1s}", "90%"),
        ("profile: checkpoint, ranks: 0", "ranks"),
        ("profile: checkpoint, application: e", "records no intervals"),
        ("ranks: 8", "no noise trace"),
    ],
)
def test_bad_settings_are_refused_before_anything_runs(tmp_path, settings, cause):
    experiments = "experiments: {e: {command: 'true'}}"
    study = f"name: s\n{experiments}\nanalyses: {{a: {{method: interference, {settings}}}}}"
    assert cause in sessions.refusal(tmp_path, study)
