"""Designs that spread a given number of configurations evenly over the factors' ranges."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from varimap.design.base import MOST_CONFIGURATIONS, Configuration, Design, Space
from varimap.design.factorial import grid
from varimap.errors import InputError
from varimap.study.factors import FactorSpec, Interval, between
from varimap.study.units import Value, canonical

_MOST_DRAWS = 500_000


def value_at(factor: FactorSpec, share: float) -> Value:
    """The factor's value at `share` (0 to 1) of the way through its range or its levels."""
    values = factor.values
    if isinstance(values, Interval):
        return canonical(float(f"{between(*values, share, log=factor.log):.6g}"))
    if factor.log and isinstance(values, range):
        wanted = between(values.start, values[-1] + values.step, share, log=True)
        return values[min(int((wanted - values.start) // values.step), len(values) - 1)]
    return values[min(int(share * len(values)), len(values) - 1)]


class _SpaceFilling(Design):
    configurations: int = Field(ge=1, le=MOST_CONFIGURATIONS, strict=True)
    """How many configurations to measure."""

    def _points(self, dimensions: int, seed: int) -> Iterator[NDArray[np.float64]]:
        """Batches of points in the unit cube, without end."""
        raise NotImplementedError

    def choose(self, space: Space) -> list[Configuration]:
        # In the order of their names, so that reordering the study's lines changes nothing.
        names = sorted(space.factors)
        levels = [factor.values for factor in space.factors.values()]
        if not any(isinstance(values, Interval) for values in levels) and (
            math.prod(map(len, levels)) <= 50 * self.configurations
        ):
            everything = list(grid(space))
            if len(everything) <= self.configurations:
                return everything
        chosen: dict[Sequence[Value], Configuration] = {}
        drawn = 0
        for batch in self._points(len(names), space.seed):
            for point in batch.tolist():
                values = tuple(map(value_at, map(space.factors.__getitem__, names), point))
                if space.allows(configuration := dict(zip(names, values, strict=True))):
                    chosen[values] = configuration
                if len(chosen) == self.configurations:
                    return list(chosen.values())
            if (drawn := drawn + len(batch)) > _MOST_DRAWS + 20 * self.configurations:
                break
        raise InputError(
            f"only {len(chosen)} different configurations in {drawn:,} draws meet `where`; "
            "narrow the ranges, or ask for fewer"
        )


class LatinHypercube(_SpaceFilling):
    """Each factor's range is cut into equal strata, and each stratum is used once.

    Points that `where` excludes, or that coincide, are replaced from further hypercubes.
    """

    def _points(self, dimensions: int, seed: int) -> Iterator[NDArray[np.float64]]:
        from scipy.stats import qmc

        sampler = qmc.LatinHypercube(dimensions, rng=np.random.default_rng(seed))
        while True:
            yield sampler.random(self.configurations)


class Sobol(_SpaceFilling):
    """A scrambled Sobol sequence. Raising `configurations` keeps those already measured."""

    def _points(self, dimensions: int, seed: int) -> Iterator[NDArray[np.float64]]:
        from scipy.stats import qmc

        sampler = qmc.Sobol(dimensions, rng=np.random.default_rng(seed))
        while True:
            yield sampler.random(256)
