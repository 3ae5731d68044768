"""From `nodes`, `ranks`, `ranks_per_node` and `threads` to an allocation and a launch line."""

import math
import re
import subprocess
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from varimap.errors import InputError

LAYOUT_NAMES = ("nodes", "ranks", "ranks_per_node", "threads")
HOSTS, HOSTS_FILE = "VARIMAP_HOSTS", "VARIMAP_HOSTS_FILE"
"""Each rank's host, which only the job can know: as `a:3,b:1`, and in a file."""
OPEN_MPI = ("open", "spectrum")
"""The families that take Open MPI's flags. The others take Hydra's."""


class Shape(NamedTuple):
    """What a run needs of an allocation. None leaves the choice to the scheduler."""

    nodes: int | None = 1
    ranks: int = 1
    ranks_per_node: int | None = None
    threads: int | None = None

    def __str__(self) -> str:
        parts = {"node": self.nodes, "rank": self.ranks, "thread": self.threads}
        return ", ".join(f"{n} {word}{'s' * (n > 1)}" for word, n in parts.items() if n)


def shape_of(values: Mapping[str, object], *, mpi: bool) -> Shape:
    """Any two of nodes, ranks and ranks per node give the third."""
    nodes, ranks, per_node = (_count(values, name) for name in LAYOUT_NAMES[:3])
    threads = _count(values, "threads") if mpi else None
    if nodes and ranks:
        if ranks < nodes or (per_node and math.ceil(ranks / per_node) != nodes):
            spread = f" at {per_node} a node" if per_node else ""
            raise InputError(
                f"{ranks} ranks{spread} do not fill {nodes} nodes; exclude this with `where`"
            )
        return Shape(nodes, ranks, per_node or math.ceil(ranks / nodes), threads)
    if ranks:
        nodes = math.ceil(ranks / per_node) if per_node else None
        return Shape(nodes, ranks, per_node and min(per_node, ranks), threads)
    nodes, per_node = nodes or 1, per_node or 1
    return Shape(nodes, nodes * per_node, per_node, threads)


def _count(values: Mapping[str, object], name: str) -> int | None:
    value = values.get(name)
    if value is not None and (type(value) is not int or value < 1):
        raise InputError(f"`{name}` sets the allocation, so it must be 1 or more, not {value!r}")
    return value


def srun(shape: Shape) -> list[str]:
    # Always with --ntasks: a bare srun takes its count from the allocation, whatever was meant.
    flags = {
        "nodes": shape.nodes,
        "ntasks": shape.ranks,
        "ntasks-per-node": shape.ranks_per_node,
        "cpus-per-task": shape.threads,
    }
    return ["srun", *(f"--{flag}={n}" for flag, n in flags.items() if n), "--kill-on-bad-exit=1"]


def mpi_family(env: Mapping[str, str]) -> str | None:
    """`open`, `spectrum` or `intel`, if the mpiexec on this PATH is one of them."""
    answer = subprocess.run(
        "mpiexec --version", shell=True, env=env, capture_output=True, stdin=subprocess.DEVNULL
    )
    named = re.search(
        rb"open(?= ?mpi|rte)|spectrum(?= mpi)|intel(?=\(r\) mpi)", answer.stdout.lower()
    )
    return named[0].decode() if named else None


def mpiexec(
    shape: Shape, *, placement: bool, open_mpi: bool, slot_a_core: bool = False
) -> list[str]:
    """Words for the shell. With `slot_a_core`, the scheduler lists a host once for each core."""
    words = ["mpiexec", "-n", str(shape.ranks)]
    if slot_a_core and shape.nodes is None and (shape.threads or 1) > 1:
        # Otherwise it starts a rank in each of the first host's slots, as Open MPI does
        # even with a file.
        words += ["--host", f'"${HOSTS}"'] if open_mpi else ["-machinefile", f'"${HOSTS_FILE}"']
    per_node = shape.ranks_per_node if placement else None
    if per_node and math.ceil(shape.ranks / per_node) != shape.nodes:
        raise InputError(
            f"mpiexec cannot spread {shape.ranks} ranks over {shape.nodes} nodes; "
            "exclude this with `where`, or give your own `launcher`"
        )
    if open_mpi and (per_node or shape.threads):
        # Unless told of the threads, Open MPI binds all of a rank's to one core.
        where = f"ppr:{per_node}:node" if per_node else "slot"
        return [*words, "--map-by", where + (f":PE={shape.threads}" if shape.threads else "")]
    return [*words, "-ppn", str(per_node)] if per_node else words


def mpiexec_to_each(nodes: Sequence[str], env: Mapping[str, str]) -> list[list[str]]:
    """For each node, what starts one program there, bound to no core."""
    unbound = ["--bind-to", "none"] if mpi_family(env) in OPEN_MPI else []
    return [["mpiexec", "-n", "1", "-host", node, *unbound] for node in nodes]


def mpiexec_variables(line: str) -> dict[str, str]:
    """Under a scheduler, Intel MPI ignores the line's placement unless it has these."""
    placed = re.search(r" -(ppn|machinefile) ", line)
    return {"I_MPI_JOB_RESPECT_PROCESS_PLACEMENT": "0"} if placed else {}


def hosts_of_ranks(cores: Sequence[str], ranks: int, threads: int) -> list[str]:
    """Fills each host in turn. Where the ranks cannot all fit, the hosts are overfilled alike."""
    room = [host for host, count in Counter(cores).items() for _ in range(count // threads)]
    if len(room) >= ranks:
        return room[:ranks]
    return [cores[rank * len(cores) // ranks] for rank in range(ranks)]


def job_resources(shape: Shape) -> dict[str, int | str | None]:
    """The Snakemake resources that ask for this shape."""
    # Without an `mpi` resource, the Slurm plugin starts the runner under `srun -n1`, and the
    # runner's own srun then hangs. With `mpi="srun"` it refuses a job of one task. An empty value
    # avoids both.
    per_node = shape.ranks_per_node if shape.nodes and (shape.ranks_per_node or 1) > 1 else None
    return {
        "mpi": "srun" if shape.ranks > 1 and shape.ranks_per_node != 1 else "",
        "nodes": shape.nodes,
        "tasks": None if per_node else shape.ranks,
        "tasks_per_node": per_node,
        "cpus_per_task": shape.threads or 1,
    }
