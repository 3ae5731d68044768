"""Which bad tries an analysis sees, and for which configurations."""

import numpy as np
import pandas as pd
from support.analyses import runs_table

from varimap.analyses.configurations import Configurations, circumstances
from varimap.analyses.selection import selected

RATE = {"rate": {"better": "higher"}}


def tallies(table, **settings):
    found = Configurations(selected(table, with_bad=True, **settings)[0])
    keys = found.points.itertuples(index=False, name=None)
    return dict(zip(keys, zip(*(each.tolist() for each in found.tally), strict=True), strict=True))


def test_a_run_that_reported_nothing_counts_against_each_of_its_results():
    rows = [("read", 1, "read", 5, "ok"), ("write", 1, "write", 5, "ok")]
    rows += [("read", 2, "read", 5, "ok"), ("write", 2, None, np.nan, "timeout")]
    rows += [("rw", 1, "read", 5, "ok"), ("rw", 1, "write", 5, "ok")]
    rows += [("rw", 1, None, np.nan, "failed")]
    frame = pd.DataFrame(rows, columns=["rw", "jobs", "operation", "rate", "status"])
    table = runs_table(frame, ["rw", "jobs", "operation"], RATE)
    table.schema.result_keys = ["operation"]
    assert tallies(table) == {
        ("read", 1, "read"): (1, 0, 0),
        ("read", 2, "read"): (1, 0, 0),
        ("rw", 1, "read"): (2, 1, 0),
        ("rw", 1, "write"): (2, 1, 0),
        ("write", 1, "write"): (1, 0, 0),
        ("write", 2, "write"): (1, 0, 1),
    }
    assert set(tallies(table, where="operation == 'write'")) == {
        ("rw", 1, "write"),
        ("write", 1, "write"),
        ("write", 2, "write"),
    }


def test_a_condition_on_a_metric_does_not_hide_the_runs_that_lack_it():
    frame = pd.DataFrame(
        {"n": [1, 1, 2, 2], "rate": [5, np.nan, 1, np.nan], "status": ["ok", "timeout"] * 2}
    )
    table = runs_table(frame, ["n"], RATE)
    assert tallies(table, where="rate > 2") == {(1,): (2, 0, 1)}
    assert tallies(table, where="status == 'ok'") == {(1,): (1, 0, 0), (2,): (1, 0, 0)}
    assert selected(table)[0].frame["status"].tolist() == ["ok", "ok"]


def test_tries_that_were_made_again_count():
    frame = pd.DataFrame({"n": [1, 1, 2], "rate": 5.0, "seconds": 1.0})
    frame = frame.assign(failed_tries=[1, 0, 0], timed_out_tries=[2, 0, 0], lost_seconds=[9, 0, 0])
    table = runs_table(frame, ["n"], RATE)
    assert tallies(table) == {(1,): (5, 1, 2), (2,): (1, 0, 0)}
    assert selected(table, with_bad=True)[0].frame["seconds"].sum() == 12


def test_places_and_dates_are_not_settings():
    points = pd.DataFrame({"Node": ["n1"], "nodes": [2], "when": ["2024-03-01"], "flag": ["-O2"]})
    assert circumstances(points) == ["Node", "when"]
