"""How precisely each group's statistic is known, and what further runs would gain."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from varimap.models.stats.blocks import Blocks
from varimap.models.stats.groups import Floats, Groups, Ints, ratio
from varimap.models.stats.intervals import Intervals

_Z = float(special.ndtri(0.975))
# A round that falls just short costs another, so each aims a little past the precision.
_AIM = 0.9
_MOST_GROWTH = 8
_STEPS = 48
_UNLUCKY = 1 / 3


class Precision(NamedTuple):
    """An entry for each group. The bounds are NaN where its runs do not yet give any."""

    estimate: Floats
    lower: Floats
    upper: Floats
    runs: Ints
    freedom: Floats
    """The degrees of freedom between blocks; infinite where the runs count as independent."""
    within: Floats
    """What `reach` would be if the runs were independent."""

    @property
    def reach(self) -> Floats:
        """The distance to the further bound, as a share of the estimate."""
        far = np.maximum(self.upper - self.estimate, self.estimate - self.lower)
        return np.where(far == 0, 0.0, ratio(far, np.abs(self.estimate)))


def interval_precision(groups: Groups, statistic: str | float) -> Precision:
    """For `mean`, `std`, `cv` or a quantile's level. It allows for blocks if `groups` has them.

    A rule that stops at the first narrow interval stops most often when its few blocks agree by
    luck. So with blocks the interval is widened by sqrt(f / chi^2_(1/3)(f)), for f degrees of
    freedom between them: by 30% for 5 blocks, and by 9% for 20.
    """
    estimate = (
        getattr(groups, statistic) if isinstance(statistic, str) else groups.quantile(statistic)
    )

    def bounds(*, independent: bool) -> list[Floats]:
        both = Intervals(groups, independent=independent)
        found = (
            getattr(both, statistic)() if isinstance(statistic, str) else both.quantile(statistic)
        )
        # A metric that never varies, such as a count, needs no more runs.
        return [np.where((groups.std == 0) & np.isnan(end), estimate, end) for end in found]

    unlimited = np.full(groups.size, np.inf)
    lower, upper = bounds(independent=True)
    plain = Precision(estimate, lower, upper, groups.count, unlimited, unlimited)
    if groups.block is None:
        return plain._replace(within=plain.reach)
    freedom = Blocks(groups).freedom
    lower, upper = (
        estimate + (end - estimate) * _guard(freedom) for end in bounds(independent=False)
    )
    lower = np.maximum(lower, 0 if groups.values.min(initial=0) >= 0 else -np.inf)
    return Precision(estimate, lower, upper, groups.count, freedom, plain.reach)


def mixture_precision(groups: Groups, levels: list[float]) -> list[Precision]:
    """For each level, the best mixture's quantile +- 1.96 Gamma (Xu et al., JPDC 2020, part 4)."""
    from varimap.models.distributions.mixture_fit import RUNS_A_COMPONENT, fit_mixture

    estimates = np.array([groups.quantile(level) for level in levels])
    reaches = np.tile(np.where(groups.std == 0, 0.0, np.nan), (len(levels), 1))
    samples = np.split(groups.values[np.argsort(groups.group)], np.cumsum(groups.count)[:-1])
    for group in np.flatnonzero((groups.count >= RUNS_A_COMPONENT) & (groups.std > 0)):
        mixture = fit_mixture(samples[group])
        estimates[:, group] = mixture.quantile(levels)
        reaches[:, group] = _Z * np.abs(mixture.scaled_error(levels, groups.count[group]))
    unlimited = np.full(groups.size, np.inf)
    return [
        Precision(
            mid, mid - reach * abs(mid), mid + reach * abs(mid), groups.count, unlimited, reach
        )
        for mid, reach in zip(estimates, reaches, strict=True)
    ]


def further_runs(now: Precision, target: float, most_blocks: int, least_growth: Floats) -> Floats:
    """The factor by which to multiply each group's runs, if the new ones go into new blocks.

    The squared standard error is b / B + w / n, for n runs in what amounts to B equal blocks. The
    two intervals give b and w, and so the reach after each possible round. The answer is the least
    that meets the target or, if none does, that comes near the best: where blocks differ much,
    more runs in each gain nothing.
    """
    growth = np.geomspace(least_growth, _MOST_GROWTH, _STEPS)
    runs, blocks = np.maximum(now.runs, 2), now.freedom + 1
    within = (now.within / _student(runs - 1.0)) ** 2
    forecast = np.sqrt(within / growth) * _student(runs * growth - 1)
    if np.isfinite(blocks).any():
        error = now.reach / (_student(now.freedom) * _guard(now.freedom))
        between = np.maximum(error**2 - within, 0) * blocks
        added = np.minimum(np.ceil((growth - 1) * blocks), most_blocks)
        then = np.maximum(growth**2 / (1 / blocks + (growth - 1) ** 2 / added), 2)
        forecast = np.sqrt(between / then + within / growth) * _student(then - 1) * _guard(then - 1)
    best = forecast.min(axis=0)
    enough = np.where(best <= _AIM * target, _AIM * target, 1.1 * best)
    chosen = growth[np.argmax(forecast <= enough, axis=0), np.arange(len(best))]
    return np.where(np.isfinite(best), chosen, np.maximum(least_growth, 3))


def _student(freedom: Floats) -> Floats:
    return _tabulated(lambda f: special.stdtrit(f, 0.975), freedom)


def _guard(freedom: Floats) -> Floats:
    return _tabulated(lambda f: np.sqrt(f / special.chdtri(f, 1 - _UNLUCKY)), freedom)


def _tabulated(function: Callable[[Floats], Any], freedom: Floats) -> Floats:
    """These quantiles are slow, and a forecast needs 48 for each group."""
    knots = np.geomspace(1, 1e7, 1500)
    return np.asarray(np.interp(freedom, knots, function(knots)))
