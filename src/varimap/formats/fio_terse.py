"""fio's terse output, versions 2 to 5: a line for each job, with no settings."""

import math
import re
from dataclasses import dataclass

from varimap.formats.base import ToolRun
from varimap.formats.fio_jobs import ALL_CLIENTS, OPERATIONS, Job, runs_of
from varimap.formats.text import damaged, number

TERSE = re.compile(r"[345];fio[- ]\d[^;\n]*;|^2;[^;\n]*(?:;\d+){8};\d+\.\d+;", re.MULTILINE)
_LINE = re.compile(
    r"(?:([345]);fio[- ]([^;]*)|2);(.*?);(\d{1,9});(\d{1,9});(\d+(?:;\d+){5};\d+\..*)"
)
_AFTER_THE_OPERATIONS = 34
_OF_A_DISK = 9


@dataclass
class _Line:
    job: Job
    version: str | None
    totals: dict[str, float]
    """Its group's bandwidth for each operation, where it ran long enough to be sampled."""
    disks: list[str]


def terse_runs(lines: list[str], skipped: list[str]) -> list[ToolRun]:
    groups: list[list[_Line]] = []
    for text in (part for line in lines for part in re.split(r"(?=[345];fio[- ]\d)", line)):
        if not TERSE.match(text := text.strip()):
            continue
        if (line := _line(text)) is None:
            skipped += damaged([text])
            # It may have been one more process of the job before it.
            if groups and not _adds_up(groups[-1]) and f";{groups[-1][-1].job.name};" in text:
                name = groups[-1][-1].job.name
                groups[-1] = [each for each in groups[-1] if each.job.name != name]
                groups = [group for group in groups if group]
        elif line.job.name == ALL_CLIENTS:
            continue
        elif groups and _ran_with(line, groups[-1], skipped):
            groups[-1].append(line)
        else:
            groups.append([line])
    if any(group[0].totals and not _adds_up(group) for group in groups):
        skipped.append("a group's lines fall short of its total, so the output may be cut short")
    return [run for g in groups for run in runs_of([e.job for e in g], g[0].version, skipped)]


def _line(text: str) -> _Line | None:
    if not (found := _LINE.fullmatch(text)):
        return None
    line = _Line(Job(found[3], int(found[4]), int(found[5]), {}), found[2], {}, [])
    cells, width = found[6].split(";"), 47 if found[1] == "5" else 41
    for operation in OPERATIONS:
        if len(cells) < width or "%=" not in cells[12]:
            break
        own, cells = cells[:width], cells[width:]
        values = [number(own[at].rstrip("%")) for at in (0, 1, 2, 3, 34, 38, 39)]
        if None in values:
            return None
        moved, kib, iops, milliseconds, latency, share, sampled = (v or 0.0 for v in values)
        if moved and milliseconds:
            p99 = next((c.partition("=")[2] for c in own if c.startswith("99.000000%=")), "")
            waits = {"latency": latency, "p99_latency": number(p99)}
            line.job.operations[operation] = {
                "bandwidth": kib * 1024,
                "iops": iops,
                "runtime": milliseconds / 1000,
                **{name: value / 1e6 for name, value in waits.items() if value},
            }
            if share:  # it is capped at 100%
                line.totals[operation] = 1024 * (sampled * 100 / share if share < 100 else kib)
    last = cells[_AFTER_THE_OPERATIONS - 1 : _AFTER_THE_OPERATIONS]
    if not (last and last[0].endswith("%") and cells[0].endswith("%")):
        return None
    disks = cells[_AFTER_THE_OPERATIONS:]
    if len(disks) >= _OF_A_DISK and any(each.strip("0.%") for each in disks[1:_OF_A_DISK]):
        line.disks = disks[:_OF_A_DISK]
    return line


def _ran_with(line: _Line, group: list[_Line], skipped: list[str]) -> bool:
    """A job's processes (`numjobs`) look like launches of it, joined in one file.

    Lines of one launch have the same disk statistics, and shares of the same total.
    """
    last = group[-1]
    if line.job.group != last.job.group:
        return False
    if line.disks and last.disks and line.disks != last.disks:
        return False
    if line.totals and last.totals:
        shared = line.totals.keys() & last.totals.keys()
        is_same = all(math.isclose(line.totals[n], last.totals[n], rel_tol=1e-3) for n in shared)
        return is_same and not _adds_up(group)
    if line.job.name == last.job.name and not (line.disks and last.disks):
        skipped.append(
            f"the lines of '{line.job.name}' are read as runs, but could be the processes of one; "
            "fio's JSON or `group_reporting` with `runtime` over 1 s tells them apart"
        )
    return bool(line.disks and last.disks)


def _adds_up(group: list[_Line]) -> bool:
    """Whether the lines are known to hold all the I/O of their group."""
    totals = {name: total for line in group for name, total in line.totals.items()}
    for name, total in totals.items():
        parts = [line.job.operations[name] for line in group if name in line.job.operations]
        moved = sum(part["bandwidth"] * part["runtime"] for part in parts)
        if moved / max(part["runtime"] for part in parts) < 0.999 * total - 1024 * len(parts):
            return False
    return bool(totals)
