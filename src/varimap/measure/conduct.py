"""Where this release runs a study's command otherwise than an earlier one did.

The recipe is the same, so only this tells that the earlier runs are of another thing. Where their
header does not say which MPI, scheduler or image it was, those that are here now stand in.
"""

import contextlib
import re
import shutil
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from varimap.benchmarks import hints
from varimap.errors import InputError
from varimap.measure import containers, launchers, scheduler, shell, submitting
from varimap.measure.journal import Record
from varimap.measure.tasks import variables_of
from varimap.measure.workload import HOOKS, Workload
from varimap.study.templates import as_text

CONDUCT = 2
"""A header without it is of conduct 1."""

_SH_IS_NOT_BASH = re.compile(r"Debian|Ubuntu|Mint|Alpine|Raspbian|Pop!_OS|Kali")
_CLEANS_THE_ENVIRONMENT = re.compile(r"--(cleanenv|containall|compat)\b|(^|\s)-\w*[eC]")


def tools_here(workload: Workload) -> list[str | None]:
    """The programs that `Earlier` asks. With others, it may answer otherwise."""
    path = workload.user_environment.get("PATH")
    return [shutil.which(name, path=path) for name in ("mpiexec", "srun", "qsub", "apptainer")]


class Earlier:
    """Judges runs of conduct 1."""

    def __init__(self, workload: Workload) -> None:
        self.workload, self._env = workload, workload.user_environment
        self._takes_hints = bool(workload.benchmark and issubclass(workload.benchmark, hints.Hints))
        self._set_by_image = cache(self._ask_image)

    @staticmethod
    def grounds_in_job(header: Record) -> str:
        """All that `difference` reads of a header. Many jobs share it."""
        facts = header.get("provenance", {})
        named = [facts.get(name) for name in ("os", "partition", "cores")]
        return repr([header.get("placement"), named, _reaches_other_nodes(facts)])

    def grounds_in_run(self, record: Record) -> tuple[object, ...]:
        """The same of a record."""
        aggregation = self._takes_hints and hints.lustre_aggregation(record.get("stdout", ""))
        return record["configuration"], record.get("command"), aggregation

    def difference(self, header: Record, record: Record) -> str:
        """How the run was not what it would be now, if in any way."""
        values = self.workload.values(record["factors"])
        return (
            _shell(self.workload, header, record)
            or _quoting(self.workload, values)
            or self._agents(header)
            or self._placement(header, record, values)
            or self._container(record, self.workload.with_counts(values))
            or self._aggregators(record, values)
        )

    def _agents(self, header: Record) -> str:
        facts = header.get("provenance", {})
        if not self.workload.experiment.each_node:
            return ""
        if "partition" in facts:
            had_one_cpu = facts.get("cores") == "1" and header.get("placement") == "own job"
            if not had_one_cpu and scheduler.slurm_release(self._env) >= (23, 11):
                return "Slurm gave them the CPUs of one task on each node, not all of the job's"
        elif _reaches_other_nodes(facts) and launchers.mpi_family(self._env) in launchers.OPEN_MPI:
            return "mpiexec bound them to one core on all nodes but the first"
        return ""

    def _placement(self, header: Record, record: Record, values: dict[str, Any]) -> str:
        workload, command = self.workload, record.get("command", "")
        if not workload.mpi or workload.experiment.launcher or "mpiexec -n " not in command:
            return ""
        shape, family = workload.shape(values), None
        threaded, by_node = (shape.threads or 1) > 1, " -ppn " in command
        with contextlib.suppress(InputError):  # its modules need not be here
            family = workload.mpi_family(tuple(workload.modules(workload.with_counts(values))))
        if family == "spectrum" and (shape.threads or by_node) and "--map-by" not in command:
            return "Spectrum MPI was not told where their ranks and threads go"
        facts = header.get("provenance", {})
        if "partition" in facts or len(facts.get("nodes", "").split()) < 2:
            return ""
        # PBS Professional lists a host once for each rank, the others once for each core.
        by_core = threaded and not self._is_pbs_professional
        if by_core and shape.nodes is None:
            return "their ranks were piled on the job's first hosts"
        if family == "intel" and by_node and (by_core or header["placement"] != "own job"):
            return "Intel MPI placed their ranks as the scheduler said, and not as the study did"
        return ""

    @cached_property
    def _is_pbs_professional(self) -> bool:
        with contextlib.suppress(InputError):
            return submitting.generic_kind(self._env) == "pbs"
        return False

    def _container(self, record: Record, values: Mapping[str, Any]) -> str:
        if not (image := self.workload.image(values)):
            return ""
        cleaned = _CLEANS_THE_ENVIRONMENT.search(self.workload.fill("container.args", values))
        for name in containers.to_pass(variables_of(self.workload, record["factors"])):
            if cleaned or name in containers.SEARCH_PATHS:
                return f"{name} did not reach their container"
            # An image that cannot be looked into may set anything.
            if not (script := self._set_by_image(image)) or re.search(rf"\b{name}=", script):
                return f"the image's own {name}, if it has one, won over the study's"
        return ""

    def _ask_image(self, image: Path) -> str:
        program = containers.runtime(self._env)
        return scheduler.ask([program, "inspect", "--environment", str(image)], self._env)

    def _aggregators(self, record: Record, values: Mapping[str, Any]) -> str:
        then = self._takes_hints and hints.lustre_aggregation(record.get("stdout", ""))
        if then and isinstance(adapter := self.workload.adapter(values), hints.Hints):
            ratio = adapter.implied_hints().get(hints.CO_RATIO, then.co_ratio)
            now = then._replace(co_ratio=int(ratio))
            if getattr(adapter, "collective", True) and then.writers != now.writers:
                return "ROMIO gave them fewer aggregators on Lustre than cb_nodes asked for"
        return ""


def _reaches_other_nodes(facts: Mapping[str, str]) -> bool:
    return any(node != facts.get("host") for node in facts.get("nodes", "").split())


def _shell(workload: Workload, header: Record, record: Record) -> str:
    experiment = workload.experiment
    lines = [getattr(experiment, key) or "" for key in ("command", "build", *HOOKS)]
    lines += [record.get("command", "")] if workload.benchmark else []
    system = header.get("provenance", {}).get("os", "")
    under_sh = experiment.container or _SH_IS_NOT_BASH.search(system)
    if under_sh and any(map(shell.needs_bash, lines)):
        return "they ran under /bin/sh, which reads the command otherwise than bash"
    return ""


def _quoting(workload: Workload, values: Mapping[str, Any]) -> str:
    for template in workload.templates.values():
        for name in template.read_twice & values.keys():
            if not re.fullmatch(r"[\w@%+=:,./-]+", as_text(values[name])):
                return f"an inner shell split or expanded {{{name}}} in them"
    return ""
