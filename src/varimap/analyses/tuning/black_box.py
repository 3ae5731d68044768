"""Learning from measurements alone: the search's outcome as it is kept, and the model."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from varimap.analyses.folder import Folder
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.settings import BLACK_BOX
from varimap.models.learning.luck import BORROWED_FREEDOM, Real, trust, without_luck
from varimap.models.learning.search import LEVEL, Data, Pick, Search, Surrogate
from varimap.models.maps.scales import Floats, Response
from varimap.models.stats.groups import ratio

LEAST_TO_SEARCH = 4
BOUNDS = ["lower", "upper"]
_LEAST_FOR_CENTRE = 3
_SCORE = float(ndtri((1 + LEVEL) / 2))


def errors(measured: Floats, predicted: Floats) -> dict[str, float]:
    """R squared and the root mean square error in the metric's unit, and the mean relative one."""
    squares, spread = float(np.mean((predicted - measured) ** 2)), float(np.var(measured))
    relative = ratio(np.abs(predicted - measured), np.abs(measured))
    return {
        "r2": 1 - squares / spread if spread else np.nan,
        "rmse": squares**0.5,
        "relative_error": float(relative.mean()),
    }


def search(data: Data, learners: Sequence[str], seed: int, folder: Folder, term: str) -> None:
    """Keep the best learner for `term`, each learner's errors, and the held-out predictions."""
    rows = []
    best = Pick("nearest", 1, 1)  # too few points can only be looked up
    if len(data.y) >= LEAST_TO_SEARCH:
        found = Search(data, learners, seed)
        best = found.best()
        for name in learners:
            row = {"term": term, "learner": name, "setting": found.best(name).wording()}
            scores = errors(found.measured, found.held_out(name))
            rows.append(row | {"points": len(data.y), **scores, "chosen": name == best.learner})
        table = pd.DataFrame(found.held_out_bounds(), columns=BOUNDS)
        table = table.assign(row=found.rows, prediction=found.held_out())
        folder.keep(f"held_out-{term}", table.sort_values("row"))
    folder.keep_facts(f"search-{term}", {"pick": best, "learners": rows})


def kept_pick(folder: Folder, term: str) -> Pick:
    return Pick(*folder.facts(f"search-{term}")["pick"])


def data_of(problem: Problem) -> Data:
    return Data(problem.space.X, problem.values, len(problem.space.numeric))


class BlackBox:
    """The chosen learner. At a measured configuration, its runs count as far as they beat luck."""

    def __init__(self, problem: Problem, folder: Folder) -> None:
        self.problem, self.pick = problem, kept_pick(folder, BLACK_BOX)
        self.held_out = folder.read(f"held_out-{BLACK_BOX}")
        """`row` of the problem's points, `prediction`, `lower` and `upper`."""

    @cached_property
    def _model(self) -> Surrogate:
        return Surrogate(data_of(self.problem), self.pick, self.problem.seed)

    @cached_property
    def _response(self) -> Response:
        return Response(self.problem.values)

    @cached_property
    def _left_out(self) -> Floats:
        return self._model.left_out()

    @cached_property
    def _centres(self) -> tuple[Floats, Floats]:
        """The mean of each configuration's instance: with it, and without it."""
        instance, z = self.problem.instance, self._response(self.problem.values)
        total, count = np.bincount(instance, z)[instance], np.bincount(instance)[instance]
        total = np.where(count >= _LEAST_FOR_CENTRE, total, np.nan)
        return total / count, ratio(total - z, count - 1)

    @cached_property
    def _trust(self) -> float:
        """A model finds some pattern even in noise, and its best point is where it errs most."""
        both = self._response(np.array([self._left_out, self.problem.values])) - self._centres[1]
        return trust(*np.nan_to_num(both))

    def _tempered(self, predicted: Floats, centres: Floats) -> Floats:
        z = self._response(predicted)
        return z + (1 - self._trust) * np.nan_to_num(centres - z)

    @cached_property
    def _expected(self) -> Floats:
        return self._tempered(self._left_out, self._centres[1])

    @cached_property
    def _real(self) -> Real:
        values, noise, freedom = self.problem.stated
        real = without_luck(self._response(values) - self._expected, noise, freedom.sum())
        doubt = self._model.auto.held_out_doubt_ if self._model.auto else 0
        return real._replace(variance=real.variance + (1 - real.share) ** 2 * doubt)

    def values(self, points: pd.DataFrame) -> Floats:
        rows = self.problem.rows_of(points)
        z = (self._expected + self._real.distance)[rows]
        if (new := rows < 0).any():
            alike = self.problem.rows_of(points[new], self.problem.describing)
            predicted = self._model(self.problem.space.encoded(points[new]))
            z[new] = self._tempered(predicted, np.where(alike < 0, np.nan, self._centres[0][alike]))
        return self._response.inverse(z)

    def predict(self, points: pd.DataFrame) -> pd.DataFrame:
        """The interval is for a new measurement, which has an error of its own."""
        values, bounds = self.values(points), self._bounds(points, self.problem.stated.noise)
        return pd.DataFrame(np.column_stack([values, bounds]), columns=["prediction", *BOUNDS])

    def _bounds(self, points: pd.DataFrame, noise: Floats) -> Floats:
        """Rows x 2, for the true value plus so much noise."""
        problem, response, real = self.problem, self._response, self._real
        rows, centre = problem.rows_of(points), response(self.values(points))
        own = np.nan_to_num(problem.stated.noise)
        variance = (real.variance + np.nan_to_num(noise))[rows]
        if (new := rows < 0).any():
            X = problem.space.encoded(points[new])
            upper = self._model.interval(X, problem.values, self._left_out)[:, 1]
            whole = ((response(upper) - response(self._model(X))) / _SCORE) ** 2
            least = np.median(real.variance + real.distance**2)
            variance[new] = np.maximum(whole - own.mean(), least) + np.nan_to_num(noise).mean()
        return response.inverse(centre[:, None] + _SCORE * np.sqrt(variance)[:, None] * [-1, 1])

    def extrapolates(self, points: pd.DataFrame) -> np.ndarray:
        return self.problem.space.extrapolates(points)

    def doubt(self, points: pd.DataFrame, defaults: pd.DataFrame) -> Floats:
        """The half-width of the log of the ratio of their true values, taken to be independent."""
        widths = [
            ratio(self._bounds(each, np.zeros(len(self.problem.points)))[:, 1], self.values(each))
            for each in (points, defaults)
        ]
        # Student's, as a configuration's noise is itself judged from a few blocks.
        freedom = float(np.median(self.problem.stated.freedom)) + BORROWED_FREEDOM
        stretch = stdtrit(freedom, (1 + LEVEL) / 2) / _SCORE
        return np.asarray(stretch * np.hypot(*np.log(np.maximum(widths, 1))))
