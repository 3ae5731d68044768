"""IOR's text, JSON and CSV output: a row for each operation of each iteration."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from varimap.formats.base import Format, Row, ToolRun
from varimap.formats.ior_header import exact_size, hints_in, settings_in
from varimap.formats.text import (
    binary_size,
    damaged,
    date_in,
    known,
    lines_of,
    number,
    sections,
)
from varimap.study.fields import Metric

_BANNER = r"IOR-((?:(?!IOR-)\S){1,40}): MPI Coordinated Test"
_JSON_START = r'"Version" ?: ?"([^"\n]{1,40})",\s*"Began"'
_TABLE = r"access[ ,]+bw\(MiB/s\)"
_RECOGNISED = re.compile(rf'{_BANNER}|{_TABLE}|"bwMiB" ?:|{_JSON_START}')
_LAUNCH = re.compile(rf'{_BANNER}|"Version" ?: ?"|access,bw\(MiB/s\)')
_PAIR = re.compile(r'"([^"\n]{1,60})" ?: ?(?:"([^"\n]*)"|([-+.\w]+)(?=[,\s}]))')
_JSON_RESULT = re.compile(r'\{\s*("access" ?: ?"(?:write|read)"[^{}]*)(\})?')
# A spreadsheet or an editor may have changed the letter case, or indented the line.
_RESULT = re.compile(r"(?:write|read)(?=[ ,])|(?i:\s*(?:write|read))(?=[ ,]+\d)")
_HEADER_LINE = re.compile(r"\s*([A-Za-z][\w ]{1,40}?) *[:=] ?(.*)")
_SYNONYMS = {"Command line used": "Command line", "Run began": "Began"}

# A result's columns, by their text, CSV and JSON names.
_COLUMNS = {
    "bandwidth": ("bw(MiB/s)", "bwMiB"),
    "iops": ("IOPS", "iops"),
    "open_time": ("open(s)", "openTime"),
    "transfer_time": ("wr/rd(s)", "wrRdTime"),
    "close_time": ("close(s)", "closeTime"),
    "total_time": ("total(s)", "totalTime"),
    "latency": ("Latency(s)", "Latency", "latency"),
    "block_size": ("block(KiB)", "blockKiB"),
    "transfer_size": ("xfer(KiB)", "xferKiB"),
    "ranks": ("numTasks",),
    "iteration": ("iter",),
}
_NAMES = {theirs: ours for ours, names in _COLUMNS.items() for theirs in names}
_SCALES = {"bandwidth": 2**20, "block_size": 2**10, "transfer_size": 2**10}
_SIZES = {"transfer_size": ("xfersize", "t"), "block_size": ("blocksize", "b")}
_TIME = Metric(unit="s", better="lower")


@dataclass
class _Test:
    """One set of options and its results, as printed. A script (`ior -f`) holds several."""

    header: dict[str, str]
    results: list[dict[str, str]] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


class IOROutput(Format):
    name = "ior"
    # `latency` is kept as a plain column only: IOR's is the best rank's, and ignores segments.
    metrics = {
        "bandwidth": Metric(unit="B/s", better="higher"),
        "iops": Metric(unit="1/s", better="higher"),
        "open_time": _TIME,
        "transfer_time": _TIME,
        "close_time": _TIME,
        "total_time": _TIME,
    }
    keys = ["operation"]
    units = {
        **dict.fromkeys(["transfer_size", "block_size", "stripe_size", "cb_buffer_size"], "B"),
        "stonewall": "s",
    }

    def recognises(self, text: str) -> bool:
        return bool(_RECOGNISED.search(text))

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        runs = []
        for lines in sections(lines_of(text), _LAUNCH):
            tests = _json_tests if lines[0].startswith('"Version"') else _text_tests
            runs += [_run(test, skipped) for test in tests(lines)]
        return runs


def _text_tests(lines: list[str]) -> Iterator[_Test]:
    banner = re.match(_BANNER, lines[0])
    launch = {"Version": banner[1]} if banner else {}
    test, columns = _Test(dict(launch)), list[str]()
    for line in lines:
        if result := _RESULT.match(line):
            rest = line[result.end() :].replace(",", " ").removesuffix("XXCEL")
            cells = [result[0].strip().lower(), *rest.split()]
            if len(cells) == len(columns):
                test.results.append(dict(zip(columns, cells, strict=True)))
            elif "Summary" not in test.header:
                test.unread.append(line)
        elif re.match(_TABLE, line):
            if test.results:  # another run, whose header is lost
                yield test
                test = _Test({})
            columns = line.replace(",", " ").split()
            columns = columns if columns[-1] in ("iter", "total(s)", "close(s)") else []
        elif line.startswith("Operation "):
            test.header["Summary"], columns = "", []
        elif pair := _HEADER_LINE.match(line):
            key, value = _SYNONYMS.get(pair[1], pair[1]), pair[2].strip()
            if key.endswith(" started"):
                key = "StartTime"
            if key in ("TestID", "StartTime", "api") and (test.results or columns):
                yield test
                test, columns = _Test(dict(launch)), []
            if key in ("Began", "Command line", "Machine"):
                launch[key] = value
            if key != "Summary":
                test.header[key] = value
        elif deadline := re.match(r"\s*Using stonewalling = (\d+) second", line):
            test.header["stonewallingTime"] = deadline[1]
        test.lines.append(line)
    if banner or test.results or test.unread:
        yield test


def _json_tests(lines: list[str]) -> Iterator[_Test]:
    """Read by pattern, since IOR prints hints and warnings into its JSON, and escapes nothing."""
    text = "\n".join(lines) + "\n"
    if not re.match(_JSON_START, text):
        return
    head, *parts = re.split(r'(?=\{\s*"TestID")', text.partition('"summary"')[0])
    launch = dict(_pairs(head))
    for part in parts or [""]:
        test = _Test(launch | dict(_pairs(part.partition('"Results"')[0])), lines=part.split("\n"))
        for body, closed in _JSON_RESULT.findall(part):
            cells = _pairs(body + " ")
            if closed and len(dict(cells)) == len(cells) and cells[-1][0] == "totalTime":
                test.results.append(dict(cells))
            else:
                test.unread.append(body)
        yield test


def _pairs(text: str) -> list[tuple[str, str]]:
    return [(key, words or digits) for key, words, digits in _PAIR.findall(text)]


def _run(test: _Test, skipped: list[str]) -> ToolRun:
    header, text = test.header, "\n".join(test.lines)
    command, machine = header.get("Command line", ""), header.get("Machine", "").split()
    asked, other_hints = hints_in(text)
    run = ToolRun(
        settings=settings_in(header) | asked,
        details=known(command=command or None, test_file=header.get("test filename")) | other_hints,
        started=date_in(header.get("StartTime") or header.get("Began", "")),
        host=machine[1] if len(machine) > 1 else None,
        version=header.get("Version"),
    )
    counts: dict[str, int] = {}
    for cells in test.results or _from_summary(header):
        operation = cells["access"]
        row = _row(cells, run, header)
        # A row's last digits may be lost, and it would then pass for an earlier iteration.
        if row and int(row.get("iteration", counts.get(operation, 0))) >= counts.get(operation, 0):
            row["iteration"] = int(row.get("iteration", counts.get(operation, 0)))
            counts[operation] = int(row["iteration"]) + 1
            run.results.append(row)
        else:
            test.unread.append(" ".join(cells.values()))
    _order_settings(run)

    faults = damaged(test.unread) or _missing(test, run)
    if re.search(r"incorrect data|FAILED comparison", text, re.IGNORECASE):
        run.failure = "IOR found wrong data when it checked what it wrote"
        faults.append(run.failure)
    if header.get("dryRun", "0") != "0":
        faults, run.results = ["skipped a dry run, which did no I/O"], []
    run.complete = not faults
    skipped += faults
    return run


def _row(cells: dict[str, str], run: ToolRun, header: dict[str, str]) -> Row | None:
    """The result, unless it is damaged or of other sizes than its header says."""
    values: dict[str, float] = {}
    for column, cell in cells.items():
        if name := _NAMES.get(column):
            if (value := number(cell, _SCALES.get(name, 1))) is not None:
                values[name] = value
            elif name not in ("iops", "latency") and cell != "-":  # these two can be `inf`
                return None
    if "bandwidth" not in values:
        return None
    for name, (key, flag) in _SIZES.items():
        if name in values:
            size = exact_size(header.get(key), header.get("Command line", ""), flag, values[name])
            del values[name]
            if size is None or run.settings.setdefault(name, size) != size:
                return None
    if "ranks" in values:
        ranks = int(values.pop("ranks"))
        if run.settings.setdefault("ranks", ranks) != ranks:
            return None
    return {"operation": cells["access"], **values}


def _from_summary(header: dict[str, str]) -> list[dict[str, str]]:
    """IOR 2 prints no rows without `-v`, but the maximum of one iteration is that iteration."""
    sizes = {"xferKiB": header.get("xfersize"), "blockKiB": header.get("blocksize")}
    if header.get("repetitions") != "1" or not header.get("Version", "").startswith("2."):
        return []
    in_kib = {name: str((binary_size(size or "") or 0) / 1024) for name, size in sizes.items()}
    return [
        {"access": operation, "bwMiB": best[1], **in_kib}
        for operation in ("write", "read")
        if (best := re.match(r"(\S+) MiB/sec", header.get(f"Max {operation.title()}", "")))
    ]


def _order_settings(run: ToolRun) -> None:
    """Put first the settings that people vary, and last those that often follow from them."""
    if run.settings.get("stonewall") and "segments" in run.settings:
        # With stonewalling a deadline ends the run, so `segments` was only an upper bound and is no
        # setting.
        run.details["segments"] = run.settings.pop("segments")
    for name in ("block_size", "ranks", "segments"):
        if name in run.settings:
            run.settings[name] = run.settings.pop(name)


def _missing(test: _Test, run: ToolRun) -> list[str]:
    began = f" of {run.started}" if run.started else ""
    if not run.results and "Summary" in test.header:
        return [f"skipped the run{began}, which has only a summary; IOR 2 lists iterations with -v"]
    if not run.results:
        return [f"skipped the run{began}, which ends before its first result"]
    operations = {row["operation"] for row in run.results}
    words = test.header.get("Command line", "").split()
    if "-f" not in words:
        operations |= {name for name in ("write", "read") if f"-{name[0]}" in words}
    repetitions = number(test.header.get("repetitions", "")) or 1
    expected = len(operations) * int(repetitions)
    if len(run.results) < expected:
        return [f"the run{began} has only {len(run.results)} of its {expected} results"]
    return []
