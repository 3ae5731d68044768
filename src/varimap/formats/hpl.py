"""HPL's results, also as HPC Challenge and vendors' builds print them: a run for each test."""

import re

from varimap.formats.base import Format, Remark, Row, ToolRun
from varimap.formats.text import damaged, date_in, lines_of, number, sections
from varimap.study.fields import Metric

_BANNER = re.compile(r"HPLinpack (\d[\w.]*) +--|HPL-NVIDIA (\d[\d.]*) +--")
_HEADING = re.compile(r"T/V\s+N\s+NB\s+P\s+Q\s+Time\s+Gflops")
_VARIANT = re.compile(r"\s*(?:HPL_AI\s+)?(W[RC]\d[\dA-Za-z]*)\s+(?=\d)")
_NUMBERS = re.compile(r"(\d{1,12})\s+" * 4 + r"(\d+\.\d+)\s+(\d\.\d+[eE][-+]\d\d)(?!\S)")
_CHECK = re.compile(r"\|\|Ax-b\|\|.*=\s*(\S+) \.+ (PASSED|FAILED)")


class HPLOutput(Format):
    name = "hpl"
    metrics = {
        "gflops": Metric(unit="GFLOP/s", better="higher", fixed="work"),
        "time": Metric(unit="s", better="lower"),
    }
    tests = ["n", "nb", "p", "q", "variant"]

    def recognises(self, text: str) -> bool:
        return bool(_BANNER.search(text) or _HEADING.search(text))

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        launches = sections(lines_of(text), _BANNER)
        return [run for lines in launches for run in _tests(lines, skipped)]


def _tests(lines: list[str], skipped: list[str]) -> list[ToolRun]:
    banner, text = _BANNER.match(lines[0]), "\n".join(lines)
    version = banner[banner.lastindex or 0] if banner else None
    runs: list[ToolRun] = []
    unread: list[str] = []
    run = None
    for line in lines:
        if variant := _VARIANT.match(line):
            if run := _test(variant[1], line[variant.end() :], version):
                runs.append(run)
            else:
                unread.append(line)
        elif run and "HPL_pdgesv() start time" in line:
            run.started = date_in(line)
        elif run and (check := _CHECK.search(line)):
            # Version 1 makes three checks, and all must pass.
            run.complete = True
            if (residual := number(check[1])) is not None:
                run.details.setdefault("residual", residual)
            if check[2] == "FAILED":
                run.fail("HPL's residual check failed", skipped)
    skipped += damaged(unread)
    if "completed without checking" in text:
        skipped.append(Remark("HPL was told not to check its solutions"))
        for run in runs:
            run.complete = True
    elif not all(run.complete for run in runs):
        skipped.append("a test is cut short before its residual check")
    # HPC Challenge prints the banner once more, ahead of its other tests.
    elif banner and "End of Tests" not in text and "Begin of HPL section" not in text:
        skipped.append("the output is cut short before 'End of Tests'")
    if left_out := re.search(r"([1-9]\d*) tests skipped because of illegal", text):
        skipped.append(Remark(f"HPL left out {left_out[1]} of its tests, for illegal input"))
    return runs


def _test(variant: str, numbers: str, version: str | None) -> ToolRun | None:
    if not (found := _NUMBERS.match(numbers)):
        return None
    settings: Row = dict(zip(("n", "nb", "p", "q"), map(int, found.groups()), strict=False))
    result: Row = {"gflops": float(found[6])}
    if seconds := float(found[5]):  # a short test prints 0.00
        result["time"] = seconds
    return ToolRun(settings | {"variant": variant}, [result], version=version, complete=False)
