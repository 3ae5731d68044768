"""The `burst` probe: every rank writes at once, as in a checkpoint."""

import shlex
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from varimap.benchmarks import probing
from varimap.benchmarks.hints import Hints
from varimap.benchmarks.outputs.base import Row
from varimap.benchmarks.outputs.ior_header import HINTS
from varimap.benchmarks.outputs.text import typed
from varimap.benchmarks.page_cache import page_cache_warnings
from varimap.benchmarks.scratch_files import StripedFiles
from varimap.errors import InputError
from varimap.study.fields import Count, Duration, Metric, Size

_LARGEST_CALL = 2**30
_PHASES = ("open", "write", "close")
_TIME = Metric(unit="s", better="lower")


class Burst(Hints, StripedFiles):
    """Synchronised writes. A burst lasts from the first rank's open to the last rank's close."""

    metrics = {
        "bandwidth": Metric(unit="B/s", better="higher"),
        "burst_time": _TIME,
        **{f"{phase}_time": _TIME for phase in _PHASES},
    }
    units = {
        **dict.fromkeys(["size", "transfer_size", "stripe_size", "cb_buffer_size"], "B"),
        "pause": "s",
    }
    probe = "burst"

    layout: Literal["per_process", "collective"] = "per_process"
    """A POSIX file for each rank, or one file written by collective MPI-IO."""
    size: Annotated[Size, Field(gt=0)] = 16 * 2**20
    """How much each rank writes in a burst."""
    transfer_size: Annotated[Size, Field(gt=0, le=_LARGEST_CALL)] | None = None
    """The size of one write; by default `size`, up to 1GiB. A shared file interleaves them."""
    fsync: bool = True
    """Whether the write time includes flushing to storage."""
    bursts: Count = 1
    """Bursts in one launch, each to new files. Their rows share a run."""
    pause: Duration = 0
    """The wait between one burst and the next."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self._targets()) > 1 and self.bursts > 1:
            raise InputError(
                "each burst makes new files, which would lose their start_targets; "
                "raise `repeat` instead",
                key="bursts",
            )
        return self

    def _has_file_per_rank(self) -> bool:
        return self.layout == "per_process"

    def command(self) -> str:
        arguments = probing.arguments(
            layout=self.layout,
            size=self.size,
            transfer_size=min(self.size, self.transfer_size or _LARGEST_CALL),
            fsync=self.fsync,
            bursts=self.bursts,
            pause_us=round(self.pause * 1e6),
        )
        hints = [f"hint={name}={value}" for name, value in self._hints().items()]
        return f"burst {shlex.join([*arguments, *hints])} file={self._file()}"

    def parse(self, output: str) -> list[Row]:
        records = probing.records(output, "burst")
        if len(records) != self.bursts:
            raise ValueError(f"burst printed {len(records)} results, not {self.bursts}")
        rows: list[Row] = []
        for record in records:
            hints = record.pop("hints")
            if self.layout == "collective":
                self._check_taken(hints)
            rows.append(
                {"bandwidth": record["bytes"] / record["burst_time"]}
                | {f"{phase}_time": max(record.pop(phase)) for phase in _PHASES}
                | record
                | {name: typed(hints[name]) for name in (*HINTS, *self._hints()) if name in hints}
            )
        return rows

    def warnings(self) -> list[str]:
        warnings = page_cache_warnings(reads=False, writes=not self.fsync, flush="`fsync`")
        if self._hints() and self.layout != "collective":
            warnings.append("MPI-IO hints do nothing where `layout` is per_process.")
        return warnings
