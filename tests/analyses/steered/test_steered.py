"""The reports on adaptive repetition and adaptive designs, on synthetic commands."""

import numpy as np
import pytest
from support.analyses import analyse
from support.sessions import measure, planned

from varimap.errors import InputError
from varimap.run.checking import default_analyses

NOISE = "(VARIMAP_BLOCK * 7919 + VARIMAP_REPLICATE * VARIMAP_REPLICATE * 104729) % 101 - 50"
MAPPED = {
    "command": "test {a} -lt 11 && echo $((100 + ({a} - 4) * ({a} - 4) * {b})) # {mode} {load}",
    "factors": {
        "a": {"from": 1, "to": 12},
        "b": [1, 2, 4, 8],
        "mode": ["read", 2],
        "load": {"from": 0.0, "to": 1.0},
    },
    "metrics": {"x": r"(\d+)"},
    "design": {"kind": "adaptive", "configurations": 24, "rounds": 3},
    "repeat": 1,
}


def test_the_stopping_table_agrees_with_what_the_rule_did(tmp_path):
    study = {
        "command": f"echo $((1000 + {{noise}} * ({NOISE})))",
        "factors": {"noise": [0, 1, 2, 15]},
        "metrics": {"x": r"(\d+)"},
        "repeat": {"precision": "2%", "max_runs": 60},
    }
    table = measure(tmp_path, study)
    assert "e-stopping" in default_analyses({"e": table.schema})
    result = analyse(table, method="stopping")
    found = result.tables["stopping"].set_index("noise").sort_index()
    outcomes = [each.outcome for each in planned(tmp_path, study).decisions.values()]
    assert found["reached"].tolist() == [outcome == "reached" for outcome in outcomes]
    assert np.allclose(found["estimate"], table.frame.groupby("noise")["x"].mean())
    assert found["runs"].tolist() == table.frame.groupby("noise").size().tolist()
    assert list(result.figures) == ["stopping"]
    with pytest.raises(InputError, match="does not have an adaptive design"):
        analyse(table, method="adaptive_design")


def test_a_map_reports_its_error_by_round_and_its_doubts(tmp_path):
    table = measure(tmp_path, MAPPED)
    assert "e-design" in default_analyses({"e": table.schema})
    result = analyse(table, seed=0, method="adaptive_design")
    rounds, unsure = result.tables["rounds"], result.tables["unsure"]
    assert rounds["configurations"].tolist() == [12, 17, 24]
    assert rounds["seconds"].iloc[-1] == pytest.approx(table.frame["seconds"].sum())
    assert rounds["failed"].iloc[-1] == (table.frame["status"] != "ok").sum()
    stated = result.findings[0].rpartition(" ")[2]
    assert any(note.endswith(f"error is {stated}") for note in table.schema.notes)
    assert unsure["doubt"].is_monotonic_decreasing
    assert list(result.figures) == ["progress", "unsure"]


def test_a_search_reports_the_best_setting(tmp_path):
    table = measure(tmp_path, MAPPED | {"design": MAPPED["design"] | {"goal": "min"}})
    result = analyse(table, seed=0, method="adaptive_design")
    assert result.tables["rounds"]["best"].iloc[-1] == table.frame["x"].min() == 100
    assert "is 100, at a = 4" in result.findings[0]


def test_too_few_configurations_get_a_sentence(tmp_path):
    table = measure(tmp_path, MAPPED | {"design": {"kind": "adaptive", "configurations": 4}})
    result = analyse(table, seed=0, method="adaptive_design")
    assert not result.findings
    assert "error is unknown" in result.warnings[0]


def test_a_search_passes_over_a_fast_setting_that_often_fails(tmp_path):
    study = {
        "command": "test {a} -ne 1 -o $VARIMAP_REPLICATE -ne 1 && echo $((80 + 10 * {a}))",
        "factors": {"a": {"from": 1, "to": 9}},
        "metrics": {"x": r"(\d+)"},
        "design": {"kind": "adaptive", "configurations": 9, "rounds": 2, "goal": "min"},
        "repeat": {"runs": 4, "blocks": 1},
    }
    table = measure(tmp_path, study)
    assert "most reliable settings was measured at a = 2." in " ".join(table.schema.notes)
    result = analyse(table, seed=0, method="adaptive_design")
    chosen = result.tables["chosen"]
    assert chosen["a"].tolist() == [*range(2, 10), 1]
    assert chosen.iloc[-1][["measured", "failure_risk"]].tolist() == pytest.approx([90, 0.25])
    assert "a = 1 is passed over" in result.findings[0]
    assert "is 100, at a = 2" in result.findings[1]
    assert result.findings[1].endswith("run again, expect 100.")
