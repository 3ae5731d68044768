"""What varimap reads from a real Slurm's queue, and the steps that it starts."""

import os
import shlex
import sys

import pytest
from support import ROOT
from support.modules import script
from support.studies import wait_until

from varimap.measure import scheduler
from varimap.run import slurm_plugin

pytestmark = pytest.mark.xdist_group("slurm")

SLEEP = ["--parsable", "--output=/dev/null", "--job-name=ours", "--wrap=sleep 600"]


@pytest.fixture
def env(slurm, tmp_path, monkeypatch):
    """Slurm's commands reach the test cluster from this process, past a user's own filter."""
    for name in ("squeue", "scontrol"):
        script(tmp_path / "bin" / name, f'exec {slurm.prefix[0]} /usr/bin/{name} "$@"')
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("SQUEUE_PARTITION", "short")
    return os.environ


@pytest.mark.parametrize("parts", [["--array=1-2"], [":", "--ntasks=1", "--time=5"]])
def test_a_job_of_several_parts_reads_its_own_row(slurm, env, parts):
    job = slurm("sbatch", "--time=5", *parts, *SLEEP)
    inside = {**env, "SLURM_JOB_ID": job}
    states = ["squeue", "--noheader", "--partition=debug", f"--jobs={job}", "--format=%T"]
    wait_until(lambda: slurm(*states).split() == ["RUNNING"] * 2)
    assert 0 < scheduler.seconds_left(inside) <= 300
    assert not scheduler.job_is_ending(inside)
    assert len(scheduler.allocated_nodes(inside)) == 1


def test_preempted_and_forgotten_jobs_have_ended(slurm, env):
    job = slurm("sbatch", "--partition=scraps", *SLEEP)
    wait_until(lambda: slurm.job(job)["JobState"] == "RUNNING")
    assert slurm_plugin.job_states("ours", [job, "99999"]) == {job: "RUNNING", "99999": "UNKNOWN"}
    slurm("sbatch", "--nodelist=n1", "--exclusive", *SLEEP)
    wait_until(lambda: slurm.job(job)["JobState"] == "PREEMPTED")
    assert slurm_plugin.job_states("ours", [job]) == {job: "CANCELLED"}


@pytest.mark.parametrize("on_sigterm", ["exit 1", "exit 0"])
def test_a_run_cut_off_in_the_grace_time_is_no_result(slurm, workspace, on_sigterm):
    solver = f"trap '{on_sigterm}' TERM; touch begun; while :; do sleep 0.1; done"
    (workspace.folder / "solver").write_text(solver)
    experiment = {"command": "{launcher} sh solver 2>/dev/null", "launcher": "srun", "repeat": 1}
    steps = f"import pathlib, support.sessions as s; s.measure(pathlib.Path.cwd(), {experiment})"
    line = shlex.join(["env", f"PYTHONPATH={ROOT / 'tests'}", sys.executable, "-c", steps])
    slurm("sbatch", "--partition=spare", f"--chdir={workspace.folder}", f"--wrap={line}")
    wait_until((workspace.folder / "begun").exists)
    slurm("sbatch", "--nodelist=n1", "--exclusive", *SLEEP)
    assert [each["status"] for each in wait_until(workspace.records)] == ["interrupted"]


def test_a_step_has_all_of_the_jobs_cpus_whatever_the_size_of_a_task(slurm):
    sizes = {"SLURM_CPUS_PER_TASK": "1", "SRUN_CPUS_PER_TASK": "1"}
    shown = ["printenv", "SLURM_CPUS_ON_NODE", *sizes]
    job = [
        "salloc",
        "--quiet",
        "--nodelist=n2",
        "--exclusive",
        "env",
        *map("=".join, sizes.items()),
    ]
    assert slurm(*job, *scheduler.step_on(["n2"], {}), *shown).split() == ["1", "1", "1"]
    assert slurm(*job, *scheduler.step_on(["n2"], sizes), *shown).split() == ["2", "1", "1"]
