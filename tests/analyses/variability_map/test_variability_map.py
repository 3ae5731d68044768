import itertools
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support.analyses import analyse, reloaded, runs_table

from varimap.analyses.variability_map import analysis as map_analysis
from varimap.analyses.variability_map import model as map_model
from varimap.analyses.variability_map.analysis import VariabilityMap
from varimap.errors import InputError

RATE = {"rate": {"unit": "B/s"}}


def grid(runs=1, **levels):
    rows = itertools.product(*levels.values(), range(runs))
    return pd.DataFrame(rows, columns=[*levels, "replicate"])


def synthetic_study(runs=30):
    """The standard deviation is a tenth of the mean, which is threads x sqrt(size), or twice it."""
    frame = grid(runs, direct=[False, True], threads=[1, 2, 4, 8], size=[1, 16, 256], nodes=[1])
    frame["disk"] = "ssd"
    noise = np.random.default_rng(0).normal(1, 0.1, len(frame))
    frame["rate"] = frame["threads"] * frame["size"] ** 0.5 * (1 + frame["direct"]) * noise
    return runs_table(frame, ["direct", "threads", "size", "nodes", "disk"], RATE, {"size": "B"})


def line(values, name="nodes"):
    frame = pd.DataFrame({name: np.arange(1, len(values) + 1), "rate": values})
    return runs_table(frame, [name], RATE)


def mapped(table, **settings):
    return analyse(table, method="variability_map", **settings)


@pytest.fixture(scope="module")
def spread():
    return mapped(synthetic_study())


def test_predicts_the_spread_between_the_levels(spread):
    points = pd.DataFrame({"direct": ["false", "true"], "threads": 3, "size": 64}, index=[7, 9])
    answer = spread.predict(points)
    assert list(answer)[3:] == ["prediction", "lower", "upper", "extrapolated"]
    assert list(answer.index) == [7, 9]
    assert answer["prediction"].tolist() == pytest.approx([2.4, 4.8], rel=0.12)
    assert ((answer["lower"] < [2.4, 4.8]) & (answer["upper"] > [2.4, 4.8])).all()
    assert not answer["extrapolated"].any()


def test_the_quoted_error_and_coverage_are_those_of_the_held_out_table(spread):
    table = spread.tables["held_out"]
    error = (table["prediction"] / table["measured"] - 1).abs().mean()
    held = table["measured"].between(table["lower"], table["upper"]).sum()
    assert f"average error of {error:.0%}" in spread.findings[0]
    assert f"held {held} of 24" in spread.findings[0]
    by_share = spread.tables["relative_errors"].set_index("training_share")
    assert list(by_share) == ["linear", "shepard", "mars", "delaunay", "auto"]
    assert by_share.loc[0.9, "auto"] == pytest.approx(error, rel=1e-4)
    assert by_share.loc[0.5].idxmin() == "auto"


def test_a_saved_map_has_figures_and_no_pickles_and_predicts_the_same(spread, tmp_path):
    saved, point = reloaded(spread, tmp_path), {"direct": True, "threads": 3, "size": 64}
    pd.testing.assert_frame_equal(saved.predict(point), spread.predict(point))
    assert list(saved.figures) == ["map_lines", "map", "predicted_against_measured", "errors"]
    kinds = {path.suffix for path in tmp_path.rglob("*.*") if path.is_file()}
    assert kinds == {".csv", ".json", ".parquet", ".pdf", ".png"}


def test_marks_what_lies_outside_or_moves_a_factor_that_never_varied(spread):
    points = {"direct": True, "threads": [8, 16, 2, 2], "size": 16, "nodes": [1, 1, 2, None]}
    marks = spread.predict(pd.DataFrame(points))["extrapolated"]
    assert marks.tolist() == [False, True, True, False]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"direct": "tru"}, "unknown direct 'tru'; did you mean 'true'?"),
        ({"disk": "tape"}, "unknown disk 'tape'; choose from ssd"),
        ({"threads": "many"}, "'threads' must be a number, but in point 1 it is 'many'"),
        ({"threads": np.nan}, "'threads' must be a number, but in point 1 it is empty"),
        ({"size": None}, "the points have no column for 'size'"),
    ],
)
def test_a_bad_point_gets_one_line(spread, change, message):
    point = {"direct": True, "threads": 2, "size": 16, **change}
    with pytest.raises(InputError) as error:
        spread.model.predict(pd.DataFrame([{k: v for k, v in point.items() if v is not None}]))
    assert str(error.value) == message


def test_no_points_give_no_rows(spread):
    assert spread.model.predict(pd.DataFrame(columns=["direct", "threads", "size"])).empty


def test_the_order_of_the_runs_does_not_matter(spread):
    table = synthetic_study()
    shuffled = type(table)(table.frame.sample(frac=1, random_state=0), table.schema)
    result = mapped(shuffled)
    for name in ("held_out", "relative_errors"):
        pd.testing.assert_frame_equal(result.tables[name], spread.tables[name], rtol=1e-3)


def test_an_interpolant_is_not_tested_on_what_it_has_seen():
    noise = np.random.default_rng(0).lognormal(0, 0.3, 60)
    result = mapped(line(noise), statistic="mean", model="delaunay")
    table = result.tables["held_out"]
    assert (table["prediction"] / table["measured"] - 1).abs().mean() > 0.2
    assert 0.8 < table["measured"].between(table["lower"], table["upper"]).mean() < 1
    assert "of little use" in result.warnings[0]


def test_says_when_a_whole_level_is_harder_to_predict():
    frame = grid(size=[1, 2, 4], threads=range(1, 9))
    frame["rate"] = frame["threads"] * np.where(frame["size"] == 2, 2, 1)
    result = mapped(runs_table(frame, ["size", "threads"], RATE), statistic="mean")
    assert "at size = 2 left out, the error there was 50%" in result.findings[1]


def test_values_across_zero_get_absolute_errors():
    result = mapped(line(np.arange(8.0) - 3, "lower"), statistic="p50")
    assert [table.name for table in result.shown] == ["absolute_errors"]
    assert result.tables["absolute_errors"]["linear"].max() == pytest.approx(0, abs=1e-9)
    assert list(result.tables["held_out"]) == ["lower_", "measured", "prediction", "lower", "upper"]
    assert "only 8 configurations" in result.warnings[0]


@pytest.mark.parametrize(("model", "most"), [("auto", 1000), ("auto", 12), ("linear", 1000)])
def test_each_combination_of_categories_has_its_own_map(monkeypatch, model, most):
    monkeypatch.setattr(map_model, "_MOST_IN_POOL", most)
    frame = grid(a=["x", "y"], b=["p", "q"], n=[1, 2, 3, 4, 5]).query("a == 'x' or b == 'p'")
    frame["rate"] = frame["n"] * np.where(frame["a"] == "x", 1, 10) * (1 + (frame["b"] == "q"))
    table = runs_table(frame, ["a", "b", "n"], RATE)
    result = mapped(table, statistic="mean", model=model)
    assert len(result.model.map.pools) == (2 if most == 12 else 1)
    answer = result.predict(pd.DataFrame({"a": list("xxy"), "b": list("pqp"), "n": 2.5}))
    assert answer["prediction"].tolist() == pytest.approx([2.5, 5, 25], rel=0.02)
    unmeasured = pd.DataFrame([{"a": "y", "b": "q", "n": 2}])
    if model == "auto":
        assert result.predict(unmeasured)["extrapolated"].all()
    else:
        with pytest.raises(InputError, match="no map for a = y, b = q"):
            result.predict(unmeasured)


def test_configurations_without_a_value_are_left_out_and_counted():
    result = mapped(line([1, 2, np.nan, 4, 5, 6]), statistic="max")
    assert result.tables["map"]["nodes"].tolist() == [1, 2, 4, 5, 6]
    assert "leaves out 1 of 6" in result.warnings[0]


def test_a_huge_map_is_thinned_and_says_so(monkeypatch):
    monkeypatch.setattr(map_analysis, "_MOST_IN_MAP", 6)
    result = mapped(line(np.arange(1, 10)), statistic="mean")
    assert len(result.tables["map"]) == 6
    assert "leaves out the other 3" in result.warnings[0]


@pytest.mark.parametrize(
    ("values", "reason"), [([1, 2, 3], "needs 4 configurations"), ([2] * 9, "same everywhere")]
)
def test_too_little_data_gives_a_sentence(values, reason):
    result = mapped(line(values), statistic="mean")
    assert result.status == "skipped"
    assert reason in result.warnings[0]
    with pytest.raises(InputError, match="it has no model"):
        result.predict(pd.DataFrame({"nodes": [2]}))


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (line([1, 2]), {}, "statistic: the standard deviation needs two runs"),
        (line([1, 2]), {"metric": "rat"}, "metric: unknown metric 'rat'; did you mean 'rate'"),
        (line([1, 2]), {"model": "gp"}, "model: expected 'linear', "),
        (runs_table(grid(2, a="xy").assign(rate=1), ["a"], RATE), {}, "needs a numeric factor"),
    ],
)
def test_refuses_what_cannot_apply(table, settings, message):
    with pytest.raises(InputError, match=message):
        mapped(table, **settings)


def test_defaults_suit_the_schema():
    assert list(VariabilityMap.defaults(synthetic_study().schema)) == ["spread_map", "mean_map"]
    assert VariabilityMap.defaults(synthetic_study(1).schema) == {"mean_map": {"statistic": "mean"}}
    assert VariabilityMap.defaults(line([1, 2, 3]).schema) == {}


def test_validating_a_study_loads_no_models():
    code = "import sys, varimap.analyses.variability_map.analysis; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "numba", "scipy.stats", "scipy.optimize"} & set(loaded)


@pytest.mark.parametrize(("written", "kind"), [("AutoMap", "auto"), ("MARS", "mars")])
def test_a_model_may_be_named_as_the_report_names_it(written, kind):
    assert VariabilityMap(method="variability_map", model=written).model == kind
