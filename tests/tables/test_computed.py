import pytest
from support.sessions import measure, planned, refusal

from varimap.errors import InputError
from varimap.study.fields import validated
from varimap.study.imports import ImportedExperiment
from varimap.tables.importing.experiment import import_experiment

COMPUTED = {
    "rate": {"expression": "size / 1KiB / wait", "unit": "KiB/s", "better": "higher"},
    "effective": {"expression": "rate / highest(rate)"},
}
MEASURED = {
    "command": "echo {size} wait=$VARIMAP_REPLICATE",
    "factors": {"size": ["6KiB", "12KiB"]},
    "repeat": {"runs": 3, "blocks": 1},
    "metrics": {"wait": {"pattern": r"wait=(\d+)", "unit": "s"}},
}


def measured(folder, **keys):
    metrics = MEASURED["metrics"] | keys.pop("metrics", {})
    return measure(folder, MEASURED | keys | {"metrics": metrics})


def imported(folder, **keys):
    rows = [f"{size},{wait}" for size in (6144, 12288) for wait in (1, 2, 3)]
    (folder / "runs.csv").write_text("\n".join(["size,wait", *rows, ""]))
    metrics = {"wait": {"unit": "s"}} | keys.pop("metrics", {})
    written = {"data": "runs.csv", "factors": ["size"], "metrics": metrics} | keys
    return import_experiment(validated(ImportedExperiment, written), folder)


either = pytest.mark.parametrize("collect", [measured, imported])


@either
def test_a_computed_metric_has_base_units_and_a_direction(tmp_path, collect):
    table = collect(tmp_path, metrics=COMPUTED)
    frame = table.frame.sort_values(["size", "wait"])
    assert list(frame["rate"]) == [6144, 3072, 2048, 12288, 6144, 4096]
    assert list(frame["effective"]) == pytest.approx([1, 1 / 2, 1 / 3] * 2)
    assert (table.schema.units["rate"], table.schema.metrics["rate"].better) == ("B/s", "higher")


@either
def test_dropped_rows_are_counted_and_set_no_record(tmp_path, collect):
    table = collect(tmp_path, metrics=COMPUTED, keep="wait >= 2s")
    frame = table.frame.sort_values(["size", "wait"])
    assert list(frame["effective"]) == pytest.approx([1, 2 / 3] * 2)
    assert "Dropped 2 of 6 results, which do not have wait >= 2s." in table.schema.notes


@either
def test_a_division_by_zero_empties_only_its_own_rows(tmp_path, collect):
    table = collect(tmp_path, metrics={"odd": {"expression": "1 / (wait - 2)"}})
    assert sorted(table.frame["odd"].dropna()) == [-1, -1, 1, 1]
    assert any("'odd' is empty in 2 of 6" in text for text in table.schema.warnings)


@either
def test_a_configuration_that_loses_every_row_is_reported(tmp_path, collect):
    table = collect(tmp_path, keep="size > 6KiB")
    assert "`keep` drops every result of 1 of the configurations." in table.schema.warnings


def test_expressions_cost_no_runs_and_a_dropped_run_is_not_made_again(tmp_path):
    runs = set(measured(tmp_path).frame["run"])
    changed = MEASURED | {"metrics": MEASURED["metrics"] | COMPUTED, "keep": "wait < 3"}
    state = planned(tmp_path, changed)
    assert not state.missing
    assert state.chosen["rate"].count() == state.chosen["wait"].count() == 4
    assert set(measure(tmp_path, changed).frame["run"]) < runs
    assert set(measured(tmp_path).frame["run"]) == runs


def test_an_import_may_have_only_computed_metrics(tmp_path):
    (tmp_path / "runs.csv").write_text("n,a,b\n1,6,2\n2,8,2\n")
    written = {"data": "runs.csv", "factors": ["n"], "metrics": {"c": {"expression": "a / b"}}}
    table = import_experiment(validated(ImportedExperiment, written), tmp_path)
    assert list(table.schema.metrics) == ["c"]
    assert table.frame[["c", "status"]].to_numpy().tolist() == [[3, "ok"], [4, "ok"]]


def test_a_misspelt_name_is_refused_before_anything_runs(tmp_path):
    assert "keep: unknown name 'wiat'" in refusal(tmp_path, MEASURED | {"keep": "wiat < 3"})
    later = {"metrics": {"a": {"expression": "b"}, "b": {"expression": "size"}}}
    assert "metrics.a.expression: unknown name 'b'" in refusal(tmp_path, MEASURED | later)
    with pytest.raises(InputError, match="keep: no row has wait > 1h"):
        imported(tmp_path, keep="wait > 1h")


def test_a_stopping_rule_reads_a_computed_metric_and_no_dropped_row(tmp_path):
    repeat = {"precision": "1%", "rule": "steady_state", "metric": "spike", "max_runs": 20}
    spike = {"spike": {"expression": "100 if wait == 2 else 1 + wait / 1e6"}}
    settings = {"factors": {"size": [1]}, "metrics": spike, "repeat": repeat | {"blocks": 1}}
    (tmp_path / "all").mkdir()
    assert len(measured(tmp_path / "all", **settings).frame) == 20
    assert len(measured(tmp_path, **settings, keep="spike < 50").frame) < 10
