"""One map for each combination of categories, from a regressor that knows only numbers."""

from typing import Self

import numpy as np

from varimap.models.maps.conformal import conformal_quantile
from varimap.models.maps.regressor import Regressor
from varimap.models.maps.scales import Floats, Indices, UnitCube
from varimap.models.maps.splits import folds, groups_of


class PerCategory:
    """Gives `regressor` the interface of `AutoMap`. X has `numeric` columns, then codes."""

    def __init__(self, regressor: type[Regressor], numeric: int, seed: int) -> None:
        self.regressor, self.numeric, self.seed = regressor, numeric, seed

    def fit(self, X: Floats, y: Floats) -> Self:
        self.X, self.y = X, y
        return self

    def predict(self, X: Floats) -> Floats:
        return self._predict_from(np.arange(len(self.y)), X)

    def predict_interval(self, X: Floats, level: float) -> Floats:
        """Bounds from cross-validated errors: ratios if all values are positive, else distances."""
        least, sides = 0 if self.y.min() >= 0 else -np.inf, np.array([-1, 1])
        if len(self.y) < 2:  # nothing can be held out, so the error is unknown
            return np.tile([least, np.inf], (len(X), 1))
        rows, held_out = np.arange(len(self.y)), np.empty(len(self.y))
        groups = groups_of(self.X[:, self.numeric :])
        for test in folds(groups, np.random.default_rng(self.seed)):
            held_out[test] = self._predict_from(np.delete(rows, test), self.X[test])
        centre = self.predict(X).clip(least)[:, None]
        bounds = (centre + sides * conformal_quantile(np.abs(held_out - self.y), level)).clip(least)
        if min(held_out.min(), self.y.min()) <= 0:
            return np.asarray(bounds)
        ratio = conformal_quantile(np.abs(np.log(held_out / self.y)), level)
        return np.asarray(np.where(centre > 0, centre * np.exp(sides * ratio), bounds))

    def _predict_from(self, rows: Indices, queries: Floats) -> Floats:
        X, y, m = self.X[rows], self.y[rows], self.numeric
        known, asked = np.split(groups_of(np.vstack([X, queries])[:, m:]), [len(X)])
        predictions = np.empty(len(queries))
        for group in np.unique(asked):
            # Holding points out can empty a category. The others then stand in for it.
            own = known == group if group in known else np.ones(len(X), dtype=bool)
            cube = UnitCube(X[own, :m])
            model = self.regressor().fit_unchecked(cube(X[own, :m]), y[own])
            predictions[asked == group] = model.predict_unchecked(cube(queries[asked == group, :m]))
        return predictions
