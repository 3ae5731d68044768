"""A fio job, whichever style it was printed in, and how jobs become runs."""

from dataclasses import dataclass, field
from datetime import datetime

from varimap.formats.base import Row, ToolRun

OPERATIONS = ("read", "write", "trim", "mixed")
ALL_CLIENTS = "All clients"
"""A total over every server, group and job, which has no settings of its own."""


@dataclass
class Job:
    name: str
    group: int
    error: int
    settings: Row
    operations: dict[str, dict[str, float]] = field(default_factory=dict)
    """`bandwidth`, `iops`, `runtime` and any latencies, for each operation that did I/O."""
    started: datetime | None = None
    host: str | None = None
    client: object = None
    """Tells apart the servers of one `--client` launch, where `host` does not."""


def common(settings: list[Row]) -> Row:
    """The settings on which all agree."""
    first, *others = settings or [{}]
    return {n: v for n, v in first.items() if all(other.get(n) == v for other in others)}


def runs_of(jobs: list[Job], version: str | None, skipped: list[str]) -> list[ToolRun]:
    """A run for each named job. Its clones (`numjobs`) ran together, so they make one result."""
    clones: dict[tuple[object, ...], list[Job]] = {}
    for job in jobs:
        clones.setdefault((job.name, job.group, job.host, job.client), []).append(job)
    runs = []
    for together in clones.values():
        first = together[0]
        error = max(job.error for job in together)
        results: list[Row] = []
        for operation in OPERATIONS:
            if parts := [
                job.operations[operation] for job in together if operation in job.operations
            ]:
                results.append({"operation": operation, **_combined(parts)})
        if not (results or error):
            skipped.append(f"skipped the job '{first.name}', which timed no I/O")
        settings = common([job.settings for job in together])
        settings.setdefault("job", first.name)
        if len(together) > 1:
            settings["numjobs"] = len(together)
        runs.append(
            ToolRun(settings, results, started=first.started, host=first.host, version=version)
        )
        if error:
            runs[-1].fail(f"the job '{first.name}' failed with error {error}", skipped)
    return runs


def _combined(parts: list[dict[str, float]]) -> dict[str, float]:
    """All the I/O over the longest time, as in `group_reporting`. Percentiles are lost."""
    if len(parts) == 1:
        return {name: value for name, value in parts[0].items() if name != "runtime"}
    longest = max(part["runtime"] for part in parts)
    combined = {
        rate: sum(part[rate] * part["runtime"] for part in parts) / longest
        for rate in ("bandwidth", "iops")
    }
    if combined["iops"] and all("latency" in part for part in parts):
        waited = sum(part["latency"] * part["iops"] * part["runtime"] for part in parts)
        combined["latency"] = waited / (combined["iops"] * longest)
    return combined
