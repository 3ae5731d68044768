"""The `collective` probe: how long MPI's collectives take."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from varimap.benchmarks import probing
from varimap.benchmarks.base import Result
from varimap.benchmarks.message_sizes import MessageSizes
from varimap.errors import InputError
from varimap.study.fields import Count, Metric

_FLOAT = 4


class Collective(MessageSizes):
    """Times each call after a barrier. A call takes as long as it took on its slowest rank."""

    metrics = {
        name: Metric(unit="s", better="lower")
        for name in ("latency", "median_latency", "min_latency", "max_latency")
    }
    probe = "collective"

    operation: Literal["allreduce", "alltoall", "alltoallv"] = "allreduce"
    """The collective. In the last two, a message is what each rank sends to each other rank."""
    iterations: Annotated[Count, Field(le=10**8)] = 100
    """How many calls are timed at each size."""
    warmup_iterations: Annotated[int, Field(ge=0, strict=True)] = 10
    """How many calls come first at each size, untimed."""
    senders: Count | None = None
    """Makes alltoallv a shuffle, in which this many ranks each send one message to one receiver."""
    receivers: Count | None = None
    """How many ranks share the senders' messages; `senders` at most."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.operation == "allreduce" and self._sizes()[0] % _FLOAT:
            raise InputError(
                f"allreduce sums floats, so it needs a multiple of {_FLOAT} bytes",
                key="message_size" if self.message_size else "min_size",
            )
        if (self.senders is None) != (self.receivers is None):
            raise InputError("give both `senders` and `receivers`, or neither")
        if self.senders and self.operation != "alltoallv":
            raise InputError("only alltoallv has senders and receivers", key="senders")
        if (self.receivers or 0) > (self.senders or 0):
            raise InputError(
                f"{self.senders} senders cannot reach {self.receivers} receivers; "
                "add `where: receivers <= senders`"
            )
        return self

    def command(self) -> list[str]:
        sizes = self._sizes()
        return [
            "collective",
            *probing.arguments(
                operation=self.operation,
                min_size=sizes[0],
                max_size=sizes[-1],
                iterations=self.iterations,
                warmup=self.warmup_iterations,
                senders=self.senders or 0,
                receivers=self.receivers or 0,
            ),
        ]

    def parse(self, output: str) -> list[Result]:
        records = probing.records(output, "collective")
        if len(records) != len(self._sizes()):
            raise ValueError(f"collective printed {len(records)} results, not {len(self._sizes())}")
        return list(records)
