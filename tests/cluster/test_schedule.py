"""The script that `varimap schedule --kind slurm` prints, on a real Slurm."""

import pytest
from support.studies import wait_until

pytestmark = pytest.mark.xdist_group("slurm")


def test_the_chain_of_jobs_survives_a_failed_night(workspace, slurm):
    workspace.write(e={"command": "test -e mended", "repeat": {"runs": 1}})
    script = workspace.folder / "nightly.sh"
    script.write_text(
        workspace.call("schedule", "study.yaml", "--kind=slurm", "--time-limit=10min")
    )

    def state_and_successor(job):
        wait_until(lambda: slurm.job(job)["JobState"] in ("FAILED", "COMPLETED"), 400)
        (successor,) = slurm("squeue", "--noheader", "--states=pending", "--format=%i").split()
        assert slurm.job(successor)["StartTime"].endswith("T02:00:00")
        return slurm.job(job)["JobState"], successor

    first = slurm("sbatch", "--parsable", f"--chdir={workspace.folder}", script)
    state, second = state_and_successor(first)
    assert state == "FAILED"
    assert "1 of 1 run failed" in (workspace.folder / f"varimap-s-{first}.log").read_text()
    (workspace.folder / "mended").touch()
    script.unlink()
    slurm("scontrol", "update", f"JobId={second}", "StartTime=now")
    assert state_and_successor(second)[0] == "COMPLETED"
    assert workspace.runs().groupby("campaign")["status"].first().tolist() == ["failed", "ok"]
