"""The distribution of a run's result at configurations that were never measured."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from varimap.models.distribution_map.learners import RegionalProcesses, ShapeForest
from varimap.models.distribution_map.shapes import (
    GRID,
    GUIDES,
    MIDDLE,
    centres_of,
    scores_at,
    shapes_of,
    values_at,
)
from varimap.models.maps.auto import blend
from varimap.models.maps.bends import Bends
from varimap.models.maps.gaussian_process import MOST_TO_TUNE
from varimap.models.maps.scales import Floats, LogCube, Response, varying_columns

_WIDE_GRID = np.linspace(-4.2, 4.2, 85)  # all runs together reach further than one configuration's
_SMOOTH_LEAF = 5


class DistributionMap(RegressorMixin, BaseEstimator):
    """Predicts the whole distribution of a run's result, from runs at other configurations.

    Each configuration's runs give a quantile function Q(t) over normal scores t, on a log scale
    where the results have one sign. Forests and regional Gaussian processes predict Q from the
    factors. Their centres, and their shapes about the centre, are blended by held-out error.

    The centre is itself uncertain, by s, so Q(t) - Q(0) is widened to the hypotenuse of itself and
    s t. Last, every run is scored as t = Q^-1(result) by a prediction that left its configuration
    out, and the q-quantile is Q at the q-quantile of those scores. This is a conformal predictive
    distribution (Vovk et al., Machine Learning 108, 2019): quantiles never cross, and over new
    configurations like the measured ones, about a share q of runs falls below the q-quantile.

    Parameters
    ----------
    categorical : the positions of the columns of X that hold category codes.
    random_state : seeds the forests and the regions.
    """

    def __init__(self, categorical: Sequence[int] = (), random_state: Any = 0) -> None:
        self.categorical = categorical
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """`X` has a row per run. Equal rows are one configuration; their counts may differ."""
        factors, values = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        self.numeric_, self.coded_ = varying_columns(factors, self.categorical)
        if not len(self.numeric_) + len(self.coded_):
            raise ValueError("a map needs runs of two configurations or more, not 1 sample")
        # Sorting first makes the model independent of the order of the rows.
        order = np.lexsort([values, *factors.T])
        factors, values = factors[order], values[order].astype(np.float64)
        first = np.append(True, (factors[1:] != factors[:-1]).any(axis=1))
        random = check_random_state(self.random_state)
        shuffled = random.permutation(int(first.sum()))
        group, distinct = np.argsort(shuffled)[first.cumsum() - 1], factors[first][shuffled]

        self.response_, self.scale_ = Response(values), LogCube(distinct[:, self.numeric_])
        z, points, m = self.response_(values), self._points(distinct), len(self.numeric_)
        shapes, seed = shapes_of(z, group), random.randint(2**30)
        centres = centres_of(shapes)
        centred = shapes - centres[:, None]
        self.processes_ = RegionalProcesses(points, shapes, m, seed)
        self.bends_ = Bends(points, m, lambda at: centres_of(self.processes_.predict(at)[0]))
        self.forests_ = [
            ShapeForest(points, shapes, m, 1, seed),
            ShapeForest(points, centred, m, _SMOOTH_LEAF, seed),
        ]
        answers = np.array([self.processes_.held_out, *(each.held_out for each in self.forests_)])
        self._weigh(answers, centres, centred)

        blended, spread = self._blended(answers), np.sqrt(self.processes_.held_out_variance)
        errors = np.abs(centres_of(blended) - centres)
        self.error_scale_ = float(np.median(errors / spread) / ndtri(0.75))
        held_out = _widened(blended, self.error_scale_ * spread)
        runs = np.split(z, np.flatnonzero(first)[1:])
        scores = np.concatenate(list(map(scores_at, held_out[np.argsort(shuffled)], runs)))
        self.calibration_ = shapes_of(scores, np.zeros(len(z), dtype=np.intp), _WIDE_GRID)
        # The held-out points did help to tune the kernels, so their errors are a little too small.
        self.error_scale_ *= 1 + (3 + 2 * points.shape[1]) / min(len(points), MOST_TO_TUNE)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The median of a run's result at each row."""
        return self.predict_quantiles(X, [0.5])[:, 0]

    def predict_quantiles(self, X: ArrayLike, q: ArrayLike) -> Floats:
        """The quantiles of a run's result, points x q, for levels strictly between 0 and 1."""
        levels = np.atleast_1d(np.asarray(q, dtype=np.float64))
        if levels.ndim > 1 or not ((levels > 0) & (levels < 1)).all():
            raise ValueError("q must be a list of levels strictly between 0 and 1")
        shapes = self._shapes(X)
        scores = values_at(self.calibration_, ndtri(levels), _WIDE_GRID)[0]
        return self.response_.inverse(values_at(shapes, scores))

    def predict_cdf(self, X: ArrayLike, values: ArrayLike) -> Floats:
        """The chance of a result at or below each value, points x values.

        `values` is one list for all points, or a row for each.
        """
        shapes, response = self._shapes(X), self.response_
        limits = np.atleast_1d(np.asarray(values, dtype=np.float64))
        limits = np.broadcast_to(limits, (len(shapes), limits.shape[-1]))
        if not response.scale:
            return np.where(np.isnan(limits), np.nan, limits >= response.inverse(np.zeros(1)))
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = np.array(list(map(scores_at, shapes, response(limits))))
            chances = ndtr(scores_at(self.calibration_[0], scores, _WIDE_GRID))
        if response.logged:  # no result has the other sign
            chances[(limits < 0) if response.sign > 0 else (limits >= 0)] = response.sign < 0
        return np.asarray(chances)

    def _weigh(self, answers: Floats, centres: Floats, centred: Floats) -> None:
        """Errors count in widths of the distribution, as they do in its probabilities."""
        own = centres_of(answers)
        widths = answers[1, :, GUIDES[-1]] - answers[1, :, GUIDES[0]]
        widths += np.median(np.abs(own[:2] - centres)) + 1e-9
        self.centre_weights_ = blend((own[:2] - centres) / widths)
        errors = (answers - own[..., None] - centred)[..., GUIDES] / widths[:, None]
        self.shape_weights_ = blend(errors.reshape(len(answers), -1))

    def _blended(self, answers: Floats) -> Floats:
        own = centres_of(answers)
        centred = np.tensordot(self.shape_weights_, answers - own[..., None], axes=1)
        return np.sort(centred + (self.centre_weights_ @ own[:2])[:, None])

    def _shapes(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        points = self._points(validate_data(self, X, dtype=np.float64, reset=False))
        smooth, variance = self.processes_.predict(points)
        answers = np.array([smooth, *(forest.predict(points) for forest in self.forests_)])
        spread = np.hypot(self.error_scale_ * np.sqrt(variance), self.bends_.doubt(points))
        return _widened(self._blended(answers), spread)

    def _points(self, factors: Floats) -> Floats:
        return np.hstack([self.scale_(factors[:, self.numeric_]), factors[:, self.coded_]])


def _widened(shapes: Floats, spread: Floats) -> Floats:
    middle, error = shapes[:, [MIDDLE]], np.maximum(spread, 1e-9)[:, None] * GRID
    return np.asarray(middle + np.sign(GRID) * np.hypot(shapes - middle, error))
