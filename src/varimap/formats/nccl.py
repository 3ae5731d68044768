"""The table of nccl-tests: a row for each message size, out of place and in place."""

import re
from decimal import Decimal

from varimap.formats.base import Format, Row, ToolRun
from varimap.formats.text import counts_in, damaged, lines_of, number, sections, typed
from varimap.study.fields import Metric

_START = re.compile(r"nThread \d+ nGpus \d+ minBytes")
_NAME = re.compile(r"Collective test starting: (\w+?)(?:_perf\w*)?\s*$", re.MULTILINE)
_VERSION = re.compile(r"nccl-tests version (\S+)")
_HEADING = re.compile(r"#\s+((?:size\s+count|bytes\s+N)\s+type\s.*busbw.*)")
_HOST = re.compile(r"#\s+Rank +\d+ .*?\bon +(\S+) device")
_ROW = re.compile(r"\s*(\d{1,15})\s+(\d{1,15})\s+([a-z]\w*)(?:\s+([a-z]\w*))?(?:\s+(.*)|$)")
_FAILURE = re.compile(r"Out of bounds values *: *[1-9]|Test (?:NCCL |CUDA )?(?:failure|timeout)")
_SETTINGS = {"iterations": r"(?<!warmup)(?<!agg) iters: (\d+) ", "graph": r"graph: (\d+)"}


class NCCLOutput(Format):
    name = "nccl"
    metrics = {
        "busbw": Metric(unit="GB/s", better="higher", fixed="work"),
        "algbw": Metric(unit="GB/s", better="higher", fixed="work"),
        "time": Metric(unit="s", better="lower"),
    }
    keys = ["message_size", "placement", "datatype", "redop", "root"]
    tests = ["collective"]
    units = {"message_size": "B"}

    def recognises(self, text: str) -> bool:
        return bool(_START.search(text) or _HEADING.search(text))

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        runs, before = [], ""
        for lines in sections(lines_of(text), _START):
            launch = "\n".join(lines) + "\n"
            if _START.match(launch) or _HEADING.search(launch):
                runs.append(run := _run(launch, skipped))
                # These two lines come ahead of the one with which every version starts.
                for name in _NAME.findall(before)[-1:]:
                    run.settings = {"collective": name} | run.settings
                run.version = next(reversed(_VERSION.findall(before)), None)
            before = launch
        return runs


def _run(text: str, skipped: list[str]) -> ToolRun:
    hosts = _HOST.findall(text)
    run = ToolRun(host=hosts[0] if hosts else None)
    if hosts:
        run.settings = {"ranks": len(hosts), "nodes": len(set(hosts))}
    run.settings |= counts_in(text.partition("\n")[0], _SETTINGS)
    # NCCL's own log breaks into rows, which are printed in pieces.
    host = "|".join(map(re.escape, set(hosts))) or "[A-Za-z]"
    text = re.sub(rf"(?:{host})[\w.-]{{0,253}}:\d+:\d+ \[\d+\] .*\n", "", text)
    columns: list[str] = []
    unread, is_wrong = [], False
    for line in text.splitlines():
        if heading := _HEADING.search(line):
            columns = heading[1].split()
        elif columns and (row := _ROW.match(line)):
            if (found := _results(row, columns)) is None:
                unread.append(line)
            elif int(row[2]):  # a size too small to share among the ranks moves nothing
                is_wrong |= any("wrong" in each for each in found)
                run.results += found
    faults = damaged(unread)
    failure = _FAILURE.search(text)
    if failure and failure[0].startswith("Test"):
        run.fail("nccl-tests stopped with an error", skipped)
    elif failure or is_wrong:
        run.fail("nccl-tests found wrong values", skipped)
    elif not faults and "Out of bounds values" not in text:
        faults = ["a run is cut short before its count of wrong values"]
    run.complete = not faults
    skipped += faults
    return run


def _results(row: re.Match[str], columns: list[str]) -> list[Row] | None:
    starts = [at for at, name in enumerate(columns) if name in ("time", "cputime")]
    names = [name for name in columns[min(starts, default=0) :] if name != "timestamp"]
    cells = re.sub(r"\s\d{4}-\d\d-\d\d.*", "", row[5] or "").split()
    keys: Row = {"message_size": int(row[1]), "datatype": row[3]}
    keys |= {"redop": row[4]} if row[4] else {}
    if "root" in columns and cells and re.fullmatch(r"-?\d{1,9}", cells[0]):
        keys["root"] = int(cells.pop(0))
    if not starts or len(cells) != len(names):
        return None
    if any(number(cell) is None and cell not in ("N/A", "inf", "nan") for cell in cells):
        return None
    if names[-1] in ("error", "res") and not re.search(r"e[-+]\d\d|N/A|inf|nan", cells[-1]):
        return None
    second = Decimal("1e-3" if columns[0] == "bytes" else "1e-6")  # ms in the first version
    results = []
    for placement, start in zip(("out-of-place", "in-place"), starts, strict=False):
        own = cells[start - starts[0] :]
        # The older `error` column holds rounding errors, which are no fault.
        wrong = dict(zip(columns[start : start + 5], own, strict=False)).get("#wrong", "0")
        figures = zip(
            ("time", "algbw", "busbw"), own, (second, Decimal(1), Decimal(1)), strict=False
        )
        # A bandwidth under 5 MB/s is printed as 0.00.
        measured = {name: value for name, cell, size in figures if (value := number(cell, size))}
        if measured:
            flagged: Row = {} if wrong in ("0", "N/A") else {"wrong": typed(wrong)}
            results.append({**keys, "placement": placement, **measured, **flagged})
    return results
