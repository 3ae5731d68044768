"""Intervals by which a statistic is held to a limit, with the bad runs counted against it."""

from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from varimap.models.stats.groups import Floats, Groups, ratio
from varimap.models.stats.intervals import Intervals
from varimap.models.stats.long_run import Tries, charged, long_run

RISK = 0.025
"""On each side. Half of the 5% that is promised, as real runs are never as the formulas assume."""
_RISK_OF_ALL_LOOKS = 0.04
# A program that is counted, or timed coarsely, gives equal values. Fewer could be a coincidence.
_FEWEST_IF_EQUAL = 8

Better = Literal["higher", "lower"]


class Estimate(NamedTuple):
    value: Floats
    lower: Floats
    upper: Floats


def risk_after(doublings: float) -> float:
    """For runs that go on until they decide. With a look at each doubling, these add up to 4%.

    A look before the first that was planned, as when a budget ends, takes as little as a late one.
    """
    look = 1 + abs(doublings)
    return _RISK_OF_ALL_LOOKS / (look * (look + 1))


def means(tries: Tries, better: Better, fixed: str | None, risk: float) -> list[Estimate]:
    """One for each way of adding up the runs that must agree. The first is quoted."""
    ways = {"work": [True], "duration": [False]}.get(fixed or "", [True, False])
    found = []
    for fixed_work in ways if better == "higher" else [True]:
        terms, inverted = long_run(tries, better, fixed_work=fixed_work)
        value, lower, upper = _or_exact(terms, terms.mean, *Intervals(terms, 1 - 2 * risk).mean())
        lower = np.maximum(lower, tries.least)
        if inverted:
            value, lower, upper = ratio(1, value), ratio(1, upper), ratio(1, lower)
        found.append(Estimate(value, lower, upper))
    return found


def spread(tries: Tries, statistic: str, better: Better, risk: float) -> Estimate:
    """`std` or `cv`. `better` is the metric's direction, which says what a bad run counts as."""
    groups = tries.groups(charged(tries, better))
    bounds = getattr(Intervals(groups, 1 - 2 * risk), statistic)()
    found = _or_exact(groups, getattr(groups, statistic), *bounds)
    # Against a mean of zero or less, any spread would pass.
    return Estimate(*np.where((statistic == "std") | (groups.mean > 0), found, np.nan))


def quantile(tries: Tries, level: float, better: Better, limit: float, risk: float) -> Estimate:
    """A bad run counts as one on the wrong side of the limit, and of every finished run."""
    worse, sign = (np.fmin, -1) if better == "higher" else (np.fmax, 1)
    finished = tries.finished(tries.values)
    worst = worse(finished.quantile(better == "lower"), limit)
    beyond = worst + sign * np.maximum(0.01 * np.abs(worst), 1e-300)
    groups = tries.groups(np.where(tries.bad, beyond[tries.group], tries.values))
    value, (lower, upper) = groups.quantile(level), Intervals(groups, 1 - 2 * risk).quantile(level)
    equal = (groups.std == 0) & (groups.count >= _FEWEST_IF_EQUAL)
    lower = np.where(equal & (groups.count >= runs_to_bound(level, risk)), value, lower)
    upper = np.where(equal & (groups.count >= runs_to_bound(1 - level, risk)), value, upper)
    return Estimate(value, lower, upper)


def runs_to_bound(level: float, risk: float) -> int:
    """The fewest runs whose least is below that quantile, but for the risk."""
    return int(np.ceil(np.log(risk) / np.log1p(-level)))


def share_of_bad(tries: Tries, risk: float) -> Estimate:
    """Clopper and Pearson's interval, or that over blocks where bad runs come in spells."""
    groups = tries.groups(tries.bad.astype(float))
    bad, runs = groups.total(groups.values), groups.count
    lower = np.where(bad > 0, special.betaincinv(np.maximum(bad, 1), runs - bad + 1, risk), 0)
    upper = np.where(
        bad < runs, special.betaincinv(bad + 1, np.maximum(runs - bad, 1), 1 - risk), 1
    )
    reach = Intervals(groups, 1 - 2 * risk).even_reach
    lower, upper = np.fmin(lower, groups.mean - reach), np.fmax(upper, groups.mean + reach)
    return Estimate(groups.mean, lower.clip(0, 1), upper.clip(0, 1))


def _or_exact(groups: Groups, value: Floats, lower: Floats, upper: Floats) -> Estimate:
    equal = (groups.quantile(0) == groups.quantile(1)) & (groups.count >= _FEWEST_IF_EQUAL)
    return Estimate(value, *(np.where(equal & np.isnan(b), value, b) for b in (lower, upper)))
