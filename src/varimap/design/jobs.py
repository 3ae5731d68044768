"""Puts the missing runs in order, and cuts them into jobs."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from varimap.design.slots import Missing
from varimap.measure.launchers import Shape

# Jobs are not filled to their time limit: runs vary, and one that does not fit costs another wait
# in the queue.
_FILL = 0.85


@dataclass
class Job:
    block: int
    shape: Shape
    passes: list[tuple[int, NDArray[np.int64]]] = field(default_factory=list)
    """For each replicate, the configurations' places in the design, in the order to run them."""
    seconds: float = 0.0
    """NaN until there are runs to judge by."""

    @property
    def runs(self) -> int:
        return sum(len(order) for _, order in self.passes)


def make_jobs(
    missing: Missing,
    shapes: Sequence[Shape],
    seconds: NDArray[np.float64],
    usable_seconds: float | None,
    seed: str,
) -> list[Job]:
    """A job for each block and shape, cut where the expected time passes the limit.

    Every pass has a fresh order, in which each configuration comes once.
    """
    kinds = {shape: number for number, shape in enumerate(dict.fromkeys(shapes))}
    kind_of = np.array([kinds[shape] for shape in shapes])
    jobs: list[Job] = []
    for block in sorted({block for block, _ in missing}):
        orders = {
            replicate: _shuffled(places, len(shapes), f"{seed} {block} {replicate}")
            for (its_block, replicate), places in missing.items()
            if its_block == block
        }
        # The allocation sizes are shuffled too, so that a drift over time cannot look like an
        # effect of size.
        for kind in _shuffled(range(len(kinds)), len(kinds), f"{seed} {block}"):
            passes = [(n, order[kind_of[order] == kind]) for n, order in orders.items()]
            jobs += _cut(Job(block, list(kinds)[kind]), passes, seconds, usable_seconds)
    return jobs


def _shuffled(places: Sequence[int], count: int, seed: str) -> NDArray[np.int64]:
    """In the order that they have in a shuffle of all, so that resuming changes no order."""
    order = np.random.default_rng(zlib.crc32(seed.encode())).permutation(count)
    wanted = np.zeros(count, dtype=bool)
    wanted[np.asarray(places)] = True
    return order[wanted[order]]


def _cut(
    job: Job,
    passes: list[tuple[int, NDArray[np.int64]]],
    seconds: NDArray[np.float64],
    usable_seconds: float | None,
) -> Iterator[Job]:
    room = _FILL * (usable_seconds or np.inf)
    for replicate, order in passes:
        while len(order):
            ends = job.seconds + np.cumsum(seconds[order])
            fitting = int((~(ends > room)).sum()) or int(not job.passes)
            if fitting:
                job.passes.append((replicate, order[:fitting]))
                job.seconds = float(ends[fitting - 1])
            if len(order := order[fitting:]):
                yield job
                job = Job(job.block, job.shape)
    if job.passes:
        yield job
