"""Detours that are too rare for a trace to have met, but not for a job of many ranks."""

import math

import numpy as np

from varimap.models.noise.trace import Trace

_LONGEST = 20
_HEAVIEST = 0.8
"""From a shape of 1 on, detours would take all of the time."""


def unseen_delay(trace: Trace, core_time: float) -> float:
    """An upper bound on what the longest detour in `core_time` adds to the trace's longest.

    The k longest detours are taken to have a Pareto tail above the next, u. Its shape is Hill's
    estimate plus one standard error. The longest of n such has the mean u n^shape Γ(1 - shape).
    Detours of equal length get no allowance, and those with a light tail more than they need.
    """
    longest = np.sort(trace.durations[trace.durations > 0])[::-1][: _LONGEST + 1]
    if (k := len(longest) - 1) < 1:
        return 0.0
    shape = min(np.log(longest[:k] / longest[k]).mean() * (1 + k**-0.5), _HEAVIEST)
    expected = longest[k] * (k * core_time / trace.span) ** shape * math.gamma(1 - shape)
    return float(max(expected - longest[0], 0))
