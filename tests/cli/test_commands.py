import json
import subprocess
import sys

import jsonschema
import pytest
from support import ROOT
from support.sessions import measure
from support.studies import Workspace

from varimap.cli.schema import study_schema
from varimap.study.loading import parse_yaml


def test_the_starter_study_plans_and_is_never_overwritten(tmp_path):
    space = Workspace(tmp_path)
    space.call("init")
    assert "12 configurations x 9 runs = 108 runs" in space.call("plan", "study.yaml")
    assert "exists already" in space.call("init", status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["study.yaml"]


def test_plan_judges_the_time_by_the_runs_so_far(tmp_path):
    experiment = {"command": "sleep 0.1", "repeat": 2}
    measure(tmp_path, experiment)
    said = Workspace(tmp_path).write(e=experiment | {"repeat": 102}).call("plan", "study.yaml")
    assert "already measured: 2\n  to measure: 100 runs in 3 jobs" in said
    assert 10 <= float(said.partition("expected time: ")[2].partition(" s\n")[0]) < 120
    assert "    sleep 0.1\n" in said


@pytest.mark.parametrize(
    ("program", "arguments", "expected"),
    [
        ("varimap", ["run", "study.yaml"], "study.yaml: experiments.e: unknown key 'repaet'"),
        ("varimap", ["status", "gone.yaml"], "gone.yaml: No such file"),
        ("varimap", ["run", "study.yaml", "--corse", "2"], "unrecognized arguments: --corse"),
        ("varimap", ["plan", "study.yaml", "--config", "sytem=a"], "did you mean 'system'"),
        ("varimap", ["predict", ".", "points.csv"], "not an analysis's folder"),
        ("snakemake", ["-s", ROOT / "Snakefile", "--configfile", "study.yaml"], "key 'repaet'"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(tmp_path, program, arguments, expected):
    space = Workspace(tmp_path).write(e={"command": "true", "repaet": 2})
    lines = space.call(*arguments, program=program, status=2).splitlines()
    assert expected in lines[-1]
    assert len(lines) == 1 or program == "snakemake"
    assert not (tmp_path / "results").exists()


def test_help_loads_no_heavy_library():
    code = "import sys, varimap.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "snakemake", "pydantic"} & set(loaded)


def test_the_schema_takes_every_bundled_study_and_refuses_a_slip():
    validator = jsonschema.Draft202012Validator(study_schema())
    studies = {
        path.name: parse_yaml(path.read_text()) for path in (ROOT / "config").rglob("*.yaml")
    }
    faults = {
        name: jsonschema.exceptions.best_match(validator.iter_errors(study))
        for name, study in studies.items()
    }
    assert {name: (fault.json_path, fault.message) for name, fault in faults.items() if fault} == {}
    studies["config.yaml"]["experiments"]["writes"]["repeat"]["rusn"] = 1
    assert not validator.is_valid(studies["config.yaml"])


def test_the_generated_files_are_current():
    """`make docs` makes them anew."""
    assert json.loads((ROOT / "config" / "study.schema.json").read_text()) == study_schema()
    generated = subprocess.check_output(
        [sys.executable, ROOT / "docs" / "generate_reference.py"], text=True
    )
    assert (ROOT / "docs" / "reference.md").read_text() == generated


def test_plan_says_how_an_import_was_read(tmp_path):
    (tmp_path / "old.csv").write_text("n,t\n1,2\n1,\n2,3\n")
    space = Workspace(tmp_path).write(e={"data": "old.csv", "factors": ["n"], "metrics": ["t"]})
    assert "  factors: n\n  metrics: t\n  warning: In 1 row" in space.call("plan", "study.yaml")
