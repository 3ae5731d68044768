"""A simulated supercomputer with a busy Lustre file system, on which to try the Titan method."""

from typing import Annotated

from pydantic import Field

from varimap.benchmarks import probing
from varimap.benchmarks.base import Benchmark, Result
from varimap.benchmarks.burst import Burst
from varimap.study.fields import Count, Size


class SimulatedTitan(Benchmark):
    """Synthetic bursts, a file a rank, to 144 servers and 1,008 targets. Nothing is written."""

    metrics = {
        name: Burst.metrics[name]
        for name in ("bandwidth", "burst_time", "open_time", "write_time", "close_time")
    }
    units = {"size": "B"}
    probe = "simulated_titan"
    synthetic = True

    nodes: Annotated[Count, Field(le=18_688)] = 1
    """How many simulated nodes write."""
    ranks_per_node: Annotated[Count, Field(le=16)] = 1
    """How many ranks write on each."""
    size: Annotated[Size, Field(gt=0, le=2**50)] = 16 * 2**20
    """How much each rank writes in a burst."""
    stripe_count: Annotated[Count, Field(le=1008)] = 4
    """How many targets each file is striped over, in stripes of 1MiB."""
    target_stride: Annotated[int, Field(ge=0, lt=1008, strict=True)] = 1
    """From one file's first target to the next file's. 0 aims at one target, 144 at one server."""
    bursts: Count = 1
    """Bursts in one launch. Their rows share a run."""
    seed: Annotated[int, Field(ge=0, strict=True)] = 0
    """With a run's settings, block and replicate, it decides the noise."""

    def command(self) -> list[str]:
        return ["simulated_titan", *probing.arguments(**self.model_dump())]

    def parse(self, output: str) -> list[Result]:
        records = probing.records(output, "simulated_titan")
        if len(records) != self.bursts:
            raise ValueError(f"simulated_titan printed {len(records)} results, not {self.bursts}")
        written = self.nodes * self.ranks_per_node * self.size
        return [
            {"bandwidth": written / sum(phases.values()), "burst_time": sum(phases.values())}
            | phases
            for phases in records
        ]
