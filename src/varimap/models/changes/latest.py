"""Whether the newest campaign of a series is worse than the earlier ones lead one to expect."""

from typing import NamedTuple

import numpy as np
from scipy import special

from varimap.models.changes.evidence import SHORTEST
from varimap.models.changes.steps import RISK, steps
from varimap.models.stats.groups import Floats

REMEMBERED = 30
"""The most campaigns in a baseline."""
INSISTS = 7
"""For how many campaigns a lasting slowdown is reported, before it counts as usual."""
_PRIOR_FREEDOM = 4


class Judgement(NamedTuple):
    usual: float
    limit: float
    """The newest value is worse if it lies above this. NaN if that cannot be told yet."""
    baseline: int
    """How many campaigns `usual` rests on."""
    streak: int
    """How many of the newest campaigns lie above the limit."""


def judge(values: Floats, variances: Floats, risk: float, margin: float) -> Judgement:
    """`values` has one entry a campaign, and higher is worse; `variances` are their own errors.

    The baseline is the present level. Campaigns that were already too high are kept out of it, or a
    slowdown would widen the limit and hide from the second night on.
    """
    values, variances = values[-2 * REMEMBERED :], variances[-2 * REMEMBERED :]
    cuts, newest = steps(values[:-1], RISK), len(values) - 1
    attempts = []
    for end in range(newest, max(newest - INSISTS, min(newest - 1, 1)), -1):
        if any(end - SHORTEST < cut < end for cut in cuts):
            continue  # too little of a new level to be a baseline
        start = max([0, end - REMEMBERED, *(cut for cut in cuts if cut < end)])
        usual, limit = _limit(values[start:end], variances[start:end], variances[-1], risk, margin)
        streak = len(values) - end if (values[end:] > limit).all() else 0
        attempts.append(Judgement(usual, limit, end - start, streak))
    return max(attempts, key=lambda attempt: attempt.streak)


def _limit(
    earlier: Floats, variances: Floats, own: float, risk: float, margin: float
) -> tuple[float, float]:
    """Student's prediction bound, and at least `margin` above the usual value.

    A few campaigns say little of their spread. Their variance is then raised towards a prior: the
    error within a campaign plus (margin / 2)^2, which counts as four more campaigns.
    """
    count = len(earlier)
    if not count:
        return np.nan, np.nan
    usual, freedom = float(earlier.mean()), count - 1
    variance = float(earlier.var(ddof=1)) if freedom else 0
    if len(known := variances[np.isfinite(variances)]):
        prior = max(float(known.mean()), np.nan_to_num(own)) + (margin / 2) ** 2
        blended = (freedom * variance + _PRIOR_FREEDOM * prior) / (freedom + _PRIOR_FREEDOM)
        variance, freedom = max(variance, blended), freedom + _PRIOR_FREEDOM
    if freedom < 2:
        return usual, np.nan
    reach = -special.stdtrit(freedom, risk) * np.sqrt(variance * (1 + 1 / count))
    return usual, usual + max(float(reach), margin)
