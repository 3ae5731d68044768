import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.analyses import analyse, reloaded, runs_table

from varimap.analyses.distribution_map.analysis import DistributionMapAnalysis
from varimap.analyses.distribution_map.checks import ks_distance
from varimap.analyses.distribution_map.model import Slower
from varimap.errors import InputError
from varimap.study.fields import Metric


def table(better="lower", sizes=range(1, 13), runs=40, unit="s"):
    """Lognormal runs with the median 10 n, or twice that on the slow disk."""
    index = pd.MultiIndex.from_product([sizes, ["fast", "slow"], range(runs)])
    frame = index.to_frame(index=False, name=["n", "disk", "replicate"])
    noise = np.random.default_rng(0).lognormal(0, 0.2, len(frame))
    frame["time"] = 10 * frame["n"] * np.where(frame["disk"] == "slow", 2, 1) * noise
    return runs_table(frame, ["n", "disk"], {"time": Metric(unit=unit, better=better)})


@pytest.fixture(scope="module")
def result():
    return analyse(table(), method="distribution_map", slower_than="1min")


def test_a_saved_map_gives_quantiles_and_the_chance_of_a_slow_run(result, tmp_path):
    saved, points = (
        reloaded(result, tmp_path),
        {"n": [5.5, 5.5, 100], "disk": ["fast", "slow", "fast"]},
    )
    assert {path.suffix for path in (tmp_path / ".data").iterdir()} == {".json", ".parquet"}
    answers = saved.predict(points)
    pd.testing.assert_frame_equal(answers, result.predict(points))
    columns = "prediction lower upper q0.1 q0.25 q0.75 q0.9 chance_slower extrapolated"
    assert list(answers)[2:] == columns.split()
    true = stats.lognorm(0.2, scale=[55, 110])
    for column, level in {"lower": 0.05, "prediction": 0.5, "q0.9": 0.9}.items():
        assert list(answers[column][:2]) == pytest.approx(true.ppf(level), rel=0.08)
    assert list(answers["chance_slower"][:2]) == pytest.approx(true.sf(60), abs=0.08)
    assert list(answers["extrapolated"]) == [False, False, True]
    other = saved.predict(points, slower_than="110s")
    assert list(other["chance_slower"][:2]) == pytest.approx(true.sf(110), abs=0.08)
    with pytest.raises(InputError, match="'5MiB' is not a time"):
        saved.predict(points, slower_than="5MiB")
    with pytest.raises(InputError, match="does not take `faster_than`"):
        saved.predict(points, faster_than="1s")


def test_slower_follows_the_metrics_direction():
    analysis = DistributionMapAnalysis(method="distribution_map", slower_than="1min")
    model = type("Model", (), {"predict_cdf": lambda _, X, limit: np.full((1, 1), 0.2)})()
    assert Slower(1, "lower").chance(model, None) == 0.8
    assert Slower(1, "higher").chance(model, None) == 0.2
    assert Slower(1, "higher").holds(np.array([0, 1, 2])).tolist() == [True, False, False]
    assert analysis.slower(table("higher").schema) == Slower(60, "higher")
    with pytest.raises(InputError, match="Give the metric 'time' a `better`"):
        analysis.slower(table(None).schema)


def test_the_report_rests_on_held_out_configurations(result):
    held_out, calibration = result.tables["held_out"], result.tables["calibration"]
    assert len(held_out) == 24
    assert not np.isin(held_out["prediction"], result.tables["map"]["prediction"]).any()
    assert held_out["ks"].mean() < held_out["ks_nearest"].mean()
    assert (calibration["quantile"] - calibration["share_below"]).abs().max() < 0.06
    assert f"distance of {held_out['ks'].mean():.2f}" in result.findings[0]
    assert "time above 60 s" in result.findings[1]
    assert not result.warnings


def test_the_distance_is_scipys_even_with_ties():
    first, second = np.sort(np.random.default_rng(0).integers(0, 9, (2, 30)))
    assert ks_distance(first, second) == pytest.approx(stats.ks_2samp(first, second).statistic)


@pytest.mark.parametrize(
    ("runs", "why"), [(table(sizes=[1, 2]), "5 configurations"), (table(runs=2), "3 runs")]
)
def test_too_little_gives_a_sentence(runs, why):
    result = analyse(runs, method="distribution_map")
    assert result.status == "skipped" and why in result.warnings[0]
