"""When the share of some kind of run, such as those that time out, took a new level."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import special

from varimap.models.changes.evidence import NOTHING, SHORTEST, Finding
from varimap.models.stats.excess import bunching
from varimap.models.stats.groups import Floats, Ints

_RISK = 0.02


def share_steps(hits: Sequence[Ints], tried: Sequence[Ints]) -> list[list[int]]:
    """Each series' cuts. The series that have any hit share a risk of 2%."""
    risk = _RISK / max(sum(each.any() for each in hits), 1)
    return [_steps(*pair, risk) for pair in zip(hits, tried, strict=True)]


def _steps(hits: Ints, tried: Ints, risk: float) -> list[int]:
    cuts, parts = [], [(0, len(hits))]
    while parts:
        start, end = parts.pop()
        found = _strongest(hits[start:end], tried[start:end])
        if found.cuts and found.chance <= risk * (end - start) / len(hits):
            inner = [start + cut for cut in found.cuts]
            cuts += inner
            parts += pairwise([start, *inner, end])
    return sorted(cuts)


def _strongest(hits: Ints, tried: Ints) -> Finding:
    """The likelihood ratio of the best split, or of the best stretch against all the rest."""
    size = len(hits)
    if size < 2 * SHORTEST or not 0 < hits.sum() < tried.sum():
        return NOTHING
    places = np.arange(SHORTEST, size - SHORTEST + 1)
    coarse = places[:: size // 400 + 1]
    first, last = (coarse[each] for each in np.triu_indices(len(coarse), SHORTEST))
    hit_totals, totals = (np.r_[0, np.cumsum(each)] for each in (hits, tried))
    found = [NOTHING]
    for starts, ends in ((places, np.full(len(places), size)), (first, last)):
        if not len(starts):
            continue
        inside = hit_totals[ends] - hit_totals[starts], totals[ends] - totals[starts]
        gains = _fit(*inside) + _fit(hit_totals[-1] - inside[0], totals[-1] - inside[1])
        best = gains.argmax()
        start, end = int(starts[best]), int(ends[best])
        side = (np.arange(size) >= start) & (np.arange(size) < end)
        higher = side == (inside[0][best] * totals[-1] > hit_totals[-1] * inside[1][best])
        if np.count_nonzero(hits[higher]) < SHORTEST:
            continue  # a bad night or two is no new level
        score = 2 * (gains[best] - _fit(hit_totals[-1:], totals[-1:])[0])
        score /= bunching(hits, tried, side.astype(np.intp))
        # Tests at neighbouring points are nearly the same test, so the correction counts far fewer
        # than there are.
        tests = 2 * np.log(size) if end == size else 2 * size
        chance = float(special.chdtrc(1, max(score, 0)) * 2 * tests)
        found.append(Finding(chance, (start,) if end == size else (start, end)))
    return min(found)


def _fit(hits: Ints, tried: Ints) -> Floats:
    share = hits / tried
    return np.asarray(special.xlogy(hits, share) + special.xlogy(tried - hits, 1 - share))
