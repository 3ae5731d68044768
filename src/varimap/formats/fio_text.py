"""fio's normal output, in the styles of versions 2 and 3."""

import re
from dataclasses import replace
from decimal import Decimal

from varimap.formats.base import ToolRun
from varimap.formats.fio_declarations import Launch, described
from varimap.formats.fio_jobs import ALL_CLIENTS, Job, runs_of
from varimap.formats.text import binary_size, damaged, date_in, number
from varimap.study.units import UNITS

JOB = re.compile(r"\(groupid=(\d{1,9}), jobs=(\d{1,9})\): err= *(\d{1,9})")
_BANNER = re.compile(r"fio[- ](\d\S*)\s*$|hostname=.*, fio=(?:fio[- ])?(\d[^,\s]*)")
_SERVER = re.compile(r"<([^<>\s]+)>\s*")
_OPERATION = re.compile(r"\s*(read|write|trim|mixed) ?: (?:IOPS|io)=")
_RATES = (
    re.compile(
        r"IOPS=(?P<iops>[\d.]+)(?P<times>[kM]?), "
        r"BW=(?P<rate>[\d.]+)(?P<unit>\w+/s).*/(?P<ms>\d{1,12})msec\)"
    ),
    re.compile(
        r"bw=(?P<rate>[\d.]+) ?(?P<old>[KMGT]?(?:B|bit))/s, "
        r"iops=(?P<iops>[\d.]+)(?P<times>[kKM]?) ?, runt= *(?P<ms>\d{1,12})msec"
    ),
)
_MEAN = re.compile(r"\s+lat \(([num])sec\) *: min=.*avg= *([\d.]+),")
_PERCENTILES = re.compile(r"\s+c?lat percentiles \(([num])sec\)")
_P99 = re.compile(r"\b99\.00th=\[ *(\d+)\]")
_SECONDS = {"n": Decimal("1e-9"), "u": Decimal("1e-6"), "m": Decimal("1e-3")}
_TIMES = {"": 1, "k": 10**3, "K": 10**3, "M": 10**6}


def text_runs(lines: list[str], skipped: list[str]) -> list[ToolRun]:
    """The runs of every launch in `lines`."""
    runs: list[ToolRun] = []
    launch = Launch()
    jobs: list[Job] = []
    servers: list[str] = []
    version, start = None, 0
    for position, line in enumerate([*lines, ""]):
        heading, banner = JOB.search(line), _BANNER.match(line)
        is_end = line.startswith("Run status group")
        if jobs and (heading or is_end or banner or "(g=" in line or position == len(lines)):
            if start:
                _read_operations(jobs[-1], lines[start - 1 : position], skipped)
            start = 0
            if not heading:
                whole = _whole(jobs, launch, skipped, has_ended=is_end)
                _describe(whole, launch, servers)
                runs += runs_of(whole, version, skipped)
                jobs, servers = [], []
        if banner:
            version = banner[1] or banner[2]
        elif heading and (name := line[: heading.start()].rstrip(": ")) != ALL_CLIENTS:
            group, clones, error = map(int, heading.groups())
            jobs.append(Job(name, group, error, {"numjobs": clones}, started=date_in(line)))
            start = position + 1
        elif server := _SERVER.fullmatch(line):  # an empty line comes before its results
            servers.append(server[1])
        elif launch.hear(line):
            servers = []
    return runs


def _whole(jobs: list[Job], launch: Launch, skipped: list[str], *, has_ended: bool) -> list[Job]:
    """The jobs of which it is sure that all clones, and no other server's, are there."""
    if not has_ended:
        last = jobs[-1].name
        skipped.append(f"the output is cut short, so the job '{last}' and any later are skipped")
        jobs = [job for job in jobs if job.name != last]
    if len(launch.processes) < 2 or _processes(jobs) in launch.processes:
        return jobs
    # Servers that end together mix their results, and these do not name the server.
    cloned = {job.name for declared in launch.hosts.values() for job in declared if job.cloned}
    lost = {job.name for job in jobs if job.name in cloned and job.settings["numjobs"] == 1}
    skipped += [
        f"skipped the job '{name}', as several servers' clones are mixed; save fio's JSON instead"
        for name in sorted(lost)
    ]
    return [replace(job, client=n) for n, job in enumerate(jobs) if job.name not in lost]


def _processes(jobs: list[Job]) -> int:
    return sum(int(job.settings["numjobs"]) for job in jobs)


def _describe(jobs: list[Job], launch: Launch, servers: list[str]) -> None:
    is_clear = len(servers) == 1 and _processes(jobs) in launch.processes
    hosts = servers if is_clear else list(launch.hosts)
    for job in jobs:
        members = launch.members(
            job.name, job.group, {e.name for e in jobs if e.group == job.group}
        )
        if job.settings["numjobs"] == 1:
            members = [member for member in members if member.name == job.name]
        job.settings = described(members) | job.settings
        job.host = (hosts[0] or None) if len(hosts) == 1 else None


def _read_operations(job: Job, lines: list[str], skipped: list[str]) -> None:
    current: dict[str, float] = {}
    scale = None
    for line in lines:
        if operation := _OPERATION.match(line):
            current, scale = _rates(line), None
            if current and operation[1] not in job.operations:
                job.operations[operation[1]] = current
            else:
                skipped += damaged([line])
        elif (mean := _MEAN.match(line)) and (value := number(mean[2], _SECONDS[mean[1]])):
            current.setdefault("latency", value)
        elif heading := _PERCENTILES.match(line):
            scale = _SECONDS[heading[1]]
        elif scale and (p99 := _P99.search(line)) and (value := number(p99[1], scale)):
            current.setdefault("p99_latency", value)


def _rates(line: str) -> dict[str, float]:
    found = _RATES[0].search(line) or _RATES[1].search(line)
    if not found:
        return {}
    written = found.groupdict().get("old") or found["unit"]
    unit = written.replace("bit", "B")  # with `unit_base=1`
    if "old" in found.groupdict():  # version 2 writes KB for 1024 bytes
        scale = Decimal(binary_size(f"1{unit}") or 0)
    else:
        scale = UNITS.get(unit, ("", Decimal(0)))[1]
    scale /= 1 if unit == written else 8
    bandwidth, iops = number(found["rate"], scale), number(found["iops"], _TIMES[found["times"]])
    if not bandwidth or iops is None or not int(found["ms"]):
        return {}
    return {"bandwidth": bandwidth, "iops": iops, "runtime": int(found["ms"]) / 1000}
