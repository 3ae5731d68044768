"""Fractional factorial designs, for any numbers of levels."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from varimap.design.base import Configuration, Design, Space
from varimap.design.factorial import grid
from varimap.errors import InputError
from varimap.study.fields import Count

Codes = NDArray[np.int64]
_MOST_COMPARISONS = 2e9
_SEARCH_EFFORT = 3e7


class Fractional(Design):
    """A balanced part of the full factorial, with factors confounded as little as can be."""

    fraction: float | None = Field(None, gt=0)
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
    starts = int(np.clip(_SEARCH_EFFORT / (size * max(codes.size, 20_000)), 1, 30))
    found = [_exchanged(codes, size, rng) for _ in range(starts)]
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


def _exchanged(codes: Codes, size: int, rng: np.random.Generator) -> list[int]:
    """Adds the row that agrees least with those chosen, then swaps rows while that helps."""
    order = rng.permutation(len(codes))
    codes = codes[order]
    scale = float((codes.max(axis=0) + 1).sum())

    def penalty(index: int) -> NDArray[np.float64]:
        share = _coincidences(codes, codes[index]) / scale
        cost = share * (1 + share * (0.5 + 0.1 * share))
        cost[index] += 1e3 + size  # a row is never taken twice
        return cost

    load, chosen = np.zeros(len(codes)), []
    for _ in range(size):
        chosen.append(int(load.round(8).argmin()))
        load += penalty(chosen[-1])
    for _ in range(6):
        before = set(chosen)
        for place, index in enumerate(chosen):
            load -= penalty(index)
            chosen[place] = int(load.round(8).argmin())
            load += penalty(chosen[place])
        if set(chosen) == before:
            break
    return [int(order[index]) for index in chosen]
