"""The level that a daily series usually has around each day."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from varimap.models.stats.groups import Floats

MONTH = 29


def usual_level(values: Floats, nearest: int = 7) -> Floats:
    """The median of the nearest days, kept between the medians of the month before and after.

    So it follows a step or a drift at once, but not a spell of under two weeks, from which the
    series comes back. Days without a value are passed over, and get the level beside them.
    """
    known = np.flatnonzero(np.isfinite(values))
    if not len(known):
        return np.full(len(values), np.nan)
    series, place = values[known], np.arange(len(known))
    before, after = _medians(series, MONTH, np.array([place - MONTH, place + 1]))
    near = _medians(series, nearest, place - nearest // 2)
    level = np.clip(near, np.minimum(before, after), np.maximum(before, after))
    return np.asarray(np.interp(np.arange(len(values)), known, level))


def _medians(series: Floats, width: int, starts: np.ndarray) -> Floats:
    """Of the windows that begin at `starts`. One that would pass an end is slid back inside."""
    medians = np.median(sliding_window_view(series, min(width, len(series))), axis=1)
    return np.asarray(medians[np.clip(starts, 0, len(medians) - 1)])
