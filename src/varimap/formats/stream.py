"""STREAM's table, from its C, Fortran and MPI versions."""

import re

from varimap.formats.base import Format, Row, ToolRun
from varimap.formats.text import counts_in, damaged, lines_of, number
from varimap.study.fields import Metric

_BANNER = re.compile(r"STREAM [Vv]ersion (?:\$Revision: )?([\d.]*)")
_HEADING = re.compile(r"Function\s+(?:Best Rate MB/s|Rate \(MB/s\))\s+(Avg|RMS) time")
_ROW = re.compile(r"^[ \t]*(Copy|Scale|Add|Triad):(.*)", re.MULTILINE)
_SETTINGS = {
    "threads": r"Number of Threads (?:counted[^=\n]*)?= *(\d+)",
    "array_size": r"(?:Aggregate Array|^\s*Array) size *= *(\d+)",
    "ranks": r"(?:distributed across|Number of processors =) *(\d+)",
    "element_size": r"(?:This system uses|Assuming) +(\d+) bytes",
    "repetitions": r"(?:will be executed|Each test is run|running each test) +(\d+) times",
}


class StreamOutput(Format):
    name = "stream"
    metrics = {
        "bandwidth": Metric(unit="MB/s", better="higher", fixed="work"),
        "mean_time": Metric(unit="s", better="lower"),
    }
    keys = ["kernel"]
    units = {"element_size": "B"}

    def recognises(self, text: str) -> bool:
        return "STREAM version $" in text or bool(_HEADING.search(text))

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        runs = []
        launches = _BANNER.split("\n".join(lines_of(text)))
        for version, launch in zip([None, *launches[1::2]], launches[::2], strict=True):
            parts = _HEADING.split(launch)
            if version is not None and len(parts) == 1:
                skipped.append("skipped a run that is cut short before its table")
            for head, average, table in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
                run = _run(table, skipped, is_early=average == "RMS")
                run.settings, run.version = _settings(head), version or None
                runs.append(run)
        return runs


def _settings(head: str) -> Row:
    settings = counts_in(head, _SETTINGS)
    if "array_size" in settings and "threads" not in settings:
        # Before 5.10 the threads are not counted. Without OpenMP they are not mentioned.
        asked = counts_in(head, {"threads": r"Number of Threads requested[^=\n]*= *(\d+)"})
        return {"threads": 1} | asked | settings
    return settings


def _run(table: str, skipped: list[str], *, is_early: bool) -> ToolRun:
    """The early versions give a root mean square in place of the mean, and validate nothing."""
    run, unread = ToolRun(), []
    for row in _ROW.finditer(table):
        cells = row[2].split()
        values = [value for cell in cells if (value := number(cell)) is not None]
        decimals = {len(cell.partition(".")[2]) for cell in cells[1:]}
        if len(values) == len(cells) == 4 and len(decimals) == 1:
            times: Row = {} if is_early or not values[1] else {"mean_time": values[1]}
            run.results.append({"kernel": row[1], "bandwidth": values[0], **times})
        else:
            unread.append(row[0])
    faults = damaged(unread)
    if "Failed Validation" in table:
        run.fail("STREAM's validation failed", skipped)
    elif not faults and not (len(run.results) == 4 if is_early else "Solution Validates" in table):
        faults = ["a run is cut short before its validation"]
    run.complete = not faults
    skipped += faults
    return run
