"""IOzone: file throughput in one access mode."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from varimap.benchmarks.fileio import Mode
from varimap.benchmarks.fitting import check_fits
from varimap.benchmarks.page_cache import mode_warnings
from varimap.benchmarks.scratch_files import removal, run_path
from varimap.benchmarks.tool import Tool, only_run, switches, without
from varimap.errors import InputError
from varimap.formats.base import Row
from varimap.formats.iozone import TESTS, IOzoneOutput
from varimap.study.fields import Count, Size

_TEST_OF = {mode: test for test, modes in TESTS.items() for mode in modes} | {"mixed": 8}
_NEED_THREADS = ("mixed", "pwrite", "pread")
_SINGLE_STREAM_ONLY = ("record_rewrite", "refwrite", "refread")
_RETESTS = ("rewrite", "reread", "refwrite", "refread")
# IOzone's stdio tests work on a file of their own, and its pread test on the pwrite test's.
_NEEDS = {7: 6, 10: 9}


class IOzone(Tool):
    """IOzone runs the tests that one mode needs, and that mode's result is kept."""

    metrics = {"throughput": IOzoneOutput.metrics["throughput"]}
    units = IOzoneOutput.units

    program: str = "iozone"
    """The program's name or path."""
    mode: Literal[Mode, "record_rewrite", "refwrite", "refread"] = "write"
    """The access mode: those of `fileio`, and three more that cannot have `threads`."""
    threads: Annotated[Count, Field(le=256)] | None = None
    """Use throughput mode with this many threads (`-t`, `-T`). It sleeps for seconds a test."""
    file_size: Annotated[Size, Field(gt=0)] = 16 * 2**20
    """The size of each thread's file (`-s`), in whole KiB."""
    record_size: Annotated[Size, Field(gt=0)] = 64 * 2**10
    """The size of one read or write (`-r`), in whole KiB."""
    direct: bool = False
    """Whether to bypass the page cache (`-I`)."""
    fsync: bool = False
    """Whether the time includes `fsync` (`-e`)."""
    close: bool = False
    """Whether the time includes `close` (`-c`), which is when NFS writes."""
    folder: str = "."
    """A folder on the file system to measure."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, size in {"file_size": self.file_size, "record_size": self.record_size}.items():
            if size % 1024:
                raise InputError(f"IOzone takes whole KiB, not {size} bytes", key=name)
        check_fits(self, "record_size", "file_size")
        if self.threads and self.mode in _SINGLE_STREAM_ONLY:
            raise InputError(f"IOzone has no {self.mode} test with `threads`", key="mode")
        return self

    def command(self) -> str:
        test = _TEST_OF[self.mode]
        words: list[object] = [self.program]
        for number in sorted({0, _NEEDS.get(test, 0), test}):
            words += ["-i", number]
        words += ["-s", f"{self.file_size // 1024}k", "-r", f"{self.record_size // 1024}k"]
        words += switches(I=self.direct, e=self.fsync, c=self.close)
        words += [] if self.mode in _RETESTS else ["-+n"]
        if not self.threads and self.mode not in _NEED_THREADS:
            return f"{self._line(*words)} -f {run_path(self.folder)}"
        threads = self.threads or 1
        files = " ".join(f"{run_path(self.folder)}.{thread}" for thread in range(threads))
        return f"{self._line(*words, '-T', '-t', threads)} -F {files}"

    def hooks(self) -> dict[str, str]:
        return {"after_run": removal(self.folder)}

    def parse(self, output: str) -> Row:
        if "Selected test not available" in output:
            raise ValueError(f"this IOzone was built without the {self.mode} test")
        rows = [row for row in only_run(IOzoneOutput(), output).rows() if row["mode"] == self.mode]
        if len(rows) != 1 or "throughput" not in rows[0]:
            raise ValueError(f"IOzone did not print one throughput for {self.mode}")
        return without(rows, "command", *([] if self.threads else ["threads"]))[0]

    def warnings(self) -> list[str]:
        if self.direct and self.mode.endswith(("fwrite", "fread")):
            return ["IOzone's fwrite and fread tests ignore `direct`, and use the page cache."]
        warnings = [] if self.direct else mode_warnings(self.mode, fsync=self.fsync)
        if self.mode == "mixed" and (self.threads or 1) == 1:
            warnings.append("In IOzone's mixed mode a lone thread only reads.")
        return warnings
