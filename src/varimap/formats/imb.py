"""The Intel MPI Benchmarks' output: a row for each benchmark, rank count and message size."""

import re

from varimap.formats.base import Format, Row, ToolRun
from varimap.formats.message_tables import METRICS, MICROSECOND, Column, table_rows
from varimap.formats.text import damaged, date_in, known, lines_of, sections

_BANNER = re.compile(r"# +Intel ?(?:\(R\)|®) MPI Benchmarks?(?: Suite)? V?([^,#\n]{1,40}),")
_TABLE = re.compile(r"# Benchmarking (\S+)")
_HEADING = re.compile(r"\s*(?:#?Group +)?#(?:bytes|repetitions) ")
_COLUMNS: dict[str, Column] = {
    "Group": ("group", 1),
    "#Group": ("group", 1),
    "#bytes": ("message_size", 1),
    "#repetitions": ("iterations", 1),
    "t[usec]": ("latency", MICROSECOND),
    "t_avg[usec]": ("latency", MICROSECOND),
    "t_ovrl[usec]": ("latency", MICROSECOND),
    "t_min[usec]": ("min_latency", MICROSECOND),
    "t_max[usec]": ("max_latency", MICROSECOND),
    "t_pure[usec]": ("pure_latency", MICROSECOND),
    "overlap[%]": ("overlap", 1),
    "Mbytes/sec": ("bandwidth", 10**6),
    "Msg/sec": ("message_rate", 1),
}
_REFUSALS = {
    "out-of-mem": "they need more memory than -mem allows",
    "time-out": "it reached its -time limit",
    "int-overflow": "their counts overflow",
}
_MEBIBYTE_IN_MB = 2**20 / 10**6


class IMBOutput(Format):
    name = "imb"
    metrics = METRICS
    keys = ["test", "ranks", "groups", "group", "mode", "message_size"]
    units = {"message_size": "B"}

    def recognises(self, text: str) -> bool:
        return bool(_BANNER.search(text) or (_TABLE.search(text) and "#repetitions" in text))

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        launches = sections(lines_of(text), _BANNER)
        return [_run(lines, skipped) for lines in launches if self.recognises("\n".join(lines))]


def _run(lines: list[str], skipped: list[str]) -> ToolRun:
    text = "\n".join(lines)
    banner = _BANNER.match(text)
    command = re.search(r"# Calling sequence was: *\n\s*# (.+)", text)
    run = ToolRun(
        details=known(command=command[1].strip() if command else None),
        started=date_in(text.partition("# Date")[2][:80]),
        version=banner[1].strip() if banner else None,
    )
    unread: list[str] = []
    for section in sections(lines, _TABLE):
        if title := _TABLE.match(section[0]):
            run.results += _benchmark(title[1], section, unread, skipped)
    if _counts_in_mebibytes(run):
        for row in run.results:
            if "bandwidth" in row:
                row["bandwidth"] = float(row["bandwidth"]) * _MEBIBYTE_IN_MB
    faults = damaged(unread)
    # Version 2 has no closing line.
    if "entering MPI_Finalize" not in text and not (run.version or "").startswith("2."):
        faults.append(f"the run{f' of {run.started}' if run.started else ''} is cut short")
    run.complete = not faults
    skipped += faults
    return run


def _benchmark(name: str, lines: list[str], unread: list[str], skipped: list[str]) -> list[Row]:
    keys: Row = {"test": name}
    tables: list[tuple[Row, str, list[str]]] = []
    refused: dict[str, str] = {}
    for line in lines:
        if found := re.match(r"# #processes = (\d{1,9})\b", line):
            keys["ranks"] = int(found[1])
        elif found := re.match(r"# \( (\d{1,9}) groups of (\d{1,9}) processes", line):
            keys |= {"groups": int(found[1]), "ranks": int(found[2])}
        elif found := re.match(r"# \( (\d{1,9}) additional process", line):
            keys["idle_ranks"] = int(found[1])
        elif found := re.match(r"# +MODE: (\S+)", line):
            keys["mode"] = found[1].lower()
        elif _HEADING.match(line):
            tables.append((dict(keys), line, []))
        elif (found := re.match(r"\s*(\d+) +([a-z-]+)", line)) and found[2] in _REFUSALS:
            refused.setdefault(found[2], found[1])
        elif re.match(r"\s*\d+(?:\s+\d|\s*…?$)", line):
            (tables[-1][2] if tables and "ranks" in tables[-1][0] else unread).append(line)
    skipped += [
        f"IMB did not run {name} on {keys.get('ranks')} ranks with messages of {size} bytes or "
        f"more, as {_REFUSALS[reason]}"
        for reason, size in refused.items()
    ]
    rows = []
    for table_keys, heading, body in tables:
        rows += [
            table_keys | row for row in table_rows(heading, heading.split(), body, _COLUMNS, unread)
        ]
    return rows


def _counts_in_mebibytes(run: ToolRun) -> bool:
    """Whether `Mbytes` means 2^20 bytes, as in old versions, and not 10^6.

    Bandwidth times time is 1, 2 or 4 messages, so a row with enough digits tells.
    """
    for row in run.results:
        bandwidth, time = (
            float(row.get("bandwidth", 0)),
            float(row.get("max_latency", row.get("latency", 0))),
        )
        if bandwidth >= 5e6 and time >= 5e-6 and row.get("message_size"):
            messages = bandwidth * time / float(row["message_size"])
            for count in (1, 2, 4):
                for is_binary, size in ((False, 1), (True, _MEBIBYTE_IN_MB)):
                    if abs(messages * size / count - 1) < 0.01:
                        return is_binary
    return bool(re.match(r"\d\.", run.version or ""))
