import pandas as pd
import pytest

from varimap.errors import InputError
from varimap.study.fields import Metric
from varimap.tables.runs import FIXED_COLUMNS, Factor

TABLE = "Mode,F_Size,Rate\nwrite,4,10\nwrite,4,11\nwrite,8,12\nread,8,13\n"


def test_columns_are_renamed_converted_and_counted(imported):
    runs = imported(
        TABLE,
        factors=["mode", {"size": {"column": "f size", "unit": "KiB"}}],
        metrics={"rate": {"unit": "MB/s", "better": "higher"}},
    )
    frame, schema = runs.frame, runs.schema
    assert list(frame) == ["mode", "size", "rate", *FIXED_COLUMNS]
    assert schema.factors == {"mode": Factor(categorical=True), "size": Factor(unit="B")}
    assert schema.metrics == {"rate": Metric(unit="B/s", better="higher")}
    assert (schema.configurations, schema.runs, schema.warnings) == (3, 2, [])
    assert list(frame["size"]) == [4096, 4096, 8192, 8192]
    assert list(frame["rate"]) == [10e6, 11e6, 12e6, 13e6]
    assert list(frame["replicate"]) == [1, 2, 1, 1]
    assert frame["run"].is_unique and frame["block"].isna().all()
    labels = frame[["status", "system", "campaign"]].drop_duplicates()
    assert labels.to_numpy().tolist() == [["ok", "imported", "default"]]


def test_nothing_is_guessed_from_a_name(imported):
    runs = imported("n,latency_ms\n1,5\n", factors="n", metrics="latency_ms")
    assert runs.schema.metrics == {"latency_ms": Metric()}


def test_a_unit_is_applied_once_and_the_study_has_the_last_word(imported):
    table = "n,rate (KB/s)\n1,2\n"
    assert imported(table, metrics="rate (KB/s)").frame["rate (KB/s)"][0] == 2000
    assert imported(table, metrics={"rate": {"unit": "KiB/s"}}).frame["rate"][0] == 2048


def test_a_setting_that_is_not_a_factor_is_not_pooled_silently(imported):
    (warning,) = imported(TABLE, factors="mode", metrics="rate").schema.warnings
    assert "'F_Size' varies (4, 8) but is not a factor" in warning
    runs = imported(TABLE, factors="mode", metrics="rate", where="F_Size == 8")
    assert list(runs.frame["rate"]) == [12, 13] and not runs.schema.warnings


def test_counters_and_measurements_are_not_settings(imported):
    rows = "".join(f"{n // 4},{n % 2},{n}.5,{n}.25\n" for n in range(8))
    assert not imported("n,iter,other,time\n" + rows, factors="n", metrics="time").schema.warnings


def test_columns_with_fixed_names_fill_the_fixed_columns(imported):
    runs = imported(
        "Run,System,Block,Status,Started,Seconds,rate\n"
        "b,cori,night,TIMEOUT,1710500000,60,\nc,cori,day,ok,1710600000,2,\n"
        "a,mira,day,COMPLETED,1710400000,1.5,7\n",
        metrics="rate",
    )
    frame = runs.frame
    assert list(frame["run"]) == ["a", "b", "c"]
    assert list(frame["system"]) == ["mira", "cori", "cori"]
    assert list(frame["block"]) == [1, 2, 1]
    assert list(frame["status"]) == ["ok", "timeout", "failed"]
    assert list(frame["reason"][1:]) == ["its status was TIMEOUT", "no metric has a value"]
    assert frame["started"][0] == pd.Timestamp("2024-03-14 07:06:40", tz="UTC")
    assert list(runs.schema.metrics) == ["rate", "seconds"]


def test_a_renamed_column_does_not_fill_a_fixed_one(imported):
    table = "block,time\n4KiB,1.5\n8KiB,2.5\n"
    frame = imported(table, factors={"size": "block"}, metrics="time").frame
    assert list(frame["size"]) == [4096, 8192] and frame["block"].isna().all()
    runs = imported(table, metrics="time")
    assert runs.frame["block"].isna().all() and "imported_block" in runs.schema.warnings[0]


def test_each_file_numbers_its_own_runs(imported, saved):
    for name in "ab":
        saved("run,time\n1,1.5\n2,2.5\n", f"old/{name}.csv")
    saved("node,cores\nn1,64\n", "old/nodes.csv")
    runs = imported(data="old", metrics="time")
    assert runs.frame["run"].is_unique and runs.schema.runs == 4
    assert runs.schema.warnings[0].startswith("old/nodes.csv: skipped: unknown column 'time'")


def test_derived_columns_may_be_factors_or_fixed(imported):
    runs = imported(
        "day,nodes,ppn,time\n2024-03-01,1,4,1.5\n2024-03-02,2,4,2.5\n2024-03-03,4,4,3.5\n",
        factors="ranks",
        metrics="time",
        derived={"ranks": "nodes * ppn", "started": "day", "system": "'cori'"},
        where="started >= '2024-03-02'",
    )
    assert runs.frame[["ranks", "system"]].to_numpy().tolist() == [[8, "cori"], [16, "cori"]]


def test_labels_keep_their_digits(imported):
    factors = {"gcc": {"categorical": True}}
    runs = imported("gcc,time\n9.1,1\n9.10,2\n", factors=factors, metrics="time")
    assert list(runs.frame["gcc"]) == ["9.1", "9.10"]


def test_words_in_another_case_are_one_level_and_flags_are_not(imported):
    table = "mode,flag,time\nwrite,-C,1\nwrite,-c,2\nWRITE,-c,3\n"
    runs = imported(table, factors=["mode", "flag"], metrics="time")
    assert set(runs.frame["mode"]) == {"write"} and set(runs.frame["flag"]) == {"-C", "-c"}
    assert "'WRITE' as 'write'" in runs.schema.warnings[0]


def test_a_row_without_its_numbers_stays_as_a_failure(imported):
    runs = imported("n,time\n1,1.5\n1,crashed\n1,inf\n,2.5\n2,3.5\n", factors="n", metrics="time")
    assert list(runs.frame["status"]) == ["ok", "failed", "failed", "failed", "ok"]
    assert runs.schema.configurations == 2
    assert "'crashed'" in runs.schema.warnings[0]


def test_elapsed_times_become_seconds(imported):
    runs = imported(
        "n,elapsed\n1,00:01:30\n2,1-02:00:00\n3,1h30min\n", factors="n", metrics="elapsed"
    )
    assert list(runs.frame["elapsed"]) == [90, 93_600, 5400]
    assert runs.schema.metrics["elapsed"].unit == "s"


def test_doubt_about_an_unused_column_does_not_stop_the_import(imported):
    frame = imported("day,time\n01/02/2024,1.5\n", metrics="time").frame
    assert frame["day"][0] == "01/02/2024"


@pytest.mark.parametrize(
    ("study", "line"),
    [
        ({"metrics": "Rte"}, "metrics: unknown column 'Rte'; did you mean 'Rate'"),
        ({"metrics": "Mode"}, "metrics: the column 'Mode' holds text"),
        ({}, "metrics: name the columns"),
        ({"metrics": "Rate", "factors": "Rate"}, "both a factor and a metric"),
        ({"metrics": "Rate", "factors": "block"}, "factors: .* rename this one"),
        ({"metrics": "Rate", "factors": {"Mode": {"unit": "KiB"}}}, "has a unit, but holds text"),
        ({"metrics": {"Rate": {"beter": "higher"}}}, "did you mean 'better'"),
        ({"metrics": "Rate", "where": "Mod == 'read'"}, "where: .* did you mean 'Mode'"),
        ({"metrics": "Rate", "where": "F_Size > 8"}, "where: no row has"),
        ({"metrics": "Rate", "derived": {"started": "Mode"}}, "derived.started: 'write' is not"),
    ],
)
def test_a_bad_study_is_one_line_with_its_key(imported, study, line):
    with pytest.raises(InputError, match=line):
        imported(TABLE, **study)


@pytest.mark.parametrize(
    ("text", "factors", "days"),
    [
        ("when,rate\n2024-03-01,1\n2024-03-02,2\n", [], 2),
        ("Timestamp,rate\n1709251200,1\n1709337600,2\n", [], 2),
        ("timestamp,end,rate\n1709251200,1709351200,1\n", [], 0),
        ("job,rate\n1709251200,1\n1709337600,2\n", [], 0),
        ("when,rate\n2024-03-01,1\n2024-03-02,2\n", ["when"], 0),
        ("built,ran,rate\n2024-01-01,2024-03-01,1\n2024-01-02,2024-03-02,2\n", [], 0),
    ],
)
def test_the_only_column_of_dates_says_when_the_runs_started(imported, text, factors, days):
    runs = imported(text, factors=factors, metrics="rate")
    assert runs.schema.days == runs.frame["started"].count() == days
    assert any("`started` is taken from" in note for note in runs.schema.notes) == bool(days)
