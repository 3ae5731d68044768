"""profiles/generic, against stand-ins for PBS Professional, Torque and LSF."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from support import ROOT
from support.modules import script
from support.studies import Workspace

from varimap.measure import journal

COMMANDS = {"pbs": "qsub qstat qdel", "torque": "qsub qstat qdel", "lsf": "bsub bjobs bkill"}


@pytest.fixture(params=COMMANDS)
def workspace(request, tmp_path):
    workspace = Workspace(tmp_path / "my work")
    script(tmp_path / "bin" / "mpiexec", 'echo "mpiexec $*"')
    for name in COMMANDS[request.param].split():
        (tmp_path / "bin" / name).symlink_to(Path(__file__).with_name("mock_scheduler.sh"))
    workspace.env["PATH"] = f"{tmp_path / 'bin'}:{workspace.env['PATH']}"
    workspace.env |= {"MOCK_KIND": request.param, "MOCK_STATE": str(tmp_path)}
    return workspace


def test_a_study_survives_a_killed_job(workspace, tmp_path):
    dies_once = "[ $VARIMAP_REPLICATE = 1 ] || [ -e died ] || (touch died; kill -9 $PPID)"
    workspace.write(
        {"count": workspace.analysis_with_a_job()} if workspace.env["MOCK_KIND"] == "pbs" else {},
        e={
            "command": f"{dies_once}; {{launcher}} app",
            "options": {"nodes": 2, "ranks": 4},
            "repeat": {"runs": 3, "blocks": 1},
        },
    )
    workspace.env["HOME"] = "/dev/null/home"  # as on a node that cannot write there
    workspace.call("init", "--profile", "generic")
    options = ["--profile", "generic", "--set-resources", "measure:queue=bench"]
    options += ["--seconds-between-status-checks", "1"]
    planned = shlex.split(
        re.search(r"1 job: (.*)", workspace.call("plan", "study.yaml", *options))[1]
    )
    workspace.run(*options)

    assert workspace.runs()["status"].tolist() == ["ok"] * 3
    assert [each["stdout"] for each in workspace.records()] == ["mpiexec -n 4 -ppn 2 app\n"] * 3
    jobs = [path.read_text().splitlines() for path in tmp_path.glob("*.args")]
    measuring = [words for words in jobs if "varimap-measure" in words]
    assert [words[: len(planned) - 1] for words in measuring] == [planned[1:]] * 2
    assert [words for words in jobs if "bench" in words] == measuring
    assert any("varimap-fit" in words for words in jobs) == (workspace.env["MOCK_KIND"] == "pbs")
    for path in journal.files(workspace.journal):
        header = next(journal.read(path))
        assert (header["system"], header["provenance"]["nodes"]) == ("cluster", "a b")


def test_status_and_cancel(workspace, tmp_path):
    def says(name, *jobs):
        command = [ROOT / "profiles" / "generic" / name, *jobs]
        return subprocess.check_output(command, env=workspace.env, text=True).strip()

    assert says("status.sh", "7") == "success"  # forgotten, so its output decides
    (tmp_path / "7.args").touch()
    assert says("status.sh", "7") == "running"
    for code, status in (("0", "success"), ("271", "failed")):
        (tmp_path / "7.exit").write_text(code)
        assert says("status.sh", "7") == status
    (tmp_path / "down").touch()
    assert says("status.sh", "7") == "running"
    says("cancel.sh", "7", "8")
    assert (tmp_path / "cancelled").read_text() == "7 8\n"
