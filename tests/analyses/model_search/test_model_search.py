import itertools

import numpy as np
import pandas as pd
import pytest
from support import shared_data
from support.analyses import analyse, checked, reloaded, runs_table
from support.sessions import refusal, session_for

from varimap.analyses.base import Inputs
from varimap.analyses.model_search.analysis import ModelSearch
from varimap.analyses.model_search.application import Application
from varimap.analyses.model_search.training import Samples
from varimap.analyses.running import run_analysis
from varimap.errors import InputError
from varimap.study.expressions import Expression
from varimap.study.fields import Metric, validated
from varimap.tables.runs import evaluated

METRICS = {"time": Metric(unit="s"), "bandwidth": Metric(unit="B/s", better="higher")}
FEATURES = {"files": "nodes", "volume": "nodes * size"}


def truth(frame):
    return 0.2 + 0.05 * frame["nodes"] + frame["nodes"] * frame["size"] / 1e9


def writes(nodes=(1, 2, 4, 8, 16), sizes=(2**24, 2**26, 2**28, 2**30), modes=("write",)):
    rows = itertools.product(modes, nodes, sizes, range(3))
    frame = pd.DataFrame(rows, columns=["mode", "nodes", "size", "replicate"])
    noise = np.random.default_rng(0).lognormal(0, 0.02, len(frame))
    frame["time"] = truth(frame) * noise * np.where(frame["mode"] == "read", 0.5, 1)
    frame["bandwidth"] = frame["nodes"] * frame["size"] / frame["time"]
    return runs_table(frame, ["mode", "nodes", "size"], METRICS, {"size": "B"})


def search(table=None, **settings):
    """Without drawing the figures, which takes most of the time."""
    table = table or writes()
    analysis = validated(ModelSearch, {"method": "model_search", "experiment": "runs", **settings})
    analysis.check({"runs": table.schema})
    result = run_analysis(Inputs(analysis, {"runs": table}, 1))
    result.figures.drawings.clear()
    return checked(result)


def at(nodes, **others):
    return pd.DataFrame({"nodes": nodes, "size": 2**28, **others})


def test_with_no_features_a_bandwidth_is_predicted_at_twice_the_nodes_with_figures(tmp_path):
    table = writes(modes=("read", "write"))
    assert ModelSearch.defaults(table.schema) == {"scaling": {}}
    result = reloaded(analyse(table, method="model_search", metric="bandwidth"), tmp_path)
    points = at([8, 32, 256], mode="write")
    answers = result.predict(points)
    expected = points["nodes"] * points["size"] / truth(points)
    assert list(answers["prediction"]) == pytest.approx(list(expected), rel=0.1)
    assert list(answers["extrapolated"]) == [False, True, True]
    assert (answers["upper"] / answers["lower"]).is_monotonic_increasing
    assert expected.between(answers["lower"], answers["upper"]).all()
    assert "at nodes = 16 that it had not seen" in result.findings[0]
    assert any("searched greedily" in text for text in result.findings)
    assert all((tmp_path / f"{name}-2.png").exists() for name in ("scaling", "errors"))
    with pytest.raises(InputError, match="did you mean 'write'"):
        result.predict(at([8], mode="writes"))
    with pytest.raises(InputError, match="no column for 'mode'"):
        result.predict(at([8]))


@pytest.mark.parametrize("settings", [{"features": FEATURES}, {"metric": "bandwidth"}])
def test_the_formula_as_printed_gives_the_predictions(settings):
    result = search(**settings)
    values = {"nodes": 32, "size": 2**28, "files": 32, "volume": 2**33}
    formula = Expression(result.tables["models"]["formula"][0], values)
    predicted = result.predict(at([32]))["prediction"][0]
    assert formula(values) == pytest.approx(predicted, rel=2e-3)


def test_a_failed_test_leaves_the_model_but_widens_its_later_intervals():
    table = writes()
    result = search(table, features=FEATURES, test="nodes > 4")
    table.frame.loc[table.frame["nodes"] > 4, "time"] *= 2
    other = search(table, features=FEATURES, test="nodes > 4")
    bounds = ["prediction", "lower", "upper"]
    assert result.tables["held_out"][bounds].equals(other.tables["held_out"][bounds])
    sure, wary = (each.predict(at([16])).iloc[0] for each in (result, other))
    assert sure["prediction"] == wary["prediction"]
    assert sure["upper"] < 2 * truth(at([16]))[0] < wary["upper"]
    assert any("At nodes = 16" in text and "too low" in text for text in other.warnings)
    errors = other.tables["errors"].query("model == 'best' and subset == 'all'")
    assert list(errors["tested_on"]) == ["nodes = 8", "nodes = 16", "untrained", "cross-validation"]
    before = result.tables["errors"].query("model == 'best' and subset == 'all'")["median_error"]
    assert list(1 + errors["median_error"]) == pytest.approx(list((1 + before) / [2, 2, 2, 1]))
    assert list(errors["within_20"]) == [0, 0, 0, 1]
    assert any("do not rely on this model" in text for text in other.warnings)
    long = other.tables["errors"].query("tested_on == 'untrained' and subset == '5 s or more'")
    means = table.frame.query("nodes > 4").groupby(["nodes", "size"])["time"].mean()
    assert set(long["samples"]) == {(means >= 5).sum()}


def test_alternatives_multiply_the_space():
    features = {"a": ["nodes", None], "b": ["size", {"c": "nodes * size", "d": "size"}]}
    result = search(features=features)
    assert "among 180 models" in result.findings[0]
    terms = result.tables["terms"]
    assert list(terms.query("model == 'local'")["feature"]) == ["constant", "b"]
    assert "c" in set(terms.query("model == 'best'")["feature"])


@pytest.mark.parametrize(
    "features, sentence",
    [
        ({"extra": "nodes - 1"}, "'extra' is zero at nodes = 1, size = 16 MiB, so its log is"),
        ({"extra": "nodes - 2"}, "'extra' is negative"),
        ({"extra": "3 * nodes"}, "Collinear in the training data: 'files' and 'extra'"),
        ({"extra": "nodes * (size + 1e9)"}, "'files', 'volume' and 'extra'"),
        ({"extra": 7}, "'extra' is the same in all the training data"),
    ],
)
def test_a_doubtful_feature_gets_a_sentence_and_the_fit_stays_good(features, sentence):
    result = search(features=FEATURES | features)
    assert any(sentence in text for text in result.warnings), result.warnings
    predicted = result.predict(at([16]))["prediction"][0]
    assert predicted == pytest.approx(truth(at([16]))[0], rel=0.05)


def test_a_feature_that_is_undefined_only_further_out_stops_only_that_prediction():
    result = search(features=FEATURES | {"room": "sqrt(20 - nodes)"})
    assert result.status == "ok"
    with pytest.raises(InputError, match=r"features\.room: .* fails at nodes=32"):
        result.predict(at([32]))


def test_a_factor_of_zero_a_switch_and_exact_data_need_no_features():
    rows = itertools.product([1, 2, 4, 8], [0, 1, 2], [True, False])
    frame = pd.DataFrame(rows, columns=["ranks", "pause", "sync"])
    frame["time"] = np.where(frame["sync"], 3 + 2 * frame["pause"] + 8 / frame["ranks"], 4.0)
    table = runs_table(frame, ["ranks", "pause", "sync"], {"time": METRICS["time"]})
    result = search(table)
    points = pd.DataFrame({"ranks": 16, "pause": 3, "sync": ["true", "false"]})
    assert list(result.predict(points)["prediction"]) == pytest.approx([9.5, 4])


def test_an_undefined_feature_is_named_with_the_place():
    with pytest.raises(InputError, match=r"features.bad: 'log\(nodes - 1\)' fails at nodes=1"):
        search(features={"bad": "log(nodes - 1)"})


@pytest.mark.parametrize("settings", [{}, {"features": FEATURES}, {"test": "nodes > 0"}])
def test_too_few_configurations_give_a_sentence(settings):
    result = search(writes((1, 2, 4), [2**24]), **settings)
    assert result.status == "skipped"
    assert "configurations or more to train on" in result.warnings[-1]


def test_four_scales_give_a_model_that_says_how_little_was_tested():
    result = search(writes((1, 2, 4, 8), [2**28]))
    answer = result.predict(pd.DataFrame({"nodes": [16]})).iloc[0]
    assert answer["lower"] < truth(at([16]))[0] < answer["upper"]
    assert any("extrapolation is untested" in text for text in result.warnings)


@pytest.mark.parametrize(
    "settings, line",
    [
        ({"features": {"a": "node"}}, "features.a: unknown name 'node'; did you mean 'nodes'"),
        ({"features": {"a": [None]}}, "features.a: expected an expression"),
        ({"lustre": {"servers": 2, "targets": 4}}, "lustre.ranks_per_node: unknown name"),
        ({"scale": "mode"}, "scale: unknown numeric factor 'mode'"),
        ({"test": "time < 3"}, "test: unknown name 'time'"),
    ],
)
def test_bad_settings_are_refused_in_a_line(settings, line):
    with pytest.raises(InputError, match=line):
        search(**settings)


def test_the_checkpoint_interval_is_the_shortest_that_keeps_to_the_share():
    writes_ = {
        "state": {"at": {"nodes": 32, "size": "1GiB"}},
        "log": {"at": {"nodes": 1, "size": "16MiB"}, "every": 5},
    }
    written = {"iterations": 10_000, "iteration_time": "2s", "io_share": 0.1, "writes": writes_}
    result = search(features=FEATURES, application=written)
    state, log = result.tables["application"].to_dict("records")

    def share(every, seconds=state["prediction"]):
        writing = seconds / every + log["prediction"] / 5
        return writing / (2 + writing)

    assert share(state["every"]) <= 0.1 < share(state["every"] - 1)
    assert share(state["cautious_every"], state["upper"]) <= 0.1
    assert state["count"] == 10_000 // state["every"]
    assert any("should run for 6.1" in text for text in result.findings)
    hopeless = validated(Application, written | {"io_share": 0.01})
    table = hopeless.table(result.tables["application"].set_index("write").iloc[:, :4])
    assert "no interval within the run keeps I/O under 1%" in hopeless.sentences(table)[0]


def test_vast_writes_on_8_nodes_follow_from_those_on_up_to_4():
    frame = pd.read_csv(shared_data("vast/ior-out.tgz.csv")).query("access == 'write'")
    frame["time"] = frame.eval("nodes * ppn * xfersize") / (frame["bw(mib/s)"] * 2**20)
    table = runs_table(frame, ["nodes", "ppn", "xfersize"], {"time": Metric(unit="s")})
    result = search(table, test="nodes > 4")
    first = result.tables["errors"].iloc[0]
    assert (first["tested_on"], first["samples"]) == ("nodes = 8", 35)
    assert first["within_20"] >= 0.9 and first["coverage"] >= 0.85


@pytest.mark.parametrize("departure", [1, 2])
def test_a_quoted_setting_that_the_model_misses_is_doubted(departure):
    table = writes()
    table.frame.loc[table.frame.eval("nodes == 16 and size == 2**30"), "time"] *= departure
    warnings = search(table, features=FEATURES).warnings
    doubted = any("at nodes = 16 the model gives" in warning for warning in warnings)
    assert doubted == (departure == 2)


@pytest.mark.parametrize(
    "law", ["n * sqrt(ranks)", "n**2 / 100 + ranks", "50 + ranks * log(ranks)"]
)
def test_the_usual_laws_of_computation_need_no_features(law):
    names, rng = ["ranks", "n"], np.random.default_rng(5)
    frame = pd.DataFrame(itertools.product(2 ** np.arange(1, 7), [10, 30, 100, 300]), columns=names)
    frame["time"] = frame.eval(law) * rng.lognormal(0, 0.01, len(frame))
    result = search(runs_table(frame, names, {"time": METRICS["time"]}))
    points = pd.DataFrame({"ranks": [512, 512], "n": [10, 1000]})
    found = result.predict(points)["prediction"]
    assert list(found) == pytest.approx(list(points.eval(law)), rel=0.05)
    best = Expression(result.tables["models"]["formula"][0], names)
    assert evaluated(best, points).tolist() == pytest.approx(list(found), rel=2e-3)


def rates(nodes, values):
    frame = pd.DataFrame({"nodes": nodes, "bandwidth": values})
    return search(runs_table(frame, ["nodes"], {"bandwidth": METRICS["bandwidth"]}))


def test_a_rate_that_levels_off_is_not_predicted_to_fall():
    answers = rates([1, 2, 4, 8], [13.0, 23, 27, 35]).predict(pd.DataFrame({"nodes": [16, 64]}))
    assert answers["prediction"].between(35, 50).all()
    assert (answers["lower"] < 35).all()


def test_a_hard_limit_is_found_and_written_as_a_formula():
    nodes = 2 ** np.arange(7)
    result = rates(nodes, np.minimum(10.0 * nodes, 110))
    predicted = result.predict(pd.DataFrame({"nodes": [512]}))["prediction"][0]
    assert predicted == pytest.approx(110, rel=0.02)
    formula = Expression(result.tables["models"]["formula"][0], ["nodes"])
    assert formula({"nodes": 512}) == pytest.approx(predicted, rel=2e-3)


def test_a_rate_that_has_grown_in_proportion_may_still_level_off():
    nodes = 2 ** np.arange(6)
    answer = rates(nodes, 10.0 * nodes).predict(pd.DataFrame({"nodes": [256]})).iloc[0]
    assert answer["prediction"] == pytest.approx(2560)
    assert 200 < answer["lower"] <= 320


def test_a_formula_saved_by_the_numbers_of_its_columns_predicts_as_it_did():
    result = search()
    state = result.model.state()
    saved = {"columns": [0, 22, 81, 30], "coefficients": [1, 3, 1, 1], "floor": 1}
    state["model"]["groups"][0]["models"] = {"best": saved}
    del state["model"]["groups"][0]["rivals"]
    restored = result.model.settings.restore(state, result.model.schema)
    points = pd.DataFrame({"nodes": [3, 64], "size": [5, 32]})
    expected = points.eval("1 + 3 * log(nodes * size) + nodes**2 / size + (size / nodes)**1.5")
    assert list(restored.predict(points)["prediction"]) == pytest.approx(list(expected))


@pytest.mark.parametrize("features", [{}, {"a": "log(size)"}])
def test_a_write_at_which_the_features_are_undefined_costs_no_search(monkeypatch, features):
    monkeypatch.delattr(Samples, "trained")
    nothing = {"state": {"at": {"nodes": 2, "size": 0}}}
    application = {"iterations": 9, "iteration_time": "2s", "writes": nothing}
    with pytest.raises(InputError, match=r"application\.writes\.state.* size ?= ?0"):
        search(features=features, application=application)


def test_a_log_of_zero_is_refused_before_anything_is_measured(tmp_path):
    study = """
        name: s
        experiments: {e: {command: "echo {n}", factors: {n: [0, 1, 2]}}}
        analyses: {m: {method: model_search, features: {depth: log(n)}, where: n >= 0}}
    """
    assert "analyses.m.features.depth: 'log(n)' fails at n=0" in refusal(tmp_path, study)
    assert session_for(tmp_path, study.replace(">=", ">")).outline.analyses
