"""Darshan logs, through PyDarshan: what a job read and wrote, and how fast."""

import importlib.util
import json
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from varimap.errors import InputError, unknown
from varimap.formats.base import Format, Row, ToolOutput, ToolRun
from varimap.formats.text import known
from varimap.study.fields import Metric

_MAGIC = 6567223
_TIME = Metric(unit="s", better="lower")
_LONGEST_READ = 600


class DarshanOutput(Format):
    name = "darshan"
    metrics = {
        "bandwidth": Metric(unit="B/s", better="higher"),
        "io_time": _TIME,
        "run_time": _TIME,
        "read_time": _TIME,
        "write_time": _TIME,
        "metadata_time": _TIME,
        "bytes_read": Metric(unit="B"),
        "bytes_written": Metric(unit="B"),
        "files": Metric(),
    }
    keys = ["interface"]

    def recognises_bytes(self, content: bytes) -> bool:
        return content[8:16] in (_MAGIC.to_bytes(8, "little"), _MAGIC.to_bytes(8, "big"))

    def read_bytes(self, content: bytes) -> ToolOutput:
        if not self.recognises_bytes(content):
            raise InputError("this is not a Darshan log")
        log = _decoded(content)
        skipped = [
            f"Darshan ran out of memory for {name} records, so its totals are too low"
            for name in log["partial"]
        ]
        words = log["command"].split()
        run = ToolRun(
            settings=known(program=Path(words[0]).name if words else None, ranks=log["ranks"]),
            results=[result | {"run_time": log["run_time"]} for result in log["results"]],
            details={"command": log["command"].strip(), "job_id": str(log["job"])},
            started=datetime.fromtimestamp(log["started"], UTC),
            version=log["version"],
            complete=not skipped,
        )
        if not run.results:
            skipped.append("the log has no POSIX, MPI-IO or STDIO records")
        return self.output([run], skipped)


def meaning(name: str) -> Metric:
    """The unit and direction of a figure that a study asks of its runs' logs."""
    if name not in DarshanOutput.metrics:
        raise InputError(unknown("figure", name, DarshanOutput.metrics))
    _require_pydarshan()
    return DarshanOutput.metrics[name]


@lru_cache(maxsize=1)  # each of a run's metrics asks in turn
def darshan_metrics(content: bytes) -> Row:
    """One set of metrics for a measured run's log, named as in `DarshanOutput.metrics`.

    They are those of the interface that moved the most data. MPI-IO is built on POSIX, so the two
    are never added, and MPI-IO counts where it carried most of it: that is what the program saw.
    """
    output = DarshanOutput().read_bytes(content)
    if output.skipped:
        raise InputError(output.skipped[0])

    def weight(row: Row) -> float:
        moved = float(row["bytes_read"]) + float(row["bytes_written"])
        return moved * (2 if row["interface"] == "MPI-IO" else 1)

    return max(output.runs[0].results, key=weight)


def _require_pydarshan() -> None:
    if importlib.util.find_spec("darshan") is None:
        raise InputError("reading a Darshan log needs PyDarshan: pip install 'varimap[darshan]'")


def _decoded(content: bytes) -> dict[str, Any]:
    _require_pydarshan()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.darshan")
        path.write_bytes(content)
        # Darshan's C library can crash on a damaged log, which must not take us with it.
        worker = Path(__file__).with_name("darshan_worker.py")
        command = [sys.executable, "-P", str(worker), str(path)]
        try:
            done = subprocess.run(command, capture_output=True, timeout=_LONGEST_READ, check=False)
        except subprocess.TimeoutExpired:
            raise InputError(f"PyDarshan took over {_LONGEST_READ} s on this log") from None
    complaints = done.stderr.decode(errors="replace").strip().splitlines()
    # On a log that is cut short the library says so, and then reports no more records.
    if done.returncode or any(line.startswith("Error") for line in complaints):
        why = complaints[-1] if complaints else "it crashed"
        raise InputError(f"PyDarshan cannot read this log, which may be cut short ({why})")
    log: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
    return log
