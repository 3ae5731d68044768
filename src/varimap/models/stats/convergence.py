"""How the estimates of a mean and a standard deviation settle as runs are added.

After Cameron et al., "MOANA", IEEE TPDS 2019, section 6: n runs are drawn with replacement from
those measured, many times over, and the middle 90% of the estimates is the band at n.
"""

import numpy as np

from varimap.models.stats.groups import Floats, Ints, ratio

LEVEL = 0.9
_MOST_SIZES = 80


def sample_sizes(most: int) -> Ints:
    """From 10 runs, as in the paper, or from a quarter of a smaller count, up to `most`."""
    first = min(max(most // 4, 3), 10)
    if most - first < _MOST_SIZES:
        return np.arange(first, most + 1)
    return np.unique(np.geomspace(first, most, _MOST_SIZES).round().astype(np.intp))


def bands(values: Floats, sizes: Ints, draws: int, random: np.random.Generator) -> Floats:
    """An array of (mean, standard deviation) x (lower, upper) x sizes.

    A larger sample extends a smaller one, so the band is smooth in n and costs one pass.
    """
    centre = np.median(values)
    drawn = np.sort(values - centre)[random.integers(len(values), size=(sizes[-1], draws))]
    starts, n = np.append(0, sizes[:-1]), sizes[:, None]
    sums, squares = (np.add.reduceat(x, starts).cumsum(axis=0) for x in (drawn, drawn**2))
    stds = np.sqrt(np.maximum(squares - sums**2 / n, 0) / (n - 1))
    ends = np.quantile([centre + sums / n, stds], [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=-1)
    return np.asarray(ends.swapaxes(0, 1))


def runs_to_converge(sizes: Ints, widths: Floats, mark: float) -> Floats:
    """For each row of widths, the least n from which (w_first - w_n) / (w_first - w_last) >= mark.

    It is NaN where the band does not narrow. With w ~ 1 / sqrt(n), as is usual, the answer depends
    on the first and last size alone.
    """
    progress = ratio(widths[:, :1] - widths, widths[:, :1] - widths[:, -1:])
    reached = np.minimum.accumulate(progress[:, ::-1], axis=1)[:, ::-1] >= mark
    return np.where(reached.any(axis=1), sizes[reached.argmax(axis=1)], np.nan)


def runs_for_precision(half_widths: Floats, sizes: Ints, precision: float) -> Floats:
    """The n at which a relative half-width, known at the last size, falls to `precision`.

    It falls as 1 / sqrt(n). The answer is never below the first size, where that law is weak.
    """
    return np.asarray(np.maximum(np.ceil(sizes[-1] * (half_widths / precision) ** 2), sizes[0]))


def running(values: Floats) -> Floats:
    """The mean and the standard deviation of the first n values, 2 x n, for n from 1."""
    n, offsets = np.arange(1, len(values) + 1), values - values[0]
    sums, squares = offsets.cumsum(), (offsets**2).cumsum()
    return np.array([values[0] + sums / n, np.sqrt(ratio((squares - sums**2 / n).clip(0), n - 1))])


def settles_at(estimates: Floats, precision: float) -> int:
    """The count of runs from which a running estimate stays within `precision` of its last."""
    outside = ~(np.abs(estimates - estimates[-1]) <= precision * np.abs(estimates[-1]))
    return int(np.flatnonzero(outside).max(initial=-1)) + 2
