"""A simulated machine that does two-phase collective I/O, at scales that few can afford."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from varimap.benchmarks import probing
from varimap.benchmarks.base import Benchmark, Result
from varimap.benchmarks.burst import ROUND_METRICS, round_results
from varimap.errors import InputError
from varimap.study.fields import Count, Metric, Size

_CORES = 16


class SimulatedTwoPhase(Benchmark):
    """A collective write, or a microbenchmark of one of its parts, on a made-up Blue Gene/Q."""

    metrics = {"latency": Metric(unit="s", better="lower"), **ROUND_METRICS}
    units = dict.fromkeys(["size", "message_size", "cb_buffer_size"], "B")
    probe = "simulated_two_phase"
    synthetic = True

    operation: Literal["write", "allreduce", "alltoall", "alltoallv", "rounds"] = "write"
    """The collective write, a call as in `collective`, or `burst`'s rounds to a shared file."""
    compute_nodes: Annotated[Count, Field(le=2**16)] = 128
    """How many simulated nodes take part, with 16 ranks each."""
    size: Annotated[Size, Field(gt=0, le=2**32)] = 16 * 2**20
    """How much each rank writes; in `rounds`, each writer in a round."""
    cb_buffer_size: Annotated[Size, Field(ge=2**20)] = 16 * 2**20
    """The size of each aggregator's buffer."""
    writers: Count = 16
    """How many ranks write to storage: the aggregators of a collective write."""
    placement: Literal["topology", "uniform"] = "topology"
    """Whether the writers start with the nodes next to the I/O nodes, or are spread evenly."""
    rounds: Annotated[int, Field(ge=0, le=10**5, strict=True)] = 4
    """How many full rounds follow the first. Unless 0, a partial one comes last."""
    partial_writers: Count | None = None
    """How many of the writers take part in the partial round; by default half."""
    message_size: Annotated[Size, Field(gt=0)] = 4
    """The size of a message."""
    senders: Count = 1
    """How many ranks send one message each, in alltoallv."""
    receivers: Count = 1
    """How many ranks share those messages."""
    seed: Annotated[int, Field(ge=0, strict=True)] = 0
    """Seeds the noise, together with the other settings, the block and the replicate."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        ranks = _CORES * self.compute_nodes
        limits = {
            "writers": ranks,
            "partial_writers": self.writers,
            "senders": ranks,
            "receivers": self.senders,
        }
        for key, most in limits.items():
            if (getattr(self, key) or 0) > most:
                raise InputError(
                    f"there can be {most:,} at most; exclude more with `where`", key=key
                )
        return self

    def command(self) -> list[str]:
        arguments = probing.arguments(
            operation=self.operation,
            nodes=self.compute_nodes,
            size=self.size if self.operation in ("write", "rounds") else self.message_size,
            buffer=self.cb_buffer_size,
            writers=self.writers,
            partial_writers=self._partial_writers(),
            rounds=self.rounds,
            senders=self.senders,
            receivers=self.receivers,
            uniform=self.placement == "uniform",
            seed=self.seed,
        )
        return ["simulated_two_phase", *arguments]

    def parse(self, output: str) -> Result:
        record = probing.records(output, "simulated_two_phase")[0]
        if self.operation != "rounds":
            return record
        partial = {"partial_writers": self._partial_writers()}
        return record | round_results(record["round_times"]) | partial

    def _partial_writers(self) -> int:
        return self.partial_writers or (self.writers + 1) // 2
