"""The OSU Micro-Benchmarks' output: a row for each message size."""

import re

from varimap.formats.base import Format, Row, ToolRun
from varimap.formats.message_tables import METRICS, MICROSECOND, TIME, Column, table_rows
from varimap.formats.text import damaged, lines_of, sections, typed

_TITLE = re.compile(r"# OSU ([^#\n]{1,100}?) Test(?: v(\d[\w.-]*))?")
# Before version 7, osu_ibarrier's heading is no comment.
_HEADING = re.compile(r"# *(?:Size|Avg Latency\(|Latency ?\()|#? *Overall\(")
_STARTUP_TIMES = ("latency", "min_latency", "max_latency")
_STARTUP = re.compile(
    r"nprocs: (?P<ranks>\d{1,9}), min: (?P<min_latency>\d{1,12}) ms, "
    r"max: (?P<max_latency>\d{1,12}) ms, avg: (?P<latency>\d{1,12}) ms"
)
# Names hold single spaces, and where one fills its column nothing else parts it from the next.
_NAME = re.compile(
    r"Size|Iterations|Validation|MB/s|Messages/s|[A-Z][\w. ]{0,24}?\((?:us|MB/s|%)\)|\S+"
)
_COLUMNS: dict[str, Column] = {
    "size": ("message_size", 1),
    "iterations": ("iterations", 1),
    "latency(us)": ("latency", MICROSECOND),
    "avglatency(us)": ("latency", MICROSECOND),
    "overall(us)": ("latency", MICROSECOND),
    "minlatency(us)": ("min_latency", MICROSECOND),
    "maxlatency(us)": ("max_latency", MICROSECOND),
    "purecomm.(us)": ("pure_latency", MICROSECOND),
    "p50taillat(us)": ("p50_latency", MICROSECOND),
    "p90taillat(us)": ("p90_latency", MICROSECOND),
    "p95taillat(us)": ("p95_latency", MICROSECOND),
    "p99taillat(us)": ("p99_latency", MICROSECOND),
    "overlap(%)": ("overlap", 1),
    "bandwidth(mb/s)": ("bandwidth", 10**6),
    "bi-bandwidth(mb/s)": ("bandwidth", 10**6),
    "mb/s": ("bandwidth", 10**6),
    "messages/s": ("message_rate", 1),
}
_SETTINGS = {
    "datatype": re.compile(r"# Datatype: (\w+)\."),
    "pairs": re.compile(r"\[ pairs: (\d+) \]"),
    "window": re.compile(r"\[ window size: (\d+) \]"),
    "window_creation": re.compile(r"# Window creation: (\S+)"),
    "synchronization": re.compile(r"# Synchronization: (\S+)"),
    "buffers": re.compile(r"# Send Buffer on \w+ \((\w+)\) and Receive Buffer on \w+ \((\w+)\)"),
}
# Titles whose words do not spell the program's name.
_PROGRAMS = {
    "bandwidth": "bw",
    "bi_directional_bandwidth": "bibw",
    "multiple_bandwidth_message_rate": "mbw_mr",
    "multi": "multi_lat",
    "multi_threaded": "latency_mt",
    "multi_process": "latency_mp",
    "broadcast": "bcast",
    "put": "put_latency",
    "get": "get_latency",
    "accumulate": "acc_latency",
    "put_bandwidth": "put_bw",
    "get_bandwidth": "get_bw",
    "put_bi_directional_bandwidth": "put_bibw",
}


class OSUOutput(Format):
    name = "osu"
    metrics = {**METRICS, **{f"p{share}_latency": TIME for share in (50, 90, 95, 99)}}
    keys = ["message_size"]
    units = {"message_size": "B"}

    def recognises(self, text: str) -> bool:
        return bool(_TITLE.search(text))

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        return [
            run
            for lines in sections(lines_of(text), _TITLE)
            if (title := _TITLE.match(lines[0]))
            for run in _tables(title, lines[1:], skipped)
        ]


def _test_name(title: str) -> str:
    """The program's name without `osu_`, such as `allreduce` or `bw`."""
    words = title.lower().replace("all-to-all", "alltoall").replace("personalized exchange", "")
    words = re.sub(r"^mpi[ _]|-(?:cuda|rocm|openacc|sycl|managed)\b|^mpi(?=-)", "", words)
    name = "_".join(word for word in re.findall(r"\w+", words) if word != "latency") or "latency"
    if name.startswith("non_blocking_"):
        name = name.removeprefix("non_blocking_")
        return f"i{_PROGRAMS.get(name, name)}"
    return _PROGRAMS.get(name, name)


def _tables(title: re.Match[str], lines: list[str], skipped: list[str]) -> list[ToolRun]:
    """A run for each table: with several datatypes, one launch prints several."""
    settings: Row = {"test": _test_name(title[1])}
    if device := re.search(r"-(CUDA|ROCM|OPENACC|SYCL|MANAGED)\b", title[1]):
        settings["accelerator"] = device[1].lower()
    tables: list[tuple[Row, str, list[str]]] = []
    for line in lines:
        if _HEADING.match(line):
            tables.append((dict(settings), line, []))
        elif (startup := _STARTUP.match(line)) and settings["test"] == "init":
            row: Row = {name: int(startup[name]) / 1000 for name in _STARTUP_TIMES}
            return [ToolRun(settings | {"ranks": int(startup["ranks"])}, [row], version=title[2])]
        elif line.startswith("#"):
            for name, pattern in _SETTINGS.items():
                if found := pattern.search(line):
                    settings[name] = typed(" ".join(found.groups()))
        elif tables and re.match(r"\s*\d[\d.]*(?:\s+-?\d|\s*…?$)", line):
            tables[-1][2].append(line)
    runs = []
    for table_settings, heading, body in tables:
        names = [name.lower().replace(" ", "") for name in _NAME.findall(heading.lstrip("#"))]
        unread: list[str] = []
        rows = table_rows(heading, names, body, _COLUMNS, unread)
        skipped += damaged(unread)
        runs.append(ToolRun(table_settings, rows, version=title[2], complete=not unread))
    if not any(body for _, _, body in tables):
        skipped.append(f"skipped the {title[1]} test, which has no table of message sizes")
    return runs
