import json

import pytest
from support import shared_data

from varimap.benchmarks.outputs.hyperfine import HyperfineOutput


def export(*results):
    return json.dumps({"results": [{"stddev": 0.1, **result} for result in results]}, indent=2)


def rows(text):
    output = HyperfineOutput().read(text)
    return [row for run in output.runs for row in run.rows()], output.skipped


def test_a_real_export_has_the_means_that_it_states():
    text = shared_data("outputs/hyperfine/1brc.json").read_text()
    found, _ = rows(text)
    for result in json.loads(text)["results"]:
        times = [row["seconds"] for row in found if row["command"] == result["command"]]
        assert sum(times) / len(times) == pytest.approx(result["mean"])


def test_parameters_are_settings_and_leave_the_command_as_typed():
    results = [
        {"command": f"{tool} -1 -j{n}", "times": [1 / n], "parameters": {"jobs": str(n)}}
        for n in (1, 16)
        for tool in ("make", "ninja")
    ]
    found, _ = rows(export(*results))
    assert [(row["command"], row["jobs"]) for row in found] == [
        (f"{tool} -1 -j{{jobs}}", n) for n in (1, 16) for tool in ("make", "ninja")
    ]


def test_a_run_that_failed_is_marked():
    found, said = rows(export({"command": "a", "times": [1, 2, 3], "exit_codes": [0, 9, None]}))
    assert [row.get("reason") for row in found] == [None, "exit status 9", "killed"]
    assert said == ["2 of the 3 runs of 'a' failed"]


def test_noise_and_a_cut_cost_only_what_is_not_whole():
    text = export({"command": "a", "times": [1.5]}, {"command": "b", "times": [2.5, 3.5]})
    found, said = rows(f"job 7 starts\n{text}\n{text[: text.index('3.5')]}")
    assert [row["seconds"] for row in found] == [1.5, 2.5, 3.5, 1.5]
    assert "cut short" in said[0]
