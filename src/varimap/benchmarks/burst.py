"""The `burst` probe: every rank writes at once, as in a checkpoint."""

import shlex
from statistics import fmean
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from varimap.benchmarks import probing
from varimap.benchmarks.hints import Hints, on_lustre
from varimap.benchmarks.page_cache import page_cache_warnings
from varimap.benchmarks.scratch_files import NumberList, StripedFiles, listed_numbers
from varimap.errors import InputError
from varimap.formats.base import Row
from varimap.formats.ior_header import HINTS
from varimap.formats.text import typed
from varimap.study.fields import Count, Duration, Metric, Size

_LARGEST_CALL = 2**30
_PHASES = ("open", "write", "close")
_TIME = Metric(unit="s", better="lower")
_SHARED_ONLY = ("writers", "writer_ranks", "rounds", "partial_writers")
ROUND_METRICS = {f"{kind}_round_time": _TIME for kind in ("first", "full", "partial")}


def round_results(times: list[float]) -> dict[str, float]:
    """The first round's time and, where more followed, the mean full round's and the last one's."""
    later = [fmean(times[1:-1]), times[-1]] if len(times) > 1 else []
    return dict(zip(ROUND_METRICS, [times[0], *later], strict=False))


class Burst(Hints, StripedFiles):
    """Synchronised writes. A burst lasts from the first rank's open to the last rank's close."""

    metrics = {
        "bandwidth": Metric(unit="B/s", better="higher", fixed="work"),
        "burst_time": _TIME,
        **{f"{phase}_time": _TIME for phase in _PHASES},
        **ROUND_METRICS,
    }
    units = {
        **dict.fromkeys(["size", "transfer_size", "stripe_size", "cb_buffer_size"], "B"),
        "pause": "s",
    }
    probe = "burst"

    layout: Literal["per_process", "collective", "shared"] = "per_process"
    """A POSIX file for each rank, one file by collective MPI-IO, or one POSIX file in rounds."""
    size: Annotated[Size, Field(gt=0)] = 16 * 2**20
    """How much each rank writes in a burst; with `shared`, each writer in a round."""
    transfer_size: Annotated[Size, Field(gt=0, le=_LARGEST_CALL)] | None = None
    """The size of one write; by default `size`, up to 1GiB. A shared file interleaves them."""
    fsync: bool = True
    """Whether the write time includes flushing to storage."""
    bursts: Count = 1
    """Bursts in one launch, each to new files. Their rows share a run."""
    pause: Duration = 0
    """The wait between one burst and the next."""
    writers: Count | None = None
    """How many ranks write the `shared` file; by default those of `writer_ranks`, or all."""
    writer_ranks: NumberList = None
    """The ranks that write first, in order, as in `0,64,8-11`. Others are spread evenly."""
    rounds: Annotated[int, Field(ge=0, le=10**5, strict=True)] = 4
    """How many full rounds follow the `shared` file's first. Unless 0, a partial one ends it."""
    partial_writers: Count | None = None
    """How many of the writers take part in the partial round; by default half."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self._targets()) > 1 and self.bursts > 1:
            raise InputError(
                "each burst makes new files, which would lose their start_targets; "
                "raise `repeat` instead",
                key="bursts",
            )
        for key in _SHARED_ONLY:
            if key in self.model_fields_set and self.layout != "shared":
                raise InputError("this needs `layout: shared`", key=key)
        if len(set(chosen := self._writer_ranks())) < len(chosen):
            raise InputError("a rank is listed twice", key="writer_ranks")
        ranks = self.ranks or (self.ranks_per_node and self.ranks_per_node * (self.nodes or 1))
        if ranks and max(self.writers or 0, max(chosen, default=0) + 1) > ranks:
            key = "writers" if (self.writers or 0) > ranks else "writer_ranks"
            raise InputError(f"the ranks run only from 0 to {ranks - 1}", key=key)
        writers = self.writers or len(chosen) or ranks
        if writers and (self.partial_writers or 0) > writers:
            raise InputError(f"there are only {writers} writers", key="partial_writers")
        return self

    def _writer_ranks(self) -> list[int]:
        return listed_numbers(self.writer_ranks, "writer_ranks", "ranks", below=2**24)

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
        if self.layout == "shared":
            chosen = self._writer_ranks()
            arguments += probing.arguments(
                writers=self.writers or len(chosen),
                writer_ranks=",".join(map(str, chosen)),
                rounds=self.rounds,
                partial_writers=self.partial_writers or 0,
            )
        hints = [f"hint={name}={value}" for name, value in self._hints().items()]
        return f"burst {shlex.join([*arguments, *hints])} file={self._file()}"

    def parse(self, output: str) -> list[Row]:
        records = probing.records(output, "burst")
        if len(records) != self.bursts:
            raise ValueError(f"burst printed {len(records)} results, not {self.bursts}")
        rows: list[Row] = []
        lustre = on_lustre(output, writes=True)
        for record in records:
            hints = record.pop("hints")
            if self.layout == "collective":
                self._check_taken(hints)
            rows.append(
                {"bandwidth": record["bytes"] / record["burst_time"]}
                | {f"{phase}_time": max(record.pop(phase)) for phase in _PHASES}
                | (round_results(record["round_times"]) if self.layout == "shared" else {})
                | record
                | {name: typed(hints[name]) for name in (*HINTS, *self._hints()) if name in hints}
                | lustre
            )
        return rows

    def warnings(self) -> list[str]:
        warnings = page_cache_warnings(reads=False, writes=not self.fsync, flush="`fsync`")
        if self._hints() and self.layout != "collective":
            warnings.append(f"MPI-IO hints do nothing where `layout` is {self.layout}.")
        return warnings
