"""Maps, models and counts of runs, where runs are bad, rare or alike. All are synthetic."""

import numpy as np
import pandas as pd
import pytest
from hostile.base import analysed, table
from support.analyses import reloaded

from varimap.analyses.convergence.bands import rare_run_effects
from varimap.analyses.variability_map.model import NAMES, MapModel
from varimap.models.stats.design_effect import design_effect
from varimap.models.stats.groups import Groups
from varimap.tables.runs import Factor


@pytest.fixture
def hanging():
    """Runs of a second. At x = 32, a quarter of them are ended after 9 s."""
    frame = pd.DataFrame({"x": np.repeat(2 ** np.arange(6), 40), "turn": np.arange(240) % 40})
    time = pd.Series(np.random.default_rng(0).lognormal(0, 0.03, len(frame)))
    late = frame.eval("x == 32 and turn % 4 == 0")
    frame = frame.assign(status=np.where(late, "timeout", "ok"), seconds=time.mask(late, 9))
    return table(frame.assign(time=time.mask(late)), ["x"], {"time": {"better": "lower"}})


def test_a_map_counts_a_timeout_at_its_limit_and_predicts_the_risk(hanging, tmp_path):
    result = analysed(hanging, method="variability_map", statistic="mean")
    assert result.tables["map"]["measured"].tolist() == pytest.approx([1] * 5 + [3], rel=0.02)
    for each in (result, reloaded(result, tmp_path)):
        assert each.predict({"x": [3, 30]})["failure_risk"].tolist() == [0, 0.25]
    assert "at x = 32, it timed out in 10 of 40" in result.findings[0]


def test_a_run_that_never_finishes_is_slower_than_any_limit(hanging):
    result = analysed(hanging, method="distribution_map", slower_than=100)
    chances = result.tables["map"]["chance_slower"]
    assert chances.tolist() == pytest.approx([0] * 5 + [0.25], abs=0.02)


def test_a_quantile_that_lies_among_the_timeouts_gets_no_count(hanging):
    result = analysed(hanging, method="sample_size", where="x >= 16")
    found = result.tables["sample_size"]
    assert found["runs_needed"].isna().tolist() == [False, True]
    assert found["verdict"].iloc[-1] == "bad runs"


def test_the_time_to_a_precision_includes_the_timeouts(hanging):
    result = analysed(hanging, method="convergence", where="x >= 16")
    marks = result.tables["marks"].query("kind == 'precision' and statistic == 'mean'")
    assert list(marks["seconds"] / marks["runs"]) == pytest.approx([1, 4], rel=0.02)


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("between", [0, 1])
def test_runs_that_share_a_level_are_worth_what_kish_says(between, labelled):
    random, block = np.random.default_rng(0), np.arange(200 * 80) // 10
    values = random.normal(size=len(block)) + between * random.normal(size=block[-1] + 1)[block]
    groups = Groups(values, block // 8, 200, block % 8 if labelled else None)
    kish = 1 + (10 - 1) * between / (1 + between)
    assert np.median(design_effect(groups)) == pytest.approx(kish, rel=0.12)


def test_a_configuration_that_missed_the_rare_slow_runs_still_plans_for_them():
    random, group = np.random.default_rng(0), np.arange(40 * 30) // 30
    steady, slow = random.normal(1, 0.02, len(group)), random.random(len(group)) < 0.03
    assert (rare_run_effects(Groups(steady, group, 40), "lower") == 1).all()
    groups = Groups(steady + 2 * slow, group, 40)
    planned = (groups.std**2 * rare_run_effects(groups, "lower")[:, 0])[groups.total(slow) == 0]
    assert (planned / (0.03 * 0.97 * 2**2)).tolist() == pytest.approx([1.5] * len(planned), abs=0.6)


@pytest.mark.parametrize("kind", NAMES)
def test_no_map_gives_a_negative_bound_to_what_cannot_be_negative(kind):
    points, values = pd.DataFrame({"x": np.arange(1, 9)}), np.array([90, 80, 40, 50, 9, 20, 1, 0.0])
    model = MapModel(points, {"x": Factor()}, values, kind, 0)
    found = model.predict(pd.DataFrame({"x": [7.5, 12]}))
    assert (found["lower"] >= 0).all()
    assert found["prediction"].between(found["lower"], found["upper"]).all()
