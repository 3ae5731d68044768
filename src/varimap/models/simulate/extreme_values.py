"""The extreme-value model of Mondragon's dissertation (2016), chapter 4.

A short job of n ranks is simulated, and a GEV is fitted to the lengths of its intervals, which are
maxima over blocks of n. An interval of P ranks is then the largest of P / n such draws.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtri

from varimap.models.distributions.gev import EMMA_LEVEL, GEV, fit_gev
from varimap.models.noise.intervals import Kind
from varimap.models.noise.timeline import Timeline, delays
from varimap.models.noise.trace import Floats
from varimap.models.simulate.bulk_synchronous import random_offsets, simulate

BLOCK_SIZES = (512, 1024, 2048)
FAMILIES = ("normal", "lognormal", "exponential", "rayleigh", "pareto")
PROFILE_LENGTHS = 10.0 ** np.arange(-4, 2)
_BLOCKS, _RESAMPLES, _WINDOW, _DRAWS = 1000, 60, 5, 50_000


@dataclass(frozen=True)
class IntervalModel:
    kind: Kind
    block_size: int
    gev: GEV
    """Of the interval's length. Its scale is 0 if every block took the same time."""
    normality: float
    """The p-value of the bootstrap test, before smoothing; 0 if there was no proper fit to test."""
    smoothed: bool

    def length(self, ranks: int, *, exact: bool = False) -> float:
        """By EMMA or the exact mean. NaN below the block size, or where there is no finite mean."""
        if ranks < self.block_size or self.gev.shape >= 1:
            return math.nan
        blocks = ranks / self.block_size
        return max(self.kind.length, (self.gev.expected_max if exact else self.gev.emma)(blocks))


def block_maxima(line: Timeline, work: Floats, size: int, rng: np.random.Generator) -> Floats:
    """The lengths of successive intervals in one job of `size` ranks."""
    return simulate(line, np.tile(work, (_BLOCKS, 1)), random_offsets(line, size, rng))


def smoothed(maxima: Floats) -> Floats:
    """The running mean of five (section 4.2.3)."""
    return np.convolve(maxima, np.full(_WINDOW, 1 / _WINDOW), mode="valid")


def fitted(maxima: Floats) -> GEV:
    """Its scale is 0 if they are all alike."""
    if np.ptp(maxima) <= 1e-9 * maxima.max():
        return GEV(0.0, float(maxima.mean()), 0.0, converged=False)
    return fit_gev(maxima)


def normality(maxima: Floats, blocks: float, rng: np.random.Generator) -> float:
    """Shapiro and Wilk's p-value, for EMMA's extrapolations from bootstrap samples."""
    from scipy.stats import shapiro

    fit = fitted(maxima)
    if not fit.converged or fit.shape >= 1:
        return 0.0
    samples = rng.choice(maxima, (_RESAMPLES, len(maxima)))
    values = np.array([fitted(sample).emma(blocks) for sample in samples])
    return (
        float(shapiro((values - values.min()) / np.ptp(values)).pvalue) if np.ptp(values) else 0.0
    )


def fit_intervals(
    line: Timeline,
    kinds: Sequence[Kind],
    ranks: int,
    rng: np.random.Generator,
    sizes: Sequence[int] = BLOCK_SIZES,
    smooth_below: float | None = None,
) -> list[IntervalModel]:
    """Section 4.2.3: the first of `sizes` at which every extrapolation to `ranks` looks normal.

    Failing that, the last is used, and intervals up to the longest that fails are smoothed.
    """
    for size in sizes:
        samples, tests = [], []
        for kind in kinds:
            samples.append(block_maxima(line, kind.work, size, rng))
            tests.append(normality(samples[-1], ranks / size, rng))
            if tests[-1] < 0.05 and size != sizes[-1]:
                break
        if min(tests) >= 0.05:
            break
    if smooth_below is None:
        failing = (kind.length for kind, p in zip(kinds, tests, strict=True) if p < 0.05)
        smooth_below = math.nextafter(max(failing, default=0.0), math.inf)
    models = []
    for kind, sample, p in zip(kinds, samples, tests, strict=True):
        smooth = kind.length < smooth_below
        gev = fitted(smoothed(sample) if smooth else sample)
        models.append(IntervalModel(kind, size, gev, p, smooth))
    return models


class NoiseProfile:
    """Slowdowns at a few lengths, between which the hybrid model interpolates (section 4.5.3).

    Each block starts from fresh offsets, so that rare noise is met however short the interval is.
    """

    def __init__(self, line: Timeline, block_size: int, rng: np.random.Generator) -> None:
        self.line, self.block_size = line, block_size
        self._starts = np.sort(rng.random(block_size * _BLOCKS)) * line.span
        self._order = rng.permutation(len(self._starts)).reshape(_BLOCKS, -1)
        self._model = cache(self._fit)

    def _fit(self, length: float) -> IntervalModel:
        maxima = length + delays(self.line, self._starts, length)[self._order].max(axis=1)
        gev = fitted(smoothed(maxima))
        return IntervalModel(Kind(1, np.array([length])), self.block_size, gev, math.nan, True)

    def slowdown(self, length: float, ranks: int) -> float:
        """Its logarithm is interpolated in log length; past the ends, the nearest one stands."""
        place = float(
            np.interp(np.log(length), np.log(PROFILE_LENGTHS), range(len(PROFILE_LENGTHS)))
        )
        place = round(place, 6)
        below, above = (
            self._model(each).length(ranks) / each
            for each in PROFILE_LENGTHS[[math.floor(place), math.ceil(place)]].tolist()
        )
        return float(below * (above / below) ** (place % 1))


def assumed_families(
    line: Timeline, kind: Kind, ranks: Sequence[int], rng: np.random.Generator
) -> dict[str, Floats]:
    """EMMA's interval length if one rank's time followed each family (section 4.3.4).

    Each is fitted by maximum likelihood; the last three start at the shortest time.
    """
    starts = (np.arange(_DRAWS) + rng.random(_DRAWS)) * line.span / _DRAWS
    times = rng.choice(kind.work, _DRAWS) + delays(line, starts, kind.length)
    times = np.maximum(times, 1e-12)
    tail = -np.expm1(np.log(EMMA_LEVEL) / np.asarray(ranks))
    least, logs, z, y = times.min(), np.log(times), -ndtri(tail), -np.log(tail)
    lengths = (
        times.mean() + times.std() * z,
        np.exp(logs.mean() + logs.std() * z),
        least + (times.mean() - least) * y,
        least + np.sqrt(np.mean((times - least) ** 2) * y),
        least * np.exp((logs.mean() - logs.min()) * y),
    )
    return {n: np.maximum(each, kind.length) for n, each in zip(FAMILIES, lengths, strict=True)}
