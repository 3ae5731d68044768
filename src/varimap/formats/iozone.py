"""IOzone's automatic, throughput and Excel-style reports: a row for each mode and size."""

import re
from decimal import Decimal

from varimap.formats.base import Format, Row, ToolRun
from varimap.formats.text import damaged, date_in, known, lines_of, number, sections
from varimap.study.fields import Metric

# The automatic table's columns, by the test (`-i`) that fills them. Many builds stop at 7.
TESTS = {
    0: ("write", "rewrite"),
    1: ("read", "reread"),
    2: ("random_read", "random_write"),
    3: ("reverse_read",),
    4: ("record_rewrite",),
    5: ("stride_read",),
    6: ("fwrite", "refwrite"),
    7: ("fread", "refread"),
    9: ("pwrite", "repwrite"),
    10: ("pread", "repread"),
    11: ("pwritev", "repwritev"),
    12: ("preadv", "repreadv"),
}
_COLUMNS = [mode for modes in TESTS.values() for mode in modes]
# The reports' other names for a mode, once reduced to letters without a final `er` or `ers`.
_MODES = {mode.replace("_", ""): mode for mode in _COLUMNS} | {
    "writ": "write",
    "initialwrit": "write",
    "initialwrite": "write",
    "rewrit": "rewrite",
    "randomwrit": "random_write",
    "backwardread": "reverse_read",
    "mixedworkload": "mixed",
    "fwrit": "fwrite",
    "pwritewrit": "pwrite",
    "preadread": "pread",
}
_BANNER = re.compile("Iozone: Performance Test of File I/O")
_TITLE = re.compile(r'"[\w -]{4,40} report(?: \([^")]{1,60}\)| Y-axis[^"]{1,80})?"(?=\s*$)')
_HEADING = re.compile(r"\s*[kK]B +reclen +write")
_RECOGNISED = re.compile(
    rf'{_BANNER.pattern}|[kK]B +reclen +write|Children see throughput|"[\w -]{{4,20}} report"'
    '|"Throughput report'
)
_SIZES = re.compile(r"writes a (\d{1,15}) [kK][bB]yte file in (\d{1,15}) [kK][bB]yte records")
_SEEN = re.compile(
    r"(Children see|Parent sees) throughput for +(\d{1,6}) ([\w -]+)\s*= *(\S+) (\w+)/sec"
)
_SWITCHES = {
    "direct": ("O_DIRECT", "VX_DIRECT"),
    "fsync": ("Include fsync in write timing",),
    "close": ("Include close in write timing",),
    "sync": ("\tSYNC Mode", " SYNC Mode"),
    "mmap": ("Using mmap files",),
}
_Unit = tuple[str, int | Decimal]
_RATE: _Unit = ("throughput", 1024)
_OPERATIONS: _Unit = ("iops", 1)
_LATENCY: _Unit = ("latency", Decimal("1e-6"))


class IOzoneOutput(Format):
    name = "iozone"
    metrics = {
        "throughput": Metric(unit="B/s", better="higher", fixed="work"),
        "iops": Metric(unit="1/s", better="higher", fixed="work"),
        "latency": Metric(unit="s", better="lower"),
        "parent_throughput": Metric(unit="B/s", better="higher", fixed="work"),
    }
    keys = ["mode", "threads", "file_size", "record_size"]
    units = {"file_size": "B", "record_size": "B"}

    def recognises(self, text: str) -> bool:
        return bool(_RECOGNISED.search(text))

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        lines = lines_of(text)
        if lines and text[-1].isdigit():
            lines[-1] += "…"
        launches = [part for part in sections(lines, _BANNER) if self.recognises("\n".join(part))]
        return [_run(part, skipped) for part in launches]


def _run(lines: list[str], skipped: list[str]) -> ToolRun:
    text = "\n".join(lines)
    command, started = _after("Command line used:", text), _after("Run began:", text)
    version = re.search(r"Revision: (\S+) \$", text)
    machine = _after("Machine =", text).split()
    run = ToolRun(
        settings={
            name: any(sign in text for sign in signs)
            for name, signs in _SWITCHES.items()
            if command
        },
        details=known(command=command or None),
        started=date_in(started),
        host=machine[1] if len(machine) > 1 else None,
        version=version[1] if version else None,
    )
    unit = _RATE
    if "operations per second" in text or "Output is in ops/sec" in text:
        unit = _OPERATIONS
    elif "microseconds per operation" in text or "Output is in microseconds" in text:
        unit = _LATENCY
    finished = "iozone test complete" in text
    unread: list[str] = []
    run.results = _throughput(lines, unread) or _automatic(lines, unit, command, finished, unread)
    # After either report, the Excel-style one only repeats it.
    if not run.results and (excel := _excel(lines, unit, unread)):
        run.results = excel
        if "Output is in" not in text:
            skipped.append(
                "the Excel-style report names no unit, so IOzone's usual KiB/s is assumed"
            )
    faults = damaged(unread)
    if not finished and (version or command):
        faults.append(f"the run{f' of {run.started}' if run.started else ''} is cut short")
    run.complete = not faults
    skipped += faults
    return run


def _after(label: str, text: str) -> str:
    return text.partition(label)[2].partition("\n")[0].strip()


def _mode(name: str) -> str | None:
    return _MODES.get(re.sub(r"[^a-z]|ers?\s*$", "", name.lower()))


def _result(mode: str, cell: str, unit: _Unit, **keys: int | None) -> list[Row]:
    """The cell's row. IOzone prints 0 for what it did not measure."""
    value = number(cell, unit[1])
    return [{"mode": mode, **known(**keys), unit[0]: value}] if value else []


def _throughput(lines: list[str], unread: list[str]) -> list[Row]:
    rows: list[Row] = []
    sizes: dict[str, int] = {}
    for line in lines:
        if found := _SIZES.search(line):
            sizes = {"file_size": int(found[1]) * 1024, "record_size": int(found[2]) * 1024}
        elif (seen := _SEEN.search(line)) and (mode := _mode(seen[3])):
            unit = _OPERATIONS if seen[5] == "ops" else _RATE
            for row in _result(mode, seen[4], unit, threads=int(seen[2]), **sizes):
                if seen[1] == "Children see":
                    rows.append(row)
                elif rows and unit == _RATE and rows[-1]["mode"] == mode:
                    rows[-1].setdefault("parent_throughput", row["throughput"])
        elif "Children see" in line:
            unread.append(line)
    return rows


def _automatic(
    lines: list[str], unit: _Unit, command: str, finished: bool, unread: list[str]
) -> list[Row]:
    rows: list[Row] = []
    tests = {int(test) for test in re.findall(r" -\w*i ?(\d\d?)\b", command)}
    ends: dict[str, int] = {}
    for position, line in enumerate(lines):
        if _HEADING.match(line):
            ends = _column_ends(line)
            width = len(line.rstrip())
        elif "iozone test complete" in line:
            ends = {}
        elif ends and re.match(r"\s*\d+ +\d+ +\d", line):
            file_size, record_size, *cells = re.finditer(r"\S+", line)
            is_last = not re.match(r"\s*\d+ +\d", "".join(lines[position + 1 : position + 2]))
            torn = not finished and is_last and len(line) < width and not line.endswith(" ")
            whole = cells[:-1] if torn or not cells[-1][0].isdecimal() else cells
            chosen = [
                mode for test in sorted(tests) for mode in TESTS.get(test, ()) if mode in ends
            ]
            modes = _place(whole, ends, chosen)
            if len(modes) < len(cells) or len(file_size[0] + record_size[0]) > 24:
                unread.append(line)
            for mode, cell in zip(modes, whole, strict=False):
                sizes = {"file_size": int(file_size[0]), "record_size": int(record_size[0])}
                rows += _result(
                    mode, cell[0], unit, threads=1, **{k: 1024 * v for k, v in sizes.items()}
                )
    return rows


def _column_ends(heading: str) -> dict[str, int]:
    # With pread built in, the heading runs some of its names together.
    names = re.finditer(r"(?:fre|re|f)?p?(?:write|read)v?", heading)
    return {mode: name.end() for mode, name in zip(_COLUMNS, names, strict=False)}


def _place(cells: list[re.Match[str]], ends: dict[str, int], chosen: list[str]) -> list[str]:
    """Each cell's mode, or none at all if that is in doubt. Tests not run leave blanks."""
    if not all(cell[0].isdecimal() and len(cell[0]) <= 10 for cell in cells):
        return []  # two numbers that filled their columns have run together, or worse
    for modes in (chosen, list(ends)):
        if len(cells) == len(modes):
            return modes
    modes = [mode for cell in cells for mode, end in ends.items() if abs(end - cell.end()) <= 3]
    return modes if len(modes) == len(set(modes)) == len(cells) else []


def _excel(lines: list[str], unit: _Unit, unread: list[str]) -> list[Row]:
    rows: list[Row] = []
    mode, records, by_threads, largest = None, list[int](), False, 0
    # IOzone ends each row with a space. Where those were kept, an inner row without one was cut.
    padded = any(re.match(r'"\d+" .*\d $', line) for line in lines)
    lines = [line for part in sections(lines, _TITLE) for line in part if line.strip()]
    for position, line in enumerate(lines, start=1):
        label, *rest = [part.strip() for part in line.split('"')[1:]] or [""]
        cells = " ".join(rest).split()
        if " report" in label:
            mode, records, largest = _mode(label.removesuffix(" report")), [], 0
            by_threads = label.startswith("Throughput report")
        elif label.startswith("Output is in CPU"):
            by_threads = False
        elif by_threads and (size := re.match(r"Record size = (\d{1,15}) ", label)):
            records = [int(size[1]) * 1024]
        elif by_threads and records and (named := _mode(label)):
            # The report does not say how many threads each column had.
            if len(cells) == 1 and number(cells[0]) is not None:
                rows += _result(named, cells[0], unit, record_size=records[0])
            else:
                unread.append(line)
        elif mode and re.fullmatch(r'(\s*"\d{1,15}")+\s*', line) and not records:
            records = [int(size) * 1024 for size in [label, *cells]]
        elif mode and re.fullmatch(r"\d{1,15}", label) and len(rest) == 1:
            torn = line.endswith("…") or (padded and line[-1] != " " and position < len(lines))
            whole = cells[:-1] if torn else cells
            fits = len(whole) <= len(records) and int(label) > largest
            if not fits or not all(cell.isdecimal() for cell in whole):
                whole = []
            if len(whole) < len(cells):
                unread.append(line)
            largest = int(label)
            for record, cell in zip(records, whole, strict=False):
                rows += _result(
                    mode, cell, unit, threads=1, file_size=largest * 1024, record_size=record
                )
    return rows
