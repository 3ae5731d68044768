"""The configurations that an adaptive design chooses among, and their form as numbers."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from varimap.design.base import Configuration, Space
from varimap.design.factorial import grid
from varimap.design.space_filling import value_at
from varimap.errors import InputError
from varimap.models.maps.scales import Floats, LogCube, UnitCube
from varimap.study.factors import FactorSpec, Interval, is_number, level
from varimap.study.templates import as_text

MOST_CANDIDATES = 4096
_MOST_LISTED, _MOST_OF_A_GRID = 50_000, 16_384
_MOST_DRAWS = 2**17


class Candidates:
    """Every configuration that the space allows or, if they are many, an even sample of them."""

    def __init__(self, space: Space) -> None:
        self.space = space
        # In the order of their names, so that reordering the study's lines changes nothing.
        factors = dict(sorted(space.factors.items()))
        self.configurations = _sample(Space(factors, space.allows, space.seed, space.folder))
        if not self.configurations:
            raise InputError("no configuration meets `where`, so the design is empty")
        self.numeric = [name for name, factor in factors.items() if _is_numeric(factor)]
        self.categorical = [name for name in factors if name not in self.numeric]

    def holds(self, configuration: Configuration) -> bool:
        """Whether the space has it, be it a candidate or not."""
        factors = self.space.factors
        return (
            configuration.keys() == factors.keys()
            and all(_has(factors[name], value) for name, value in configuration.items())
            and self.space.allows(configuration)
        )

    def encoded(self, configurations: Sequence[Mapping[Any, Any]]) -> Floats:
        """The numeric factors' values, then codes for the categorical ones."""
        columns = [[each[name] for each in configurations] for name in self.numeric]
        for name in self.categorical:
            texts = [_text(each[name]) for each in configurations]
            known = {_text(each[name]) for each in self.configurations}
            order = [*sorted(known), *sorted(set(texts) - known)]
            codes = {text: code for code, text in enumerate(order)}
            columns.append([codes[text] for text in texts])
        return np.array(columns, dtype=float).T

    def in_unit_cube(self, X: Floats) -> Floats:
        """`encoded` rows on log scales, but for an interval that starts at zero or below."""
        points = X.copy()
        for column, name in enumerate(self.numeric):
            values, x = self.space.factors[name].values, X[:, [column]]
            scale = UnitCube if isinstance(values, Interval) and values.low <= 0 else LogCube
            points[:, [column]] = scale(x)(x)
        return points


def _text(value: Any) -> str:
    return as_text(level(value) if is_number(value) else value)


def _is_numeric(factor: FactorSpec) -> bool:
    values = factor.values
    numbers = isinstance(values, Interval | range) or all(map(is_number, values))
    return numbers and not factor.categorical


def _has(factor: FactorSpec, value: Any) -> bool:
    values = factor.values
    if isinstance(values, Interval):
        return is_number(value) and values.low <= value <= values.high
    return (isinstance(value, int) or not isinstance(values, range)) and value in values


def _sample(space: Space) -> list[Configuration]:
    factors = space.factors
    sizes = [
        math.inf if isinstance(f.values, Interval) else len(f.values) for f in factors.values()
    ]
    if math.prod(sizes) <= _MOST_LISTED:
        everything = list(grid(space))
        if len(everything) <= _MOST_OF_A_GRID:
            return everything
        draw = random.Random(space.seed).random
        return sorted(everything, key=lambda _: draw())[:_MOST_OF_A_GRID]
    from scipy.stats import qmc

    sampler = qmc.Sobol(len(factors), rng=np.random.default_rng(space.seed))
    found: dict[tuple[Any, ...], Configuration] = {}
    while len(found) < MOST_CANDIDATES and sampler.num_generated < _MOST_DRAWS:
        for point in sampler.random(MOST_CANDIDATES).tolist():
            values = tuple(map(value_at, factors.values(), point))
            configuration = dict(zip(factors, values, strict=True))
            # Rounding can carry a value just past the end of its interval.
            if all(map(_has, factors.values(), values)) and space.allows(configuration):
                found[values] = configuration
    return list(found.values())[:MOST_CANDIDATES]
