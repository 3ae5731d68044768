"""`varimap compare`, `check` and `schedule`."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from support import ROOT
from support.sessions import measure
from support.studies import Workspace, wait_until

from varimap.cli.app import main

# Prints a synthetic time, so that the tests do not depend on the machine's load.
EXPERIMENT = {
    "command": 'read -r base < speed && echo "t=$((base * {n} + $$ % 10))"',
    "factors": {"n": [1, 2]},
    "metrics": {"t": {"pattern": r"t=(\d+)", "unit": "ms", "better": "lower"}},
    "repeat": {"runs": 4, "blocks": 2},
}


@pytest.fixture
def varimap(tmp_path, monkeypatch, capfd):
    """Calls the command in this process, and gives its exit status and its output."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["varimap", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, "".join(capfd.readouterr())

    return call


def night(folder, label, speed):
    (folder / "speed").write_text(f"{round(speed)}\n")
    measure(folder, EXPERIMENT, campaign=label)


def test_a_slowdown_raises_the_alarm_then_and_not_before(tmp_path, varimap):
    speeds = np.random.default_rng(0).normal(1000, 20, 11) * np.repeat([1, 1.3, 1], [7, 3, 1])
    answers = []
    for number, speed in enumerate(speeds):
        night(tmp_path, f"n{number}", speed)
        answers.append(varimap("check", "study.yaml", "--junit", f"ci/{number}.xml"))
    assert answers[:7] == [(0, "")] * 7
    assert [status for status, _ in answers[7:]] == [1, 1, 1, 0]
    assert re.search(r"e: t at n = 2: worse by \d\d%, since n7", answers[8][1])
    suite = ElementTree.parse(tmp_path / "ci" / "7.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("3", "2")
    assert len(suite.findall("testcase/failure")) == 2
    assert varimap("check", "study.yaml", "--campaign", "n7")[0] == 1
    assert varimap("check", "study.yaml", "--campaign", "n7", "--tolerance", "50%")[0] == 0
    assert varimap("check", "study.yaml", "--campaign", "n7", "--baseline", "n9")[0] == 0


def test_failed_or_missing_runs_raise_the_alarm(tmp_path, varimap):
    night(tmp_path, "a", 1000)
    status, text = varimap("check", "study.yaml", "--campaign", "never ran")
    assert (status, "8 planned runs missing" in text) == (1, True)
    (tmp_path / "speed").unlink()
    measure(tmp_path, EXPERIMENT, campaign="b")
    status, text = varimap("check", "study.yaml")
    assert (status, "runs failed" in text) == (1, True)
    for option in (["--metric", "tt"], ["--baseline", "c"], ["--tolerance", "5"]):
        status, text = varimap("check", "study.yaml", *option)
        assert (status, text.count("\n")) == (2, 1)


@pytest.mark.parametrize(("last", "status"), [(99, 0), (150, 0), (60, 1), (0, 1)])
def test_an_imported_table_is_checked_by_day(tmp_path, varimap, last, status):
    rates = [100, 102, 98, 101, 99, 100, last]
    table = pd.DataFrame({"started": pd.date_range("2026-01-01", periods=7), "rate": rates})
    table.to_csv(tmp_path / "runs.csv", index=False)
    Workspace(tmp_path).write(e={"data": "runs.csv", "metrics": {"rate": {"better": "higher"}}})
    assert varimap("check", "study.yaml")[0] == status


def test_two_commands_get_a_verdict_and_leave_nothing(tmp_path, varimap):
    status, text = varimap("compare", "sleep 0.1", "true")
    assert (status, "verdict: better (new is faster), after" in text) == (0, True)
    assert not list(tmp_path.iterdir())


def test_commands_are_interleaved_and_a_cut_short_race_says_what_it_would_take(tmp_path, varimap):
    varimap("compare", "echo a >> order", "echo b >> order", "--max-runs=1", "--warmup=40")
    pairs = re.findall(r"(.)\n(.)\n", (tmp_path / "order").read_text())
    assert set(pairs) == {("a", "b"), ("b", "a")}
    _, text = varimap("compare", "true", "true", "--max-runs=3", "--save=runs.csv")
    assert "too few runs, after 3 runs of each. It would take about" in text
    assert pd.read_csv(tmp_path / "runs.csv")["command"].tolist() == ["old", "new"] * 3
    assert varimap("compare", "true", "true", "--save=runs.csv")[0] == 2


def test_a_command_that_fails_is_one_line(varimap):
    status, text = varimap("compare", "true", "echo no input >&2; exit 3")
    assert (status, text.count("\n")) == (1, 1)
    assert text.endswith("failed with exit status 3: no input\n")


def test_schedules(tmp_path, varimap):
    Workspace(tmp_path).write(e=EXPERIMENT)
    assert varimap("schedule", "study.yaml", "--every=week", "--at=3:05")[1].startswith(
        "5 3 * * 0 "
    )
    entry = varimap("schedule", "study.yaml", "--kind=scrontab", "--time-limit=2h")[1].splitlines()
    assert "#SCRON --time=120" in entry
    assert entry[-1].startswith("0 2 * * * cd ")
    assert varimap("schedule", "study.yaml", "--at=25:00")[0] == 2
    assert varimap("schedule", "absent.yaml")[0] == 2
    assert [path.name for path in tmp_path.iterdir()] == ["study.yaml"]


@pytest.mark.parametrize(("every", "hours"), [("hour", 1), ("day", 25), ("week", 169)])
def test_the_slurm_script_books_the_next_start(tmp_path, varimap, every, hours):
    Workspace(tmp_path).write(e=EXPERIMENT)
    script = varimap("schedule", "study.yaml", "--kind=slurm", f"--every={every}", "--at=0:00")[1]
    booking = 'sbatch() { echo "${1#*=}"; }\n' + script.partition("\ncd ")[0]
    before = pd.Timestamp.now()
    start = pd.Timestamp(subprocess.check_output(["sh", "-c", booking], text=True).strip())
    assert before < start <= pd.Timestamp.now() + pd.Timedelta(hours=hours)
    assert start.minute == 0


def test_the_crontab_line_is_silent_until_the_slowdown(tmp_path):
    workspace = Workspace(tmp_path / "50% it's mine").write(e=EXPERIMENT)
    workspace.env["PATH"] = "/usr/bin:/bin"
    line = workspace.call("schedule", "study.yaml").split(maxsplit=5)[5]
    assert not re.search(r"(?<!\\)%", line)

    def scheduled(speed, command):
        (workspace.folder / "speed").write_text(f"{speed}\n")
        return subprocess.run(
            ["env", "-i", "/bin/sh", "-c", command], cwd="/", capture_output=True, text=True
        )

    for label in "abc":
        night(workspace.folder, label, 1000)
    steady = scheduled(1010, line.replace(r"\%", "%"))  # as cron passes it on
    assert (steady.returncode, steady.stdout + steady.stderr) == (0, "")
    slow = scheduled(1400, line)  # as scrontab does
    assert (slow.returncode, slow.stdout.count("worse by")) == (1, 2)


def test_labels_stay_text_and_a_second_campaign_does_not_disturb_the_first(tmp_path):
    workspace = Workspace(tmp_path)
    waits = "touch begun; until [ -e go ]; do sleep 0.1; done"
    workspace.write(e={"command": waits, "repeat": {"runs": 2, "blocks": 1}})
    first = workspace.start("run", "study.yaml", "--campaign", "2026.10")
    try:
        wait_until((tmp_path / "begun").exists)
        for command in ("run", "check"):
            text = workspace.call(command, "study.yaml", "--campaign", "second", status=2)
            assert (text.count("\n"), "running" in text) == (1, True)
    finally:
        (tmp_path / "go").touch()
        first.communicate()
    assert first.returncode == 0
    plain = ["--snakefile", ROOT / "Snakefile", "--configfile", "study.yaml", "--cores", "1"]
    workspace.call(*plain, "--config", "campaign=007", program="snakemake")
    assert workspace.runs()["campaign"].tolist() == ["2026.10"] * 2 + ["007"] * 2


@pytest.mark.parametrize(
    ("require", "status", "failures"),
    [
        (["median(score) >= 90", "failed_share <= 20%"], 0, []),
        (["median(score) >= 90"], 1, ["runs"]),
        (["mean(score) >= 101", "failed_share <= 20%"], 1, ["mean(score) >= 101"]),
        (["p1(score) <= 99", "failed_share <= 3%"], 1, ["failed_share <= 3%"]),
    ],
)
def test_check_passes_only_if_every_requirement_does(tmp_path, varimap, require, status, failures):
    scores = np.random.default_rng(0).normal(100, 2, 100)
    states = np.where(np.arange(100) == 50, "failed", "ok")
    pd.DataFrame({"score": scores, "status": states}).to_csv(tmp_path / "runs.csv", index=False)
    analyses = {"accept": {"method": "requirements", "require": require}}
    Workspace(tmp_path).write(analyses, e={"data": "runs.csv", "metrics": ["score"]})
    assert varimap("check", "study.yaml", "--junit", "junit.xml")[0] == status
    cases = ElementTree.parse(tmp_path / "junit.xml").findall(".//testcase")
    assert [case.get("name") for case in cases] == [*require, "runs"]
    assert [case.get("name") for case in cases if case.find("failure") is not None] == failures
