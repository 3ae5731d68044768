"""The files that a run writes and the journal keeps."""

import base64
import glob
import os
import time
from contextlib import suppress
from pathlib import Path

from varimap.measure.batch import Task
from varimap.measure.journal import Record
from varimap.measure.process import OUTPUT_LIMIT


class KeptFiles:
    """Made before the run, so that what an earlier one left is not taken for its own."""

    def __init__(self, task: Task, folder: Path) -> None:
        self._task, self._folder = task, folder
        self._stamps = {name: _backdated(folder / name) for name in self._names()}
        # Some tools, such as iperf3 and HPC Challenge, add their result to the end of the file.
        self._earlier = b""
        with suppress(OSError):
            if task.result_file and (folder / task.result_file).stat().st_size <= OUTPUT_LIMIT:
                self._earlier = (folder / task.result_file).read_bytes()

    def _names(self) -> list[str]:
        name = self._task.result_file
        if "*" not in name:
            return [*self._task.keep, *([name] if name else [])]
        pattern = "*".join(map(glob.escape, name.split("*")))
        found = glob.glob(pattern, root_dir=self._folder)  # noqa: PTH207, as it may be absolute
        return [*self._task.keep, *sorted(found)]

    def written(self, status: str) -> Record:
        """What to add to the run's record."""
        kept: Record = {"files": {}}
        for name in self._names():
            with suppress(OSError):
                written = (self._folder / name).stat()
                if written.st_mtime_ns == self._stamps.get(name):
                    continue
                if written.st_size > OUTPUT_LIMIT:
                    if status == "ok":
                        reason = f"{name} is over {OUTPUT_LIMIT >> 20} MiB"
                        kept |= {"status": "failed", "reason": reason}
                    continue
                raw = (self._folder / name).read_bytes()
                if name == self._task.result_file:
                    raw = raw.removeprefix(self._earlier) or raw
                try:
                    kept["files"][name] = raw.decode("utf-8")
                except UnicodeDecodeError:
                    kept["files"][name] = {"base64": base64.b64encode(raw).decode("ascii")}
        return kept if self._task.keep or self._task.result_file else {}


def _backdated(path: Path) -> int | None:
    """Mark a file that an earlier run left, as two quick runs can share a time stamp."""
    try:
        status = path.stat()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path, (status.st_atime, min(status.st_mtime, time.time() - 10)))
    return path.stat().st_mtime_ns
