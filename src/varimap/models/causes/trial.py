"""Judges a remedy from pairs of runs: one without it and one with, in an order chosen by a coin.

If the remedy does nothing, the two of any pair could as well have been swapped. So the tests swap
them at random (Fisher's randomisation test), and assume nothing of skew, drift or slow spells.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np

from varimap.models.stats.groups import Floats

Verdict = Literal["confirmed", "refuted", "undecided", "not removed", "steadier anyway"]
RISK = 0.01
"""Of each look. `varimap why` takes three."""
_DRAWS = 4000
_STEADIER, _REMOVED = 0.8, 0.6


def verdict(
    outcome: Floats,
    trace: Floats | None,
    share: float,
    rng: np.random.Generator,
    *,
    may_provoke: bool = False,
) -> Verdict:
    """Each array has a row for a pair: without the remedy, then with it.

    `trace` measures the cause itself; None where the remedy surely removes it. `share` is what the
    cause was thought to explain. A remedy that `may_provoke` can bring the cause on in every run.
    """
    if may_provoke and trace is not None and _rose(trace, rng) and _rose(outcome, rng):
        return "confirmed"
    steadier = _is_steadier(outcome, _STEADIER, RISK, rng)
    if trace is not None and not _is_steadier(trace, _REMOVED, 0.05, rng):
        return "steadier anyway" if steadier else "not removed"
    if steadier:
        return "confirmed"
    drawn = outcome[rng.integers(len(outcome), size=(_DRAWS, len(outcome)))].std(axis=1)
    least = np.quantile(drawn[:, 1] / np.maximum(drawn[:, 0], 1e-300), RISK)
    return "refuted" if least > (1 + np.sqrt(max(1 - share, 0))) / 2 else "undecided"


def verdict_on_a_place(outcome: Floats, rng: np.random.Generator) -> Verdict:
    """Where the first half is always in the place, and the second never: it shifts every run."""
    return "confirmed" if _rose(outcome[:, ::-1], rng) else "undecided"


def _spreads(pairs: Floats) -> Floats:
    return np.asarray(np.abs(pairs - np.median(pairs, axis=-2, keepdims=True)).mean(axis=-2))


def _chance(
    pairs: Floats, statistic: Callable[[Floats], Floats], rng: np.random.Generator
) -> float:
    """That swaps would make the second half's statistic as far below the first's."""
    swapped = np.where(rng.random((_DRAWS, len(pairs), 1)) < 0.5, pairs, pairs[:, ::-1])
    gaps, gap = np.diff(statistic(swapped)), np.diff(statistic(pairs))
    return float((1 + (gaps <= gap).sum()) / (1 + _DRAWS))


def _is_steadier(pairs: Floats, ratio: float, risk: float, rng: np.random.Generator) -> bool:
    without, remedied = _spreads(pairs)
    # A remedy that only shifts every run explains none of their spread, so shifts are taken out.
    level = pairs - np.median(pairs, axis=0)
    return bool(remedied < ratio * without) and _chance(level, _spreads, rng) < risk


def _rose(pairs: Floats, rng: np.random.Generator) -> bool:
    enough = np.diff(pairs).mean() > 0.5 * pairs[:, 0].std()
    return bool(enough) and _chance(pairs, lambda each: -each.mean(axis=-2), rng) < RISK / 2
