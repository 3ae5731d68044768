"""The black box: a model that learns from the application's measurements alone."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.searching import BOUNDS, problem_data
from varimap.models.learning.luck import BORROWED_FREEDOM, Real, trust, without_luck
from varimap.models.learning.search import LEVEL, Pick, Surrogate
from varimap.models.maps.scales import Floats, Response
from varimap.models.stats.groups import ratio

_LEAST_FOR_CENTRE = 3
_WELL_SEARCHED = 20
_SCORE = float(ndtri((1 + LEVEL) / 2))


class BlackBox:
    """The chosen learner, corrected by the measurements.

    At a measured configuration, the prediction moves toward the measurement by the part of their
    difference that noise does not explain.
    """

    def __init__(self, problem: Problem, pick: Pick) -> None:
        self.problem, self.pick = problem, pick

    @cached_property
    def _model(self) -> Surrogate:
        return Surrogate(problem_data(self.problem), self.pick, self.problem.seed)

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
        """The share of the predicted differences between settings that held-out values confirm.

        A model finds some pattern even in noise, and choosing its best point magnifies that error.
        """
        both = self._response(np.array([self._left_out, self.problem.values])) - self._centres[1]
        return trust(*np.nan_to_num(both))

    def _shrunk(self, predicted: Floats, centres: Floats) -> Floats:
        """The predictions, pulled toward their instance's mean as far as they are not trusted."""
        z = self._response(predicted)
        return z + (1 - self._trust) * np.nan_to_num(centres - z)

    @cached_property
    def _expected(self) -> Floats:
        return self._shrunk(self._left_out, self._centres[1])

    @cached_property
    def _real(self) -> Real:
        values, noise, freedom = self.problem.stated
        distances, auto = self._response(values) - self._expected, self._model.auto
        real = without_luck(distances, noise, freedom.sum(), auto.noise_ if auto else 0)
        doubt = auto.held_out_doubt_ if auto else 0
        return real._replace(variance=real.variance + (1 - real.share) ** 2 * doubt)

    def values(self, points: pd.DataFrame) -> Floats:
        rows = self.problem.rows_of(points)
        z = (self._expected + self._real.distance)[rows]
        if (new := rows < 0).any():
            alike = self.problem.rows_of(points[new], self.problem.describing)
            predicted = self._model(self.problem.space.encoded(points[new]))
            z[new] = self._shrunk(predicted, np.where(alike < 0, np.nan, self._centres[0][alike]))
        return self._response.inverse(z)

    def cautious(self, points: pd.DataFrame, values: Floats) -> Floats:
        """`values`, as fit to choose by. The best of many predictions is partly lucky too.

        So where many settings were measured, another must lead by the model's error near the top.
        """
        problem = self.problem
        alike = problem.rows_of(points, problem.describing)
        searched = np.bincount(problem.instance)[problem.instance] >= _WELL_SEARCHED
        doubted = (problem.rows_of(points) < 0) & (alike >= 0) & searched[alike]
        if not doubted.any():
            return values
        predicted, measured = self._response(np.array([self._left_out, problem.values]))
        ranks = pd.Series(problem.sign * predicted).groupby(problem.instance).rank(pct=True)
        top = searched & (ranks > 0.75).to_numpy()
        error = np.sqrt(np.mean((predicted - measured)[top] ** 2)) if top.any() else 0
        marked_down = self._response.inverse(self._response(values) - problem.sign * error)
        return np.where(doubted, marked_down, values)

    def predict(self, points: pd.DataFrame) -> pd.DataFrame:
        """The interval is for a new measurement, which has an error of its own."""
        values, bounds = self.values(points), self._bounds(points, self.problem.stated.noise)
        return pd.DataFrame(np.column_stack([values, bounds]), columns=["prediction", *BOUNDS])

    def _bounds(self, points: pd.DataFrame, noise: Floats) -> Floats:
        """Lower and upper bounds, rows x 2, on the true value plus noise of the given variances."""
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

    def log_ratio_error(self, points: pd.DataFrame, defaults: pd.DataFrame) -> Floats:
        """The half-width of the log of the ratio of their true values, taken to be independent."""
        widths = [
            ratio(self._bounds(each, np.zeros(len(self.problem.points)))[:, 1], self.values(each))
            for each in (points, defaults)
        ]
        # Student's t is used, because a configuration's noise is estimated from only a few blocks.
        freedom = float(np.median(self.problem.stated.freedom)) + BORROWED_FREEDOM
        stretch = stdtrit(freedom, (1 + LEVEL) / 2) / _SCORE
        return np.asarray(stretch * np.hypot(*np.log(np.maximum(widths, 1))))
