"""The models to choose among. A model is a set of columns: transformed features and a constant."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Models = NDArray[np.int32]
"""A row of column numbers for each model, padded with `NONE` anywhere."""

TRANSFORMS = ("1", "log", "2/3", "3/4", "3/2")
_POWERS = (1, None, 2 / 3, 3 / 4, 3 / 2)
CONSTANT, NONE = 0, -1
_NO_COLUMN = 2**31 - 1


def column_of(feature: int, transform: int) -> int:
    return 1 + len(TRANSFORMS) * feature + transform


def term_of(column: int) -> tuple[int, int]:
    """The feature and the transform."""
    return divmod(column - 1, len(TRANSFORMS))


def transformed(features: Floats) -> Floats:
    """Every column, from samples x features. Not finite where a transform is undefined."""
    with np.errstate(all="ignore"):
        forms = [np.log(features) if power is None else features**power for power in _POWERS]
    flat = np.stack(forms, axis=2).reshape(len(features), features.shape[1] * len(forms))
    return np.column_stack([np.ones(len(features)), flat])


@dataclass(frozen=True)
class Space:
    """A model takes one row from each slot."""

    slots: tuple[Models, ...]
    costs: bool = False
    """Whether terms are costs that add up: none may be negative, and each must earn its place."""
    dear_from: int = _NO_COLUMN
    """A cost from this column on is dear: there are so many that one may fit by luck."""

    @classmethod
    def of_alternatives(
        cls, stages: Sequence[Sequence[Sequence[int]]], usable: NDArray[np.bool_]
    ) -> "Space":
        """One of each stage's sets of features, each feature in any of its `usable` columns."""

        def forms(feature: int) -> list[int]:
            columns = (column_of(feature, t) for t in range(len(TRANSFORMS)))
            return [column for column in columns if usable[column]] or [NONE]

        slots = [
            _padded([row for each in stage for row in itertools.product(*map(forms, each))])
            for stage in stages
        ]
        return cls((_padded([[CONSTANT]]), *slots))

    @classmethod
    def of_costs(
        cls, usable: NDArray[np.bool_], most_terms: int, dear_from: int = _NO_COLUMN
    ) -> "Space":
        """Up to `most_terms` of the `usable` columns, with or without the constant."""
        any_one = _padded([[], *([c] for c in np.flatnonzero(usable).tolist() if c != CONSTANT)])
        return cls((_padded([[CONSTANT], []]), *[any_one] * most_terms), True, dear_from)

    @property
    def combinations(self) -> int:
        return math.prod(map(len, self.slots))

    @property
    def size(self) -> int:
        """How many models there are. The order of costs makes no difference."""
        if not self.costs:
            return self.combinations
        columns = len(self.slots[-1]) - 1
        return 2 * sum(math.comb(columns, terms) for terms in range(len(self.slots))) - 1

    def smallest(self) -> "Space":
        """The part with the fewest features, in which the paper finds its local model."""
        if self.costs:
            return replace(self, slots=self.slots[:2])
        counts = [(slot != NONE).sum(axis=1) for slot in self.slots]
        slots = (slot[n == n.min()] for slot, n in zip(self.slots, counts, strict=True))
        return replace(self, slots=tuple(slots))

    def without_and_with_dear(self) -> list["Space"]:
        if not self.costs or self.slots[-1].max() < self.dear_from:
            return [self]
        cheap = self.slots[-1][self.slots[-1][:, 0] < self.dear_from]
        return [replace(self, slots=(self.slots[0], *[cheap] * (len(self.slots) - 1))), self]

    def models(self) -> Models:
        """Every model, in an order in which neighbours begin alike."""
        width = sum(slot.shape[1] for slot in self.slots)
        models, earlier, first = np.empty((self.combinations, width), np.int32), 1, 0
        for slot in self.slots:
            end = first + slot.shape[1]
            models.reshape(earlier, len(slot), -1, width)[..., first:end] = slot[:, None]
            earlier, first = earlier * len(slot), end
        return models


def _padded(rows: Sequence[Sequence[int]]) -> Models:
    width = max(1, *map(len, rows))
    return np.array([[*row, *[NONE] * (width - len(row))] for row in rows], dtype=np.int32)
