"""Whether the level of all groups moves together over time."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from varimap.models.stats.groups import Floats, Groups, Ints, ratio

WINDOWS = 10
FEWEST_RUNS = 2 * WINDOWS
SMALLEST_CHANGE = 0.01
"""With enough runs any change is significant. One under this share is not worth a warning."""


@dataclass(frozen=True)
class Drift:
    verdict: Literal["trend", "shifts", "steady"]
    relative: bool
    """Whether levels are shares of a group's usual value. If not, they are standard deviations."""
    change: float
    """From the first run to the last, along the fitted line."""
    times: Floats
    levels: Floats
    """The mean departure from the usual value in each window of time."""
    errors: Floats
    """The levels' standard errors, if runs are independent."""


def find_drift(groups: Groups, times: Floats) -> Drift | None:
    """Test for drift, given the time of each of `groups.values`. None if the runs cannot tell.

    A run's departure from its group's mean (of logs, if all values are positive) is averaged over
    ten windows of time. A `trend` is a slope through those ten points that is significant at 1%,
    so runs close in time need not be independent. `shifts` means that the windows differ, at
    0.1%, without such a slope.
    """
    usable = np.isfinite(times) & (groups.std[groups.group] > 0)
    values, group, times = groups.values[usable], groups.group[usable], times[usable]
    if len(values) - len(np.unique(group)) < FEWEST_RUNS:
        return None
    elapsed = Groups(times, group, groups.size).residuals
    # Where each group was measured in one go, a change in time looks like one between groups.
    if elapsed.var() <= 0.25 * times.var():
        return None
    relative = bool(values.min() > 0)
    scores = np.log(values) if relative else values / groups.std[group]
    departures = _departures(scores, group, groups.size)
    edges = np.quantile(times, np.arange(1, WINDOWS) / WINDOWS)
    window = np.unique(np.searchsorted(edges, times), return_inverse=True)[1]
    count = int(window.max()) + 1
    if count < 2:
        return None
    levels, when = Groups(departures, window, count), Groups(elapsed, window, count).mean
    slope, chance = _slope(when, levels.mean)
    trend = chance < 0.01
    if trend and groups.block is not None:
        trend = _holds_within_blocks(elapsed, departures, groups.block[usable], slope)
    change = slope * float(np.ptp(times))
    spare = len(values) - len(np.unique(group)) - count + 1
    noise = float(np.sum(levels.residuals**2)) / spare
    f = ratio(np.sum(levels.count * levels.mean**2) / (count - 1), noise)
    shifts = special.fdtrc(count - 1, spare, f) < 0.001 and np.ptp(levels.mean) >= SMALLEST_CHANGE
    return Drift(
        "trend" if trend and abs(change) >= SMALLEST_CHANGE else "shifts" if shifts else "steady",
        relative,
        float(np.expm1(change)) if relative else change,
        Groups(times, window, count).mean,
        np.expm1(levels.mean) if relative else levels.mean,
        np.sqrt(noise / levels.count),
    )


def _departures(scores: Floats, group: Ints, size: int) -> Floats:
    """Residuals, with the wildest pulled in so that one stalled run is no drift."""
    centred = scores - Groups(scores, group, size).quantile(0.5)[group]
    limit = 3 * np.quantile(np.abs(centred), 0.9) or np.inf
    return Groups(np.clip(centred, -limit, limit), group, size).residuals


def _slope(x: Floats, y: Floats) -> tuple[float, float]:
    """The least-squares slope and its two-sided p-value, allowing for lag-one correlation."""
    x, y = x - x.mean(), y - y.mean()
    slope = float(np.nan_to_num(ratio(x @ y, x @ x)))
    left = y - slope * x
    if len(x) < 4 or slope == 0:
        return slope, 1.0
    if not left.any():
        return slope, 0.0
    echo = np.clip(left[1:] @ left[:-1] / (left @ left), 0, 0.8)
    variance = left @ left / (len(x) - 2) / (x @ x) * (1 + echo) / (1 - echo)
    return slope, float(2 * special.stdtr(len(x) - 2, -abs(slope) / np.sqrt(variance)))


def _holds_within_blocks(elapsed: Floats, departures: Floats, block: Ints, slope: float) -> bool:
    """Three blocks line up by chance one time in three, so a trend must show inside them too."""
    labels, block = np.unique(block, return_inverse=True)
    if len(labels) >= WINDOWS:
        return True
    x, y = (Groups(part, block, len(labels)).residuals for part in (elapsed, departures))
    return bool(np.sign(slope) * ratio(x @ y, np.sqrt(x @ x) * y.std()) > 1.645)
