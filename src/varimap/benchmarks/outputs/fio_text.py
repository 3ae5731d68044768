"""fio's normal output, in the styles of versions 2 and 3."""

import re
from decimal import Decimal

from varimap.benchmarks.outputs.base import Row, ToolRun
from varimap.benchmarks.outputs.fio_jobs import Job, runs_of
from varimap.benchmarks.outputs.text import binary_size, damaged, date_in, known, number
from varimap.study.units import UNITS

JOB = re.compile(r"\(groupid=(\d{1,9}), jobs=(\d{1,9})\): err= *(\d{1,9})")
_DECLARED = re.compile(
    r"(.+): \(g=(\d{1,9})\): rw=(\w+), bs=(.*), ioengine=(\S+), iodepth=(\d{1,9})"
)
_OPERATION = re.compile(r"\s*(read|write|trim|mixed) ?: (?:IOPS|io)=")
_RATES = (
    re.compile(
        r"IOPS=(?P<iops>[\d.]+)(?P<times>[kM]?), "
        r"BW=(?P<rate>[\d.]+)(?P<unit>\w+/s).*/(?P<ms>\d{1,12})msec\)"
    ),
    re.compile(
        r"bw=(?P<rate>[\d.]+) ?(?P<old>[KMGT]?B)/s, "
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
    declared: dict[int, dict[str, Row]] = {}
    jobs: list[Job] = []
    version, start = None, 0

    def end_launch(*, whole: bool) -> None:
        if jobs and not whole:
            # More of the last job's clones may have been to come.
            last = jobs[-1].name
            skipped.append(
                f"the output is cut short, so the job '{last}' and any later are skipped"
            )
            jobs[:] = [job for job in jobs if job.name != last]
        runs.extend(runs_of(jobs, version, skipped))
        jobs.clear()

    for position, line in enumerate([*lines, ""]):
        heading = JOB.search(line)
        is_end = line.startswith("Run status group")
        declaration = _DECLARED.match(line) if "(g=" in line else None
        banner = re.fullmatch(r"fio[- ](\d\S*)\s*", line)
        if jobs and (heading or is_end or declaration or banner or position == len(lines)):
            _read_operations(jobs[-1], lines[start:position], skipped)
            if not heading:
                end_launch(whole=is_end)
        if banner:
            version = banner[1]
        elif declaration:
            declared.setdefault(int(declaration[2]), {})[declaration[1]] = _settings(declaration)
        elif heading:
            name, (group, clones, error) = (
                line[: heading.start()].rstrip(": "),
                map(int, heading.groups()),
            )
            settings = _declared_as(name, declared.get(group, {})) | {"numjobs": clones}
            jobs.append(Job(name, group, error, settings, started=date_in(line)))
            start = position
    return runs


def _declared_as(name: str, group: dict[str, Row]) -> Row:
    """A launch's first line may follow straight on from the last of one that was cut short."""
    return group.get(name) or next((group[key] for key in group if key.endswith(name)), {})


def _settings(declared: re.Match[str]) -> Row:
    """A block size is given for reads, writes and trims, each as a range."""
    sizes = re.findall(r"[\d.]+\w*", declared[4])
    reads, writes = sizes[:2], sizes[2:4]
    rw = declared[3]
    used = reads if "read" in rw else writes if "write" in rw else reads + writes
    bs = binary_size(used[0]) if len(set(used)) == 1 else "-".join(dict.fromkeys(used))
    return known(rw=rw, bs=bs or None, ioengine=declared[5], iodepth=int(declared[6]))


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
    if "old" in found.groupdict():  # version 2 writes KB for 1024 bytes
        scale = Decimal(binary_size(f"1{found['old']}") or 0)
    else:
        scale = UNITS.get(found["unit"], ("", Decimal(0)))[1]
    bandwidth, iops = number(found["rate"], scale), number(found["iops"], _TIMES[found["times"]])
    if not bandwidth or iops is None or not int(found["ms"]):
        return {}
    return {"bandwidth": bandwidth, "iops": iops, "runtime": int(found["ms"]) / 1000}
