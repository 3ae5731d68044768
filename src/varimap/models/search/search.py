"""Choosing a model by cross-validation, and errors that the choice never saw."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from varimap.models.search.space import CONSTANT, NONE, Floats, Models, Space, column_of, term_of

Loss = Literal["relative", "squared"]
FOLDS = 10
MOST_ENUMERATED = 1_000_000
_MOST_IN_A_STEP = 40_000
_TIE = 1e-13


@dataclass(frozen=True)
class Model:
    columns: list[int]
    coefficients: list[float]
    floor: float
    """What it predicts where its formula gives zero or less."""

    def formula(self, columns: Floats) -> Floats:
        return np.asarray(columns[:, self.columns] @ np.array(self.coefficients))

    def predict(self, columns: Floats) -> Floats:
        values = self.formula(columns)
        return np.where(values <= 0, self.floor, values)


def is_enumerated(space: Space) -> bool:
    return space.size <= MOST_ENUMERATED


class Search:
    """A space of models on samples with y > 0. A `relative` loss weights each by 1 / y^2."""

    def __init__(self, space: Space, columns: Floats, y: Floats, loss: Loss, seed: int) -> None:
        from varimap.models.search.scoring import Folds  # only a search needs Numba, not a `Model`

        self.space, self.columns, self.y = space, columns, y
        weights = (y.min() / y) ** 2 if loss == "relative" else np.ones(len(y))
        fold = np.random.default_rng(seed).permutation(len(y)) % FOLDS
        self.folds = Folds(columns, y, weights, fold)
        self._all = space.models() if is_enumerated(space) else None

    def three_models(self, without: int | None = None) -> dict[str, Model]:
        """As in the paper's Table 7, chosen and fitted with no sight of the fold `without`.

        `local` is the best with the fewest features; `original` is `best` with no transforms.
        """
        best = self._choose(self.space, without)
        plain = [c if c in (CONSTANT, NONE) else column_of(term_of(c)[0], 0) for c in best.tolist()]
        chosen = {
            "best": best,
            "local": self._choose(self.space.smallest(), without),
            "original": np.array(plain, dtype=np.int32),
        }
        return {name: self._fitted(model, without) for name, model in chosen.items()}

    def best(self) -> Model:
        return self._fitted(self._choose(self.space, None), None)

    def nested_predictions(self) -> dict[str, Floats]:
        """Each sample as predicted by a whole search that was made without its fold."""
        predictions: dict[str, Floats] = {}
        for fold in range(len(self.folds.grams)):
            rows = self.folds.fold == fold
            for name, model in self.three_models(fold).items():
                answers = predictions.setdefault(name, np.empty(len(self.y)))
                answers[rows] = model.predict(self.columns[rows])
        return predictions

    def _fitted(self, model: Models, without: int | None) -> Model:
        columns, coefficients = self.folds.fit(model, without=without)
        least = float(self.y[self.folds.fold != without].min())
        return Model(columns, coefficients.tolist(), least)

    def _choose(self, space: Space, without: int | None) -> Models:
        if space is self.space and self._all is not None:
            return self._best_of(self._all, without)[0]
        if is_enumerated(space):
            return self._best_of(space.models(), without)[0]
        return self._climb(space, without)

    def _best_of(self, models: Models, without: int | None) -> tuple[Models, float]:
        """Of models that score alike, the first with the fewest terms."""
        scores = self.folds.scores(models, without=without) + _TIE
        terms = (models != NONE).sum(axis=1)
        near = np.flatnonzero(scores <= scores.min() * (1 + 1e-9) + _TIE)
        index = near[terms[near].argmin()]
        return models[index], float(scores[index])

    def _climb(self, space: Space, without: int | None) -> Models:
        """Steepest descent: change one slot, or where that no longer helps, two."""
        edges = np.cumsum([slot.shape[1] for slot in space.slots])[:-1]
        model, score = np.concatenate([slot[0] for slot in space.slots]), np.inf
        indices = range(len(space.slots))
        singles = [(index,) for index in indices]
        pairs = [
            (i, j)
            for i, j in itertools.combinations(indices, 2)
            if len(space.slots[i]) * len(space.slots[j]) <= _MOST_IN_A_STEP
        ]

        def neighbours(moves: Sequence[tuple[int, ...]]) -> Iterator[Models]:
            held = np.split(model[None, :], edges, axis=1)
            for free in moves:
                slots = (space.slots[i] if i in free else held[i] for i in indices)
                yield replace(space, slots=tuple(slots)).models()

        while True:
            for moves in (singles, pairs):
                steps = (self._best_of(models, without) for models in neighbours(moves))
                found, its_score = min(steps, key=lambda step: step[1], default=(model, score))
                if its_score < score * (1 - 1e-9):
                    model, score = found, its_score
                    break
            else:
                return model
