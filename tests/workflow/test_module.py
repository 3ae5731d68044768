"""The workflow as a part of another, and in surroundings that are not a developer's."""

import os
import signal

import pandas as pd
from support import ROOT
from support.studies import Workspace, wait_until

from varimap.measure import owner

PARENT = """
import varimap

rule all:
    input: "rows.txt"

module one:
    snakefile: varimap.SNAKEFILE
    config: {"study": "study.yaml", "campaign": "first"}
    prefix: "bench"

use rule * from one as one_*

module two:
    snakefile: varimap.SNAKEFILE
    config: {"name": "s", "analyses": {}, "experiments": {"e": {"command": "true", "repeat": 3}}}

use rule * from two as two_*

rule rows:
    input: "bench/results/s/sums/findings.json", "results/s/e/runs.parquet"
    output: "rows.txt"
    shell: "echo made >> times.txt; cat bench/results/s/sums/summary.csv > {output}"
"""


def test_another_workflow_uses_the_results_of_two_studies(tmp_path):
    (tmp_path / "deck").write_text("7")
    experiment = {"command": "cat deck", "metrics": {"rate": r"(\d)"}, "repeat": 2}
    space = Workspace(tmp_path).write({"sums": {"method": "summary"}}, e=experiment)
    (tmp_path / "Snakefile").write_text(PARENT)
    for _ in range(2):
        space.call("--cores", 2, "--config", "theirs=1", program="snakemake")
    assert (tmp_path / "times.txt").read_text() == "made\n"
    assert pd.read_csv(tmp_path / "rows.txt")["mean"][0] == 7
    assert [run["campaign"] for run in Workspace(tmp_path / "bench").records()] == ["first"] * 2
    assert len(space.runs()) == 3


def test_a_module_without_a_study_does_not_run_the_demo(tmp_path):
    (tmp_path / "Snakefile").write_text(
        f'module m:\n    snakefile: "{ROOT}/workflow/Snakefile"\n\nuse rule * from m\n'
    )
    said = Workspace(tmp_path).call("--cores", 1, program="snakemake", status=2)
    assert "module m: give it `config:" in said


def test_a_home_that_cannot_be_written_and_a_killed_drivers_job(tmp_path):
    (tmp_path / "own.py").write_text(
        "import pathlib, time\nfrom varimap import Benchmark\n"
        "class Slow(Benchmark):\n"
        "    def command(self): return 'true'\n"
        "    def parse(self, output):\n"
        "        pathlib.Path('parsing').touch()\n"
        "        time.sleep(600)\n"
    )
    space = Workspace(tmp_path).write(e={"benchmark": "own.py:Slow", "repeat": 1})
    space.env = {k: v for k, v in space.env.items() if not k.startswith("XDG_")}
    space.env["HOME"] = "/dev/null/home"
    with space.start("run", "study.yaml") as driver:
        try:
            wait_until((tmp_path / "parsing").exists)
            assert owner.live_runners(space.journal)
            driver.kill()
            wait_until(lambda: not owner.live_runners(space.journal), seconds=30)
        finally:
            os.killpg(driver.pid, signal.SIGKILL)
    assert len(space.records("ok")) == 1
