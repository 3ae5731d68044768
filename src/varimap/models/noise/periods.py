"""The periodic parts of a trace, such as the timer tick or a daemon.

One source makes detours of like length. So within each class of lengths, this looks for a lag at
which many detours have a successor, takes those detours out, and looks again.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from varimap.models.noise.trace import Floats, Trace

_FEWEST, _NEIGHBOURS, _SEARCHED = 5, 6, 5000
_STRICT, _LOOSE, _FEWEST_LOOSE = 0.01, 0.25, 12
_HIGHEST_HARMONIC, _LEAST_SHARE = 16, 0.1


@dataclass(frozen=True)
class Period:
    period: float
    duration: float
    """The mean time taken from the core, by a detour or a burst of them."""
    count: int
    share: float
    """Of all the time that noise takes."""


def periodic_parts(trace: Trace) -> list[Period]:
    """The largest share first."""
    if len(trace) < _FEWEST:
        return []
    starts, durations = _bursts(trace)
    octave = np.floor(np.log2(np.maximum(durations, 1e-12))).astype(int)
    classes = [(octave == low) | (octave == low + 1) for low in np.unique(octave)]
    left, found = np.ones(len(starts), dtype=bool), dict[float, list[Floats]]()
    for members in sorted(classes, key=lambda members: -durations[members].sum()):
        while len(rows := np.flatnonzero(members & left)) >= _FEWEST:
            if (beat := _beat(starts[rows], trace.span)) is None:
                break
            period, in_step = beat
            period = next((p for p in found if abs(p - period) < 2 * _STRICT * p), period)
            found.setdefault(period, []).append(durations[rows[in_step]])
            left[rows[in_step]] = False
    parts = [
        Period(period, float(d.mean()), len(d), float(d.sum() / durations.sum()))
        for period, d in ((period, np.concatenate(each)) for period, each in found.items())
    ]
    return sorted(parts, key=lambda part: -part.share)


def harmonic_with(interval: float, parts: list[Period]) -> Period | None:
    """A sizeable part whose period is a small whole multiple of `interval`, or the reverse."""
    for part in parts:
        ratio = max(interval / part.period, part.period / interval)
        whole = round(ratio) <= _HIGHEST_HARMONIC and abs(ratio - round(ratio)) <= 0.01 * ratio
        if whole and part.share >= _LEAST_SHARE:
            return part
    return None


def _bursts(trace: Trace) -> tuple[Floats, Floats]:
    """Detours count as one where the gap between them is short beside the one before."""
    apart = trace.starts[1:] - trace.ends[:-1] > trace.durations[:-1] / 10
    first = np.flatnonzero(np.r_[True, apart])
    return trace.starts[first], np.add.reduceat(trace.durations, first)


def _beat(starts: Floats, span: float) -> tuple[float, NDArray[np.bool_]] | None:
    """A period that fills much of the span, and the detours that keep to it."""
    gaps = np.diff(starts)
    usual = float(np.median(gaps))
    regular = np.abs(gaps - usual) <= _LOOSE * usual
    if regular.sum() >= _FEWEST_LOOSE and regular.mean() > 0.9 and gaps[regular].sum() > span / 2:
        return float(gaps[regular].mean()), np.ones(len(starts), dtype=bool)
    some = starts[:_SEARCHED]
    lags = np.sort(np.concatenate([some[k:] - some[:-k] for k in range(1, _NEIGHBOURS + 1)]))
    support = np.searchsorted(lags, lags * (1 + 2 * _STRICT)) - np.arange(len(lags))
    # A lag within bursts is common too, but such pairs fill little of the time.
    support[support * lags < 0.25 * (some[-1] - some[0])] = 0
    # A period's multiples are as well supported as itself, so the shortest is taken.
    first = int(np.argmax(support >= 0.7 * support.max()))
    if support[first] < _FEWEST - 1:
        return None
    period = float(np.median(lags[first : np.searchsorted(lags, lags[first] * (1 + 4 * _STRICT))]))
    successor = np.minimum(
        np.searchsorted(starts, starts + period * (1 - _STRICT)), len(starts) - 1
    )
    followed = np.abs(starts[successor] - starts - period) <= _STRICT * period
    pairs = int(followed.sum())
    by_chance = len(starts) * 2 * _STRICT * period * len(starts) / span
    if pairs < max(_FEWEST - 1, 0.25 * span / period, 3 * by_chance + 4 * by_chance**0.5 + 2):
        return None
    period = float(np.median((starts[successor] - starts)[followed]))
    followed[successor[followed]] = True
    return period, followed
