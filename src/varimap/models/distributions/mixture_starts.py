"""A sample made ready for EM: its scale, its resolution, and where to start from."""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from varimap.models.stats.groups import Floats, Ints


class Sample:
    """The distinct values `y` = (t - centre) / size, where t is x or log(x), and their counts."""

    def __init__(self, values: Floats, *, logged: bool) -> None:
        distinct, counts = np.unique(values, return_counts=True)
        self.runs, self.counts = len(values), counts.astype(float)
        t = np.log(distinct) if logged else distinct
        self.centre = float(t[len(t) // 2])
        # Logs keep their size, as the gamma family has no scale on them.
        self.size = 1.0 if logged else float(np.ptp(t)) or abs(self.centre) or 1.0
        self.y: Floats = (t - self.centre) / self.size
        self.log_jacobian = -float(self.counts @ t if logged else self.runs * np.log(self.size))
        self._sorted = np.repeat(self.y, counts)
        self._sums = np.cumsum(np.c_[[0, 0], [self._sorted, self._sorted**2]], axis=1)
        rounding = 1e-13 * (max(abs(self.centre), 1) if logged else abs(self.centre) / self.size)
        self.narrowest = np.maximum(_narrowest(self.y, self.counts), max(rounding, 1e-14))
        """The least standard deviation of a component centred near each value."""
        self.spread = max(float(self._sorted.std()), float(self.narrowest.min()))
        self._k_means: dict[int, Floats] = {}

    def starts(self, components: int, fewer: Floats | None) -> Floats:
        """Starting points, each as rows of log runs, means and log standard deviations.

        They are k-means clusterings, and the best fit with one component `fewer` after splitting
        a component or adding one. K-means alone never finds a wide component under a narrow one.
        """
        if fewer is None:
            return self._of_ranks(np.array([[0]]), np.array([[self.runs]]))
        if components not in self._k_means:
            self._k_means[components] = self._clusterings(components)
        old = np.arange(components - 1)
        added = np.concatenate([fewer.T, fewer.T, self._additions])
        grown = np.empty((len(added), 3, components))
        grown[:, :, :-1], grown[:, :, -1] = fewer, added
        for side, column in ((-1, old), (1, -1)):
            grown[old, 0, column] -= np.log(2)
            grown[old, 1, column] += side * 0.7 * np.exp(fewer[2])
            grown[old, 2, column] -= 0.35
            grown[old + len(old), 0, column] += np.log(0.5 - 0.3 * side)
            grown[old + len(old), 2, column] += 0.2 + 0.5 * side
        return np.concatenate([self._k_means[components], grown])

    @cached_property
    def _additions(self) -> Floats:
        """A component on each tenth of the runs, and one on the few at either end."""
        cuts = np.linspace(0, self.runs, min(10, self.runs) + 1).astype(int)
        ends = np.array([1, min(3, self.runs)])
        low = np.r_[cuts[:-1], 0, 0, self.runs - ends]
        high = np.r_[cuts[1:], ends, self.runs, self.runs]
        return self._of_ranks(low[:, None], high[:, None])[:, :, 0]

    def _clusterings(self, k: int) -> Floats:
        """Lloyd's algorithm from even ranks, the widest gaps and seeded random ranks."""
        gaps = np.sort(np.argsort(-np.diff(self._sorted), kind="stable")[: k - 1]) + 1
        drawn = np.sort(np.random.default_rng(k).random((6, k - 1)), axis=1)
        cuts = np.vstack([np.arange(1, k) / k * self.runs, gaps, drawn * self.runs]).astype(int)
        edges = np.c_[np.zeros(len(cuts), dtype=int), cuts, np.full(len(cuts), self.runs)]
        for _ in range(8):
            low = np.minimum(edges[:, :-1], self.runs - 1)
            high = np.maximum(edges[:, 1:], low + 1)
            means = (self._sums[0, high] - self._sums[0, low]) / (high - low)
            edges[:, 1:-1] = np.searchsorted(self._sorted, (means[:, 1:] + means[:, :-1]) / 2)
        _, distinct = np.unique(high @ np.sqrt(np.arange(2, k + 2) + np.pi), return_index=True)
        return self._of_ranks(low[distinct], high[distinct])

    def _of_ranks(self, low: Ints, high: Ints) -> Floats:
        """A component for the sorted runs from each `low` up to each `high`."""
        runs = high - low
        mean, square = (self._sums[:, high] - self._sums[:, low]) / runs
        deviation = np.sqrt(np.maximum(square - mean**2, self.narrowest.min() ** 2))
        return np.stack([np.log(runs), mean, np.log(deviation)], axis=1)


def _narrowest(y: Floats, counts: Floats) -> Floats:
    """Half the resolution at each of the sorted distinct values `y`.

    The resolution is a typical gap between neighbours, weighted towards those that recur: the tick
    of a coarse timer. Components half a tick wide add up to a smooth density, so sitting on ties
    gains nothing. A tight cluster of distinct values shows that the resolution is finer, and ties
    side by side that it is coarser there, as the ticks of a rate grow with its square.
    """
    if len(y) < 2:
        return np.array([1e-6])
    gaps, weights = np.diff(y), np.sqrt(counts[1:] * counts[:-1])
    overall = _typical(gaps[None], weights[None])[0] / 2
    cluster = max(8, len(y) // 20)
    if len(y) > cluster:
        overall = min(overall, (y[cluster:] - y[:-cluster]).min() / 3)
    nearby = _typical(*(sliding_window_view(np.pad(each, 3), 6) for each in (gaps, weights))) / 2
    tied = sliding_window_view(np.pad(counts > 1, 3), 7).sum(axis=1) >= 3
    return np.asarray(np.maximum(overall, nearby * tied))


def _typical(gaps: Floats, weights: Floats) -> Floats:
    """Each row's weighted 0.6 quantile: above the median, as rounding can split a tick in two."""
    # `np.quantile` takes weights, but then loops over the rows.
    rows, order = np.arange(len(gaps)), np.argsort(gaps, axis=1, kind="stable")
    reached = np.cumsum(weights[rows[:, None], order], axis=1)
    return np.asarray(gaps[rows, order[rows, np.argmax(reached >= 0.6 * reached[:, -1:], axis=1)]])
