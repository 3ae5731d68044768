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
from varimap.models.search.intervals import Flags, Widths, calibrated
from varimap.models.search.search import Loss, Model, Search
from varimap.models.search.space import TRANSFORMS, Floats, Space, column_of, transformed

_MOST_COSTS = 5
_LOG = TRANSFORMS.index("log")


class Trained(NamedTuple):
    models: dict[str, Model]
    widths: Widths
    nested: dict[str, Floats]
    """Each model's predictions of the training samples, by nested cross-validation."""
    space: Space


@dataclass
class Samples:
    """A sample is a configuration and its mean. `y` is what the formula models."""

    points: pd.DataFrame
    y: Floats
    places: Floats
    features: Features
    loss: Loss
    seed: int

    def __post_init__(self) -> None:
        self.values = self.features.values(self.points)
        self.columns = transformed(self.values)

    @property
    def needed(self) -> int:
        """Twice the coefficients of the largest model that must be tried."""
        return 2 * (1 + max(1, sum(max(map(len, stage)) for stage in self.features.stages)))

    def trained(self, rows: Flags) -> Trained:
        search = self._search(rows)
        if search is None:
            raise NotEnoughData(
                f"A search with these features needs {self.needed} configurations or more to "
                f"train on, and has {rows.sum():,}."
            )

        def retrained(fewer: Flags) -> Floats | None:
            part = rows.copy()
            part[rows] = fewer
            again = self._search(part, spare=1)
            return again.best().predict(self.columns[rows]) if again else None

        nested = search.nested_predictions()
        widths = calibrated(self.y[rows], nested["best"], self.places[rows], retrained)
        return Trained(search.three_models(), widths, nested, search.space)

    def _search(self, rows: Flags, spare: int = 0) -> Search | None:
        """None if the rows are too few. Without cross-validation it needs `spare` fewer."""
        count, usable = int(rows.sum()), np.asarray(np.isfinite(self.columns).all(axis=0))
        if count < self.needed - spare:
            return None
        if isinstance(self.features, Products):
            X = self.points[self.features.reads].to_numpy(dtype=float)[rows]
            for feature, law in enumerate(self.features.laws):
                first, end = column_of(feature, 0), column_of(feature + 1, 0)
                least, involved = self.values[:, feature].min(), np.any(law, axis=0)
                # A cost must stay positive when extrapolated, and a falling logarithm would not.
                if min(law.powers) < 0 or least < 1:
                    usable[column_of(feature, _LOG)] = False
                if feature >= self.features.plain:
                    usable[first + (least >= 0) : end] = False
                if involved[np.ptp(X, axis=0) == 0].any():
                    usable[first:end] = False
            terms = int(np.clip(count // 3, 1, _MOST_COSTS))
            space = Space.of_costs(usable, terms, dear_from=column_of(self.features.plain, 0))
        else:
            space = Space.of_alternatives(self.features.stages, usable)
        return Search(space, self.columns[rows], self.y[rows], self.loss, self.seed)

    def feature_warnings(self, rows: Flags) -> Iterator[str]:
        """Given features that are undefined, constant or collinear, each as a sentence."""
        if self.features.are_costs:
            return
        names = list(self.features.meanings)
        for feature, name in enumerate(names):
            forms = self.columns[:, column_of(feature, 0) : column_of(feature + 1, 0)]
            if (undefined := ~np.isfinite(forms)).any():
                at = self.features.place(self.points, undefined.any(axis=1))
                lost = "fractional powers and logarithm are" if undefined[:, -1].any() else "log is"
                sign = "negative" if undefined[:, -1].any() else "zero"
                yield f"The feature '{name}' is {sign}{at}, so its {lost} undefined and not tried."
        values = self.values[rows]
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
