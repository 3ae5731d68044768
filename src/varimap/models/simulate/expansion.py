"""From a program's calls to a schedule, on its own ranks or on several copies of them.

As in LogGOPSim's extrapolation (Hoefler, Schneider and Lumsdaine, 2010), messages stay within each
copy, and a collective of all ranks is built anew over all the copies.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from varimap.models.simulate import schedule
from varimap.models.simulate.collectives import NOBODY, partners, rounds
from varimap.models.simulate.program import (
    BARRIER,
    BCAST,
    EVERYONE,
    GATHER,
    IRECV,
    ISEND,
    NOTHING,
    REDUCE,
    SCATTER,
    SEND,
    WAIT,
    Program,
)
from varimap.models.simulate.schedule import ANY, CALC, Indices, Records, Schedule


def operation_counts(program: Program, copies: int = 1) -> NDArray[np.int64]:
    """For each stretch, at most how many operations it becomes."""
    calls, kind = program.calls, program.calls["kind"]
    sizes = np.where(calls["group"] == EVERYONE, program.ranks * copies, calls["size"])
    messages = 2 * np.ceil(np.log2(np.maximum(sizes, 1)))
    messages[np.isin(kind, (BCAST, SCATTER, REDUCE, GATHER))] = 2
    messages[kind < BARRIER] = 1
    messages[np.isin(kind, (WAIT, NOTHING))] = 0
    return np.bincount(calls["stretch"], messages + (calls["work"] > 0)).astype(np.int64) * copies


def expanded(program: Program, copies: int = 1) -> Schedule:
    count, calls = int(operation_counts(program, copies).sum()), program.calls
    operations = np.zeros(count, schedule.OPERATION)
    # Room for four links an operation: two to the next round, and two more if it is waited for.
    links = np.empty((4 * count, 2), np.int32)
    made, awaited = np.empty(len(calls), np.int32), np.empty(len(calls) + 2, np.int32)
    count, linked = _expand(
        calls, program.members, program.ranks, copies, operations, links, made, awaited
    )
    return schedule.linked(program.ranks * copies, operations[:count], links[:linked])


@njit(cache=True, _nrt=False)
def _put(operations: Records, at: int, kind: int, rank: int, peer: int, tag: int, n: int) -> int:
    own = operations[at]
    own.kind, own.rank, own.peer, own.tag, own.amount = kind, rank, peer, tag, n
    return at + 1


@njit(cache=True, _nrt=False)
def _follow(
    links: Indices, linked: int, awaited: Indices, waiting: int, first: int, end: int
) -> tuple[int, int]:
    """Operations `first` to `end` wait for those in `awaited`, and then take their place."""
    if first == end:
        return linked, waiting
    for at in range(first, end):
        for position in range(waiting):
            links[linked, 0] = awaited[position] >> 1
            links[linked, 1] = 2 * at + (awaited[position] & 1)
            linked += 1
    for at in range(first, end):
        awaited[at - first] = 2 * at
    return linked, end - first


@njit(cache=True, _nrt=False)
def _expand(
    calls: Records,
    members: Indices,
    ranks: int,
    copies: int,
    operations: Records,
    links: Indices,
    made: Indices,
    awaited: Indices,
) -> tuple[int, int]:
    count = linked = waiting = 0
    for base in range(0, ranks * copies, ranks):
        for row in range(len(calls)):
            call, rank = calls[row], base + calls[row].rank
            if not row or call.rank != calls[row - 1].rank:
                waiting = 0
            if call.work:
                count = _put(operations, count, CALC, rank, 0, 0, call.work)
                linked, waiting = _follow(links, linked, awaited, waiting, count - 1, count)
            if call.kind == WAIT:
                awaited[waiting] = 2 * made[row - call.request]
                waiting += 1
            elif call.kind < WAIT:
                kind = schedule.SEND if call.kind in (SEND, ISEND) else schedule.RECV
                made[row], peer = count, base + call.peer
                count = _put(operations, count, kind, rank, peer, call.exchange, call.bytes)
                linked, waiting = _follow(links, linked, awaited, waiting, count - 1, count)
                awaited[0] += call.kind in (ISEND, IRECV)
            elif call.kind != NOTHING:
                everyone, tag = call.group == EVERYONE, ANY - 1 - call.exchange
                size, place = (ranks * copies, rank) if everyone else (call.size, call.place)
                for turn in range(rounds(size)):
                    target, source, shares = partners(call.kind, size, place, call.peer, turn)
                    first = count
                    for kind, other in ((schedule.SEND, target), (schedule.RECV, source)):
                        if other != NOBODY:
                            peer = other if everyone else base + members[call.group + other]
                            amount = max(shares * call.bytes, 1)
                            count = _put(operations, count, kind, rank, peer, tag, amount)
                    linked, waiting = _follow(links, linked, awaited, waiting, first, count)
    return count, linked
