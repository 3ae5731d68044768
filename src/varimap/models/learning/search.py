"""Choosing a learner and its setting by cross-validation, and the model that results."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from varimap.models.learning.learners import LEARNERS
from varimap.models.learning.preprocessing import Preprocessing
from varimap.models.maps.auto import AutoMap
from varimap.models.maps.conformal import conformal_quantile
from varimap.models.maps.scales import Floats, Indices, Response, batches
from varimap.models.maps.splits import folds

AUTO = "auto"
LEVEL = 0.9
_MOST_ROWS = 3000  # for the paper's learners; AutoMap has limits of its own
_ENOUGH_HELD_OUT = 1000


class Data(NamedTuple):
    X: Floats
    """`numeric` columns of numbers, then category codes."""
    y: Floats
    numeric: int

    def take(self, rows: Indices) -> "Data":
        return Data(self.X[rows], self.y[rows], self.numeric)


class Pick(NamedTuple):
    """A learner, and a setting's place in its grid. AutoMap sets itself."""

    learner: str
    outer: int = 0
    inner: int = 0

    def wording(self) -> str:
        if self.learner == AUTO:
            return ""
        learner = LEARNERS[self.learner]
        return learner.wording.format(learner.outer[self.outer], learner.inner[self.inner])


class Surrogate:
    """One learner at one setting. It learns logarithms if it can, so that errors are relative."""

    def __init__(self, data: Data, pick: Pick, seed: int) -> None:
        self.pick, self.response, self.auto = pick, Response(data.y), None
        self._data, self._seed = data, seed
        if pick.learner == AUTO:
            self.auto = AutoMap(range(data.numeric, data.X.shape[1]), seed).fit(data.X, data.y)
            return
        if len(data.y) > _MOST_ROWS:
            data = data.take(np.random.default_rng(seed).permutation(len(data.y))[:_MOST_ROWS])
        learner, self.prepared = LEARNERS[pick.learner], Preprocessing(data.X, data.numeric)
        points, z = self.prepared(data.X), self.response(data.y)
        self.predictor = learner.fit(points, z, learner.outer[pick.outer], learner.inner, seed)

    def __call__(self, X: Floats) -> Floats:
        if self.auto:
            return self.auto.predict(X)
        parts = [self.variants(X[rows])[self.pick.inner] for rows in batches(len(X), 64)]
        return np.concatenate(parts)

    def variants(self, X: Floats) -> Floats:
        """The predictions at every inner value: a row each."""
        if self.auto:
            return self.auto.predict(X)[None]
        return self.response.inverse(self.predictor(self.prepared(X)))

    def left_out(self) -> Floats:
        """Each training point's prediction by a model that did not see it."""
        if self.auto:
            return self.auto.held_out_
        data, rows = self._data, np.arange(len(self._data.y))
        predicted = np.empty(len(rows))
        for out in folds(np.zeros_like(rows), np.random.default_rng(self._seed + 1)):
            model = Surrogate(data.take(np.delete(rows, out)), self.pick, self._seed)
            predicted[out] = model(data.X[out])
        return predicted

    def interval(self, X: Floats, measured: Floats, held_out: Floats) -> Floats:
        """Rows x 2. But for AutoMap's own, it is as wide as the errors of `held_out` call for."""
        if self.auto:
            return self.auto.predict_interval(X, LEVEL)
        return conformal_interval(self(X), measured, held_out)


def conformal_interval(predicted: Floats, measured: Floats, held_out: Floats) -> Floats:
    """Bounds round `predicted`, rows x 2, from the errors that other predictions made."""
    response = Response(np.concatenate([measured, held_out, predicted]))
    half = conformal_quantile(np.abs(response(held_out) - response(measured)), LEVEL)
    return response.inverse(response(predicted)[:, None] + [-half, half])


class Search:
    """Every setting of each learner on the same ten folds; on fewer, given thousands of points.

    The best setting's own error flatters it. So in each fold, `held_out` takes the prediction of
    the setting that did best in the other folds (Tsamardinos et al., Machine Learning 107, 2018).
    """

    def __init__(self, data: Data, learners: Sequence[str], seed: int) -> None:
        parts = folds(np.zeros(len(data.y), dtype=np.intp), np.random.default_rng(seed))
        parts = parts[: max(3, _ENOUGH_HELD_OUT // len(parts[0]))]
        self.rows = np.concatenate(parts)
        """The points that were held out, in the order of the predictions."""
        self.fold = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        self.measured = data.y[self.rows]
        self.picks: list[Pick] = []
        self._auto_bounds: list[Floats] = []
        table = []
        for name in learners:
            for outer in range(1 if name == AUTO else len(LEARNERS[name].outer)):
                pick = Pick(name, outer)
                table.append(np.hstack([self._predict(data, pick, out, seed) for out in parts]))
                self.picks += [Pick(name, outer, inner) for inner in range(len(table[-1]))]
        self.predictions = np.vstack(table)
        response = Response(data.y)
        with np.errstate(all="ignore"):
            squares = (response(self.predictions) - response(self.measured)) ** 2
        squares = np.nan_to_num(squares, nan=1e6, posinf=1e6)
        self._losses = np.array([np.bincount(self.fold, row) for row in squares])

    def _predict(self, data: Data, pick: Pick, out: Indices, seed: int) -> Floats:
        model = Surrogate(data.take(np.delete(np.arange(len(data.y)), out)), pick, seed)
        if model.auto:
            self._auto_bounds.append(model.auto.predict_interval(data.X[out], LEVEL))
        return model.variants(data.X[out])

    def best(self, learner: str | None = None) -> Pick:
        """The least squared error, of one learner or of all."""
        return self.picks[int(self._losses_of(learner).sum(axis=1).argmin())]

    def held_out(self, learner: str | None = None) -> Floats:
        return np.asarray(
            self.predictions[self._winners(learner)[self.fold], range(len(self.fold))]
        )

    def held_out_bounds(self) -> Floats:
        """Rows x 2: the intervals that `Surrogate.interval` would give, made without their fold."""
        predicted, bounds = self.held_out(), []
        for fold, winner in enumerate(self._winners(None)):
            out = self.fold == fold
            if self.picks[winner].learner == AUTO:
                bounds.append(self._auto_bounds[fold])
            else:
                others = self.measured[~out], predicted[~out]
                bounds.append(conformal_interval(predicted[out], *others))
        return np.vstack(bounds)

    def _winners(self, learner: str | None) -> Indices:
        losses = self._losses_of(learner)
        elsewhere = losses @ (1 - np.eye(losses.shape[1]))
        return np.asarray(elsewhere.argmin(axis=0))

    def _losses_of(self, learner: str | None) -> Floats:
        barred = [learner not in (None, pick.learner) for pick in self.picks]
        return np.asarray(self._losses + 1e30 * np.array(barred)[:, None])
