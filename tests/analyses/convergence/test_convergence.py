import numpy as np
import pandas as pd
import pytest
from support.analyses import analyse, reloaded, runs_table

from varimap.errors import InputError
from varimap.study.fields import Metric


def table(levels=range(1, 13), runs=60, block_effect=0.0):
    """Normal runs whose coefficient of variation is 5% times x."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": np.repeat(levels, runs)})
    frame["block"] = np.arange(len(frame)) % 4
    noise = random.normal(size=len(frame)) + block_effect * frame["block"]
    frame = frame.assign(y=100 * (1 + 0.05 * frame["x"] * noise), seconds=2.0 * frame["x"])
    return runs_table(frame, ["x"], {"y": Metric(), "seconds": Metric(unit="s")})


@pytest.fixture(scope="module")
def result():
    return analyse(table(), method="convergence", precision="2%")


def test_runs_and_time_to_a_precision_match_the_textbook(result):
    marks = result.tables["marks"].query("kind == 'precision' and statistic == 'mean'")
    runs = table().frame.groupby("x")["y"]
    expected = (1.645 * runs.std() / runs.mean() / 0.02) ** 2
    assert list(marks["runs"]) == pytest.approx(list(expected), rel=0.15)
    assert list(marks["seconds"]) == list(marks["runs"] * 2 * marks["x"])
    assert list(marks["extrapolated"]) == list(marks["runs"] > 60)
    assert not result.warnings
    assert list(result.figures) == ["running", "convergence"]


def test_unmeasured_settings_get_runs_and_time(result):
    answers = result.predict(pd.DataFrame({"x": [6.5, 40]}))
    inside = answers.iloc[0]
    assert inside["lower"] < (1.645 * 0.05 * 6.5 / 0.02) ** 2 < inside["upper"]
    assert inside["std_prediction"] == pytest.approx((1.645 / 0.02) ** 2 / 2, rel=0.3)
    assert inside["seconds_per_run"] == pytest.approx(13, rel=0.05)
    assert list(answers["extrapolated"]) == [False, True]


def test_a_saved_model_has_the_same_bands_and_predictions(result, tmp_path):
    saved, points = reloaded(result, tmp_path), {"x": [6.5, 40]}
    pd.testing.assert_frame_equal(saved.predict(points), result.predict(points))
    np.testing.assert_array_equal(saved.model.restored.errors(1), result.model.errors(1))


def test_a_predicted_band_never_saw_its_own_runs():
    runs = table()
    runs.frame.loc[runs.frame["x"] == 6, "y"] *= 10
    result = analyse(runs, method="convergence", model="delaunay")
    at = "x == 6 and statistic == 'mean' and runs == 60"
    assert result.tables["bands"].query(at)["lower"].item() > 800
    assert result.tables["predicted_bands"].query(at)["upper"].item() < 130


def test_one_configuration_converges_but_predicts_nothing_and_blocks_are_noticed():
    result = analyse(table([3], block_effect=2), method="convergence")
    assert result.status == "ok"
    assert [warning[:17] for warning in result.warnings] == ["The blocks differ"]
    with pytest.raises(InputError, match="too few configurations"):
        result.predict(pd.DataFrame({"x": [1]}))


def test_an_experiment_needs_no_factors():
    frame = pd.DataFrame({"y": np.random.default_rng(0).normal(100, 20, 400)})
    result = analyse(runs_table(frame, [], {"y": Metric()}), method="convergence")
    needed = (
        result.tables["marks"].query("kind == 'precision' and statistic == 'mean'")["runs"].item()
    )
    assert needed == pytest.approx((1.645 * 0.2 / 0.05) ** 2, rel=0.15)
    assert f"takes {needed:.0f} runs." in result.findings[0]


@pytest.mark.parametrize(("runs", "why"), [(table(runs=5), "8 runs or more"), (table([0]), "same")])
def test_too_little_gives_a_sentence(runs, why):
    result = analyse(runs, method="convergence")
    assert result.status == "skipped" and why in result.warnings[0]
