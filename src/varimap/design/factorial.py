"""The full factorial design."""

import itertools
import math
from collections.abc import Iterator

from varimap.design.base import MOST_COMBINATIONS, Configuration, Design, Space
from varimap.errors import InputError


def check_size(size: int) -> None:
    if size > MOST_COMBINATIONS:
        raise InputError(
            f"the factors have {size:,} combinations, and the limit is {MOST_COMBINATIONS:,}; "
            "sample them with `latin_hypercube` or `sobol`"
        )


def grid(space: Space) -> Iterator[Configuration]:
    levels = {name: space.levels(name) for name in space.factors}
    check_size(math.prod(map(len, levels.values())))
    combinations = itertools.product(*levels.values())
    return filter(space.allows, (dict(zip(levels, row, strict=True)) for row in combinations))


class Factorial(Design):
    """Every combination of the factors' levels."""

    def choose(self, space: Space) -> Iterator[Configuration]:
        return grid(space)
