"""Whether Slurm can ever run a job: it queues some that it cannot, and they wait for ever."""

import os
import re
import subprocess
from collections.abc import Collection, Mapping
from typing import Any

from varimap.errors import InputError
from varimap.measure import scheduler
from varimap.measure.launchers import Shape
from varimap.measure.site import Site
from varimap.measure.submitting import asked_for, layout, submit_line
from varimap.study.units import elapsed


def check_admission(site: Site, shapes: Collection[Shape]) -> None:
    if site.submits != "slurm" or not shapes:
        return
    _check_options(submit_line("slurm", next(iter(shapes)), site.resources))
    if site.picks_partition or {"cluster", "clusters", "slurm_cluster"} & set(site.resources):
        return
    nodes = _nodes(site.resources.get("slurm_partition"))
    for shape in shapes if nodes else ():
        _check_fit(shape, asked_for(shape, site.resources), nodes)


def _check_options(line: list[str]) -> None:
    try:
        done = subprocess.run(
            [*line, "--test-only", "--wrap=true"], capture_output=True, text=True, timeout=20
        )
    except FileNotFoundError:
        raise InputError("the Slurm profile needs sbatch on the PATH") from None
    except subprocess.TimeoutExpired:
        return
    # Other refusals are let through: sbatch gives the same ones when nodes are only drained for a
    # while.
    refusal = re.search(r"^.*(invalid|unrecognized).*$", done.stderr, re.I | re.M)
    if done.returncode and refusal:
        cause = refusal[0].rpartition("sbatch: ")[2].removeprefix("error: ")
        raise InputError(f"Slurm refuses `{' '.join(line)}`: {cause}")


def _nodes(partitions: str | None) -> list[tuple[str, int, float | None]]:
    """The partition, CPUs and time limit of each node that the job may get."""
    listing = scheduler.ask(["sinfo", "--noheader", "--Node", "--format=%P %c %l"], os.environ)
    rows = re.findall(r"^([^\s*]+)(\*?) (\d+)\S* (\S+)$", listing, re.MULTILINE)
    return [
        (name, int(cpus), elapsed(limit, from_slurm=True))
        for name, default, cpus, limit in rows
        if (name in partitions.split(",") if partitions else default)
    ]


def _check_fit(
    shape: Shape, asked: Mapping[str, Any], nodes: list[tuple[str, int, float | None]]
) -> None:
    where = f"the partition {','.join(dict.fromkeys(name for name, _, _ in nodes))}"
    longest = max(limit or float("inf") for _, _, limit in nodes) / 60
    extra = asked.get("slurm_extra", "")
    # A QOS or a reservation may lift the limit.
    lifted = "qos" in asked or "reservation" in asked or "--res" in extra
    if int(asked.get("runtime", 0)) > longest and not lifted:
        raise InputError(
            f"jobs ask for {asked['runtime']} minutes, but {where} allows {longest:g}; "
            "lower `runtime` in the profile"
        )
    count, per_node, tasks = layout(asked)
    threads = 1 if "--overcommit" in extra else int(asked.get("cpus_per_task", 1))
    if "--overcommit" in extra:
        per_node, tasks = 1, count or 1
    room = [cpus // threads for _, cpus, _ in nodes]
    if sum(room) < tasks or sum(slots >= per_node for slots in room) < (count or 1):
        raise InputError(
            f"a job of {shape} can never start: {where} has {len(nodes)} nodes of up to "
            f"{max(cpus for _, cpus, _ in nodes)} CPUs"
        )
