"""What a running job can learn about its allocation."""

import re
import socket
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from varimap.study.units import elapsed

Env = Mapping[str, str]
_LOST_NODE = re.compile(
    r"^srun: error: .*(Node failure on|Task launch for .* failed on node \S+: "
    r"(Communication connection failure|Socket timed out|Connection refused|Zero Bytes))",
    re.MULTILINE,
)
_STEP_SIGNALLED = re.compile(r"\*\*\* STEP \S+ ON \S+ CANCELLED AT ")
# Each makes srun give a step only that many CPUs. From Slurm 23.11 on, a job has the first two.
_STEP_SIZES = ["SLURM_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SRUN_CPUS_PER_TASK"]
_STEP_SIZES += ["SLURM_CPUS_PER_GPU", "SLURM_EXACT"]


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


def is_same_node(one: str, other: str) -> bool:
    """A scheduler may list a host with its domain or without."""
    return one == other or other.startswith(f"{one}.") or one.startswith(f"{other}.")


def slurm_settings(env: Env) -> dict[str, str]:
    listing = ask(["scontrol", "show", "config"], env)
    return dict(re.findall(r"^(\w+) *= *(.*)$", listing, re.MULTILINE))


def slurm_release(env: Env) -> tuple[int, ...]:
    """Such as (23, 11). Empty where there is no Slurm."""
    return tuple(map(int, re.findall(r"\d+", ask(["srun", "--version"], env))[:2]))


def squeue(options: Sequence[str], env: Env) -> tuple[list[str], bool]:
    """Its lines, and whether every cluster answered. The user's own filters are left out."""
    plain = {k: v for k, v in env.items() if not k.startswith(("SQUEUE_", "SLURM_CLUSTERS"))}
    try:
        done = subprocess.run(
            ["squeue", "--noheader", *options],
            env=plain,
            capture_output=True,
            text=True,
            timeout=60,
        )
    except (OSError, subprocess.TimeoutExpired):
        return [], False
    return done.stdout.splitlines(), done.returncode == 0


def _of_slurm_job(field: str, env: Env) -> str:
    job = env.get("SLURM_JOB_ID")
    if not job:
        return ""
    # The id of an array or a heterogeneous job lists all its parts. `JobID` tells them apart.
    lines, _ = squeue([f"--jobs={job}", "--states=all", f"--Format=JobID:20,{field}:9999"], env)
    rows = (line.strip().partition(" ") for line in lines)
    return next((value.strip() for part, _, value in rows if part == job), "")


def allocated_nodes(env: Env) -> list[str]:
    """The allocation's nodes; none outside one."""
    if "SLURM_JOB_ID" in env:
        listed = env.get("SLURM_JOB_NODELIST") or _of_slurm_job("NodeList", env)
        names = ask(["scontrol", "show", "hostnames", listed], env).split() if listed else []
    else:
        names = slots(env)
    return list(dict.fromkeys(names))


def slots(env: Env) -> list[str]:
    """The host of each slot of a PBS, Torque or LSF job."""
    if "PBS_NODEFILE" in env:
        return Path(env["PBS_NODEFILE"]).read_text().split()
    words = env.get("LSB_MCPU_HOSTS", "").split()
    return [host for host, n in zip(words[::2], words[1::2], strict=False) for _ in range(int(n))]


def step_on(nodes: Sequence[str], env: Env) -> list[str]:
    """Starts one process on each of these nodes, beside whatever else runs there."""
    # With --overlap and no --cpus-per-task the step has all of the job's cores there.
    each = [f"--nodes={len(nodes)}", f"--ntasks={len(nodes)}", "--ntasks-per-node=1"]
    srun = [
        "srun",
        *each,
        f"--nodelist={','.join(nodes)}",
        "--overlap",
        "--mpi=none",
        "--cpu-bind=none",
    ]
    # So the sizes are hidden from srun, and given back to what it starts.
    sizes = [name for name in _STEP_SIZES if name in env]
    hidden = [word for name in sizes for word in ("-u", name)]
    return ["env", *hidden, *srun, "env", *(f"{n}={env[n]}" for n in sizes)] if sizes else srun


def way_in(env: Env) -> list[str]:
    """From the shell of `salloc`, which is on the login node, to the allocation's first node."""
    outside = "SLURM_JOB_ID" in env and "SLURMD_NODENAME" not in env
    nodes = allocated_nodes(env) if outside else []
    return step_on(nodes[:1], env) if nodes else []


def seconds_left(env: Env) -> float | None:
    """Until Slurm ends this job, if it has a limit."""
    left = elapsed(_of_slurm_job("TimeLeft", env), from_slurm=True)
    return left if left is None else max(left, 1)


def lost_a_node(stderr: str) -> bool:
    """Whether srun failed for want of a node, which Slurm itself notices only minutes later."""
    return bool(_LOST_NODE.search(stderr))


def signalled_a_step(output: str) -> bool:
    return bool(_STEP_SIGNALLED.search(output))


def may_preempt(env: Env) -> bool:
    return "SLURM_JOB_ID" in env and slurm_settings(env).get("PreemptMode", "OFF") != "OFF"


def job_is_ending(env: Env) -> bool:
    """Whether Slurm is taking the job down: cancelled, pre-empted, timed out or a node lost."""
    if _of_slurm_job("State", env) not in ("", "RUNNING"):
        return True
    # A pre-empted job stays RUNNING for its GraceTime, though its steps have had SIGTERM.
    return _of_slurm_job("PreemptTime", env) not in ("", "N/A", "None", "Unknown")


def usable_seconds(limit: float) -> float:
    """A time limit less what a job needs to start and to end in good order."""
    return limit - min(max(15.0, 0.03 * limit), 300.0, limit / 2)
