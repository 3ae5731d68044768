"""What a running job can learn about its allocation."""

import re
import socket
import subprocess
from collections.abc import Mapping
from pathlib import Path

Env = Mapping[str, str]
_LOST_NODE = re.compile(
    r"^srun: error: .*(Node failure on|Task launch for .* failed on node \S+: "
    r"(Communication connection failure|Socket timed out|Connection refused|Zero Bytes))",
    re.MULTILINE,
)


def ask(command: list[str], env: Env) -> str:
    """A scheduler command's answer, or nothing if it gives none."""
    try:
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.strip() if done.returncode == 0 else ""


def job_id(env: Env) -> str:
    return env.get("SLURM_JOB_ID") or env.get("PBS_JOBID") or env.get("LSB_JOBID") or ""


def this_node(env: Env) -> str:
    return env.get("SLURMD_NODENAME") or socket.gethostname()


def _of_slurm_job(field: str, env: Env) -> str:
    job = env.get("SLURM_JOB_ID")
    return ask(["squeue", "--noheader", f"--jobs={job}", f"--format={field}"], env) if job else ""


def allocated_nodes(env: Env) -> list[str]:
    """The allocation's nodes; none outside one."""
    if "SLURM_JOB_ID" in env:
        listed = env.get("SLURM_JOB_NODELIST") or _of_slurm_job("%N", env)
        names = ask(["scontrol", "show", "hostnames", listed], env).split() if listed else []
    elif "PBS_NODEFILE" in env:
        names = Path(env["PBS_NODEFILE"]).read_text().split()
    else:
        names = env.get("LSB_MCPU_HOSTS", "").split()[::2]
    return list(dict.fromkeys(names))


def step_on(node: str) -> list[str]:
    """Starts one process on a node of the allocation, beside whatever else runs there."""
    # With --overlap and no --cpus-per-task the step has all of the job's cores there.
    one = ["--nodes=1", "--ntasks=1", "--ntasks-per-node=1", f"--nodelist={node}"]
    return ["srun", *one, "--overlap", "--mpi=none", "--cpu-bind=none"]


def way_in(env: Env) -> list[str]:
    """From the shell of `salloc`, which is on the login node, to the allocation's first node."""
    outside = "SLURM_JOB_ID" in env and "SLURMD_NODENAME" not in env
    nodes = allocated_nodes(env) if outside else []
    return step_on(nodes[0]) if nodes else []


def duration(text: str) -> float | None:
    """The seconds in one of Slurm's `[[days-]hours:]minutes:seconds`. None for no limit."""
    parts = re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)", text)
    if not parts:
        return None
    days, hours, minutes, seconds = (int(part or 0) for part in parts.groups())
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def seconds_left(env: Env) -> float | None:
    """Until Slurm ends this job, if it has a limit."""
    left = duration(_of_slurm_job("%L", env))
    return left if left is None else max(left, 1)


def lost_a_node(stderr: str) -> bool:
    """Whether srun failed for want of a node, which Slurm itself notices only minutes later."""
    return bool(_LOST_NODE.search(stderr))


def job_is_ending(env: Env) -> bool:
    """Whether Slurm is taking the job down: cancelled, pre-empted, timed out or a node lost."""
    return _of_slurm_job("%T", env) not in ("", "RUNNING")


def usable_seconds(limit: float) -> float:
    """A time limit less what a job needs to start and to end in good order."""
    return limit - min(max(15.0, 0.03 * limit), 300.0, limit / 2)
