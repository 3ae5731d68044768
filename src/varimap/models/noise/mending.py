"""Recorded detours made fit to be a trace, where that is safe."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from varimap.models.noise.trace import Floats, Trace

Rows = NDArray[np.intp]
_FEWEST_IN_A_RUN = 3
# More overlaps than this are not rounding or nesting, but several cores or a wrong unit.
_MOST_OVERLAPPING, _FEW = 0.25, 10


class UnusableTrace(ValueError):
    """The message names the cause."""


@dataclass(frozen=True)
class Mended:
    trace: Trace
    rows: Rows
    """Which of the given rows each detour is."""
    cautions: list[str]


def restarts(starts: Floats) -> list[slice]:
    """The separate recordings in a column of times, whose clock may start again.

    A fall is a restart if it goes most of the way back, time then covers the same ground again, and
    the pieces are in order. Anything else is only disorder.
    """
    whole = [slice(0, len(starts))]
    elapsed = starts - np.nanmin(starts, initial=np.inf)
    falls = np.flatnonzero(elapsed[1:-1] < elapsed[:-2] / 2) + 1
    if len(falls) * _FEWEST_IN_A_RUN > len(starts):
        return whole
    edges = [0]
    for fall in falls.tolist():
        earlier = starts[edges[-1] : fall]
        if earlier.min() <= starts[fall:].max() and starts[fall + 1] < np.quantile(earlier, 0.9):
            edges.append(fall)
    pieces = [slice(*ends) for ends in pairwise([*edges, len(starts)])]
    steps = (np.diff(starts[piece]) for piece in pieces)
    orderly = all(len(s) >= _FEWEST_IN_A_RUN - 1 and np.mean(s >= 0) >= 0.9 for s in steps)
    return pieces if orderly else whole


def mended(starts: Floats, durations: Floats, span: float | None = None) -> Mended:
    """One recording as a trace. With no `span`, time counts from the first detour."""
    cautions = []
    rows = np.flatnonzero(np.isfinite(starts) & np.isfinite(durations))
    if lacking := len(starts) - len(rows):
        if lacking > max(1, len(starts) / 10):
            raise UnusableTrace(f"{lacking:,} of its {len(starts):,} rows lack a start or duration")
        cautions.append(f"rows without a start or a duration were left out ({lacking:,})")
    if negative := int(np.sum(durations[rows] < 0)):
        raise UnusableTrace(f"the duration is negative in {negative:,} of its rows")
    if span is None and len(rows) < 2:
        held = "only one detour" if len(rows) else "no detours"
        raise UnusableTrace(f"the trace holds {held}, and does not say how long it ran")
    if np.any(np.diff(starts[rows]) < 0):
        rows = rows[np.argsort(starts[rows], kind="stable")]
        cautions.append("the detours were out of order, and are now sorted")
    begins = starts[rows] - (starts[rows[0]] if span is None else 0)
    ends = begins + durations[rows]
    busy_until = np.maximum.accumulate(np.r_[0.0, ends])
    slack = 8 * np.spacing(np.abs(starts[rows]).max(initial=0))
    if overlapping := int(np.sum(begins < busy_until[:-1] - slack)):
        if overlapping > max(_FEW, _MOST_OVERLAPPING * len(rows)):
            raise UnusableTrace(
                f"{overlapping:,} of its {len(rows):,} detours overlap the one before; check the "
                "units, and give several cores' detours a `cpu` column"
            )
        cautions.append(
            f"overlapping detours were merged ({overlapping:,}), so no time counts twice"
        )
    early = np.maximum(busy_until[:-1] - begins, 0)
    begins, lengths = begins + early, durations[rows] - early
    kept, last = lengths > slack, float(busy_until[-1])
    if span is None:
        # The trace ends one mean gap after its last detour, so that a periodic trace repeats in
        # step.
        span = last + (last - lengths[kept].sum()) / max(kept.sum() - 1, 1)
    span = max(span, last)
    if not lengths[kept].sum() < span * (1 - 1e-9):
        raise UnusableTrace("its detours leave no time between them; check the units")
    return Mended(Trace(begins[kept], lengths[kept], float(span)), rows[kept], cautions)
