"""Monitoring data, joined to runs by time and host."""

import numpy as np
import pandas as pd
import pytest
from support.sessions import measure, refusal

from varimap.errors import InputError
from varimap.study.fields import validated
from varimap.study.imports import ImportedExperiment
from varimap.tables.importing.experiment import import_experiment

RUNS = """started,host,seconds,label
2025-03-01 10:00:00,a,25,x
2025-03-01 10:00:00,B.site.org,25,x
2025-03-01 10:00:36,a,1,x
2025-03-01 12:00:00,a,25,x
"""
SAMPLES = "when,node,load\n" + "".join(
    f"2025-03-01T11:00:{second:02}+01:00,{host},{second * scale}\n"
    for second in range(0, 60, 10)
    for host, scale in (("a", 1), ("b", 10))
)


def imported(folder, signals, samples=SAMPLES):
    (folder / "runs.csv").write_text(RUNS)
    (folder / "site.csv").write_text(samples)
    keys = {"data": "runs.csv", "metrics": "seconds", "signals": signals}
    return import_experiment(validated(ImportedExperiment, keys), folder)


def test_a_run_gets_its_hosts_mean_or_the_nearest_sample_but_none_from_far_away(tmp_path):
    runs = imported(tmp_path, {"data": "site.csv"})
    np.testing.assert_array_equal(runs.frame["load"], [10, 100, 40, np.nan])
    assert runs.schema.signals == ["load"]
    assert "no sample at the time and host of 1 of 4 runs" in runs.schema.warnings[-1]


def test_samples_without_hosts_are_the_whole_sites(tmp_path):
    start = int(pd.Timestamp("2025-03-01 10:00", tz="UTC").timestamp())
    samples = "timestamp,load\n" + "".join(f"{start + n},{n}\n" for n in range(40))
    runs = imported(tmp_path, {"data": "site.csv"}, samples)
    np.testing.assert_array_equal(runs.frame["load"], [12.5, 12.5, 36.5, np.nan])


@pytest.mark.parametrize(
    ("signals", "cause"),
    [
        (["lable"], "label"),
        (["seconds"], "is a metric"),
        ({"data": "site.csv", "columns": ["laod"]}, "signals.columns: .*load"),
        ({"data": "site.csv", "columns": ["node"]}, "holds text, such as 'a'"),
        ({"data": "site.csv", "time": "load"}, "not a known date"),
        ({"data": "site.csv", "host": "rack"}, "signals.host"),
        ({"time": "when"}, "give a table"),
    ],
)
def test_slips_are_named(tmp_path, signals, cause):
    with pytest.raises(InputError, match=cause):
        imported(tmp_path, signals)


def test_measured_runs_take_signals_that_are_written_while_they_run(tmp_path):
    (tmp_path / "site.csv").write_text("time,load\n1700000000,0\n")
    experiment = {
        "command": "sleep 0.01; echo $EPOCHREALTIME,$VARIMAP_REPLICATE >> site.csv",
        "signals": {"data": "site.csv"},
        "repeat": {"runs": 3, "blocks": 1},
    }
    frame = measure(tmp_path, experiment).frame
    assert frame["load"].tolist() == frame["replicate"].tolist()
    assert "have a column 'load'" in refusal(tmp_path, experiment | {"factors": {"load": [1]}})


def test_a_column_that_holds_text_is_not_dropped_silently(tmp_path):
    samples = "time,load,queue\n2025-03-01 10:00:05,1,2\n2025-03-01 10:00:15,3,oops\n"
    runs = imported(tmp_path, {"data": "site.csv"}, samples)
    assert "Not used as signals, since they hold text: queue." in runs.schema.warnings
