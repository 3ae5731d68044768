import json

import numpy as np
import pandas as pd
import pytest
from support.analyses import analyse, reloaded, runs_table

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.result import Result
from varimap.analyses.running import run_analysis
from varimap.analyses.tuning.written import WrittenExperiment
from varimap.errors import InputError

BOWL = {"method": "tuning", "tune": ["tile", "mode"], "default": {"tile": 16, "mode": "safe"}}
TIME = {"time": {"unit": "s", "better": "lower"}}


def fitted(table, **settings):
    """Without drawing the figures, which takes most of the time."""
    analysis = find_analysis(BOWL | {"experiment": "runs"} | settings)
    analysis.check({"runs": table.schema})
    return run_analysis(Inputs(analysis, {"runs": table}, 1))


def advised(table, **settings):
    return fitted(table, **settings).tables["recommendations"]


def test_it_recommends_a_best_setting_that_was_never_measured(bowl, tmp_path):
    table = bowl(lambda runs: runs.query("tile != size or mode == 'safe'"))
    result = reloaded(analyse(table, **BOWL), tmp_path)
    found = pd.read_csv(tmp_path / "recommendations.csv")
    assert found[["size", "tile", "mode"]].values.tolist() == [[n, n, "fast"] for n in (4, 16, 64)]
    assert not found["measured"].any()
    assert found["prediction"].tolist() == pytest.approx([4, 16, 64], rel=0.08)
    assert found["gain"].tolist() == pytest.approx([2, 0.5, 2], rel=0.2)
    assert (found["lower"] < found["prediction"]).all() and not found["within_noise"].any()
    assert "for 3 of 3 problems" in result.findings[0]

    asked = result.predict(pd.DataFrame({"size": [16, 1000], "tile": 64, "mode": "safe"}))
    assert asked["prediction"][0] == pytest.approx(48, rel=0.03)
    assert asked["extrapolated"].tolist() == [False, True]
    new = result.predict(pd.DataFrame({"size": [32]}))
    assert list(new)[:4] == ["size", "prediction", "lower", "upper"]
    assert new[["tile", "mode"]].values.tolist() == [[32, "fast"]]
    with pytest.raises(InputError, match="no column for 'mode'"):
        result.predict(pd.DataFrame({"size": [32], "tile": [4]}))


@pytest.mark.parametrize("spread", [0.01, np.nan])
def test_a_folder_of_the_last_release_still_predicts(bowl, tmp_path, spread):
    """It holds each value's half-width and the settings that always failed, and no tally."""
    result = fitted(bowl(lambda runs: runs.query("tile != 4 or size != 4")), learners="linear")
    result.figures.drawings.clear()
    result.save(tmp_path)
    data = tmp_path / ".data"
    values = json.loads((data / "problem.json").read_text())["stated"][0]
    problem = {"keys": {}, "seed": 1, "values": values, "reach": [spread * v for v in values]}
    (data / "problem.json").write_text(json.dumps(problem))
    (data / "tried.parquet").unlink()
    failed = pd.DataFrame({"size": 16, "tile": [256], "mode": "fast"})
    failed.to_parquet(data / "failed.parquet")

    released = Result.load(tmp_path)
    asked = released.predict({"size": [64], "tile": [64], "mode": ["fast"]}).iloc[0]
    assert asked["lower"] < 64 < asked["upper"]
    assert released.predict(failed)["failure_risk"].item() == 1
    if spread > 0:
        assert asked["prediction"] == pytest.approx(64, rel=0.03)
        assert released.predict({"size": [16, 64]})["tile"].tolist() == [16, 64]


def test_good_measurements_overrule_a_model_that_cannot_fit_them(bowl):
    found = advised(bowl(), learners="linear")
    assert found["tile"].tolist() == [4, 16, 64]
    assert found["prediction"].tolist() == pytest.approx([4, 16, 64], rel=0.03)


def test_a_goal_sets_the_direction_and_a_default_may_follow_the_problem(bowl):
    default = {"tile": "size", "mode": "fast"}
    found = advised(bowl(), metric="score", goal="max", default=default)
    assert found["gain"].tolist() == [0, 0, 0]


def test_advice_keeps_within_where_and_away_from_failures(bowl):
    def crashing(runs):
        return runs.assign(status=np.where(runs.eval("tile == 4 and size == 4"), "failed", "ok"))

    where = "time < 1e6 and (tile <= 32 and tile != 2)"
    result = fitted(bowl(crashing), where=where)
    assert result.tables["recommendations"]["tile"].tolist() == [8, 16, 32]
    assert "Every run failed in 2 configurations" in " ".join(result.warnings)


def test_one_failed_run_without_its_reported_factors_rules_nothing_out(bowl):
    table = bowl()
    table.frame.loc[0, ["status", "mode"]] = ["failed", None]
    result = fitted(table, tune="tile", default={}, learners="nearest")
    assert "Every run failed" not in " ".join(result.warnings)


def test_an_experiments_where_may_use_its_options_and_derived_values():
    keys = {"command": "x", "options": {"most": "1KiB"}, "derived": {"area": "a * b"}}
    written = WrittenExperiment(keys | {"where": "area <= most and a > 0"}, ["a", "b"])
    points = pd.DataFrame({"a": [0, 2, 4, 1], "b": [1, 512, 512, 3]})
    assert written.allows(points, None).tolist() == [False, True, False, True]
    assert written.allows(points, "b > 3 and time < 5").tolist() == [False, True, False, False]
    assert written.allows(points, "b > 3 and a or time < 5").sum() == 2


def test_settings_that_do_nothing_gain_nothing_beyond_the_noise(bowl):
    def flat(runs):
        return runs.assign(
            time=runs["size"] * np.random.default_rng(1).lognormal(0, 0.1, len(runs))
        )

    result = analyse(bowl(flat), method="tuning", tune=["tile", "mode"])
    assert result.tables["recommendations"]["within_noise"].all()
    assert "for 0 of 3 problems" in result.findings[0]
    assert "over the first level, tile = 2, mode = fast" in " ".join(result.warnings)


def test_a_vast_space_with_no_problem_factor_is_sampled():
    frame = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (25, 4)), columns=list("abcd"))
    table = runs_table(frame.assign(time=-frame.sum(axis=1)), list("abcd"), TIME)
    settings = {"tune": list("abcd"), "default": {}, "learners": "linear"}
    result = analyse(table, method="tuning", **settings)
    [best] = result.tables["recommendations"].to_dict("records")
    assert best["prediction"] == pytest.approx(-sum(best[name] for name in "abcd"), abs=1e-3)
    assert best["prediction"] < -frame.sum(axis=1).max()
    assert best["extrapolated"] and np.isnan(best["gain"])
    assert "390,625 combinations" in " ".join(result.warnings)


@pytest.mark.parametrize(
    ("rows", "sentence"),
    [
        ("tile == 2 * size", "'tile' changes only together with size"),
        ("tile == 4 and mode == 'fast'", "Only one setting of tile and mode"),
        ("size == 4 and tile < 9 and mode == 'fast'", "needs 4 configurations or more"),
    ],
)
def test_data_that_cannot_answer_gets_a_sentence(rows, sentence, bowl):
    result = fitted(bowl(lambda runs: runs.query(rows)))
    assert result.status == "skipped"
    assert sentence in result.warnings[0]


def test_factors_that_moved_in_step_are_not_pulled_apart():
    frame = pd.DataFrame({"ranks": [1, 2, 4, 8, 16], "threads": [16, 8, 4, 2, 1]})
    table = runs_table(frame.assign(time=[9, 7, 5, 4, 3]), list(frame), TIME)
    result = fitted(table, tune=list(frame), default={})
    assert result.tables["recommendations"][list(frame)].values.tolist() == [[16, 1]]
    assert "changed in step" in " ".join(result.warnings)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"tune": "tiles"}, "tune: unknown factor 'tiles'; did you mean 'tile'"),
        ({"metric": "score"}, "goal: 'score' has no direction"),
        ({"default": {"size": 4}}, "default: unknown tuned factor 'size'"),
        ({"default": {"tile": "4KiB"}}, "default.tile: 'tile' holds plain numbers"),
        ({"default": {"tile": "sise"}}, "default.tile: unknown name 'sise'"),
        ({"learners": "svn"}, "learners: unknown learner 'svn'; did you mean 'svm'"),
    ],
)
def test_bad_settings_are_named(settings, cause, bowl):
    with pytest.raises(InputError, match=cause):
        fitted(bowl(), **settings)


def test_the_evaluation_ranks_the_ways_of_choosing(bowl):
    evaluate = {"training": [8, 2, 0], "repeats": 4, "noise": 3}
    result = analyse(bowl(noise=0, repeats=1), **BOWL, evaluate=evaluate)
    table = result.tables["evaluation"].fillna({"training": -1})
    missed = table.set_index(["approach", "training", "noise"])["shortfall"]
    assert missed["optimal", -1, 0] == 0
    assert missed["default", -1, 0] == pytest.approx((2 / 3 + 1 / 3 + 2 / 3) / 3)
    assert missed["black_box", 8, 0] < missed["best_measured", 8, 0] < missed["random", -1, 0]
    assert missed["black_box", 8, 0] < min(missed["black_box", 2, 0], missed["black_box", 8, 3])
    assert missed["black_box", 0, 0] < missed["random", -1, 0]
    drawn = {"speedups", "mean_speedups", "approaches", "training_sizes", "noise"}
    assert drawn <= set(result.figures)


def test_an_evaluation_that_would_only_see_its_training_runs_is_refused(bowl):
    settings = BOWL | {"learners": "nearest", "evaluate": {"training": 14}}
    result = analyse(bowl(), **settings)
    assert result.status == "ok"
    assert "more than 14 measured settings" in " ".join(result.warnings)


@pytest.mark.parametrize(("tile", "warned"), [(16, False), (1024, True)])
def test_a_gain_over_a_default_beyond_the_measurements_is_a_guess(bowl, tile, warned):
    result = fitted(bowl(), default={"tile": tile, "mode": "safe"})
    assert any("default lies outside the measured" in each for each in result.warnings) == warned


def test_with_one_run_each_a_setting_far_ahead_of_a_clean_pattern_is_believed(bowl):
    def with_a_sweet_spot(frame):
        spot = frame.eval("size == 16 and tile == 128 and mode == 'safe'")
        return frame.assign(time=frame["time"].mask(spot, 6.0))

    result = analyse(bowl(with_a_sweet_spot, repeats=1), method="tuning", tune=["tile", "mode"])
    advice = result.tables["recommendations"].set_index("size").loc[16]
    assert (advice["tile"], advice["mode"]) == (128, "safe")


def test_a_rugged_problem_keeps_its_best_measured_setting():
    """The model sees only a gentle slope, and so a small gain in a corner that it never tried."""
    grid = pd.DataFrame([(a, b) for a in range(1, 13) for b in range(1, 13)], columns=["a", "b"])
    rng, kept = np.random.default_rng(0), []
    for _ in range(6):
        runs = grid.sample(50, random_state=rng).reset_index(drop=True)
        runs["time"] = np.exp(-0.05 * (runs["a"] + runs["b"]) + rng.normal(0, 0.5, len(runs)))
        found = advised(runs_table(runs, ["a", "b"], TIME), tune=["a", "b"], default={})
        kept.append(found["measured"].item())
    assert all(kept)
