"""mdtest's summary of rates, from 1.8 on: a run for each count of tasks."""

import re
from contextlib import suppress
from datetime import datetime

from varimap.formats.base import Format, Row, ToolRun
from varimap.formats.text import counts_in, damaged, lines_of, sections
from varimap.study.fields import Metric

_STARTED = re.compile(r"-- started at (\d\d/\d\d/\d{4} \d\d:\d\d:\d\d)")
_BANNER = re.compile(r"mdtest-(\S+) was launched with (\d+) total task\(s\) on (\d+) node")
_TASKS = re.compile(r"^\s*(\d{1,9}) tasks, (\d{1,18}) (?:file|director)", re.MULTILINE)
_SUMMARY = re.compile(r"SUMMARY( rate| time)?(?: \(in [\w/]+\))?: \(of (\d{1,9}) iterations\)")
_ROW = re.compile(r"^[ \t]*((?:Directory|File|Tree) [a-z]+)[ \t]*:?([ \t]+\d.*|[ \t]*)$", re.M)
_CELL = re.compile(r"\d{1,20}\.\d{3}")
# mdtest goes on after an operation fails, and counts it in the rate.
_FAILURE = re.compile(r"ERROR: verifying the data|WARNING: unable to \w+ (?:file|directory)")
_NOT_SETTINGS = re.compile(r" -[dxin][ =]?\S+| -v+\b| -V ?\d| --saveRank\S+")


class MdtestOutput(Format):
    name = "mdtest"
    metrics = {"rate": Metric(unit="1/s", better="higher")}
    keys = ["operation"]
    tests = ["ranks"]

    def recognises(self, text: str) -> bool:
        return bool(_BANNER.search(text) or _SUMMARY.search(text))

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        launches = sections(lines_of(text), _STARTED if _STARTED.search(text) else _BANNER)
        return [run for lines in launches for run in _launch("\n".join(lines), skipped)]


def _launch(text: str, skipped: list[str]) -> list[ToolRun]:
    banner, summaries = _BANNER.search(text), list(_SUMMARY.finditer(text))
    command = re.search(r"Command line used: *(\S*)(.*)", text)
    flags = re.sub("['\"]", "", command[2]) if command else ""
    tests = list(_TASKS.finditer(text))
    runs = []
    for summary, end in zip(summaries, [*(s.start() for s in summaries[1:]), None], strict=False):
        if summary[1] == " time":
            continue
        run = ToolRun(version=banner[1] if banner else None, started=_started(text))
        run.results = _rates(text[summary.end() : end], skipped)
        own = [each for each in tests if each.start() < summary.start()][-1:]
        for test in own:
            run.settings = {"ranks": int(test[1]), "total_items": int(test[2])}
        run.settings |= counts_in(banner[0] if banner else "", {"nodes": r"on (\d+) node"})
        run.details["iterations"] = int(summary[2])
        if command:
            run.settings["flags"] = " ".join(_NOT_SETTINGS.sub("", flags).split()) or "none"
            run.details["command"] = command[1] + flags.rstrip()
            # A stonewall ends only some phases, and only if they last that long.
            run.fixed = None if re.search(r" -W[ =]?[1-9]", flags) else "work"
        stop = next((each.start() for each in tests if each.start() > summary.start()), None)
        if failure := _FAILURE.search(text[own[0].start() if own else 0 : stop]):
            wrong = "read wrong data" if "ERROR" in failure[0] else "could not do an operation"
            run.fail(f"mdtest {wrong}", skipped)
        runs.append(run)
    if summaries and not runs:
        skipped.append("skipped a run that gives times and no rates; leave out mdtest's -Z")
    elif (banner or summaries) and "-- finished at" not in text:
        is_whole = not banner and all(run.results for run in runs) and "Tree removal" in text
        skipped += [] if is_whole else ["a run is cut short before '-- finished'"]
    return runs


def _rates(table: str, skipped: list[str]) -> list[Row]:
    """Each operation's mean over the iterations. With ranks' statistics there are 7 columns."""
    heading = next(iter(re.findall(r"Operation.*", table)), "")
    width = 7 if "per Iteration" in heading else 4
    first = 0 if width == 4 else 3 if heading.rstrip().endswith("Dev") else 4
    rows: list[Row] = []
    unread = []
    for row in _ROW.finditer(table):
        cells = row[2].split()
        if "ops/sec" in cells:  # the next test's progress
            continue
        is_short = first == 4 and row[1].startswith("Tree") and len(cells) == 4
        if not (is_short or len(cells) == width) or not all(map(_CELL.fullmatch, cells)):
            unread.append(row[0])
            continue
        most, least, mean = map(float, cells[0 if is_short else first :][:3])
        if mean:  # a phase that was not asked for prints zeros
            rows.append({"operation": row[1], "rate": mean, "min_rate": least, "max_rate": most})
    skipped += damaged(unread)
    return rows


def _started(text: str) -> datetime | None:
    with suppress(ValueError):
        if found := _STARTED.match(text):
            return datetime.strptime(found[1], "%m/%d/%Y %H:%M:%S")
    return None
