"""fio's JSON, normal and terse output: a run for each job, and a row for each of its operations."""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from varimap.formats.base import Format, Remark, Row, ToolRun
from varimap.formats.fio_declarations import Launch, described
from varimap.formats.fio_jobs import ALL_CLIENTS, OPERATIONS, Job, runs_of
from varimap.formats.fio_terse import TERSE, terse_runs
from varimap.formats.fio_text import JOB, text_runs
from varimap.formats.text import binary_size, date_in, lines_of, typed
from varimap.study.fields import Metric

_DOCUMENT = re.compile(r'"fio version" ?: ?"(?:fio[- ])?([^"\n]*)"')
_JOBS = re.compile(r'"(?:jobs|client_stats)" ?: ?\[')
_NEXT = re.compile(r"[\s,]*")
_SYNONYMS = {"readwrite": "rw", "blocksize": "bs"}
_DEFAULTS = {"rw": "read", "bs": "4096", "iodepth": "1", "numjobs": "1", "direct": "0"}
_KEPT = (*_DEFAULTS, "ioengine", "size", "rwmixread", "rwmixwrite", "fsync", "fdatasync", "sync")
_REPEATING = {"time_based", "runtime", "loops", "io_size", "io_limit", "filesize", "number_ios"}
_BAD_JSON = (
    ValueError,
    TypeError,
    KeyError,
    AttributeError,
    OverflowError,
    RecursionError,
    OSError,
)


class FioOutput(Format):
    name = "fio"
    metrics = {
        "bandwidth": Metric(unit="B/s", better="higher"),
        "iops": Metric(unit="1/s", better="higher"),
        "latency": Metric(unit="s", better="lower"),
        "p99_latency": Metric(unit="s", better="lower"),
    }
    keys = ["operation"]
    tests = ["job"]
    units = {"bs": "B", "size": "B"}

    def recognises(self, text: str) -> bool:
        return bool(_DOCUMENT.search(text) or JOB.search(text) or TERSE.search(text))

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        lines = lines_of(text)
        parts = _DOCUMENT.split("\n".join(lines))
        runs = [
            run
            for before, version, document in zip(parts[::2], parts[1::2], parts[2::2], strict=False)
            for run in runs_of(
                _as_declared(_json_jobs(document, skipped), before), version, skipped
            )
        ]
        in_text = text_runs(lines, skipped) if JOB.search(text) else []
        # `--output-format=normal,json` prints each job twice.
        if len(in_text) != len(runs) or not all(map(_same_job, runs, in_text)):
            runs += in_text
        else:
            for exact, rounded in zip(runs, in_text, strict=True):
                if exact.settings["job"] != rounded.settings["job"]:  # it names a group's jobs
                    exact.settings = rounded.settings
        doubts: list[str] = []
        terse = terse_runs(lines, doubts) if any(map(TERSE.search, lines)) else []
        # Beside another style, the terse lines say the same again.
        if not runs or {run.settings["job"] for run in terse} - _job_names(runs):
            runs += terse
            skipped += doubts
        for run in runs:
            _keep_sizes_numeric(run.settings)
        return runs


def _job_names(runs: list[ToolRun]) -> set[str]:
    names = [str(run.settings["job"]) for run in runs]
    return {*names, *(name.partition("+")[0] for name in names)}


def _same_job(exact: ToolRun, rounded: ToolRun) -> bool:
    return f"{rounded.settings['job']}+".startswith(f"{exact.settings['job']}+") and all(
        math.isclose(float(one.get("bandwidth", 0)), float(other.get("bandwidth", 0)), rel_tol=0.01)
        for one, other in zip(exact.results, rounded.results, strict=False)
    )


def _as_declared(jobs: list[Job], before: str) -> list[Job]:
    """With `--client`, a group's total may come with the options of quite another group's job."""
    launch = Launch()
    for line in before.splitlines() if any(job.host for job in jobs) else ():
        launch.hear(line)
    for job in jobs:
        reported = {each.name for each in jobs if each.group == job.group}
        if members := launch.members(job.name, job.group, reported):
            stated = described(members)
            agrees = all(job.settings.get(name) == stated.get(name) for name in ("rw", "iodepth"))
            is_own = (
                agrees and stated["job"] == job.name and job.settings.get("bs") == stated.get("bs")
            )
            job.settings = job.settings | stated if is_own else stated
    return jobs


def _json_jobs(document: str, skipped: list[str]) -> list[Job]:
    """Decode one job at a time, so that those before a cut are kept."""
    decode = json.JSONDecoder().raw_decode
    jobs: list[Job] = []
    start = _JOBS.search(document)
    position = start.end() if start else 0
    try:
        head = json.loads("{" + document[: start.start() if start else 0].strip(", \n") + "}")
        while start and not document.startswith("]", position := _skip(document, position)):
            entry, position = decode(document, position)
            if entry["jobname"] != ALL_CLIENTS:
                jobs.append(_job(entry, head, skipped))
        if start:
            return jobs
    except _BAD_JSON:
        pass
    # The job at the cut may have had more processes than were printed, so it is dropped too.
    cut = re.match(r'\{\s*"jobname" ?: ?"([^"\n]*)"', document[position:])
    name = cut[1] if cut else jobs[-1].name if jobs else None
    lost = f"the job '{name}' and any later are" if name else "its jobs are"
    skipped.append(f"fio's JSON is cut short or damaged, so {lost} skipped")
    return [job for job in jobs if job.name != name]


def _skip(document: str, position: int) -> int:
    gap = _NEXT.match(document, position)
    return gap.end() if gap else position


def _job(entry: Mapping[str, Any], head: Mapping[str, Any], skipped: list[str]) -> Job:
    job = Job(str(entry["jobname"]), int(entry["groupid"]), int(entry["error"]), {})
    job.host, job.client = entry.get("hostname"), entry.get("port")
    shared, own = head.get("global options", {}), entry.get("job options", {})
    if isinstance(shared, list):  # one for each server
        server = job.host, job.client
        shared = next((e for e in shared if (e.get("hostname"), e.get("port")) == server), {})
    if "job options" in entry or "global options" in head:
        job.settings = _settings(shared | own)
        if doubted := _of_other_jobs(entry, shared | own, job.settings):
            kept = {_SYNONYMS.get(name, name) for name in shared} - doubted
            kept -= {_SYNONYMS.get(name, name) for name in own}
            job.settings = {name: value for name, value in job.settings.items() if name in kept}
            total = f"'{job.name}' is a total over several jobs"
            skipped.append(Remark(f"{total}, so it has only their global settings"))
    if "timestamp" in head:  # when fio ended
        job.started = datetime.fromtimestamp(head["timestamp"] - entry.get("elapsed", 0), UTC)
    else:
        job.started = date_in(head.get("time", ""))
    for operation in OPERATIONS:
        if (stats := entry.get(operation)) and stats["io_bytes"] and stats["runtime"]:
            job.operations[operation] = _measured(stats)
    return job


def _of_other_jobs(entry: Mapping[str, Any], options: Mapping[str, Any], settings: Row) -> set[str]:
    """The settings that a result belies, if it is a group's total.

    `group_reporting` names a total after its first job and gives the options of its last, and
    nothing says that it was set. What was done shows that there was more than that one job.
    """
    done = {each: entry[each] for each in OPERATIONS if entry.get(each, {}).get("io_bytes")}
    if not done:
        return set()
    clones, bs, size = (settings.get(name) for name in ("numjobs", "bs", "size"))
    clones = clones if isinstance(clones, int) else math.inf
    reads_back = any(name.startswith("verify") for name in options)
    replays = any(name.startswith("read_iolog") for name in options)
    doubted = set()
    if isinstance(bs, int) and isinstance(settings["iodepth"], int) and not (replays or reads_back):
        in_flight = 2 * settings["iodepth"] * clones
        for stats in done.values():
            count = stats.get("total_ios") and not stats.get("short_ios") and stats["total_ios"]
            if count and abs(stats["io_bytes"] / bs - count) > in_flight + count / 100:
                doubted.add("bs")
    last = entry.get("job options", {}).get("name")  # only from a command line
    if last == entry["jobname"]:
        return doubted and {"bs", "numjobs"}
    unasked = {"read": "write", "write": "read"}.get(str(settings["rw"]).removeprefix("rand"))
    if unasked in done and not (reads_back or replays):
        doubted.add("rw")
    goes_on = replays or reads_back or not _REPEATING.isdisjoint(options)
    moved = max(stats["io_bytes"] for stats in done.values())
    if isinstance(size, int) and not goes_on and moved > 1.01 * size * clones:
        doubted.add("numjobs")
    # `job_runtime` adds up the time of all the processes.
    longest = max(stats["runtime"] for stats in done.values())
    if longest >= 100 and not reads_back and entry.get("job_runtime", 0) > (clones + 0.8) * longest:
        doubted.add("numjobs")
    return doubted | {"numjobs"} if doubted or last else doubted


def _settings(options: Mapping[str, Any]) -> Row:
    given = {_SYNONYMS.get(name, name): str(value) for name, value in options.items()}
    if "bsrange" in given or "bssplit" in given:
        given["bs"] = given.get("bsrange") or given["bssplit"]
    if "buffered" in given:
        given.setdefault("direct", "1" if given["buffered"] == "0" else "0")
    given = _DEFAULTS | given
    settings = {name: typed(given[name]) for name in _KEPT if name in given}
    for name in ("bs", "size"):
        if name in given:
            settings[name] = (
                _size(given[name], decimal=given.get("kb_base") == "1000") or given[name]
            )
    return settings | {"direct": given["direct"] != "0"}


def _size(text: str, *, decimal: bool) -> int | None:
    """fio reads `4k` and `4KB` as 4096, but `4KiB` as 4000, unless `kb_base` is 1000."""
    found = re.fullmatch(r"(\d{1,18})([kmgtp])(?:(ib)|i|b)?", text.lower())
    if found and bool(found[3]) != decimal:
        return int(int(found[1]) * 1000 ** ("kmgtp".index(found[2]) + 1))
    return binary_size(text)


def _keep_sizes_numeric(settings: Row) -> None:
    """A size such as `100%` or `4k-64k` gets a column of its own."""
    for name in ("bs", "size"):
        if isinstance(settings.get(name), str):
            settings[f"{name}_text"] = settings.pop(name)


def _measured(stats: Mapping[str, Any]) -> dict[str, float]:
    """Before version 3, `bw` is in KiB/s and latencies are in microseconds."""
    suffix, per_second = ("_ns", 1e9) if "lat_ns" in stats else ("", 1e6)
    total, completion = stats.get(f"lat{suffix}", {}), stats.get(f"clat{suffix}", {})
    percentiles = completion.get("percentile") or total.get("percentile") or {}
    latencies = {"latency": total.get("mean"), "p99_latency": percentiles.get("99.000000")}
    measured = {
        "bandwidth": float(stats["bw_bytes"]) if "bw_bytes" in stats else float(stats["bw"]) * 1024,
        "iops": float(stats["iops"]),
        "runtime": float(stats["runtime"]) / 1000,
        **{name: value / per_second for name, value in latencies.items() if value},
    }
    if not all(math.isfinite(value) and value >= 0 for value in measured.values()):
        raise ValueError("a measurement is not a number")
    return measured
