"""The ratio of a statistic between two sets of runs, for many pairs at once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from varimap.models.stats.blocks import Blocks
from varimap.models.stats.groups import Floats, Groups, ratio
from varimap.models.stats.intervals import FEWEST_FOR_SPREAD, Interval, Intervals
from varimap.models.stats.stretches import in_batches


class Estimate(NamedTuple):
    value: Floats
    lower: Floats
    upper: Floats

    def inverted(self) -> "Estimate":
        return Estimate(*(ratio(1, each) for each in (self.value, self.upper, self.lower)))

    def widened(self, reach: Floats) -> "Estimate":
        """With bounds at least `reach` away on the log scale. An open bound stays open."""
        absent = np.isnan(self.lower) & np.isnan(self.upper) & np.isfinite(reach)
        factor = np.exp(np.nan_to_num(reach))
        lower, upper = self.value / factor, self.value * factor
        return Estimate(
            self.value,
            np.where(absent, lower, np.minimum(self.lower, lower)),
            np.where(absent, upper, np.maximum(self.upper, upper)),
        )


def side_by_side(baseline: Groups, candidate: Groups) -> Groups:
    """The baseline's groups and then the candidate's, so that each learns from all the others."""
    sides = baseline, candidate
    block = None
    if baseline.block is not None and candidate.block is not None:
        block = np.r_[baseline.block, candidate.block]
    group = np.r_[baseline.group, candidate.group + baseline.size]
    return Groups(np.concatenate([each.values for each in sides]), group, 2 * baseline.size, block)


def ratio_of_means(baseline: Groups, candidate: Groups, confidence: float = 0.95) -> Estimate:
    """Each group's candidate mean over its baseline mean, with an interval on the log scale.

    It is the wider of Welch's interval on the runs and one whose unit is the block. Where both
    sides ran in the very same blocks, the latter is Student's on the blocks' differences, so what
    a block does to both sides cancels. What `Intervals` adds to a side for its tails, or for being
    one stretch of time, is added here in quadrature.

    A few runs that tie on both sides, as a coarse timer's do, get no interval.
    """
    sides, level = (baseline, candidate), (1 + confidence) / 2
    of_runs = [(ratio(each.std**2, each.count), each.count.astype(float) - 1) for each in sides]
    blocks = Blocks(in_batches(baseline)[0]), Blocks(in_batches(candidate)[0])
    of_blocks = [(each.variance_of_mean, each.freedom) for each in blocks]
    together = _ran_together(baseline, candidate)
    paired = np.where(together, _paired(*blocks, level), np.nan)
    reach = np.where(np.isnan(paired), _welch(sides, of_blocks, level), paired)
    squared = np.maximum(reach, _welch(sides, of_runs, level)) ** 2
    own = Intervals(side_by_side(*sides), confidence)
    shift, even, down, up = (
        ratio(each, own.groups.mean).reshape(2, -1)
        for each in (own.shift, own.even_reach, *own.reaches)
    )
    squared += np.where(together, 0, (shift**2).sum(axis=0))
    down, up = (np.maximum(each**2 - even**2, 0) for each in (down, np.log1p(up)))
    value = _positive_ratio(candidate.mean, baseline.mean)
    few = np.minimum(baseline.count, candidate.count) < FEWEST_FOR_SPREAD
    squared[few & (squared == 0)] = np.nan
    below, above = np.sqrt(np.minimum([squared + down[1] + up[0], squared + up[1] + down[0]], 1e5))
    return Estimate(value, value * np.exp(-below), value * np.exp(above))


def _ran_together(baseline: Groups, candidate: Groups) -> NDArray[np.bool_]:
    """Whether each group's sides have the very same blocks."""
    if baseline.block is None or candidate.block is None:
        return np.zeros(baseline.size, dtype=bool)
    width = max(baseline.block.max(initial=0), candidate.block.max(initial=0)) + 1
    apart = np.setxor1d(
        baseline.group * width + baseline.block, candidate.group * width + candidate.block
    )
    return np.asarray(np.bincount(apart // width, minlength=baseline.size) == 0)


def _positive_ratio(top: Floats, bottom: Floats) -> Floats:
    return np.where(top > 0, ratio(top, bottom), np.nan)


def _welch(
    sides: tuple[Groups, Groups], parts: list[tuple[Floats, Floats]], level: float
) -> Floats:
    """`parts` has each side's variance of the mean, and its degrees of freedom."""
    shares = [ratio(part[0], side.mean**2) for side, part in zip(sides, parts, strict=True)]
    total = shares[0] + shares[1]
    freedom = ratio(
        total**2, ratio(shares[0] ** 2, parts[0][1]) + ratio(shares[1] ** 2, parts[1][1])
    )
    return np.where(total == 0, 0, special.stdtrit(freedom, level) * np.sqrt(total))


def _paired(baseline: Blocks, candidate: Blocks, level: float) -> Floats:
    """NaN for a group whose sides do not have the same blocks."""
    width = max(baseline.label.max(initial=0), candidate.label.max(initial=0)) + 1
    keys = [each.owner * width + each.label for each in (baseline, candidate)]
    _, here, there = np.intersect1d(*keys, return_indices=True)
    before, after = (
        ratio(each.cells.mean, each.groups.mean[each.owner]) for each in (baseline, candidate)
    )
    gaps = Groups(after[there] - before[here], baseline.owner[here], baseline.groups.size)
    same = (gaps.count == baseline.count) & (gaps.count == candidate.count)
    freedom = np.minimum(baseline.freedom, candidate.freedom)
    reach = special.stdtrit(freedom, level) * ratio(gaps.std, np.sqrt(gaps.count))
    return np.where(same, reach, np.nan)


def ratio_from_intervals(
    baseline: tuple[Floats, Interval], candidate: tuple[Floats, Interval]
) -> Estimate:
    """For any statistic: the sides' distances to their bounds add in quadrature, on the log scale.

    Zou and Donner (2008), Statistics in Medicine 27: recovery of variance estimates.
    """
    (down_0, up_0), (down_1, up_1) = (
        [np.log(_positive_ratio(bound, value)) for bound in interval]
        for value, interval in (baseline, candidate)
    )
    value = _positive_ratio(candidate[0], baseline[0])
    return Estimate(
        value, value * np.exp(-np.hypot(down_1, up_0)), value * np.exp(np.hypot(up_1, down_0))
    )


def allowing_for_many(
    at: Callable[[float], Estimate], risk: float = 0.05
) -> tuple[Estimate, float]:
    """Intervals, and their confidence, such that `risk` of those that exclude 1 do so falsely.

    With m intervals the confidence is 1 - risk R / m, for the largest R at which R of them exclude
    1 (Benjamini and Yekutieli, 2005, JASA 100). If nothing differs, any does with chance `risk`.
    """
    estimate = at(1 - risk)
    bounded = np.isfinite(estimate.lower) | np.isfinite(estimate.upper)
    tested = kept = max(int(bounded.sum()), 1)
    while (found := max(int(((estimate.lower > 1) | (estimate.upper < 1)).sum()), 1)) < kept:
        kept = found
        estimate = at(1 - risk * kept / tested)
    return estimate, 1 - risk * kept / tested


def verdicts(
    lower: ArrayLike, upper: ArrayLike, tolerance: float, better: str | None
) -> NDArray[np.str_]:
    """`no different` needs the whole interval within the tolerance. No direction, no ranking."""
    low, high = np.asarray(lower, dtype=float), np.asarray(upper, dtype=float)
    up, down = {"higher": ("better", "worse"), "lower": ("worse", "better")}.get(
        better or "", ("higher", "lower")
    )
    close = (low >= 1 - tolerance) & (high <= 1 + tolerance)
    return np.select([close, low > 1, high < 1], ["no different", up, down], "too few runs")


def agreed(estimates: Sequence[Estimate], tolerance: float, better: str | None) -> NDArray[np.str_]:
    """One verdict from several ways to measure a ratio. `mixed` means that they surely disagree."""
    each = np.array([verdicts(one.lower, one.upper, tolerance, better) for one in estimates])
    ways = np.array([verdicts(one.lower, one.upper, 0, better) for one in estimates])
    same_way = (ways == ways[0]).all(axis=0) & (ways[0] != "too few runs")
    cases = [(each == each[0]).all(axis=0), same_way, (each != "too few runs").all(axis=0)]
    return np.select(cases, [each[0], ways[0], "mixed"], "too few runs")
