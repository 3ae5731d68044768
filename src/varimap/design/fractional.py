"""Fractional factorial designs, for any numbers of levels."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from varimap.design.base import MOST_CONFIGURATIONS, Configuration, Design, Space
from varimap.design.factorial import check_size, grid
from varimap.design.regular_fractions import (
    MOST_CLASSICAL_FACTORS,
    Codes,
    classical,
    in_subset,
    two_level,
)
from varimap.errors import InputError
from varimap.study.fields import OR_PERCENT, Count

_MOST_COMPARISONS = 2e9
_SEARCH_EFFORT = 3e7
_SAMPLE_COMPARISONS = 1e8


class Fractional(Design):
    """A balanced part of the full factorial, with factors confounded as little as can be."""

    fraction: Annotated[float, Field(gt=0), OR_PERCENT] | None = None
    """The share to keep, such as 0.25; above 1 it divides, so 4 is the same. Default: half."""
    configurations: Count | None = None
    """How many to keep, in place of `fraction`."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.fraction and self.configurations:
            raise InputError("give either `fraction` or `configurations`")
        return self

    def choose(self, space: Space) -> list[Configuration]:
        levels = {name: space.levels(name) for name in space.factors}
        varied = [name for name in levels if len(levels[name]) > 1]
        if (codes := self._codes(space, varied)) is None:
            return list(grid(space))
        first = {name: values[0] for name, values in levels.items()}
        return [
            first | {name: levels[name][code] for name, code in zip(varied, row, strict=True)}
            for row in codes.tolist()
        ]

    def _size(self, allowed: int) -> int:
        share = min(self.fraction or 2, 1 / (self.fraction or 2))
        size = min(allowed, self.configurations or max(1, round(allowed * share)))
        if size > MOST_CONFIGURATIONS:
            raise InputError(
                f"it has {size:,} configurations, and the limit is {MOST_CONFIGURATIONS:,}; "
                "say how many to keep with `configurations`"
            )
        return size

    def _codes(self, space: Space, varied: list[str]) -> Codes | None:
        """The place of each level in each chosen row, or None if every row is chosen."""
        sizes = [len(space.levels(name)) for name in varied]
        constrained = [n for n in varied if space.constrained is None or n in space.constrained]
        total = math.prod(sizes)
        if set(sizes) == {2} and len(sizes) > MOST_CLASSICAL_FACTORS and not constrained:
            size = self._size(total)
            is_large = size * total * len(sizes) > _MOST_COMPARISONS
            if is_large and _allowed(space, [], []).all():
                design = two_level(len(sizes), size)
                if design is not None:
                    return design[np.lexsort(design.T[::-1])]
        check_size(total)
        rows = _Rows(sizes, np.flatnonzero(_allowed(space, varied, constrained)))
        if (size := self._size(len(rows.places))) == len(rows.places):
            return None
        if size < (needed := max(map(len, rows.used))):
            raise InputError(f"{size} configurations cannot cover a factor with {needed} levels")
        return rows.codes(sorted(_fraction(rows, size, space.seed)))


def _allowed(space: Space, varied: list[str], constrained: list[str]) -> NDArray[np.bool_]:
    """The grid, with an axis for each varied factor. Only the `constrained` ones are tried."""
    first = {name: space.levels(name)[0] for name in space.factors}
    answers = [
        space.allows(first | dict(zip(constrained, row, strict=True)))
        for row in itertools.product(*map(space.levels, constrained))
    ]
    sizes = {name: len(space.levels(name)) for name in varied}
    shape = [size if name in constrained else 1 for name, size in sizes.items()]
    return np.broadcast_to(np.reshape(answers, shape), list(sizes.values()))


@dataclass
class _Rows:
    """Rows of a grid, by their places in it. Millions of them are never written out."""

    sizes: list[int]
    places: NDArray[np.intp]

    def codes(self, chosen: list[int]) -> Codes:
        return np.stack(np.unravel_index(self.places[chosen], self.sizes), axis=1)

    @cached_property
    def used(self) -> list[NDArray[np.intp]]:
        """The levels of each factor that some row has."""
        held = np.zeros(math.prod(self.sizes), dtype=bool)
        held[self.places] = True
        used = []
        for size in self.sizes:
            by_level = held.reshape(size, -1)
            used.append(np.flatnonzero(by_level.any(axis=1)))
            held = np.asarray(by_level.any(axis=0))
        return used

    @cached_property
    def weights(self) -> list[int]:
        return [int(levels[-1]) + 1 for levels in self.used]

    @cached_property
    def _halves(self) -> list[tuple[Codes, NDArray[np.intp]]]:
        """Each row as two short ones, of which there are few: their codes, and which it has."""
        cut = len(self.sizes) // 2
        halves = (self.sizes[:cut], self.sizes[cut:])
        which = np.divmod(self.places, math.prod(halves[1]))
        return [
            (np.indices(sizes).reshape(len(sizes), math.prod(sizes)).T, own)
            for sizes, own in zip(halves, which, strict=True)
        ]

    def coincidences(self, index: int) -> NDArray[np.intp]:
        """How far each row agrees with one of them, as in `_coincidences`."""
        (left, on_left), (right, on_right) = self._halves
        weights = np.array(self.weights)
        first = (left == left[on_left[index]]) @ weights[: left.shape[1]]
        second = (right == right[on_right[index]]) @ weights[left.shape[1] :]
        if len(self.places) == len(left) * len(right):
            return np.asarray(np.add.outer(first, second)).ravel()
        return np.asarray(first[on_left] + second[on_right])


def _fraction(rows: _Rows, size: int, seed: int) -> list[int]:
    """The rows that make the design of least aberration that was found.

    Aberration is measured by the power moments of the rows' coincidences (Xu, Statistica Sinica
    13, 2003), whose first t are least exactly when the design is an orthogonal array of strength
    t. It is defined for any set of rows, so for mixed levels and under constraints too.
    """
    regular = _regular(rows, size)
    rng = np.random.default_rng(seed)
    cells = len(rows.places) * len(rows.sizes)
    if size * cells > _MOST_COMPARISONS:
        return regular or _from_a_sample(rows, size, rng)
    shakes = int(min(_SEARCH_EFFORT / (size * max(cells, 5000)), 300))
    found = [_exchanged(rows, size, shakes, rng)]
    if len(regular) == size:
        found.insert(0, regular)
    return min(found, key=lambda chosen: _moments(rows.codes(chosen)))


def _from_a_sample(rows: _Rows, size: int, rng: np.random.Generator) -> list[int]:
    count = min(int(_SAMPLE_COMPARISONS / size), len(rows.places), 500_000)
    if count < 10 * size:
        raise InputError("the grid is too large to balance so; use `latin_hypercube` or `sobol`")
    sample = np.sort(rng.choice(len(rows.places), count, replace=False))
    chosen = _exchanged(replace(rows, places=rows.places[sample]), size, 0, rng)
    return [int(index) for index in sample[chosen]]


def _regular(rows: _Rows, size: int) -> list[int]:
    """The classical design, where there is one of about this size."""
    levels, reduction = rows.weights, round(len(rows.places) / size)
    wanted = np.zeros(rows.sizes, dtype=bool)
    if set(levels) == {2} and reduction > 2 and reduction.bit_count() == 1:
        design = classical(len(levels), len(levels) - reduction.bit_length() + 1)
        if design is not None:
            wanted[tuple(design.T)] = True
    elif (subset := in_subset(levels, reduction)) is not None:
        wanted[tuple(map(slice, levels))] = subset.reshape(levels)
    return [int(index) for index in np.flatnonzero(wanted.ravel()[rows.places])]


def _coincidences(codes: Codes, row: Codes) -> NDArray[np.float64]:
    """How far each row agrees with `row`. Agreeing on a rare level counts for more."""
    weights = codes.max(axis=0) + 1.0
    return np.asarray((codes == row) @ weights, dtype=np.float64)


def _moments(design: Codes) -> tuple[float, ...]:
    powers = np.arange(1, 6)[:, None]
    return tuple(np.sum([(_coincidences(design, row) ** powers).sum(axis=1) for row in design], 0))


def _exchanged(rows: _Rows, size: int, shakes: int, rng: np.random.Generator) -> list[int]:
    """Takes rows that agree least with the others, and redraws some to leave a local optimum."""
    shares = np.arange(sum(rows.weights) + 1) / sum(rows.weights)
    costs = shares**2 * (1 + 0.1 * shares)

    def penalty(index: int) -> NDArray[np.float64]:
        cost = costs[rows.coincidences(index)]
        cost[index] += 1e3 + size  # a row is never taken twice
        return cost

    def settled(chosen: list[int]) -> list[int]:
        load = np.zeros(len(rows.places))
        for index in chosen:
            load += penalty(index)
        # Fills the design up, then replaces each row in turn.
        for _ in range(3 * size - len(chosen)):
            if len(chosen) == size:
                load -= penalty(chosen.pop(0))
            chosen.append(int(rng.choice(np.flatnonzero(load <= load.min() + 1e-7))))
            load += penalty(chosen[-1])
        return chosen

    best = settled([])
    least = _moments(rows.codes(best))
    for _ in range(shakes):
        if _is_orthogonal(rows.codes(best)):
            break
        kept = rng.choice(best, rng.integers(size), replace=False).tolist()
        trial = settled(list({*kept, int(rng.integers(len(rows.places)))}))
        if (moments := _moments(rows.codes(trial))) <= least:
            best, least = trial, moments
    return best


def _is_orthogonal(design: Codes) -> bool:
    """Whether every two factors meet at each pair of levels equally often."""
    for first, second in itertools.combinations(design.T, 2):
        counts = np.bincount(first * (second.max() + 1) + second)
        if counts.min() < counts.max() or len(counts) < (first.max() + 1) * (second.max() + 1):
            return False
    return True
