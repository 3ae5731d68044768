"""Times of the week or day at which runs differ from the other runs of the same week or day.

Each week (or day) gives one difference, so runs that move together count once, and a level that
drifts or steps cancels. Student's test is on differences of ranks, which wild runs cannot move far.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from varimap.models.days.bad import Marks
from varimap.models.stats.groups import Floats, Ints, ratio

FEWEST_REPEATS = 6
_MOST_PATTERNS = 3


class Gap(NamedTuple):
    """The mean difference from the other times, with its 95% interval."""

    size: float
    lower: float
    upper: float
    repeats: int


class Pattern(NamedTuple):
    inside: Marks
    """By slot: a weekday, or an hour."""
    against: Marks
    gap: Gap


class Slots:
    """Values summed by cycle (a week or a day) and by slot within it."""

    def __init__(self, cycle: Ints, slot: Ints, size: int, values: Floats, ranks: Floats) -> None:
        cycles, cycle = np.unique(cycle, return_inverse=True)
        cell = cycle * size + slot
        self._counts, self._values, self._ranks = (
            np.bincount(cell, each, len(cycles) * size).reshape(-1, size).astype(float)
            for each in (np.ones(len(slot)), values, ranks)
        )
        self.used: Marks = np.asarray(self._counts.any(axis=0))

    def gap(self, inside: Marks, against: Marks) -> Gap:
        mean, error, count = (each[0] for each in self._gaps(self._values, inside[None], against))
        reach = special.stdtrit(count - 1, 0.975) * error
        return Gap(float(mean), float(mean - reach), float(mean + reach), int(count))

    def can_test(self, candidates: Marks) -> bool:
        return bool((self._gaps(self._ranks, candidates, self.used)[2] >= FEWEST_REPEATS).any())

    def patterns(
        self, candidates: Marks, risk: float, least: float, *, only_higher: bool = False
    ) -> list[Pattern]:
        """The surest of `candidates`; then the surest among the slots that are left, and so on."""
        found: list[Pattern] = []
        left = self.used
        while len(found) < _MOST_PATTERNS:
            sets = np.unique(candidates & left, axis=0)
            # Of a set and its complement, the smaller is the one to name.
            sets = sets[2 * sets.sum(axis=1) <= left.sum()]
            mean, error, count = self._gaps(self._ranks, sets, left)
            tested = count >= FEWEST_REPEATS
            t = (mean if only_higher else np.abs(mean)) / np.maximum(error, 1e-9)
            chances = np.where(tested, 2 * special.stdtr(count - 1, -t), 1)
            if not tested.any() or chances.min() > risk / tested.sum():
                break
            # Ranks say what is sure. Of that, the set that explains most has the right edges.
            sizes = self._gaps(self._values, sets, left)[0]
            share = sets @ self._counts.sum(axis=0) / self._counts[:, left].sum()
            explained = np.where(chances <= risk / tested.sum(), sizes**2 * share * (1 - share), -1)
            inside = sets[explained.argmax()]
            gap = self.gap(inside, left)
            if gap.lower * gap.upper <= 0 or abs(gap.size) < least:
                break
            found.append(Pattern(inside, left, gap))
            left = left & ~inside
        # Each is finally set against the slots that are in no pattern.
        final = [(each.inside, each.inside | left) for each in found]
        found = [Pattern(*pair, self.gap(*pair)) for pair in final]
        return [each for each in found if each.gap.lower * each.gap.upper > 0]

    def _gaps(self, sums: Floats, sets: Marks, against: Marks) -> tuple[Floats, Floats, Ints]:
        """For each set: the mean over cycles of its difference, its error, and how many cycles."""
        inside, outside = (
            ratio(sums @ each.T, self._counts @ each.T) for each in (sets, against & ~sets)
        )
        known = np.isfinite(gaps := inside - outside)
        count = known.sum(axis=0)
        mean = ratio(np.where(known, gaps, 0).sum(axis=0), count)
        centred = np.where(known, gaps - mean, 0)
        squares = (centred**2).sum(axis=0)
        # Neighbouring cycles may still resemble each other.
        alike = np.clip(ratio((centred[1:] * centred[:-1]).sum(axis=0), squares), 0, 0.8)
        variance = ratio(squares, count * (count - 1)) * np.nan_to_num((1 + alike) / (1 - alike))
        return mean, np.sqrt(variance), count


def windows(size: int, widths: Sequence[int]) -> Marks:
    """Every run of neighbouring slots of those widths, around the clock."""
    ahead = (np.arange(size) - np.arange(size)[:, None]) % size
    return np.concatenate([ahead < width for width in widths])
