"""fio: one job, with its clones reported together."""

import shlex
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from varimap.benchmarks.fitting import check_fits
from varimap.benchmarks.page_cache import page_cache_warnings
from varimap.benchmarks.scratch_files import RUN_NAME, removal
from varimap.benchmarks.tool import Tool, only_run, without
from varimap.formats.base import Row
from varimap.formats.fio import FioOutput
from varimap.study.fields import Count, Duration, Size

_SYNCHRONOUS = ("sync", "psync", "vsync", "pvsync", "pvsync2", "mmap")
_BRIEF = 64 * 2**20
_FILES = RUN_NAME + "'.$jobnum.$filenum'"


class Fio(Tool):
    """fio, under its own names for its options, with a result for each `operation`."""

    metrics = FioOutput.metrics
    keys = {"operation": None}
    units = {**FioOutput.units, "runtime": "s"}
    time_limit = "runtime"

    program: str = "fio"
    """The program's name or path."""
    rw: Literal["read", "write", "randread", "randwrite", "rw", "readwrite", "randrw"] = "read"
    """The access pattern. `rw` and `randrw` mix reads and writes."""
    bs: Annotated[Size, Field(gt=0)] = 4096
    """The size of one read or write."""
    size: Annotated[Size, Field(gt=0)] = 64 * 2**20
    """The size of each job's file."""
    ioengine: str = "psync"
    """How I/O is issued, such as `psync`, `libaio` or `io_uring`."""
    iodepth: Count = 1
    """How many requests are in flight, with an asynchronous engine."""
    numjobs: Count = 1
    """How many processes run the job at once, each on its own file."""
    rwmixread: Annotated[int, Field(ge=0, le=100, strict=True)] | None = None
    """The percentage of reads in a mixed pattern."""
    direct: bool = False
    """Whether to bypass the page cache."""
    end_fsync: bool = False
    """Whether the write time includes a final `fsync`."""
    runtime: Annotated[Duration, Field(ge=0.001)] | None = None
    """Go over the file again and again for this long, and not just once."""
    folder: str = "."
    """A folder on the file system to measure."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_fits(self, "bs", "size")
        return self

    def command(self) -> str:
        options = self.model_dump(
            exclude={"program", "flags", "folder", "runtime"}, exclude_none=True
        )
        if self.runtime:
            options |= {"runtime": f"{round(self.runtime * 1000)}ms", "time_based": True}
        options |= {"group_reporting": True, "unlink": True}
        words = [f"--{name}={int(v) if isinstance(v, bool) else v}" for name, v in options.items()]
        line = self._line(self.program, "--output-format=json", "--name=varimap", *words)
        # fio takes a colon to separate two folders, so one in a name is escaped.
        folder = self.folder.replace(":", r"\:")
        return f"{line} --directory={shlex.quote(folder)} --filename_format={_FILES}"

    def hooks(self) -> dict[str, str]:
        return {"after_run": removal(self.folder)}

    def parse(self, output: str) -> list[Row]:
        return without(only_run(FioOutput(), output).rows(), "job")

    def warnings(self) -> list[str]:
        warnings = []
        if not self.direct:
            writes = self.rw not in ("read", "randread")
            warnings += page_cache_warnings(
                reads=False, writes=writes and not self.end_fsync, flush="`end_fsync` or `direct`"
            )
            if self.rw not in ("write", "randwrite"):
                warnings.append(
                    "Reads go through the page cache, which reads ahead. Set `direct` to measure "
                    "storage alone."
                )
        if self.iodepth > 1 and self.ioengine in _SYNCHRONOUS:
            warnings.append(f"`iodepth` does nothing with the synchronous engine {self.ioengine}.")
        if self.iodepth > 1 and self.ioengine == "libaio" and not self.direct:
            warnings.append("`iodepth` does little with libaio unless I/O is `direct`.")
        if not self.runtime and self.size < _BRIEF:
            warnings.append(
                "fio times a job in whole milliseconds, which is coarse for one pass over a small "
                "file. Set `runtime`, or raise `size`."
            )
        return warnings
