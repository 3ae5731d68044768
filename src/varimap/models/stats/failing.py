"""Which settings fail or time out more often than others."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from varimap.models.stats.groups import Floats, Ints, ratio

_RISK = 0.05
_MANY_AFFECTED = 5


def chance_of_excess(bad: Ints, tried: Ints, other_bad: Ints, other_tried: Ints) -> Floats:
    """Fisher's one-sided chance of so many bad runs, if both sides have them equally often."""
    from scipy.stats import hypergeom

    chance = np.ones(len(bad))
    more = bad * other_tried > other_bad * tried
    draws = (tried + other_tried)[more], (bad + other_bad)[more], tried[more]
    chance[more] = hypergeom.sf(bad[more] - 1, *draws)
    return chance


def failure_risks(levels: Ints, bad: Ints, tried: Ints) -> Floats:
    """Each configuration's share of bad runs, for ranking. Equal shares mean equally reliable.

    `levels` has a row for each configuration and a column of level numbers for each factor. A row
    that was never tried gets the share of those like it.

    A configuration's own share misleads in two ways. Among many that hang now and then, some show
    no hang by luck; and where the machine fails runs at random, some show one by bad luck. So the
    levels that surely fail more are split off, again and again, and each part shares one figure
    unless its configurations differ.
    """
    risks = np.zeros(len(bad))
    parts = [(np.arange(len(bad)), False)]
    while parts:
        rows, accused = parts.pop()
        if not bad[rows].any():
            continue
        if split := _split(levels[rows], bad[rows], tried[rows]):
            parts += [(rows[members], accused or is_worse) for members, is_worse in split]
        elif _are_alike(bad[rows], tried[rows], accused):
            risks[rows] = bad[rows].sum() / tried[rows].sum()
        else:
            risks[rows] = np.nan_to_num(ratio(bad[rows], tried[rows]))
    return risks


def _split(levels: Ints, bad: Ints, tried: Ints) -> list[tuple[NDArray[np.bool_], bool]]:
    """The levels of one factor that surely fail more than its others, and then the rest."""
    chances = []
    for column in levels.T:
        own_bad, own_tried = (np.bincount(column, each).astype(np.intp) for each in (bad, tried))
        others = bad.sum() - own_bad, tried.sum() - own_tried
        chances.append((chance_of_excess(own_bad, own_tried, *others), np.count_nonzero(own_tried)))
    limit = _RISK / max(sum(count for _, count in chances if count > 1), 1)
    if not chances or min(surest := [chance.min() for chance, _ in chances]) > limit:
        return []
    factor = int(np.argmin(surest))
    column, worse = levels[:, factor], np.flatnonzero(chances[factor][0] <= limit)
    return [*((column == level, True) for level in worse), (~np.isin(column, worse), False)]


def _are_alike(bad: Ints, tried: Ints, accused: bool) -> bool:
    """A level that surely fails more is taken to do so throughout, unless that is surely wrong.

    Elsewhere it takes bad runs spread over many configurations to blame the machine.
    """
    bad, tried = bad[tried > 0], tried[tried > 0]
    share, freedom = bad.sum() / tried.sum(), len(bad) - 1
    if not freedom or share == 1:
        return True
    # Pearson's statistic. Small expected counts raise its variance (Haldane, 1937).
    variances = tried * share * (1 - share)
    statistic = np.sum((bad - tried * share) ** 2 / variances)
    stretch = 1 + max(np.sum(1 / variances - 6 / tried), 0) / (2 * len(bad))
    chance = special.chdtrc(freedom / stretch, statistic / stretch)
    if accused:
        return bool(chance > 0.01)
    return bool(chance > 0.3 if bad.all() else chance > 0.1 and (bad > 0).sum() >= _MANY_AFFECTED)
