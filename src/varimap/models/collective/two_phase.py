"""What a two-phase collective write does: how many calls of each kind, and of what size.

After Isaila et al., "Collective I/O tuning using analytical and machine learning models" (2014),
section 5, with three corrections: a message is min(s_p, s_cb); a write with no complete round
pays for one round, not two; and the partial round stays in the total. It adds two things that the
paper's section 5.3.2 describes and its formulas lack: the file is shared evenly among the
aggregators, and rounds are quick until the file system's cache is full.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from varimap.models.maps.scales import Floats

TERMS: Mapping[str, Sequence[str]] = {
    "allreduce": ("nodes", "ranks", "message_size"),
    "alltoall": ("nodes", "ranks", "message_size"),
    "alltoallv": ("nodes", "ranks", "senders", "receivers", "message_size"),
    "first_round": ("nodes", "ranks", "writers", "size"),
    "full_round": ("nodes", "ranks", "writers", "size"),
    "partial_round": ("nodes", "ranks", "partial_writers", "size"),
}
"""The operations whose times are learned, and what each depends on."""
CACHE_TERMS = ("cached_round", "cache_saving")
"""Known only where the microbenchmarks filled the cache. They depend on what `full_round` does."""
PHASES = ("partitioning", "shuffle", "first_round", "full_rounds", "partial_round")
_COUNTER, _OFFSET = 4, 8


class Writes(NamedTuple):
    """Collective writes in which each rank has one contiguous piece of `size` bytes."""

    nodes: Floats
    ranks: Floats
    size: Floats
    aggregators: Floats
    buffer_size: Floats


class Calls(NamedTuple):
    """For each write, how often one operation takes place in one phase, and with what arguments."""

    phase: str
    term: str
    times: Floats
    arguments: Floats


def calls(writes: Writes) -> list[Calls]:
    """With s_t = ranks x size and s_r = aggregators x buffer, there are floor(s_t / s_r) complete
    rounds, and one more for what is left. Each has an alltoall, an alltoallv and a storage round.
    """
    nodes, ranks, size, aggregators, buffer = writes
    aggregators = np.minimum(aggregators, ranks)
    capacity, once = aggregators * buffer, np.ones(len(ranks))
    complete, left = np.divmod(ranks * size, capacity)
    incomplete, first = (left > 0) * once, np.minimum(ranks * size, capacity)

    def made(phase: str, term: str, times: Floats, *arguments: Floats | int) -> Calls:
        columns = [once * argument for argument in (nodes, ranks, *arguments)]
        return Calls(phase, term, times, np.column_stack(columns))

    def shuffle(times: Floats, moved: Floats) -> Calls:
        message = np.clip(moved / aggregators, 1, size)
        senders = np.clip(np.ceil(moved / message - 1e-9), aggregators, ranks)
        return made("shuffle", "alltoallv", times, senders, aggregators, message)

    # The last round is priced as the same bytes in whole buffers, which is what gets measured.
    last = np.maximum(left / buffer, 1), np.minimum(left, buffer)
    return [
        made("partitioning", "allreduce", once, 2 * ranks * _OFFSET),
        made("partitioning", "allreduce", once, _COUNTER),
        made("partitioning", "alltoall", once, _COUNTER),
        made("partitioning", "alltoallv", once, ranks, aggregators, _COUNTER),
        made("partitioning", "alltoallv", once, ranks, aggregators, _OFFSET),
        made("shuffle", "alltoall", complete + incomplete, _COUNTER),
        shuffle(complete, capacity),
        shuffle(incomplete, left),
        made("first_round", "first_round", once, aggregators, first / aggregators),
        made("full_rounds", "full_round", np.maximum(complete - 1, 0), aggregators, buffer),
        made("partial_round", "partial_round", incomplete * (complete > 0), *last),
    ]


def phase_times(writes: Writes, terms: Mapping[str, Callable[[Floats], Floats]]) -> Floats:
    """Seconds, writes x `PHASES`, where `terms` gives one call's time from its arguments."""
    seconds = np.zeros((len(writes.ranks), len(PHASES)))
    for phase, term, times, arguments in calls(writes):
        if (made := times > 0).any():
            distinct, which = np.unique(arguments[made], axis=0, return_inverse=True)
            seconds[made, PHASES.index(phase)] += times[made] * terms[term](distinct)[which.ravel()]
    if terms.keys() >= set(CACHE_TERMS):
        seconds[:, -2:] *= _share_left_by_cache(writes, terms, seconds)[:, None]
    return seconds


def _share_left_by_cache(
    writes: Writes, terms: Mapping[str, Callable[[Floats], Floats]], seconds: Floats
) -> Floats:
    """What remains of the later rounds' time, which `seconds` has at the price of a full cache.

    They take as long as the slower of two things: filling the cache, and draining what does not
    fit. The cache drains during their shuffles too.
    """
    nodes, ranks, size, aggregators, buffer = writes
    aggregators = np.minimum(aggregators, ranks)
    rounds = ranks * size / (aggregators * buffer)
    later, share = rounds > 1, np.ones(len(rounds))
    if later.any():
        arguments = np.column_stack([nodes, ranks, aggregators, buffer])[later]
        cached, saving = (terms[term](arguments) for term in CACHE_TERMS)
        full, rounds = seconds[later, -2:].sum(axis=1), rounds[later]
        shuffles = seconds[later, PHASES.index("shuffle")] * (rounds - 1) / rounds
        share[later] = np.maximum((rounds - 1) * cached, full - saving - shuffles) / full
    return share
