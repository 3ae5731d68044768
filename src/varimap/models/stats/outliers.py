"""Which of several like units, such as nodes, stand apart from the rest."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from varimap.models.stats.excess import MAD_TO_STD, bunching, chance_of_more
from varimap.models.stats.groups import Floats, Groups, Ints, ratio

FEWEST_UNITS = 3
_FALSE_ALARMS = 0.02
_FALSE_EXCESS = 0.015
QUARTER = float(np.log(1.25))
_CLOSE_PEERS = 0.035


@dataclass(frozen=True)
class Standing:
    offset: Floats
    """Each unit's distance from the median unit; NaN if it shares no setting with two others."""
    limit: Floats
    """The distance that sound units all stay within, but for a chance of 2%."""
    run_limit: Floats
    """The part of it that the scatter of runs alone gives."""
    of_run: Floats
    """Each value's distance from its setting's median unit, less what is usual for its own unit."""


def compare_units(values: Floats, unit: Ints, setting: Ints, units: int) -> Standing:
    """Compare units within each setting, and average over the settings.

    A unit's median in a setting is set against the median unit there. Its offset must exceed both
    what the scatter between units allows (their MAD times `critical_distance`) and what the
    scatter of its own runs allows (Student's t, with Bonferroni's correction).
    """
    keys, cell = np.unique(setting * units + unit, return_inverse=True)
    its_setting, its_unit = np.divmod(keys, units)
    cells = Groups(values, cell, len(keys))
    medians = cells.quantile(0.5)
    peers = Groups(medians, its_setting, int(setting.max(initial=0)) + 1)
    typical = np.where(peers.count >= FEWEST_UNITS, peers.quantile(0.5), np.nan)
    gaps = Groups(medians - typical[its_setting], its_unit, units)
    judged = int(np.count_nonzero(gaps.count))
    distances = values - peers.quantile(0.5)[setting]
    of_run = distances - Groups(distances, unit, units).quantile(0.5)[unit]
    if judged < FEWEST_UNITS:
        unknown = np.full(units, np.nan)
        return Standing(unknown, unknown, unknown, of_run)
    offset = gaps.mean - np.nanmedian(gaps.mean)
    between = MAD_TO_STD * np.nanmedian(np.abs(offset)) * critical_distance(judged)
    run_limit = np.zeros(units)
    if freedom := int(np.maximum(cells.count - 1, 0).sum()):
        # The median over units, so that one erratic node does not hide the others.
        noise = Groups(cells.std, its_setting, peers.size).quantile(0.5)[its_setting]
        of_median = np.nan_to_num(ratio(np.pi / 2 * noise**2, cells.count))[gaps.kept]
        error = ratio(np.sqrt(gaps.total(of_median)), gaps.count)
        run_limit = -special.stdtrit(freedom, _FALSE_ALARMS / 2 / judged) * error
    limit = np.where(gaps.count > 0, np.maximum(between, run_limit), np.nan)
    return Standing(offset, limit, run_limit, of_run)


def limit_beside_close_peers(standing: Standing, way: int) -> Floats:
    """The limit on one side (`way` is 1 or -1), for offsets that are logarithms.

    Among four or five units the MAD allows almost anything. But where three or more agree within
    3.5%, another that is a quarter off is not one of them.
    """
    known = np.sort(way * standing.offset[np.isfinite(standing.offset)])
    if len(known) <= FEWEST_UNITS or known[:-1].std(ddof=1) > _CLOSE_PEERS:
        return standing.limit
    return np.minimum(standing.limit, np.maximum(standing.run_limit, QUARTER))


def far_runs(of_run: Floats, least: float) -> list[NDArray[np.bool_]]:
    """The runs that lie far above their usual value, for three meanings of far.

    The first is `least`, or three robust standard deviations. Each of the others is twice the last.
    """
    far = max(least, 3 * MAD_TO_STD * float(np.median(np.abs(of_run))))
    return [of_run > times * far for times in (1, 2, 4)]


def more_often(
    marked: NDArray[np.bool_], unit: Ints, block: Ints, units: int, ways: int = 1
) -> NDArray[np.bool_]:
    """The units that surely have more `marked` runs than the rest. `ways` tests share the risk."""
    keys, job = np.unique(block * units + unit, return_inverse=True)
    at_once = bunching(np.bincount(job, marked).astype(int), np.bincount(job), keys % units)
    hits, tried = np.bincount(unit, marked, units), np.bincount(unit, minlength=units)
    named = np.zeros(units, dtype=bool)
    while True:
        # Without those already named, so that one bad unit does not hide another.
        rest = [each[~named].sum() - each * ~named for each in (hits, tried)]
        chance = chance_of_more(hits, tried, rest[0], rest[1], at_once)
        new = ~named & (chance * ways * np.count_nonzero(tried) < _FALSE_EXCESS)
        if not new.any():
            return named
        named |= new


@cache
def critical_distance(count: int) -> float:
    """The largest |x - median| / (1.4826 MAD) that `count` normal values reach 98% of the time.

    The MAD of a few values is so unsteady that no formula serves, so this is simulated.
    """
    if count > 500:
        return float(-special.ndtri(_FALSE_ALARMS / 2 / count))
    draws = np.random.default_rng(0).standard_normal((5000, count))
    distances = np.abs(draws - np.median(draws, axis=1, keepdims=True))
    largest = distances.max(axis=1) / (MAD_TO_STD * np.median(distances, axis=1))
    return float(np.quantile(largest, 1 - _FALSE_ALARMS))
