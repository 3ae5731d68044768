"""A command does what it would do in its author's own shell, and is timed to its end."""

import shutil
import subprocess

import pytest
from support.sessions import measure, refusal

from varimap.measure import shell


def one_run(folder, command):
    return measure(folder, {"command": command, "repeat": 1}).frame.iloc[0]


def test_a_command_and_its_hooks_are_bash(tmp_path):
    hooks = dict.fromkeys(
        ("build", "setup", "before_run"), "[[ -n $RANDOM ]] && echo {1..2} >> log"
    )
    study = {"command": "sleep 0.2 &> /dev/null", "repeat": 1, **hooks}
    assert measure(tmp_path, study).frame["seconds"].item() >= 0.2
    assert (tmp_path / "log").read_text() == "1 2\n" * 3


def test_no_start_up_file_is_read(tmp_path, monkeypatch):
    (tmp_path / "start").write_text("exit 3")
    monkeypatch.setenv("BASH_ENV", str(tmp_path / "start"))
    assert one_run(tmp_path, 'cat <(true) && [ -n "$BASH_ENV" ]')["status"] == "ok"


@pytest.mark.parametrize(("path", "said"), [("/usr/bin:/bin", "bash"), ("/nowhere", "/bin/sh")])
def test_an_image_uses_bash_if_it_has_one(path, said):
    line = shell.in_image('echo "$0"')
    done = subprocess.run([shutil.which("sh"), "-c", line], env={"PATH": path}, capture_output=True)
    assert done.stdout.decode() == f"{said}\n"


@pytest.mark.parametrize(
    "command",
    [
        "sleep 9 &",
        "(sleep 9 &)",
        "setsid sleep 9 &> log & echo $!",
        "for n in 1 2; do sleep 9 & done",
    ],
)
def test_a_command_that_ends_in_the_background_is_refused(tmp_path, command):
    assert "`wait`" in refusal(tmp_path, {"command": command})


@pytest.mark.parametrize("command", ["sh start.sh", "sh -c 'sleep 0.2; sleep 9 &'"])
def test_a_script_that_does_so_is_a_failed_run(tmp_path, command):
    (tmp_path / "start.sh").write_text("nohup sleep 9 > /dev/null 2>&1 &\n")
    run = one_run(tmp_path, command)
    assert run["status"] == "failed" and "sleep had started in the background" in run["reason"]


@pytest.mark.parametrize(
    "command",
    [
        "sleep 9 & sleep 0.01",
        "sh -c '(while :; do sleep 0.01; done) & sleep 0.3'",
        "sleep 0.01 & sleep 0.01 & wait",
        "true && echo 'a &' >&2 |& cat",
    ],
)
def test_a_monitor_beside_the_work_is_fine(tmp_path, command):
    shell.check_waits(command)
    assert one_run(tmp_path, command)["status"] == "ok"
