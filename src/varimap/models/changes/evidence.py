"""How surely a stretch of a series holds a change of level.

A split is scored on ranks, so that a few wild values cannot make one. With u the mean scaled rank
of a side and k its length, the score is the sum over both sides of k I(u). I is close to the
Cramer rate function of a uniform variable, so the score is a log likelihood ratio whose null
distribution depends only on the length. The tail formulas bound that distribution; the tests check
them by simulation.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special
from scipy.stats import rankdata

from varimap.models.stats.groups import Floats

SHORTEST = 3
"""The fewest points that make a level."""
_SHORTEST_SEARCHED = 12


class Finding(NamedTuple):
    chance: float
    """Of so strong a change in a series whose order is random."""
    cuts: tuple[int, ...]


NOTHING = Finding(1.0, ())


def strongest(values: Floats, *, by_size: bool = True) -> Finding:
    """The surest of: one split of the whole, a split within a part, and a stretch that differs.

    The parts overlap and halve in length, as in seeded binary segmentation (Kovacs and others,
    2023, Biometrika 110). The three searches share the risk, as Bonferroni's rule has it.
    """
    size = len(values)
    if size < 2 * SHORTEST:
        return NOTHING
    whole = best_split(values[None], by_size=by_size)
    if size < 2 * _SHORTEST_SEARCHED:
        return whole
    found = [_shared(whole, 0.5), _shared(_best_stretch(values), 0.25)]
    lengths = size // 2 ** np.arange(1, int(np.log2(size / _SHORTEST_SEARCHED)) + 1)
    for length in lengths:
        starts = np.linspace(0, size - length, 3 * (size // length) - 2).astype(int)
        part = best_split(sliding_window_view(values, int(length))[starts], starts, by_size=by_size)
        found.append(_shared(part, 0.25 / len(lengths) / len(starts)))
    return min(found)


def best_split(
    rows: Floats, starts: object = 0, *, by_size: bool = True, inflation: float = 1
) -> Finding:
    """The surest split in any row, with the chance for one row. A row begins at its `starts`.

    `inflation` is the factor by which correlation between neighbours raises a mean's variance.
    """
    size = rows.shape[1]
    if size < 2 * SHORTEST:
        return NOTHING
    left = np.arange(SHORTEST, size - SHORTEST + 1)
    score = _score(np.cumsum(_centred_ranks(rows), axis=1)[:, left - 1], left, size) / inflation
    # In logarithms, so that the best split is still the best when every chance underflows.
    surprise = score - np.log(0.6 * np.log(size / SHORTEST) ** 1.5 * np.sqrt(1 + score))
    if by_size:
        surprise = np.maximum(surprise, _clean_break(rows, left, inflation))
    row, place = np.unravel_index(surprise.argmax(), surprise.shape)
    cut = np.broadcast_to(np.asarray(starts), len(rows))[row] + left[place]
    return Finding(min(float(np.exp(-surprise[row, place])), 1), (int(cut),))


def _clean_break(rows: Floats, left: np.ndarray, inflation: float) -> Floats:
    """-log of Student's chance, for splits that leave a gap wider than either side's range.

    Ranks alone can never be sure of a step in a short series, however large it is.
    """
    size = rows.shape[1]
    sides = []
    for part, count in ((rows, left), (rows[:, ::-1], size - left)):
        shifted = part - part[:, :1]
        total, squares = (np.cumsum(shifted**power, axis=1)[:, count - 1] for power in (1, 2))
        low, high = (f.accumulate(part, axis=1)[:, count - 1] for f in (np.minimum, np.maximum))
        sides.append((part[:, :1] + total / count, squares - total**2 / count, low, high))
    (mean_0, squares_0, low_0, high_0), (mean_1, squares_1, low_1, high_1) = sides
    gap = np.maximum(low_1 - high_0, low_0 - high_1)
    clean = gap > np.maximum(high_0 - low_0, high_1 - low_1)
    surprise = np.full(gap.shape, -np.inf)
    variance = (squares_0 + squares_1) / (size - 2) * size / (left * (size - left)) * inflation
    t = np.abs(mean_1 - mean_0)[clean] / np.sqrt(np.maximum(variance, 1e-12 * gap**2)[clean])
    surprise[clean] = -np.log(np.maximum(8 * len(left) * special.stdtr(size - 2, -t), 1e-300))
    return surprise


def _best_stretch(values: Floats) -> Finding:
    """A stretch against all the rest, which finds a level that came and went."""
    size = len(values)
    totals = np.r_[0, np.cumsum(_centred_ranks(values))][SHORTEST:-SHORTEST]
    best, cuts = 0.0, (0, 0)
    for length in np.unique(np.geomspace(5, size // 2, 4 * int(np.log2(size))).astype(int)):
        scores = _score(totals[length:] - totals[:-length], length, size)
        if scores.max() > best:
            start = int(scores.argmax()) + SHORTEST
            best, cuts = float(scores.max()), (start, start + int(length))
    return Finding(
        min(float(0.12 * size * np.log(size) * np.sqrt(1 + best) * np.exp(-best)), 1), cuts
    )


def _centred_ranks(values: Floats) -> Floats:
    return np.asarray((rankdata(values, axis=-1) - 0.5) / values.shape[-1] - 0.5)


def _score(total: Floats, count: np.ndarray | int, size: int) -> Floats:
    def rate(mean: Floats) -> Floats:
        return np.asarray(2 * mean**2 - np.log1p(-4 * mean**2))

    return np.asarray(count * rate(total / count) + (size - count) * rate(total / (size - count)))


def _shared(finding: Finding, share: float) -> Finding:
    return Finding(min(finding.chance / share, 1), finding.cuts)
