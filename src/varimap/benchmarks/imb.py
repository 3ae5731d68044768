"""The Intel MPI Benchmarks."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from varimap.benchmarks.message_sizes import MessageSizes
from varimap.benchmarks.tool import Tool, only_run, without
from varimap.errors import InputError
from varimap.formats.base import Row
from varimap.formats.imb import IMBOutput
from varimap.study.fields import Count

# IMB otherwise runs on 2, 4, 8, ... ranks in turn. It lowers this to the number that it has.
_ALL_RANKS = 2**30


class IMB(Tool, MessageSizes):
    """One of IMB's benchmarks on all the ranks, with a result for each `message_size`."""

    metrics = {name: IMBOutput.metrics[name] for name in ("latency", "max_latency", "bandwidth")}

    program: str = "IMB-MPI1"
    """The program's name or path."""
    test: Annotated[str, Field(pattern=r"^\w+$")] = "PingPong"
    """The benchmark, such as `PingPong`, `Allreduce` or `Alltoall`."""
    iterations: Count | None = None
    """The most times that each size is timed (`-iter`). IMB lowers it for large messages."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (first := self._sizes()[0]).bit_count() != 1:
            key = "message_size" if self.message_size else "min_size"
            raise InputError(f"IMB's sizes are powers of two, and {first} is not", key=key)
        return self

    def command(self) -> str:
        powers = [size.bit_length() - 1 for size in self._sizes()]
        words: list[object] = [self.program, self.test, "-npmin", _ALL_RANKS]
        words += ["-msglog", f"{powers[0]}:{powers[-1]}"]
        words += [] if self.iterations is None else ["-iter", self.iterations]
        return self._line(*words)

    def parse(self, output: str) -> list[Row]:
        run = only_run(IMBOutput(), output)
        # IMB adds an empty message to every range.
        rows = [row for row in run.rows() if row.get("message_size") != 0]
        sizes = [row.get("message_size") for row in rows]
        if len(set(sizes)) < len(sizes):
            raise ValueError("IMB printed several results for one size; run one test in one mode")
        if sizes[-1:] not in ([None], self._sizes()[-1:]):
            why = IMBOutput().read(output).skipped or ["IMB left out the largest message size"]
            raise ValueError(why[0])
        for row in rows:
            row["ranks"] = int(row["ranks"]) * int(row.get("groups", 1)) + int(
                row.get("idle_ranks", 0)
            )
            if "iterations" in row:
                row["repetitions"] = row["iterations"]
        return without(rows, "command", "test", "iterations")
