"""What the journal says a run was a run of: digests of its programs, inputs and the like.

A mark's name is `KIND:NAME`, such as `file:mesh.in`.
"""

import json
import re
import sys
from collections.abc import Callable
from pathlib import PurePosixPath

from varimap.measure import conduct, signature
from varimap.measure.journal import Record
from varimap.measure.workload import Workload

Marks = dict[str, str]
PRESENT_CONDUCT = f"conduct {conduct.CONDUCT}"


def of_job(header: Record) -> Marks:
    marks = {f"variable:{name}": each for name, each in header["variable_digests"].items()}
    marks |= {f"source:{name}": each for name, each in header.get("sources", {}).items()}
    if "conduct" in header:
        marks |= {"conduct:": PRESENT_CONDUCT, "launcher:": f"launcher {header['launcher']}"}
    return marks


class RunMarks:
    """Gives a record's marks as JSON. Millions of records share a few."""

    def __init__(self, workload: Workload) -> None:
        self.workload, self._earlier = workload, conduct.Earlier(workload)
        self._known: dict[int, str] = {}

    def in_job(self, header: Record | None) -> Callable[[Record], str]:
        early = header if header and "conduct" not in header else None
        job = early and self._earlier.grounds_in_job(early)

        def marks(record: Record) -> str:
            key = hash(
                (
                    *record.get("programs", {}).items(),
                    *record.get("inputs", {}).items(),
                    "signature" in record and (record["configuration"], record["signature"]),
                    job and (job, self._earlier.grounds_in_run(record)),
                )
            )
            if key not in self._known:
                self._known[key] = sys.intern(json.dumps(self._marks(record, early)))
            return self._known[key]

        return marks

    def _marks(self, record: Record, early: Record | None) -> Marks:
        workload, configuration = self.workload, record["configuration"]
        marks = {
            f"program:{name}": digest
            for name, digest in record.get("programs", {}).items()
            # A probe is compiled afresh for each invocation, and is varimap's own.
            if digest and name not in workload.compiled and not (early and self._is_made(name))
        }
        marks |= {f"file:{name}": digest for name, digest in record.get("inputs", {}).items()}
        if "signature" in record:
            marks[f"command:{configuration}"] = record["signature"]
        if early and workload.has_own_adapter and not workload.experiment.container:
            marks[f"outline:{configuration}"] = signature.outline(record["command"], workload)
        if early and (difference := self._earlier.difference(early, record)):
            marks["conduct:"] = difference
        return marks

    def _is_made(self, program: str) -> bool:
        """For a record without `inputs`: whether the experiment's own steps seem to write it."""
        experiment, name = self.workload.experiment, re.escape(program)
        steps = f"{experiment.setup}\n{experiment.before_run}\n{experiment.command}"
        return bool(re.search(rf"(-o|>|\b(cp|mv|make|ln)\b[^;&|\n]*\s)\s*(\S*/)?{name}\b", steps))


def program_of(file_mark: str) -> str:
    """The mark under which the same file stands as a program."""
    return f"program:{PurePosixPath(file_mark.partition(':')[2]).name}"
