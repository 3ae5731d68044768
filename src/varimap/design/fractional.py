"""Fractional factorial designs, for any numbers of levels."""

import itertools
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from varimap.design.base import Configuration, Design, Space
from varimap.design.factorial import grid
from varimap.errors import InputError
from varimap.study.fields import OR_PERCENT, Count

Codes = NDArray[np.int64]
_MOST_COMPARISONS = 2e9
_SEARCH_EFFORT = 3e7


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
        full = list(grid(space))
        varied = [name for name in space.factors if len(space.levels(name)) > 1]
        share = min(self.fraction or 2, 1 / (self.fraction or 2))
        size = self.configurations or max(1, round(len(full) * share))
        if size >= len(full):
            return full
        places = {name: {v: n for n, v in enumerate(space.levels(name))} for name in varied}
        codes = np.array([[places[name][row[name]] for name in varied] for row in full])
        if size < (needed := max(len(np.unique(column)) for column in codes.T)):
            raise InputError(f"{size} configurations cannot cover a factor with {needed} levels")
        return [full[index] for index in sorted(fraction(codes, size, space.seed))]


def fraction(codes: Codes, size: int, seed: int) -> list[int]:
    """The rows of `codes` that make the design of least aberration that was found.

    Aberration is measured by the power moments of the rows' coincidences (Xu, Statistica Sinica
    13, 2003), whose first t are least exactly when the design is an orthogonal array of strength
    t. It is defined for any set of rows, so for mixed levels and under constraints too.
    """
    regular = _regular(codes, size)
    if size * codes.size > _MOST_COMPARISONS:
        if regular:
            return regular
        raise InputError("the grid is too large to balance so; use `latin_hypercube` or `sobol`")
    rng = np.random.default_rng(seed)
    shakes = int(min(_SEARCH_EFFORT / (size * max(codes.size, 5000)), 300))
    found = [_exchanged(codes, size, shakes, rng)]
    if len(regular) == size:
        found.insert(0, regular)
    return min(found, key=lambda rows: _moments(codes, rows))


def _regular(codes: Codes, size: int) -> list[int]:
    """The library's classical design, where it has one of about this size."""
    import pydoe

    levels, reduction = codes.max(axis=0) + 1, round(len(codes) / size)
    try:
        if set(levels) == {2} and reduction > 2 and reduction.bit_count() == 1:
            generators = pydoe.fracfact_opt(len(levels), reduction.bit_length() - 1, 20)[0]
            design = pydoe.fracfact(generators) > 0
        else:
            design = pydoe.gsd(levels.tolist(), reduction)
    except (ValueError, IndexError):
        return []
    wanted = set(map(tuple, np.asarray(design, dtype=int).tolist()))
    return [index for index, row in enumerate(codes.tolist()) if tuple(row) in wanted]


def _coincidences(codes: Codes, row: Codes) -> NDArray[np.float64]:
    """How far each row agrees with `row`. Agreeing on a rare level counts for more."""
    weights = codes.max(axis=0) + 1.0
    return np.asarray((codes == row) @ weights, dtype=np.float64)


def _moments(codes: Codes, rows: list[int]) -> tuple[float, ...]:
    design = codes[rows]
    powers = np.arange(1, 6)[:, None]
    return tuple(np.sum([(_coincidences(design, row) ** powers).sum(axis=1) for row in design], 0))


def _exchanged(codes: Codes, size: int, shakes: int, rng: np.random.Generator) -> list[int]:
    """Takes rows that agree least with the others, and redraws some to leave a local optimum."""
    scale = float((codes.max(axis=0) + 1).sum())

    def penalty(index: int) -> NDArray[np.float64]:
        share = _coincidences(codes, codes[index]) / scale
        cost = share**2 * (1 + 0.1 * share)
        cost[index] += 1e3 + size  # a row is never taken twice
        return cost

    def settled(chosen: list[int]) -> list[int]:
        load = np.zeros(len(codes))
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
    least = _moments(codes, best)
    for _ in range(shakes):
        if _is_orthogonal(codes[best]):
            break
        kept = rng.choice(best, rng.integers(size), replace=False).tolist()
        trial = settled(list({*kept, int(rng.integers(len(codes)))}))
        if (moments := _moments(codes, trial)) <= least:
            best, least = trial, moments
    return best


def _is_orthogonal(design: Codes) -> bool:
    """Whether every two factors meet at each pair of levels equally often."""
    for first, second in itertools.combinations(design.T, 2):
        counts = np.bincount(first * (second.max() + 1) + second)
        if counts.min() < counts.max() or len(counts) < (first.max() + 1) * (second.max() + 1):
            return False
    return True
