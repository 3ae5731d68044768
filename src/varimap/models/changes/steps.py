"""The points at which a series takes a new, lasting level."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d
from scipy.stats import rankdata

from varimap.models.changes.evidence import SHORTEST, best_split, strongest
from varimap.models.changes.wander import beyond_wander, neighbour_correlation
from varimap.models.stats.groups import Floats

RISK = 0.02
_SHORTEST_BETWEEN = 5
_BINS = 200
_SUDDEN = 5


def find_changes(values: ArrayLike) -> list[int]:
    """The indices at which a new level starts, in order.

    A level lasts three points at least, and five if it lies between two others in a series of 25
    or more, so a brief dip is no change. A series in random order gives a change 2% of the time at
    most, whatever its distribution. Values that are not finite are passed over.
    """
    series = np.asarray(values, dtype=float)
    if series.ndim != 1:
        raise ValueError(f"expected one series of numbers, not an array of shape {series.shape}")
    known = np.flatnonzero(np.isfinite(series))
    return [int(known[cut]) for cut in steps(on_log_scale(series[known]), RISK)]


def on_log_scale(values: Floats) -> Floats:
    """Performance changes by factors, so logarithms are used wherever they exist."""
    return np.log(values) if not (values <= 0).any() else values


def steps(values: Floats, risk: float, *, by_size: bool = True) -> list[int]:
    """Split while a part holds a change, then place each cut and drop those that do not stand."""
    size, cuts, parts = len(values), [], [(0, len(values))]
    while parts:
        start, end = parts.pop()
        found = strongest(values[start:end], by_size=by_size)
        if found.cuts and found.chance <= risk * (end - start) / size:
            inner = [start + cut for cut in found.cuts]
            cuts += inner
            parts += pairwise([start, *inner, end])
    edges = [0, *sorted(cuts), size]
    moved = range(1, len(edges) - 1)
    while len(edges) > 2:
        for n in moved:
            start = edges[n - 1]
            edges[n] = start + _placed(values[start : edges[n + 1]], edges[n] - start)
        weakest = _weakest(values, edges, risk, by_size)
        if weakest is None:
            break
        del edges[weakest]
        moved = range(max(weakest - 1, 1), min(weakest + 1, len(edges) - 1))
    return beyond_wander(values, edges[1:-1], risk)


def _weakest(values: Floats, edges: list[int], risk: float, by_size: bool) -> int | None:
    """The place in `edges` of a cut to drop: one that is unsure between its neighbours."""
    size, inflation = len(values), _inflation(values, edges)
    # Noise that wanders does so in small moves, and cannot explain a sudden jump.
    moves = np.abs(np.diff(values))
    at_cuts = np.array(edges[1:-1]) - 1
    sudden = moves[at_cuts] > _SUDDEN * np.sqrt(np.mean(np.delete(moves, at_cuts) ** 2))
    chances = np.array(
        [
            best_split(values[None, start:end], by_size=by_size, inflation=factor).chance
            * size
            / (end - start)
            for start, end, factor in zip(
                edges, edges[2:], np.where(sudden, 1, inflation), strict=False
            )
        ]
    )
    brief = np.diff(edges[1:-1]) < (_SHORTEST_BETWEEN if size >= 25 else SHORTEST)
    doubtful = (chances > risk) | np.r_[brief, False] | np.r_[False, brief]
    return int(np.where(doubtful, chances, -1).argmax()) + 1 if doubtful.any() else None


def _inflation(values: Floats, edges: list[int]) -> float:
    """(1 + r) / (1 - r), for neighbours' correlation r within levels: slow noise is no step."""
    correlation = float(np.clip(neighbour_correlation(values, edges), 0, 0.8))
    return (1 + correlation) / (1 - correlation) if correlation**2 * len(values) > 2 else 1


def _placed(values: Floats, cut: int) -> int:
    """The posterior median of the cut, with a leave-one-out kernel density for each side.

    Unlike a difference of means, this stays sharp when the values have several modes.
    """
    size = len(values)
    low, high = np.quantile(values, [0.02, 0.98])
    spread = np.clip((values - low) / (high - low), 0, 1) if high > low else 0
    # Bins follow both the ranks, which spread out a narrow mode, and the values, which keep a gap
    # between modes wide.
    bins = ((0.7 * (rankdata(values) - 0.5) / size + 0.3 * spread) * _BINS).astype(int)
    width = 0.2 * _BINS / size ** (1 / 3)
    own = 1 / (width * np.sqrt(2 * np.pi))
    places = np.arange(SHORTEST, size - SHORTEST + 1)
    for _ in range(6):
        densities = []
        for side in (np.arange(size) < cut, np.arange(size) >= cut):
            counts = np.bincount(bins[side], minlength=_BINS).astype(float)
            near = gaussian_filter1d(counts, width, mode="constant")[bins] - own * side
            densities.append(np.maximum(near, 0) / (side.sum() - side) + 0.1 * own / size**0.5)
        fit = np.cumsum(np.log(densities[0] / densities[1]))[places - 1]
        mass = np.cumsum(np.exp(fit - fit.max()))
        before, cut = cut, int(places[np.searchsorted(mass, mass[-1] / 2)])
        if cut == before:
            break
    return cut
