import json

import pytest
from support import shared_data

from varimap import read_runs
from varimap.formats.hyperfine import HyperfineOutput


def export(*results):
    return json.dumps({"results": [{"stddev": 0.1, **result} for result in results]}, indent=2)


def rows(text):
    output = HyperfineOutput().read(text)
    return [row for run in output.runs for row in run.rows()], output.skipped


def test_a_real_export_has_the_means_that_it_states():
    text = shared_data("outputs/hyperfine/1brc.json").read_text()
    found, _ = rows(text)
    results = json.loads(text)["results"]
    assert results
    for result in results:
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


def test_results_with_one_name_are_numbered():
    found, said = rows(export(*({"command": name, "times": [1]} for name in "aba")))
    assert [row["command"] for row in found] == ["a #1", "b", "a #2"]
    assert "numbered" in said[0]


@pytest.mark.parametrize("name", ["command", "seconds", "status"])
def test_a_parameter_may_have_the_name_of_a_column(name):
    found, _ = rows(
        export(*({"command": "a", "times": [2], "parameters": {name: v}} for v in "xy"))
    )
    assert [(row[f"hyperfine_{name}"], row["seconds"]) for row in found] == [("x", 2), ("y", 2)]


@pytest.mark.parametrize("levels", [["3.1", "3.10"], ["1", "01"], ["3.10", "pypy"]])
@pytest.mark.parametrize("files", [1, 2])
@pytest.mark.filterwarnings("ignore:.*read as labels")
def test_parameters_keep_their_spelling(tmp_path, levels, files):
    results = [{"command": f"py {v}", "times": [1], "parameters": {"v": v}} for v in levels]
    for number in range(files):
        (tmp_path / f"{number}.json").write_text(export(*results[number::files]))
    assert list(read_runs(tmp_path)["v"]) == levels
