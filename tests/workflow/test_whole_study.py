"""A study from its file to its report."""

import io
import itertools
import json
import re
import subprocess
import sys

import pandas as pd
from support import ROOT, program
from support.studies import SCRIPTS, Workspace

GRID = {
    "command": "awk -v s=$$ 'BEGIN {srand(s); print {size} / 1024 * {n} * (1 + rand() / 50)}'",
    "factors": {"size": ["1KiB", "2KiB", "4KiB", "8KiB"], "n": [1, 2, 3, 4]},
    "metrics": {"rate": {"pattern": "(.+)", "better": "higher"}},
    "repeat": 3,
}
MAP = {"method": "variability_map", "experiment": "e", "statistic": "mean"}


def test_plain_snakemake_plans_draws_runs_and_reports(tmp_path):
    space = Workspace(tmp_path).write({"map": MAP}, e=GRID)

    def snakemake(*options):
        study = ["--snakefile", ROOT / "Snakefile", "--configfile", "study.yaml"]
        return space.call(*study, *options, program="snakemake")

    assert re.search(r"^measure +3$", snakemake("-n"), re.MULTILINE)
    graph = snakemake("--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    method = ["design", "measure", "measured", "collect", "analyse", "report"]
    assert edges >= set(itertools.pairwise(method))
    assert not space.journal.exists()

    snakemake()
    assert len(space.runs()) == 48
    assert "Nothing to be done" in snakemake("-n")
    snakemake("--report", "workflow.html")
    assert ".png" in (tmp_path / "workflow.html").read_text()
    assert re.search(
        r"^results/s/e/runs.parquet\t.*\tcollect\t.*\tok", snakemake("--summary"), re.M
    )

    (tmp_path / "points.csv").write_text("size,n,note\n3KiB,2,=x\n64KiB,2,far\n")
    answers = pd.read_csv(io.StringIO(space.call("predict", "results/s/map", "points.csv")))
    assert list(answers)[:6] == ["size", "n", "note", "prediction", "lower", "upper"]
    assert 5.5 < answers["prediction"][0] < 6.6
    assert answers["extrapolated"].tolist() == [False, True]
    assert answers["note"][0] == "'=x"

    made = (space.results / "map" / "findings.json").stat().st_mtime_ns
    space.write({"map": MAP, "sums": {"method": "summary"}}, e=GRID)
    snakemake("--config", "campaign=default")
    assert (space.results / "sums" / "summary.csv").exists()
    assert (space.results / "map" / "findings.json").stat().st_mtime_ns == made


def test_failures_are_rows_and_the_rest_is_reported(tmp_path):
    flaky = {"command": "test {n} = 1 || cat needed", "factors": {"n": [1, 2]}, "repeat": 3}
    analyses = {
        "good": {"method": "summary"},
        "bad": {"method": "summary", "where": "1 / (n - 1) > 0"},
    }
    space = Workspace(tmp_path).write(analyses, e=flaky)
    said = space.run(status=1)
    assert "e: 3 of 6 runs failed (exit status 1: cat: needed: No such file" in said
    assert "bad: The analysis failed: where:" in said
    assert "Report: results/s/report.html" in said
    statuses = [
        json.loads((space.results / name / "findings.json").read_text())["status"]
        for name in analyses
    ]
    assert statuses == ["ok", "failed"]
    failed = space.runs().query("status == 'failed'")["run"].iloc[0]
    assert "cat: needed" in (space.results / "e" / "failed" / f"{failed}.txt").read_text()
    assert "3 x exit status 1" in space.call("status", "study.yaml")

    (tmp_path / "needed").touch()
    space.write(e=flaky).run(status=1)
    assert len(space.records()) == 6
    assert not (space.results / "bad").exists()
    space.run("--retry-failed")
    assert (space.runs()["status"].tolist(), len(space.records())) == (["ok"] * 6, 9)


def test_runs_get_the_users_environment_and_never_overlap(tmp_path):
    command = "mkdir busy && sleep 0.05 && rmdir busy && env > env-{n}"
    space = Workspace(tmp_path).write(
        **{name: {"command": command, "factors": {"n": [name]}, "repeat": 6} for name in "ef"}
    )
    space.env = {
        name: value for name, value in space.env.items() if "THREADS" not in name and name != "TMP"
    }
    space.env["MKL_NUM_THREADS"] = "7"
    space.run("--cores", "4")
    seen = dict(line.partition("=")[::2] for line in (tmp_path / "env-e").read_text().splitlines())
    assert {name: value for name, value in seen.items() if "THREADS" in name or name == "TMP"} == {
        "MKL_NUM_THREADS": "7"
    }
    assert {name for name in seen.keys() - space.env.keys() if "VARIMAP" in name} == {
        "VARIMAP_RUN",
        "VARIMAP_BLOCK",
        "VARIMAP_REPLICATE",
    }


def test_imported_data_is_read_again_when_it_changes(tmp_path):
    space = Workspace(tmp_path).write(e={"data": "old.csv", "factors": ["n"], "metrics": ["rate"]})
    for rows in ("1,5\n2,6\n", "1,5\n2,7\n3,8\n"):
        (tmp_path / "old.csv").write_text("n,rate\n" + rows)
        space.run()
    assert space.runs()["rate"].tolist() == [5, 7, 8]
    assert not (tmp_path / "measurements").exists()


def test_a_wheel_runs_a_probe_in_any_folder_without_its_environment_on_the_path(tmp_path):
    uv = SCRIPTS / "uv" if (SCRIPTS / "uv").exists() else program("uv")
    home = tmp_path / "an environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    subprocess.run([uv, "pip", "install", "-q", "--python", home, "--no-deps", ROOT], check=True)
    # Our own wheel, with the dependencies borrowed from the environment of the tests.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(str(next(SCRIPTS.parent.glob("lib/*/site-packages"))))
    space = Workspace(tmp_path / "any folder")
    space.write(
        {"sum": {"method": "summary"}},
        e={"benchmark": "fileio", "options": {"file_size": "64KiB"}, "repeat": 3},
    )
    space.env = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
    space.run(program=home / "bin" / "varimap")
    assert (space.runs()["throughput"] > 0).sum() == 3
    assert (
        str(packages / "varimap" / "bundled")
        in (space.results / "logs" / "snakemake.log").read_text()
    )
    assert {path.name for path in space.folder.iterdir()} == {
        ".snakemake",
        "measurements",
        "results",
        "study.yaml",
    }
