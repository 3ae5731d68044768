"""The message sizes of an MPI benchmark: one, or a doubling range."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from varimap.benchmarks.base import Benchmark
from varimap.errors import InputError
from varimap.study.fields import Size

MessageSize = Annotated[Size, Field(gt=0, lt=2**31)]


class MessageSizes(Benchmark):
    mpi = True
    keys = {"message_size": "B"}
    units = {"message_size": "B", "min_size": "B", "max_size": "B"}

    message_size: MessageSize | None = None
    """One size for each launch. Without it, a launch doubles from `min_size` to `max_size`."""
    min_size: MessageSize = 4
    """The smallest message."""
    max_size: MessageSize = 2**20
    """The largest message."""

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if not self._sizes():
            raise InputError(f"{self.min_size} is above max_size, {self.max_size}", key="min_size")
        return self

    def _sizes(self) -> list[int]:
        if self.message_size:
            return [self.message_size]
        return [self.min_size << n for n in range(31) if self.min_size << n <= self.max_size]
