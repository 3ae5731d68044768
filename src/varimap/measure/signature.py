"""Digests of the command that a user's adapter builds, which no recipe covers."""

import hashlib
import re

from varimap.benchmarks.base import Benchmark
from varimap.measure.workload import Workload

_DEFAULT_LAUNCHER = re.compile(r"^(srun( --\S+)+|mpiexec -n \d+( --map-by \S+| -ppn \d+)?) ")


def digest(text: str, workload: Workload) -> str:
    """The same wherever the study and its results lie."""
    text = text.replace(str(workload.scratch), "").replace(str(workload.folder), "")
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:16]


def of_adapter(adapter: Benchmark, workload: Workload) -> str | None:
    """None if it builds another command each time, as with a random seed or a temporary name."""
    one, other = (
        str([each.command(), sorted(each.hooks().items()), sorted(each.environment().items())])
        for each in (adapter, adapter.model_copy())
    )
    return digest(workload.mask(one), workload) if one == other else None


def outline(command: str, workload: Workload) -> str:
    """For a record that has only its whole line: a digest of that, less folders and launcher."""
    line = re.sub(r"""["']|(?<=[\s="'])[\w.]*/\S*/|^[\w.]*/\S*/|\./""", "", _bare(command))
    return digest(line, workload)


def _bare(command: str) -> str:
    line = _DEFAULT_LAUNCHER.sub("", command)
    return re.sub(r"'(/[^']*)'", lambda found: found[1].rpartition("/")[2], line)
