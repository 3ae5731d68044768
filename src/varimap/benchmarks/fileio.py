"""The `fileio` probe: file throughput in IOzone's access modes, with only a C compiler."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from varimap.benchmarks import probing
from varimap.benchmarks.base import Benchmark, Result
from varimap.benchmarks.fitting import check_fits
from varimap.benchmarks.page_cache import mode_warnings
from varimap.errors import InputError
from varimap.study.fields import Count, Metric, Size

Mode = Literal[
    "write",
    "rewrite",
    "read",
    "reread",
    "reverse_read",
    "stride_read",
    "random_read",
    "random_write",
    "mixed",
    "pwrite",
    "pread",
    "fwrite",
    "fread",
]
SECTOR = 512


class FileIO(Benchmark):
    """Threads that each make one timed pass over a file of their own."""

    metrics = {"throughput": Metric(unit="B/s", better="higher", fixed="work")}
    units = {"file_size": "B", "record_size": "B"}
    probe = "fileio"

    mode: Mode = "write"
    """The access mode. `write`, `pwrite` and `fwrite` make a new file; the rest use a full one."""
    threads: Count = 1
    """How many threads work at once."""
    file_size: Annotated[Size, Field(gt=0)] = 16 * 2**20
    """The size of each thread's file."""
    record_size: Annotated[Size, Field(gt=0)] = 64 * 2**10
    """The size of one read or write."""
    direct: bool = False
    """Whether to bypass the page cache (`O_DIRECT`)."""
    fsync: bool = False
    """Whether the time of a mode that writes includes a final `fsync`."""
    folder: str = "."
    """A folder on the file system to measure."""

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        check_fits(self, "record_size", "file_size")
        for name, size in {"record_size": self.record_size, "file_size": self.file_size}.items():
            if self.direct and size % SECTOR:
                raise InputError(
                    f"direct I/O needs a multiple of {SECTOR} bytes, such as 4KiB, not {size}",
                    key=name,
                )
        return self

    def command(self) -> list[str]:
        return ["fileio", *probing.arguments(**self.model_dump())]

    def parse(self, output: str) -> Result:
        return probing.records(output, "fileio")[-1]

    def warnings(self) -> list[str]:
        return [] if self.direct else mode_warnings(self.mode, fsync=self.fsync)
