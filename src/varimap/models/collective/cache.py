"""What a write cache does to successive rounds of writes: they are quick until it is full."""

from typing import NamedTuple

import numpy as np

from varimap.models.maps.scales import Floats

# A smaller step than this cannot be told from the scatter of shared storage.
_LEAST_STEP = 1.2


class Rounds(NamedTuple):
    """Seconds. The names are those of the hybrid model's terms."""

    cached_round: float
    """A round while the cache has room."""
    full_round: float
    """A round once it has none."""
    cache_saving: float
    """What the quick rounds saved in all; NaN if the cache was not seen to fill."""


def split_at_full_cache(times: Floats) -> Rounds:
    """From the equal rounds that follow a file's first, in order.

    A full cache stays full, so the step is at the first two slow rounds in a row. A round is slow
    if it is nearer to the level of the last half than to the first.
    """
    slow = times > np.sqrt(times[0] * times[len(times) // 2 :].mean())
    quick = int(np.append(slow[:-1] & slow[1:], True).argmax())
    if 0 < quick < len(times) - 1:
        filling, after = np.split(times, [quick + 1])  # the first slow round is partly cached
        cached, full = float(np.median(times[:quick])), float(after.mean())
        if np.median(after) >= _LEAST_STEP * cached and (saving := (full - filling).sum()) > 0:
            return Rounds(cached, full, float(saving))
    return Rounds(float(times.mean()), float(times.mean()), np.nan)
