"""Room for a bend where no data could show one: beyond a factor's range, or between its levels."""

from collections.abc import Callable

import numpy as np

from varimap.models.maps.scales import Floats

# Beyond the data, a slope is allowed to change by this fixed amount, and by this share of itself.
_ANY_BEND, _SHARE_OF_SLOPE = 0.25, 0.18
_SHARE_IN_GAP = 0.2
_MOST_LINES, _MOST_LEVELS = 24, 9


class Bends:
    """A factor whose slope changed within its range may change it as much where nobody looked.

    `points` has `numeric` columns in the unit cube, and is in random order. `predict` gives the
    standardised response at such points. Slopes are read along lines through some of them.
    """

    def __init__(self, points: Floats, numeric: int, predict: Callable[[Floats], Floats]) -> None:
        self.levels = [np.unique(x) for x in points.T[:numeric]]
        self.unforeseen, self.seen = np.empty((2, numeric))
        for column, levels in enumerate(self.levels):
            some = np.linspace(0, len(levels) - 1, min(len(levels), _MOST_LEVELS))
            steps = levels[some.round().astype(np.intp)]
            lines = np.repeat(points[:_MOST_LINES, None], len(steps), axis=1)
            lines[..., column] = steps
            heights = predict(np.vstack(list(lines))).reshape(len(lines), -1)
            slopes = np.diff(heights) / np.diff(steps)
            steepness = np.sqrt(np.mean(slopes**2))
            self.unforeseen[column] = np.hypot(_ANY_BEND, _SHARE_OF_SLOPE * steepness)
            # Two levels give one slope, which says nothing of how straight the line is.
            change = slopes.var(axis=1).mean() if len(steps) > 2 else 1 + steepness**2
            self.seen[column] = np.sqrt(change)

    def doubt(self, points: Floats) -> Floats:
        """A standard deviation of the response at each point. It is zero at measured levels."""
        variance = np.zeros(len(points))
        for column, levels in enumerate(self.levels):
            x = points[:, column]
            above = np.searchsorted(levels, x).clip(1, len(levels) - 1)
            # Midway between two levels, this is the square of their gap.
            inside = np.maximum(4 * (x - levels[above - 1]) * (levels[above] - x), 0)
            outside = np.abs(x - x.clip(0, 1))
            variance += (self.unforeseen[column] * (outside + inside)) ** 2
            variance += (self.seen[column] * (outside + _SHARE_IN_GAP * np.sqrt(inside))) ** 2
        return np.asarray(np.sqrt(variance))
