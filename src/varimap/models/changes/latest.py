"""Whether the newest campaign of a series is worse than the earlier ones lead one to expect."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.linalg import toeplitz

from varimap.models.changes.evidence import SHORTEST
from varimap.models.changes.steps import RISK, steps
from varimap.models.changes.wander import is_creeping, neighbour_correlation
from varimap.models.stats.excess import bunching, chance_of_more
from varimap.models.stats.groups import Floats, Ints

REMEMBERED = 30
"""The most campaigns in a baseline."""
INSISTS = 7
"""For how many campaigns a lasting slowdown is reported, before it counts as usual."""
SETTLED = 7
"""It takes so many campaigns to show how far campaigns scatter."""
_PRIOR_FREEDOM = 4
_ENDS = 5
_CREEP_RISK = 0.02
"""Its share of the risk. In so few points, slow swings pass the test more often than it states."""
_MOST_CORRELATION = 0.9
_BUSY = 0.25
"""How far nights scatter on a busy machine, as a share."""
_EARLY_RISKS = (0.05, 0.3, 0.15, 0.1, 0.075, 0.075)
"""The first week's checks share one check's risk. The third night's has most need of it."""


class Scatter(NamedTuple):
    """Between campaigns at one level."""

    variance: float
    freedom: float


class Terms(NamedTuple):
    """What all the series of one check have in common."""

    risk: float
    """Of a false alarm in any of them."""
    series: int = 1
    pooled: Scatter = Scatter(0, 0)


class Judgement(NamedTuple):
    usual: float
    limit: float
    """The newest value is worse if it lies above this. NaN if that cannot be told yet."""
    baseline: int
    """How many campaigns `usual` rests on."""
    streak: int
    """How many of the newest campaigns lie above the limit."""
    early: bool
    """Whether the limit was widened, as the scatter between campaigns is not known yet."""


def pooled_scatter(series: Sequence[Floats]) -> Scatter:
    """Of each series' first campaigns, on a log scale."""
    each = [_scatter(values[:SETTLED], []) for values in series]
    freedom = sum(part.freedom for part in each)
    return Scatter(sum(part.variance * part.freedom for part in each) / max(freedom, 1), freedom)


def judge(
    values: Floats, variances: Floats, terms: Terms, margin: float, unit: float = 1
) -> Judgement:
    """`values` has one entry a campaign, and higher is worse; `variances` are their own errors.

    The baseline is the present level. Campaigns that were already too high are kept out of it, or a
    slowdown would widen the limit and hide from the second night on. Values that are not logarithms
    need a `unit`: their usual size.
    """
    values, variances = values[-2 * REMEMBERED :], variances[-2 * REMEMBERED :]
    cuts, newest = steps(values[:-1], RISK), len(values) - 1
    attempts = []
    for end in range(newest, max(newest - INSISTS, min(newest - 1, 1)), -1):
        if any(end - SHORTEST < cut < end for cut in cuts):
            continue  # too little of a new level to be a baseline
        start = max([0, end - REMEMBERED, *(cut for cut in cuts if cut < end)])
        if start == end:
            return Judgement(np.nan, np.nan, 0, 0, early=True)
        # A level that is still short borrows the scatter of those before it.
        first = start if end - start >= SETTLED else max(end - REMEMBERED, 0)
        scatter = _scatter(values[first:end], [cut - first for cut in cuts if first < cut < end])
        errors = variances[start:end], variances[-1]
        reach = _reach(scatter, *errors, terms, margin, unit) * _widening(values[start:end])
        usual = float(values[start:end].mean())
        limit = usual + float(np.maximum(reach, margin))
        streak = len(values) - end if (values[end:] > limit).all() else 0
        attempts.append(Judgement(usual, limit, end - start, streak, _is_early(scatter)))
    return max(attempts, key=lambda attempt: attempt.streak)


def judge_against(
    baseline: int, values: Floats, variances: Floats, terms: Terms, margin: float, unit: float = 1
) -> Judgement:
    """As `judge`, against one campaign. The other earlier ones show only how campaigns scatter."""
    earlier = values[:-1][-REMEMBERED:]
    scatter = _scatter(earlier, steps(earlier, RISK))
    # A slow creep must not pass for scatter, and it hardly shows from one campaign to the next.
    if (
        len(earlier) >= SETTLED
        and (near := np.mean(np.diff(earlier) ** 2) / 2) < scatter.variance / 2
    ):
        scatter = Scatter(float(near), scatter.freedom)
    own = variances[baseline : baseline + 1], variances[-1]
    reach = _reach(scatter, *own, terms, margin, unit) * np.sqrt(2)
    limit = float(values[baseline] + np.maximum(reach, margin))
    return Judgement(values[baseline], limit, 1, int(values[-1] > limit), _is_early(scatter))


def rebased(values: Floats, level: slice, baseline: int | None = None) -> Floats:
    """With all before an accepted step moved to the `level` after it, but scattering as it did."""
    earlier, new = values[: level.start], values[level].mean()
    if not len(earlier):
        return values
    stretches = np.split(earlier, steps(earlier, RISK))
    moved = np.concatenate([each - each[-REMEMBERED:].mean() + new for each in stretches])
    if baseline is not None and baseline < level.start:
        moved[baseline] = new
    return np.concatenate([moved, values[level.start :]])


def creep(values: Floats, terms: Terms, margin: float) -> tuple[float, int] | None:
    """Where a series stood, and how many campaigns ago, if it has steadily worsened since.

    A baseline of recent campaigns follows such a series, so that no single one ever stands out.
    """
    values = values[-REMEMBERED:]
    if len(values) < 2 * SETTLED:
        return None
    was, now = np.median(values[:_ENDS]), min(np.median(values[-_ENDS:]), values[-1])
    if now - was > margin and is_creeping(values, _CREEP_RISK * terms.risk / terms.series):
        return float(was), len(values)
    return None


def _scatter(values: Floats, cuts: list[int]) -> Scatter:
    freedom = len(values) - len(cuts) - 1
    if freedom < 1:
        return Scatter(0, 0)
    squares = sum(part.var() * len(part) for part in np.split(values, cuts))
    return Scatter(float(squares) / freedom, freedom)


def _widening(baseline: Floats) -> float:
    """For the error of the baseline's mean.

    In noise that wanders, that error is larger, and is missing from the scatter about the mean.
    """
    size = len(baseline)
    seen = neighbour_correlation(baseline, [0, size])
    if size < SETTLED or seen < 1.5 / np.sqrt(size):
        return float(np.sqrt(1 + 1 / size))
    # A short series shows too little correlation, by Kendall's (1 + 3r) / n. One that was quiet by
    # chance shows least of all, so a standard error is added too.
    correlation = min(seen + (1 + 3 * seen) / size + 1 / np.sqrt(size), _MOST_CORRELATION)
    of_mean = toeplitz(correlation ** np.arange(size)).mean()
    return float(np.sqrt((1 + of_mean) * (1 - 1 / size) / (1 - of_mean)))


def _is_early(scatter: Scatter) -> bool:
    return scatter.freedom < SETTLED - 1


def _reach(
    scatter: Scatter, variances: Floats, own: float, terms: Terms, margin: float, unit: float
) -> float:
    """How far above its level a sound campaign may lie: Student's bound.

    The variance is raised towards a prior, which counts as four more campaigns: the error within a
    campaign plus (margin / 2)^2.
    """
    floored, least = scatter, 0.0
    if len(known := variances[np.isfinite(variances)]):
        prior = max(float(known.mean()), np.nan_to_num(own)) + (margin / 2) ** 2
        blended = Scatter(_blended(scatter, prior), scatter.freedom + _PRIOR_FREEDOM)
        floored = Scatter(max(scatter.variance, blended.variance), blended.freedom)
        least = _bound(blended, terms.risk / terms.series)
    if not _is_early(scatter):
        return _bound(floored, terms.risk / terms.series)
    # Campaigns may scatter far more than their runs do, so the limit comes from the scatter between
    # them. With too few to show it, the scatter of a busy machine is assumed.
    risk = _EARLY_RISKS[int(scatter.freedom)] * terms.risk / terms.series
    busy = max(_blended(scatter, (_BUSY * unit) ** 2), (_BUSY * unit) ** 2)
    of_all = _bound(terms.pooled, risk) * unit
    of_each = -special.ndtri(risk) * np.sqrt(max(busy, terms.pooled.variance * unit**2))
    # The series may all move together, and their pooled scatter is then no surer than one's own.
    as_one = -special.ndtri(risk * terms.series) * np.sqrt(busy)
    between = min(_bound(scatter, risk), max(as_one, min(of_all, of_each)))
    return float(max(between, least))


def _blended(scatter: Scatter, prior: float) -> float:
    total = scatter.freedom * scatter.variance + _PRIOR_FREEDOM * prior
    return total / (scatter.freedom + _PRIOR_FREEDOM)


def _bound(scatter: Scatter, risk: float) -> float:
    # Two equal values are more likely rounded than free of noise.
    if scatter.freedom < 1 or (scatter.freedom < 2 and not scatter.variance):
        return np.inf
    return float(-special.stdtrit(scatter.freedom, risk) * np.sqrt(scatter.variance))


def streak_of_excess(hits: Ints, tried: Ints, risk: float, others: tuple[int, int] = (0, 0)) -> int:
    """For how many of the newest campaigns surely more runs than before were `hits`, or 0.

    `others` are the earlier hits and runs of the other series. They count as this one's own if it
    had none, which says little after a few runs.
    """
    hits, tried = hits[-REMEMBERED - INSISTS :], tried[-REMEMBERED - INSISTS :]
    for streak in range(min(INSISTS, len(hits) - 1), 0, -1):
        before, now = (hits[:-streak], tried[:-streak]), (hits[-streak:], tried[-streak:])
        share = now[0].sum() / now[1].sum()
        if not share or min(now[0][0] / now[1][0], hits[-1] / tried[-1]) < share / 2:
            continue
        counts, at_once = (now[0].sum(), now[1].sum()), bunching(*before)
        chance = chance_of_more(*counts, before[0].sum(), before[1].sum(), at_once)[0]
        if not before[0].any() and not others[0]:
            chance = chance_of_more(*counts, 0, before[1].sum() + others[1])[0]
        if chance < (risk if streak == 1 else risk / INSISTS):
            return streak
    return 0
