"""Where this release runs a study's command otherwise than an earlier one did.

The recipe is the same, so only this tells that the earlier runs are of another thing.
"""

import re
from collections.abc import Mapping
from typing import Any

from varimap.measure import shell
from varimap.measure.journal import Record
from varimap.measure.workload import HOOKS, Workload
from varimap.study.templates import as_text

CONDUCT = 2
"""A header without it is of conduct 1."""

_SH_IS_NOT_BASH = re.compile(r"Debian|Ubuntu|Mint|Alpine|Raspbian|Pop!_OS|Kali")


def difference(workload: Workload, header: Record, record: Record) -> str:
    """How a run of conduct 1 was not what it would be now, if in any way."""
    values = workload.values(record["factors"])
    return _shell(workload, header, record) or _quoting(workload, values)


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
