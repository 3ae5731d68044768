"""The search on one combination of categories, with its tests on samples that it never saw."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from varimap.analyses.base import NotEnoughData
from varimap.analyses.model_search.features import Features, Products
from varimap.analyses.wording import listed
from varimap.counting import counted
from varimap.models.search.cost_search import CostSearch
from varimap.models.search.costs import Costs
from varimap.models.search.intervals import Flags, Widths, calibrated, smaller_parts
from varimap.models.search.search import FOLDS, Loss, Model, Search, is_enumerated
from varimap.models.search.space import TRANSFORMS, Floats, Space, column_of


class Trained(NamedTuple):
    models: dict[str, Model | Costs]
    rivals: list[Costs]
    widths: Widths
    nested: dict[str, Floats]
    """Each model's predictions of the training samples, by nested cross-validation."""
    space: int
    enumerated: bool


@dataclass
class Samples:
    """A sample is a configuration and its mean. `y` is what the formula models."""

    points: pd.DataFrame
    y: Floats
    noise: Floats
    """The variance of each mean's relative error. NaN for a single run."""
    places: Floats
    features: Features
    columns: Floats
    usable: Flags
    """The columns that are defined wherever the model will be asked."""
    loss: Loss
    seed: int
    is_rate: bool
    scale: str | None

    @property
    def needed(self) -> int:
        """Twice the coefficients of the largest model that must be tried."""
        return 2 * (1 + max(1, sum(max(map(len, stage)) for stage in self.features.stages)))

    def trained(self, rows: Flags) -> Trained:
        if rows.sum() < self.needed:
            raise NotEnoughData(
                f"A search with these features needs {self.needed} configurations or more to "
                f"train on, and has {rows.sum():,}."
            )
        # A backtest has no cross-validation, so it can do with one sample fewer.
        backtests = [
            (factor, part)
            for factor, place in enumerate(self.places[rows].T)
            for part in smaller_parts(place)
            if part.sum() >= self.needed - 1
        ]
        search = self._of_costs if isinstance(self.features, Products) else self._of_features
        return search(rows, backtests)

    def _of_features(self, rows: Flags, backtests: list[tuple[int, Flags]]) -> Trained:
        space = Space.of_alternatives(self.features.stages, self.usable)
        columns, y = self.columns[rows], self.y[rows]
        search = Search(space, columns, y, self.loss, self.seed)
        nested = search.nested_predictions()
        again = (Search(space, columns[p], y[p], self.loss, self.seed) for _, p in backtests)
        predictions = [each.best().predict(columns) for each in again]
        widths = calibrated(y, nested["best"], self.places[rows], backtests, predictions)
        return Trained(
            {**search.three_models()}, [], widths, nested, space.size, is_enumerated(space)
        )

    def _of_costs(self, rows: Flags, backtests: list[tuple[int, Flags]]) -> Trained:
        X, y, reads = self.columns[rows], self.y[rows], self.features.reads
        fold = np.random.default_rng(self.seed).permutation(len(y)) % FOLDS
        folds = [fold != number for number in range(fold.max() + 1)]
        subsets = np.array([fold >= 0, *folds, *(part for _, part in backtests)])
        scale = reads.index(self.scale) if self.scale in reads else None
        search = CostSearch(
            X, y, self.noise[rows], subsets, self.loss, is_rate=self.is_rate, scale=scale
        )
        models = search.three_models(0)
        nested = {name: np.empty(len(y)) for name in models}
        for subset, seen in enumerate(folds, start=1):
            for name, model in search.three_models(subset).items():
                nested[name][~seen] = model.predict(X[~seen])
        predictions = [search.best(i).predict(X) for i in range(1 + len(folds), len(subsets))]
        widths = calibrated(y, nested["best"], self.places[rows], backtests, predictions)
        return Trained({**models}, search.rivals(), widths, nested, search.tried, False)

    def feature_warnings(self, rows: Flags) -> Iterator[str]:
        """Given features that are undefined, constant or collinear, each as a sentence."""
        if isinstance(self.features, Products):
            return
        names = list(self.features.meanings)
        for feature, name in enumerate(names):
            forms = self.columns[:, column_of(feature, 0) : column_of(feature + 1, 0)]
            if (undefined := ~np.isfinite(forms)).any():
                at = self.features.place(self.points, undefined.any(axis=1))
                lost = "fractional powers and logarithm are" if undefined[:, -1].any() else "log is"
                sign = "negative" if undefined[:, -1].any() else "zero"
                yield f"The feature '{name}' is {sign}{at}, so its {lost} undefined and not tried."
        values = self.columns[rows, column_of(0, 0) :: len(TRANSFORMS)]
        flat = np.ptp(values, axis=0) <= 1e-12 * np.abs(values).max(axis=0)
        for name in np.array(names)[flat]:
            yield f"The feature '{name}' is the same in all the training data, so it is left out."
        if groups := [listed(group) for group in self._collinear(values, flat)]:
            yield (
                f"Collinear in the training data: {'; '.join(groups)}. A term that adds nothing "
                "to those before it is left out, and these coefficients cannot be read singly."
            )
        if not flat.all():
            return
        raise NotEnoughData(f"No feature varies in the {counted(len(values), 'training sample')}.")

    def _collinear(self, values: Floats, flat: Flags) -> Iterator[list[str]]:
        """Sets of features that one model can hold, of which one follows from the others."""
        alternatives = {
            frozenset((a, b))
            for stage in self.features.stages
            for each in stage
            for other in stage
            for a in each
            for b in other
            if b not in each and a not in other
        }
        names = list(self.features.meanings)
        standard = (values - values.mean(axis=0)) / np.where(flat, 1, values.std(axis=0))
        free: list[int] = []
        for feature in np.flatnonzero(~flat).tolist():
            others = [each for each in free if frozenset((each, feature)) not in alternatives]
            weights = np.linalg.lstsq(standard[:, others], standard[:, feature], rcond=None)[0]
            if np.abs(standard[:, others] @ weights - standard[:, feature]).max() < 1e-7:
                tied = [each for each, w in zip(others, weights, strict=True) if abs(w) > 1e-7]
                yield [f"'{names[each]}'" for each in (*tied, feature)]
            else:
                free.append(feature)
