"""Whatever befalls the jobs, each planned run is in the table once. The profile is unedited."""

import contextlib
import signal
from collections import Counter

import pytest
from support.slurm import ON_SLURM
from support.studies import wait_until

pytestmark = pytest.mark.xdist_group("slurm")

# A run waits, and says in which job, for as long as there is a file hold-REPLICATE.
HELD = (
    "while [ -e hold-$VARIMAP_REPLICATE ]; do "
    "echo $SLURM_JOB_ID > draft; mv draft held-$VARIMAP_REPLICATE; sleep 0.2; done"
)


def experiment(command, runs, **more):
    return {"command": command, "repeat": {"runs": runs, "blocks": 1}, **more}


@contextlib.contextmanager
def driver(workspace, *options, holding=()):
    """A study that runs during the block, and must then end well."""
    for replicate in holding:
        (workspace.folder / f"hold-{replicate}").touch()
    process = workspace.start("run", "study.yaml", *ON_SLURM, *options)
    try:
        yield process
        output = "".join(process.communicate(timeout=600))
        assert process.returncode == 0, (
            output + (workspace.results / "logs/snakemake.log").read_text()
        )
    finally:
        process.kill()


def held_job(workspace, replicate):
    path = workspace.folder / f"held-{replicate}"
    wait_until(path.exists, 400)
    return path.read_text().strip()


def release(workspace, replicate):
    (workspace.folder / f"hold-{replicate}").unlink()


def assert_each_once(workspace, name, count):
    runs = workspace.runs(name)
    assert set(runs["status"]) == {"ok"}
    assert len(runs) == len(runs.groupby(["block", "replicate"])) == count
    made = Counter(
        (each["block"], each["replicate"])
        for each in workspace.records("ok")
        if each["experiment"] == name
    )
    assert set(made.values()) == {1}


def test_a_cancelled_job_and_a_node_that_goes_down(slurm, workspace):
    workspace.write(e=experiment(HELD + "; {launcher} true", 6, options={"nodes": 2}))
    with driver(workspace, holding=[2, 4, 5]):
        cancelled = held_job(workspace, 2)
        slurm("scancel", cancelled)
        wait_until(lambda: slurm.job(cancelled)["JobState"] == "CANCELLED")
        release(workspace, 2)

        # Slurm knows that the node is down, and queues the job again.
        job = held_job(workspace, 4)
        node = slurm("scontrol", "show", "hostnames", slurm.job(job)["NodeList"]).split()[1]
        slurm("scontrol", "update", f"NodeName={node}", "State=down", "Reason=test")
        wait_until(lambda: slurm.job(job)["JobState"] == "PENDING")
        release(workspace, 4)
        slurm("scontrol", "update", f"JobId={job}", "StartTime=now")  # or it waits two minutes

        # Slurm does not know yet, so only srun fails.
        job = held_job(workspace, 5)
        node = slurm("scontrol", "show", "hostnames", slurm.job(job)["NodeList"]).split()[1]
        slurm.crash(node)
        release(workspace, 5)
        wait_until(lambda: slurm.job(job)["JobState"] != "RUNNING")
        slurm("scontrol", "update", f"NodeName={node}", "State=down", "Reason=test")
    assert_each_once(workspace, "e", 6)
    assert not workspace.records("failed")


def test_time_limits(slurm, workspace):
    workspace.write(stops=experiment("sleep 4", 12), killed=experiment(HELD, 3))
    limit = "measure:runtime=1 if wildcards.experiment == 'stops' else 30"
    with driver(workspace, "--resources", "measuring=2000", "--set-resources", limit, holding=[2]):
        killed = held_job(workspace, 2)
        slurm("scontrol", "update", f"JobId={killed}", "EndTime=now+2")
        wait_until(lambda: slurm.job(killed)["JobState"] == "TIMEOUT")
        release(workspace, 2)
    assert_each_once(workspace, "killed", 3)
    assert_each_once(workspace, "stops", 12)
    jobs = [job for job, line in slurm.submissions(workspace.folder).items() if "_stops" in line]
    assert len(jobs) > 1
    assert {each["experiment"] for each in workspace.records("interrupted")} <= {"killed"}


def test_a_driver_killed_and_restarted_while_its_jobs_live_on(slurm, workspace):
    # Each job takes every node, so one runs while the other is in the queue.
    whole = {"options": {"nodes": 4}, "repeat": {"runs": 6, "blocks": 2}}
    workspace.write(e=experiment(HELD, 6) | whole)
    options = ("--resources", "measuring=2000", "--set-resources", "measure:cpus_per_task=2")
    (workspace.folder / "hold-2").touch()
    first = workspace.start("run", "study.yaml", *ON_SLURM, *options)
    try:
        running = held_job(workspace, 2)
        queued = wait_until(lambda: slurm("squeue", "--noheader", "--states=PD", "--format=%i"))
        assert "already running" in workspace.run(*ON_SLURM, status=2)
    finally:
        first.kill()
        first.communicate()
    with driver(workspace, *options) as second:
        assert "Waiting for 1 earlier job" in second.stderr.readline()
        assert slurm.job(running)["JobState"] == "RUNNING"
        release(workspace, 2)
    assert_each_once(workspace, "e", 6)
    (log,) = workspace.folder.glob(f".snakemake/slurm_logs/**/{queued}.log")
    assert "the invocation that planned this job has ended" in log.read_text()


def test_an_interrupted_driver_cancels_its_job(slurm, workspace):
    workspace.write(e=experiment(HELD, 3))
    (workspace.folder / "hold-2").touch()
    process = workspace.start("run", "study.yaml", *ON_SLURM, preexec_fn=as_in_a_terminal)
    try:
        job = held_job(workspace, 2)
        process.send_signal(signal.SIGINT)
        assert "Finished runs are kept" in process.communicate(timeout=300)[1]
    finally:
        process.kill()
    wait_until(lambda: slurm.job(job)["JobState"] == "CANCELLED")
    assert len(workspace.records("ok")) == 1


def as_in_a_terminal():
    signal.signal(signal.SIGINT, signal.SIG_DFL)
