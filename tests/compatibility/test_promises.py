"""What users stored with a release opens, and what they wrote by its docs keeps working."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from compatibility import surface
from support.studies import Workspace

KEPT = Path(__file__).with_name("format_1")
ON_ITS_SYSTEM = ("--config", "system=example")


def kept_lines(name):
    return set((KEPT / name).read_text().splitlines())


def test_no_public_name_is_gone():
    assert kept_lines("names.txt") - surface.names() == set()


def test_a_script_still_runs():
    done = subprocess.run([sys.executable, "script.py"], cwd=KEPT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_journal_opens_whole_and_its_study_needs_no_new_run(tmp_path):
    workspace = Workspace(shutil.copytree(KEPT, tmp_path / "study"))
    # One run failed when it was made.
    said = workspace.run(*ON_ITS_SYSTEM, status=1)
    assert said.count("varimap: ") == 1 and "flaky: 1 of 2 runs failed" in said
    before, after = (
        {path.name: path.read_bytes() for path in folder.glob("measurements/kept/*.jsonl")}
        for folder in (KEPT, workspace.folder)
    )
    assert before and before == after
    results = workspace.folder / "results" / "kept"
    expected, found = json.loads((KEPT / "totals.json").read_text()), surface.totals(results)
    assert {name: found.get(name) for name in expected} == pytest.approx(expected)
    assert kept_lines("columns.txt") - surface.columns(results) == set()
