"""HPCG's report: `key=value` lines from version 3.1, and YAML before."""

import re
from itertools import pairwise

from varimap.formats.base import Format, Remark, Row, ToolRun
from varimap.formats.text import counts_in, lines_of, number
from varimap.study.fields import Metric

_START = re.compile(r"Distributed Processes(?==|: )")
_VERSION = re.compile(r"(?i)^(?:[\w -]*(?:HPCG|Mini-App)[\w -]* )?version(?:=|: )(\d[\w.]*)$", re.M)
_VERDICT = re.compile(
    r"(?:HPCG|This) result is(?: VALID with a GFLOP/s rating of[=: ] ?(\S+)[ \t]*\n|[=: ] ?INVALID)"
)
_LAST_LINE = re.compile(r"(?:lease (?:upload|send|review)|Official results execution).*[=:].*\n")
_SETTINGS = {
    "ranks": r"\A[=:] ?(\d+)$",
    "threads": r"Threads per processes[=:] ?(\d+)$",
    **{
        axis: rf"(?:Local Domain Dimensions::|^ +){axis}[=:] ?(\d+)$" for axis in ("nx", "ny", "nz")
    },
}
_BANDWIDTH = re.compile(r"Raw Total B/W[=:] ?(\S+)")


class HPCGOutput(Format):
    name = "hpcg"
    # It makes as many sets of iterations as fill the time that it is given.
    metrics = {
        "gflops": Metric(unit="GFLOP/s", better="higher", fixed="duration"),
        "bandwidth": Metric(unit="GB/s", better="higher", fixed="duration"),
    }
    file = "HPCG-Benchmark*"

    def recognises(self, text: str) -> bool:
        is_report = "Machine Summary" in text and _START.search(text)
        return bool(is_report or text.startswith("HPCG-Benchmark") or _VERDICT.search(text))

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        # Its numbers have no fixed width, so only a line's end shows that one is whole.
        text = "\n".join(map(str.rstrip, lines_of(text))) + "\n" * text.endswith(("\n", "\r"))
        parts = _START.split(text)
        if len(parts) == 1:  # some vendors' builds print the verdict alone
            runs = [_run("", verdict, skipped) for verdict in _VERDICT.finditer(text)]
            skipped += [] if runs else ["skipped a report that is cut short before its verdict"]
            return runs
        runs = []
        for before, report in pairwise(parts):
            if verdict := _VERDICT.search(report):
                runs.append(run := _run(report[: verdict.start()], verdict, skipped))
                run.version = next(reversed(_VERSION.findall(before)), None)
                if not _LAST_LINE.search(report + "\n", verdict.end()):
                    skipped.append(Remark("a report is cut short after its verdict"))
            else:
                skipped.append("skipped a report that is cut short before its verdict")
        return runs


def _run(report: str, verdict: re.Match[str], skipped: list[str]) -> ToolRun:
    result: Row = {}
    if (found := _BANDWIDTH.search(report)) and (bandwidth := number(found[1])) is not None:
        result["bandwidth"] = bandwidth
    run = ToolRun(counts_in(report, _SETTINGS), [result])
    if verdict[1] is None:
        run.fail("HPCG calls its result invalid", skipped)
    elif (rating := number(verdict[1])) is None:
        run.fail("HPCG's rating is not a number", skipped)
    else:
        result["gflops"] = rating
    return run
