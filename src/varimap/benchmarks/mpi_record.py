"""Reads what `probes/pmpi.c` recorded of an MPI program."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from varimap.formats.recording import CALLS, INTERVALS, Recording

_ROW = np.dtype(
    [
        *((name, "<i8") for name in ("start", "duration", "bytes", "communicator")),
        *((name, "<i4") for name in ("peer", "tag", "request")),
        *((name, "<i2") for name in ("kind", "ends_interval")),
    ]
)
_NAMES = (
    *("send", "isend", "recv", "irecv", "wait", "barrier", "allreduce", "bcast", "reduce"),
    *("allgather", "alltoall", "gather", "scatter", "scan", "reduce_scatter"),
)
_JOINED = len(_NAMES)
_MUCH_POLLING = 0.05


@dataclass(frozen=True)
class _Rank:
    facts: dict[str, Any]
    calls: NDArray[Any]
    intervals: NDArray[np.int64]


class MpiRecord:
    """Raises `ValueError` if the record is incomplete."""

    def __init__(self, raw: bytes) -> None:
        if not raw.endswith(b"end\n"):
            raise ValueError("the MPI record is cut short")
        file = io.BytesIO(raw)
        self._ranks = [_read_rank(file) for _ in range(json.loads(file.readline())["ranks"])]

    def recordings(self) -> dict[str, Recording]:
        return {INTERVALS: self._intervals(), CALLS: self._calls()}

    def _intervals(self) -> Recording:
        table = np.array([rank.intervals for rank in self._ranks]) / 1e9
        rank, interval = np.indices(table.shape).reshape(2, -1)
        cautions = list(self._common_cautions())
        if self._any("intervals_cut"):
            cautions.append(f"Only the first {table.shape[1]:,} intervals were recorded.")
        if self._any("partial_collectives"):
            cautions.append(
                "Collectives among some of the ranks end no interval; "
                "`schedule: recorded` takes them in."
            )
        columns = {"rank": rank, "interval": interval, "duration": table.ravel()}
        return Recording(columns, {"cautions": cautions})

    def _calls(self) -> Recording:
        rows = np.concatenate([rank.calls for rank in self._ranks])
        rank = np.repeat(np.arange(len(self._ranks)), [len(each.calls) for each in self._ranks])
        joined, called = rows["kind"] == _JOINED, rows["kind"] != _JOINED
        peer, place = rows["peer"].astype(np.int64), rank.copy()
        names, number = np.unique(np.r_[0, rows["communicator"]], return_inverse=True)
        number, size = number[1:], len(self._ranks)
        if len(names) > 1:
            own = number > 0
            keys = number[joined] * size
            place[own] = _looked_up(keys + rank[joined], peer[joined], (number * size + rank)[own])
            own &= peer >= 0
            peer[own] = _looked_up(keys + peer[joined], rank[joined], (number * size + peer)[own])
        columns = {
            "rank": rank,
            "call": np.array([*_NAMES, ""], dtype=object)[rows["kind"]],
            "start": rows["start"] / 1e9,
            "duration": rows["duration"] / 1e9,
            "peer": peer,
            "tag": rows["tag"],
            "bytes": rows["bytes"],
            "communicator": number,
            "place": place,
            "request": rows["request"],
        }
        facts = {"ranks": size, "cut": self._any("calls_cut"), "cautions": self._call_cautions()}
        facts["spans"] = [each.facts["span"] / 1e9 for each in self._ranks]
        return Recording({name: values[called] for name, values in columns.items()}, facts)

    def _any(self, fact: str) -> bool:
        return any(rank.facts[fact] for rank in self._ranks)

    def _common_cautions(self) -> Iterator[str]:
        if self._any("threads"):
            yield "Several threads called MPI; only the one that initialised it was recorded."
        if self._any("fortran"):
            yield "It links Open MPI's Fortran bindings; any calls from Fortran are not recorded."
        if names := sorted({name for rank in self._ranks for name in rank.facts["unrecorded"]}):
            yield (
                f"The program also uses {', '.join(names)}. That is not recorded, and counts as "
                "computation, so the slowdown may be greater than it is shown."
            )

    def _call_cautions(self) -> list[str]:
        cautions = list(self._common_cautions())
        if cut := [rank for rank in self._ranks if rank.facts["calls_cut"]]:
            share = min(rank.calls["start"].max(initial=0) / rank.facts["span"] for rank in cut)
            cautions.append(
                f"The calls cover the first {share:.0%} of the run; "
                "raise `record_mpi.calls` for more."
            )
        polling = max(rank.facts["polling"] / rank.facts["span"] for rank in self._ranks)
        if polling > _MUCH_POLLING:
            cautions.append(f"A rank polls for {polling:.0%} of its time, which counts as work.")
        return cautions


def _read_rank(file: io.BytesIO) -> _Rank:
    facts = json.loads(file.readline())
    calls = np.frombuffer(file.read(facts["calls"] * _ROW.itemsize), _ROW)
    return _Rank(facts, calls, np.frombuffer(file.read(facts["intervals"] * 8), "<i8"))


def _looked_up(keys: NDArray[Any], values: NDArray[Any], wanted: NDArray[Any]) -> NDArray[Any]:
    """-1 for a key that is missing, as when a member's record was full before it joined."""
    order = np.argsort(keys)
    at = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return np.where(keys[at] == wanted, values[at], -1)
