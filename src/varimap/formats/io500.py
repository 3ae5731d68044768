"""IO500's summary, from the early scripts and from the C program: a row for each phase."""

import re

from varimap.formats.base import Format, Row, ToolRun
from varimap.formats.text import damaged, lines_of
from varimap.study.fields import Metric

_NUMBER = r"(\d{1,15}(?:\.\d+)?)"
_VERSION = re.compile(r"IO500 version (\S+)")
_TAG = re.compile(r"\[(?:RESULT|SCORE)(?:-invalid|X| |_EXTENDED)?\](?= )")
_PHASE = re.compile(
    rf"\[RESULT(?:-invalid)?\] +(?:(?:BW|IOPS) +phase \d+ +)?([a-zA-Z][\w-]*) +{_NUMBER} +"
    rf"(Gi?B/s|(?i:kiops)) *: time +{_NUMBER} seconds"
)
_SCORE = re.compile(
    rf"\[SCORE(X|_EXTENDED)?[^]]*\] Bandwidth {_NUMBER} Gi?B/s : IOPS {_NUMBER} (?i:kiops) : "
    rf"TOTAL {_NUMBER}(?![\w.…])"
)


class IO500Output(Format):
    name = "io500"
    # A phase runs to a deadline and then evens out the ranks' work, so neither is fixed.
    # What the early versions call GB/s is GiB/s too.
    metrics = {
        "score": Metric(better="higher"),
        "bandwidth": Metric(unit="GiB/s", better="higher"),
        "iops": Metric(unit="1/s", better="higher"),
    }
    keys = ["phase"]

    def recognises(self, text: str) -> bool:
        return bool(_PHASE.search(text) or _SCORE.search(text) or _VERSION.match(text))

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        runs, unread = [ToolRun()], []
        invalid: list[set[str]] = [set()]
        for line in (lines := lines_of(text)):
            may_be_cut = line is lines[-1] and not text.endswith("\n")
            version, tag = _VERSION.search(line), _TAG.search(line)
            row = _row(line[: version.start()] if version else line, may_be_cut=may_be_cut)
            phases = {each["phase"] for each in runs[-1].results}
            if row in runs[-1].results and "total" not in phases:
                row = tag = None  # the scripts list the phases again ahead of the score
            if row and (row["phase"] in phases or ("total" in phases and "score" not in row)):
                runs.append(ToolRun())
                invalid.append(set())
            if row:
                runs[-1].results.append(row)
                # A score that ends the file may have lost its mark.
                if re.search(r"-invalid\]|\[INV", line) or (may_be_cut and invalid[-1]):
                    invalid[-1] |= {str(row["phase"]), *(["total"] if "-invalid]" in line else [])}
            elif tag:
                unread.append(line)
            if version:
                runs.append(ToolRun(version=version[1]))
                invalid.append(set())
        skipped += damaged(unread)
        for run, flagged in zip(runs, invalid, strict=True):
            _judge(run, flagged, skipped)
        return runs


def _row(line: str, *, may_be_cut: bool) -> Row | None:
    if found := _PHASE.search(line):
        name, value = found[1].replace("_", "-"), float(found[2])
        rate = {"bandwidth": value} if "B/s" in found[3] else {"iops": round(value * 1000, 6)}
        return {"phase": name, **rate, "phase_time": float(found[4])}
    if found := _SCORE.search(line):
        bandwidth, kiops, score = map(float, found.groups()[1:])
        # The program prints six decimals, and the scripts up to six digits.
        is_program = all(len(each.partition(".")[2]) == 6 for each in (found[2], found[3]))
        digits = found[4].partition(".")[2] if is_program else found[4].replace(".", "").lstrip("0")
        if may_be_cut and found.end() == len(line) and len(digits) < 6:
            return None
        rates = {"bandwidth": bandwidth, "iops": round(kiops * 1000, 6)}
        return {"phase": "extended-total" if found[1] else "total", "score": score, **rates}
    return None


def _judge(run: ToolRun, invalid: set[str], skipped: list[str]) -> None:
    """An invalid phase spoils the run, unless the score shows that it was an optional one."""
    run.complete = any(row["phase"] == "total" for row in run.results)
    if not run.complete and (run.results or run.version):
        skipped.append("a run is cut short before its score")
    if "total" in invalid or (invalid and not run.complete):
        run.fail("IO500 calls the run invalid", skipped)
        return
    for row in run.results if invalid else ():
        if row["phase"] in invalid:
            row |= {"status": "failed", "reason": "IO500 calls the phase invalid"}
    if invalid:
        skipped.append(f"IO500 calls {', '.join(sorted(invalid))} invalid")
