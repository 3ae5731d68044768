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
POWERS = (1, None, 2 / 3, 3 / 4, 3 / 2)
CONSTANT, NONE = 0, -1


def column_of(feature: int, transform: int) -> int:
    return 1 + len(TRANSFORMS) * feature + transform


def term_of(column: int) -> tuple[int, int]:
    """The feature and the transform."""
    return divmod(column - 1, len(TRANSFORMS))


def transformed(features: Floats) -> Floats:
    """Every column, from samples x features. Not finite where a transform is undefined."""
    with np.errstate(all="ignore"):
        forms = [np.log(features) if power is None else features**power for power in POWERS]
    flat = np.stack(forms, axis=2).reshape(len(features), features.shape[1] * len(forms))
    return np.column_stack([np.ones(len(features)), flat])


@dataclass(frozen=True)
class Space:
    """A model takes one row from each slot."""

    slots: tuple[Models, ...]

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

    @property
    def size(self) -> int:
        return math.prod(map(len, self.slots))

    def smallest(self) -> "Space":
        """The part with the fewest features, in which the paper finds its local model."""
        counts = [(slot != NONE).sum(axis=1) for slot in self.slots]
        slots = (slot[n == n.min()] for slot, n in zip(self.slots, counts, strict=True))
        return replace(self, slots=tuple(slots))

    def models(self) -> Models:
        """Every model, in an order in which neighbours begin alike."""
        width = sum(slot.shape[1] for slot in self.slots)
        models, earlier, first = np.empty((self.size, width), np.int32), 1, 0
        for slot in self.slots:
            end = first + slot.shape[1]
            models.reshape(earlier, len(slot), -1, width)[..., first:end] = slot[:, None]
            earlier, first = earlier * len(slot), end
        return models


def _padded(rows: Sequence[Sequence[int]]) -> Models:
    width = max(1, *map(len, rows))
    return np.array([[*row, *[NONE] * (width - len(row))] for row in rows], dtype=np.int32)
