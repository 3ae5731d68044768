import numpy as np
import pandas as pd
import pytest
from support.analyses import analyse, runs_table

from varimap.analyses.base import Inputs
from varimap.analyses.folder import Folder
from varimap.analyses.registry import find_analysis
from varimap.analyses.steps import blank, fit
from varimap.analyses.tuning.written import WrittenExperiment
from varimap.errors import InputError

BOWL = {"method": "tuning", "tune": ["tile", "mode"], "default": {"tile": 16, "mode": "safe"}}
TIME = {"time": {"unit": "s", "better": "lower"}}


def fitted(table, path, **settings):
    """Without the figures, which take most of the time."""
    analysis = find_analysis(BOWL | {"experiment": "runs"} | settings)
    analysis.check({"runs": table.layout})
    folder = Folder(path)
    results = fit(Inputs(analysis, {"runs": table}, 1), folder, blank(analysis))
    assert results.status != "failed", results.warnings
    return analysis, folder, results


def advised(table, path, **settings):
    return fitted(table, path, **settings)[1].read("recommendations")


def test_it_recommends_a_best_setting_that_was_never_measured(bowl, tmp_path):
    table = bowl(lambda runs: runs.query("tile != size or mode == 'safe'"))
    analysis, folder, results = analyse(table, tmp_path, **BOWL)
    found = pd.read_csv(tmp_path / "recommendations.csv")
    assert found[["size", "tile", "mode"]].values.tolist() == [[n, n, "fast"] for n in (4, 16, 64)]
    assert not found["measured"].any()
    assert found["prediction"].tolist() == pytest.approx([4, 16, 64], rel=0.08)
    assert found["gain"].tolist() == pytest.approx([2, 0.5, 2], rel=0.2)
    assert (found["lower"] < found["prediction"]).all() and not found["within_noise"].any()
    assert "for 3 of 3 problems" in results.findings[0]

    asked = analysis.predict(folder, pd.DataFrame({"size": [16, 1000], "tile": 64, "mode": "safe"}))
    assert asked["prediction"][0] == pytest.approx(48, rel=0.03)
    assert asked["extrapolated"].tolist() == [False, True]
    new = analysis.predict(folder, pd.DataFrame({"size": [32]}))
    assert list(new)[:3] == ["prediction", "lower", "upper"]
    assert new[["tile", "mode"]].values.tolist() == [[32, "fast"]]
    with pytest.raises(InputError, match="no column for 'mode'"):
        analysis.predict(folder, pd.DataFrame({"size": [32], "tile": [4]}))


def test_good_measurements_overrule_a_model_that_cannot_fit_them(bowl, tmp_path):
    found = advised(bowl(), tmp_path, learners="linear")
    assert found["tile"].tolist() == [4, 16, 64]
    assert found["prediction"].tolist() == pytest.approx([4, 16, 64], rel=0.03)


def test_a_goal_sets_the_direction_and_a_default_may_follow_the_problem(bowl, tmp_path):
    default = {"tile": "size", "mode": "fast"}
    found = advised(bowl(), tmp_path, metric="score", goal="max", default=default)
    assert found["gain"].tolist() == [0, 0, 0]


def test_advice_keeps_within_where_and_away_from_failures(bowl, tmp_path):
    def crashing(runs):
        return runs.assign(status=np.where(runs.eval("tile == 4 and size == 4"), "failed", "ok"))

    where = "time < 1e6 and (tile <= 32 and tile != 2)"
    _, folder, results = fitted(bowl(crashing), tmp_path, where=where)
    assert folder.read("recommendations")["tile"].tolist() == [8, 16, 32]
    assert "Every run failed in 2 configurations" in " ".join(results.warnings)


def test_one_failed_run_without_its_reported_factors_rules_nothing_out(bowl, tmp_path):
    table = bowl()
    table.frame.loc[0, ["status", "mode"]] = ["failed", None]
    *_, results = fitted(table, tmp_path, tune="tile", default={}, learners="nearest")
    assert "Every run failed" not in " ".join(results.warnings)


def test_an_experiments_where_may_use_its_options_and_derived_values():
    keys = {"command": "x", "options": {"most": "1KiB"}, "derived": {"area": "a * b"}}
    written = WrittenExperiment(keys | {"where": "area <= most and a > 0"}, ["a", "b"])
    points = pd.DataFrame({"a": [0, 2, 4, 1], "b": [1, 512, 512, 3]})
    assert written.allows(points, None).tolist() == [False, True, False, True]
    assert written.allows(points, "b > 3 and time < 5").tolist() == [False, True, False, False]
    assert written.allows(points, "b > 3 and a or time < 5").sum() == 2


def test_settings_that_do_nothing_gain_nothing_beyond_the_noise(bowl, tmp_path):
    def flat(runs):
        return runs.assign(
            time=runs["size"] * np.random.default_rng(1).lognormal(0, 0.1, len(runs))
        )

    _, folder, results = analyse(bowl(flat), tmp_path, method="tuning", tune=["tile", "mode"])
    assert folder.read("recommendations")["within_noise"].all()
    assert "for 0 of 3 problems" in results.findings[0]
    assert "over the first level, tile = 2, mode = fast" in " ".join(results.warnings)


def test_a_vast_space_with_no_problem_factor_is_sampled(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (25, 4)), columns=list("abcd"))
    table = runs_table(frame.assign(time=-frame.sum(axis=1)), list("abcd"), TIME)
    settings = {"tune": list("abcd"), "default": {}, "learners": "linear"}
    _, folder, results = analyse(table, tmp_path, method="tuning", **settings)
    [best] = folder.read("recommendations").to_dict("records")
    assert best["prediction"] == pytest.approx(-sum(best[name] for name in "abcd"), abs=1e-3)
    assert best["prediction"] < -frame.sum(axis=1).max()
    assert best["extrapolated"] and np.isnan(best["gain"])
    assert "390,625 combinations" in " ".join(results.warnings)


@pytest.mark.parametrize(
    ("rows", "sentence"),
    [
        ("tile == 2 * size", "'tile' changes only together with size"),
        ("tile == 4 and mode == 'fast'", "Only one setting of tile and mode"),
        ("size == 4 and tile < 9 and mode == 'fast'", "needs 4 configurations or more"),
    ],
)
def test_data_that_cannot_answer_gets_a_sentence(rows, sentence, bowl, tmp_path):
    *_, results = fitted(bowl(lambda runs: runs.query(rows)), tmp_path)
    assert results.status == "skipped"
    assert sentence in results.warnings[0]


def test_factors_that_moved_in_step_are_not_pulled_apart(tmp_path):
    frame = pd.DataFrame({"ranks": [1, 2, 4, 8, 16], "threads": [16, 8, 4, 2, 1]})
    table = runs_table(frame.assign(time=[9, 7, 5, 4, 3]), list(frame), TIME)
    _, folder, results = fitted(table, tmp_path, tune=list(frame), default={})
    assert folder.read("recommendations")[list(frame)].values.tolist() == [[16, 1]]
    assert "changed in step" in " ".join(results.warnings)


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
def test_bad_settings_are_named(settings, cause, bowl, tmp_path):
    with pytest.raises(InputError, match=cause):
        fitted(bowl(), tmp_path, **settings)


def test_the_evaluation_ranks_the_ways_of_choosing(bowl, tmp_path):
    evaluate = {"training": [8, 2, 0], "repeats": 4, "noise": 3}
    _, folder, results = analyse(bowl(noise=0, repeats=1), tmp_path, **BOWL, evaluate=evaluate)
    table = folder.read("evaluation").fillna({"training": -1})
    missed = table.set_index(["approach", "training", "noise"])["shortfall"]
    assert missed["optimal", -1, 0] == 0
    assert missed["default", -1, 0] == pytest.approx((2 / 3 + 1 / 3 + 2 / 3) / 3)
    assert missed["black_box", 8, 0] < missed["best_measured", 8, 0] < missed["random", -1, 0]
    assert missed["black_box", 8, 0] < min(missed["black_box", 2, 0], missed["black_box", 8, 3])
    assert missed["black_box", 0, 0] < missed["random", -1, 0]
    drawn = {"speedups", "mean_speedups", "approaches", "training_sizes", "noise"}
    assert drawn <= {figure.name for figure in results.figures}


def test_an_evaluation_that_would_only_see_its_training_runs_is_refused(bowl, tmp_path):
    settings = BOWL | {"learners": "nearest", "evaluate": {"training": 14}}
    *_, results = analyse(bowl(), tmp_path, **settings)
    assert results.status == "ok"
    assert "more than 14 measured settings" in " ".join(results.warnings)


@pytest.mark.parametrize(("tile", "warned"), [(16, False), (1024, True)])
def test_a_gain_over_a_default_beyond_the_measurements_is_a_guess(bowl, tmp_path, tile, warned):
    results = fitted(bowl(), tmp_path, default={"tile": tile, "mode": "safe"})[2]
    assert any("default lies outside the measured" in each for each in results.warnings) == warned
