import json

import pytest
from support import shared_data

from varimap.formats.extrap import ExtraPOutput

VALUES = {(2, 10): [1.5, 2.5], (4, 10): [3.5]}
HEAD = "# by hand\nPARAMETER p n\nPOINTS ((2) (10)) (4 10)\nMETRIC time\n"
DATA = "REGION main\nDATA 1.5 2.5\nDATA 3.5\n"
BY_NAME = {
    "parameters": ["p", "n"],
    "measurements": {"main": {"time": [{"point": p, "values": v} for p, v in VALUES.items()]}},
}
LINES = "\n".join(
    json.dumps({"params": {"p": p, "n": n}, "callpath": "main", "metric": "time", "value": values})
    for (p, n), values in VALUES.items()
)
ROWS = [
    {"p": p, "n": n, "callpath": "main", "time": value}
    for (p, n), values in VALUES.items()
    for value in values
]


def rows(text):
    assert ExtraPOutput().recognises(text)
    output = ExtraPOutput().read(text)
    return [row for run in output.runs for row in run.rows()], output.skipped


@pytest.mark.parametrize("text", [HEAD + DATA, json.dumps(BY_NAME), LINES])
def test_each_form_gives_the_same_rows(text):
    assert rows(text) == (ROWS, [])


def test_metrics_are_columns_of_the_same_runs():
    found, _ = rows(HEAD + DATA + "METRIC visits\nDATA 7 8\nDATA 9\n")
    assert [(row["time"], row["visits"]) for row in found] == [(1.5, 7), (2.5, 8), (3.5, 9)]


def test_a_region_that_lacks_a_line_cannot_be_matched_to_its_points():
    found, said = rows(HEAD + "REGION other\nDATA 9\n" + DATA)
    assert found == ROWS and "1 DATA lines for 2 points" in said[0]


def test_real_json_with_ids():
    text = shared_data("outputs/extrap/json-input_1.JSON").read_text()
    found, said = rows(text)
    assert [row["time"] for row in found] == [m["value"] for m in json.loads(text)["measurements"]]
    assert (found[0]["x"], found[0]["callpath"], said) == (4, "sweep", [])
