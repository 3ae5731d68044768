"""Bad input gets one line with the file, the key and the cause, before anything runs."""

import pytest
from support.sessions import refusal, session_for

ECHO = {"command": "echo {n}", "factors": {"n": [1, 2]}}
FILEIO = {"benchmark": "fileio"}


@pytest.mark.parametrize(
    ("experiment", "expected"),
    [
        ({"comand": "true"}, "e: unknown key 'comand'; did you mean 'command'?"),
        ({"factors": {}}, "e: give exactly one of"),
        (ECHO | {"repeat": {"rusn": 3}}, "e.repeat: unknown key 'rusn'; did you mean 'runs'?"),
        (
            ECHO | {"repeat": {"runs": "many"}},
            "e.repeat.runs: expected a valid integer, not 'many'",
        ),
        (ECHO | {"repeat": {"runs": 0}}, "e.repeat.runs: expected greater than or equal to 1"),
        (ECHO | {"repeat": {"runs": 2, "blocks": 5}}, "e.repeat: 5 blocks need"),
        (ECHO | {"timeout": "4KiB"}, "e.timeout: '4KiB' is not a time"),
        (ECHO | {"where": "n > 5"}, "e.where: no configuration meets 'n > 5'"),
        (ECHO | {"where": "m > 5"}, "e.where: unknown name 'm'"),
        (ECHO | {"where": "1 / (n - 1) > 0"}, "e.where: '1 / (n - 1) > 0' fails at n=1"),
        (ECHO | {"derived": {"d": "1 / (n - 2)"}}, "e.derived.d: '1 / (n - 2)' fails at n=2"),
        (ECHO | {"design": "sobel"}, "e.design: unknown design 'sobel'; did you mean 'sobol'?"),
        (ECHO | {"design": "sobol"}, "e.design.configurations: this key is required"),
        (ECHO | {"command": "echo {nn}"}, "e.command: unknown factor 'nn'; did you mean 'n'?"),
        (ECHO | {"command": "no-such-tool {n}"}, "e.command: the program 'no-such-tool' is not on"),
        (ECHO | {"command": "A=1 ./gone {n}"}, "e.command: there is no program ./gone"),
        (ECHO | {"command": "./study.yaml"}, "e.command: ./study.yaml is not executable"),
        (ECHO | {"setup": "no-such-tool"}, "e.setup: the program 'no-such-tool'"),
        (ECHO | {"files": ["deck.in"]}, "deck.in: No such file"),
        (ECHO | {"metrics": {"t": "t = \\S+"}}, "e.metrics.t: 't = \\S+' has 0 groups"),
        (ECHO | {"metrics": {"t": "(oops"}}, "e.metrics.t: '(oops' is not a valid pattern"),
        (ECHO | {"metrics": {"seconds": "(.+)"}}, "e.metrics.seconds: every run has a column"),
        (ECHO | {"metrics": {"t": {"json": "t", "file": "*.json"}}}, "t.file: it names one file"),
        (ECHO | {"metrics": {"n": "(.+)"}}, "e.metrics.n: it is in `factors` too"),
        (ECHO | {"factors": {"n": 1, "block": [1]}}, "such as 'block_size'"),
        (ECHO | {"factors": {"n": {"from": 0.5, "to": 2}}}, "needs `step`, `times` or `count`"),
        (ECHO | {"factors": {"n": {"from": 1, "to": 10**9}}}, "the limit is"),
        (ECHO | {"command": "./app", "build": "make N={n}"}, "every run would start the last"),
        ({"benchmark": "filio"}, "e.benchmark: unknown benchmark 'filio'; did you mean 'fileio'?"),
        (FILEIO | {"factors": {"thread": [1]}}, "e.factors.thread: unknown setting 'thread'"),
        (FILEIO | {"factors": {"mode": ["wirte"]}}, "e.factors.mode: expected 'write'"),
        (FILEIO | {"factors": {"file_size": ["1s", "2s"]}}, "e.factors.file_size: expected a size"),
        (FILEIO | {"options": {"file_size": "5min"}}, "e.options.file_size: expected a size"),
        (FILEIO | {"options": {"direct": "maybe"}}, "e.options.direct: expected a valid boolean"),
        ({"data": "gone.csv", "factors": ["a"], "metrics": ["b"]}, "gone.csv"),
    ],
)
def test_a_bad_experiment(tmp_path, experiment, expected):
    line = refusal(tmp_path, experiment)
    assert "study.yaml: experiments.e" in line
    assert expected in line
    assert [path.name for path in tmp_path.iterdir()] == ["study.yaml"]


TWO = "name: s\nexperiments:\n  a: {command: 'true', repeat: 1}\n  b: {command: 'false'}\n"


@pytest.mark.parametrize(
    ("study", "expected"),
    [
        ("", "a study is a YAML mapping"),
        ("name: s", "experiments: this key is required"),
        (TWO.replace("name: s", "name: ../up"), "name: '../up' cannot be a name"),
        (TWO + "analysis: {}", "did you mean 'analyses'?"),
        (
            TWO + "analyses: {a: {method: summary}}",
            "analyses.a: this name is taken by experiments.a",
        ),
        (TWO + "analyses: {x: {method: sumary}}", "analyses.x.method: unknown method 'sumary'"),
        (TWO + "analyses: {x: {method: summary}}", "analyses.x.experiment: this key is required"),
        (TWO + "analyses: {x: {method: summary, experiment: a, metric: y}}", "unknown metric 'y'"),
        (TWO + "analyses: {x: {method: variability_map, experiment: a}}", "analyses.x"),
    ],
)
def test_a_bad_study(tmp_path, study, expected):
    assert expected in refusal(tmp_path, study)


def test_default_analyses_suit_each_experiment(tmp_path):
    grid = "  grid: {command: 'echo {a} {b}', factors: {a: [1, 2, 3, 4], b: [1, 2, 3, 4]}}"
    analyses = session_for(tmp_path, TWO + grid).outline.analyses.values()
    methods = {
        name: {a.settings["method"] for a in analyses if a.experiments == [name]}
        for name in ("a", "grid")
    }
    assert methods["a"] == {"summary"}
    assert methods["grid"] >= {"summary", "effects", "variability_map"}


def test_a_script_saved_on_windows_is_named(tmp_path):
    (tmp_path / "app").write_bytes(b"#!/bin/sh\r\ntrue\r\n")
    (tmp_path / "app").chmod(0o755)
    assert "./app has Windows line ends" in refusal(tmp_path, {"command": "./app"})
