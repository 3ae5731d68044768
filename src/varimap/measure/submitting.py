"""The line that submits a job, for Slurm, PBS Professional, Torque and LSF.

Snakemake's Slurm plugin writes its own line, which `sbatch` here only foretells. For the others,
profiles/generic runs this module with a job script.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from varimap.errors import InputError
from varimap.measure import scheduler
from varimap.measure.launchers import Shape, job_resources

Kind = Literal["slurm", "pbs", "torque", "lsf"]
Resources = Mapping[str, Any]
_LOGS = Path(".snakemake", "cluster_logs")
_SBATCH_FLAGS = {
    "slurm_account": "account",
    "slurm_partition": "partition",
    "runtime": "time",
    "nodes": "nodes",
    "tasks": "ntasks",
    "tasks_per_node": "ntasks-per-node",
    "cpus_per_task": "cpus-per-task",
    "mem_mb": "mem",
    "mem_mb_per_cpu": "mem-per-cpu",
    **{name: name for name in ("clusters", "constraint", "qos", "reservation", "gres")},
    "gpu": "gpus",
}


def asked_for(shape: Shape, resources: Resources) -> dict[str, Any]:
    """A measuring job's resources: the profile's win over the shape's."""
    return {name: v for name, v in {**job_resources(shape), **resources}.items() if v}


def submit_line(kind: Kind, shape: Shape, resources: Resources) -> list[str]:
    """What a measuring job will ask for, less its name and log file."""
    return _LINES[kind](asked_for(shape, resources))


def layout(asked: Resources) -> tuple[int | None, int, int]:
    """Nodes (None leaves them to the scheduler), tasks on the fullest of them, and all tasks."""
    tasks = int(asked.get("tasks") or 1)
    nodes = int(asked.get("nodes") or 0) or (1 if tasks == 1 else None)
    if per_node := int(asked.get("tasks_per_node") or 0):
        return nodes, per_node, per_node * (nodes or 1)
    return nodes, -(-tasks // nodes) if nodes else 1, max(tasks, nodes or 1)


def _flags(asked: Resources, **flags: str) -> list[str]:
    return [w for name, flag in flags.items() if asked.get(name) for w in (flag, str(asked[name]))]


def _sbatch(asked: Resources) -> list[str]:
    # The plugin leaves these out. Slurm then assumes one task a node, which is right.
    on_gpus = "gpu" in asked or "gpu" in asked.get("gres", "")
    unsaid = {"tasks": on_gpus and "mpi" not in asked, "mem_mb": "mem_mb_per_cpu" in asked}
    asked = {name: value for name, value in asked.items() if not unsaid.get(name)}
    flags = [f"--{flag}={asked[name]}" for name, flag in _SBATCH_FLAGS.items() if name in asked]
    return ["sbatch", *flags, *shlex.split(asked.get("slurm_extra", ""))]


def _qsub(asked: Resources, *limits: str) -> list[str]:
    if minutes := int(asked.get("runtime") or 0):
        limits += (f"walltime={minutes // 60:02}:{minutes % 60:02}:00",)
    named = _flags(asked, account="-A", queue="-q")
    listed = [word for limit in limits for word in ("-l", limit)]
    return ["qsub", *named, *listed, *shlex.split(asked.get("submit_extra", ""))]


def _pbs(asked: Resources) -> list[str]:
    nodes, per_node, tasks = layout(asked)
    threads = int(asked.get("cpus_per_task") or 1)
    chunk = [f"ncpus={per_node * threads}", f"mpiprocs={per_node}", f"ompthreads={threads}"]
    chunk += [f"mem={asked['mem_mb']}mb"] if asked.get("mem_mb") else []
    chunk += [asked["node_extra"]] if asked.get("node_extra") else []
    # Without `scatter`, PBS may put the chunks meant for several nodes on a single node.
    place = ("scatter" if nodes else "free") + (":exclhost" if asked.get("exclusive") else "")
    return _qsub(asked, f"select={nodes or tasks}:{':'.join(chunk)}", f"place={place}")


def _torque(asked: Resources) -> list[str]:
    nodes, per_node, tasks = layout(asked)
    cores = per_node * int(asked.get("cpus_per_task") or 1)
    extra = f":{asked['node_extra']}" if asked.get("node_extra") else ""
    memory = [f"mem={int(asked['mem_mb']) * (nodes or 1)}mb"] if asked.get("mem_mb") else []
    line = _qsub(asked, f"nodes={nodes or tasks}:ppn={cores}{extra}", *memory)
    return [*line, "-n"] if asked.get("exclusive") else line


def _lsf(asked: Resources) -> list[str]:
    nodes, per_node, tasks = layout(asked)
    threads = int(asked.get("cpus_per_task") or 1)
    words = ["bsub", *_flags(asked, account="-P", queue="-q", runtime="-W")]
    # LSF is asked for one slot a core, since not every site schedules by affinity.
    words += ["-n", str((nodes * per_node if nodes else tasks) * threads)]
    needs = [f"select[{asked['node_extra']}]"] if asked.get("node_extra") else []
    if nodes or threads > 1:
        needs.append(f"span[ptile={per_node * threads}]")
    if asked.get("mem_mb"):
        needs.append(f"rusage[mem={asked['mem_mb']}MB]")
    words += ["-R", " ".join(needs)] if needs else []
    words += ["-x"] if asked.get("exclusive") else []
    return [*words, *shlex.split(asked.get("submit_extra", ""))]


_LINES: dict[Kind, Callable[[Resources], list[str]]] = {
    "slurm": _sbatch,
    "pbs": _pbs,
    "torque": _torque,
    "lsf": _lsf,
}


def generic_kind(env: Mapping[str, str]) -> Kind:
    """Which of the schedulers that profiles/generic serves is here."""
    if shutil.which("bsub", path=env.get("PATH")):
        return "lsf"
    if not shutil.which("qsub", path=env.get("PATH")):
        raise InputError("the generic profile needs qsub (PBS) or bsub (LSF) on the PATH")
    return "pbs" if "pbs_version" in scheduler.ask(["qsub", "--version"], env) else "torque"


def _submit(script: str) -> int:
    """Submit one of Snakemake's job scripts, and print the job's id."""
    text = Path(script).read_text()
    job = json.loads(text.partition("# properties = ")[2].partition("\n")[0])
    kind, rule = generic_kind(os.environ), job.get("rule", "group")
    line = _LINES[kind]({"cpus_per_task": job["threads"], **job["resources"]})
    _LOGS.mkdir(parents=True, exist_ok=True)
    if kind == "lsf":
        line += ["-J", f"varimap-{rule}", "-o", f"{_LOGS}/%J.log"]
    else:
        # Older servers take a name of 15 characters at most.
        line += ["-N", f"varimap-{rule}"[:15], "-V", "-S", "/bin/sh", "-j", "oe", "-o", f"{_LOGS}/"]
    done = subprocess.run(line, input=text, stdout=subprocess.PIPE, text=True)
    # A site's submit filter may print lines of its own.
    pattern = r"Job <(\d+)>" if kind == "lsf" else r"^(\d+(?:\.\S+)?)\s*$"
    if done.returncode or not (found := re.search(pattern, done.stdout, re.MULTILINE)):
        print(f"error: {shlex.join(line)} gave no job. {done.stdout.strip()}", file=sys.stderr)
        return 1
    print(found[1])
    return 0


if __name__ == "__main__":
    sys.exit(_submit(sys.argv[1]))
