"""The default map: a blend of models, chosen by their errors on points that they did not see."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import nnls
from scipy.special import ndtri
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from varimap.models.maps.bends import Bends
from varimap.models.maps.conformal import conformal_quantile
from varimap.models.maps.forest import Forest
from varimap.models.maps.gaussian_process import MOST_TO_TUNE, GaussianProcess
from varimap.models.maps.rugged import FEWEST_FOR_CLIFFS, FOR_TREES, Rugged
from varimap.models.maps.scales import Floats, LogCube, Response, UnitCube, varying_columns

_MOST_ROWS = 10_000
_LEAST_FOR_TREES = 30
_LEAST_FOR_LOCAL_SPREAD = 80
_LEAST_LOCAL_SPREAD = 0.2  # of the average, added so that no region looks free of error


class _Views(NamedTuple):
    """The same rows, as each model sees them."""

    smooth: list[Floats]
    processes: list[Floats]
    trees: Floats


class AutoMap(RegressorMixin, BaseEstimator):
    """Gaussian processes and a forest, blended by their errors on held-out points.

    Factors and response are taken on log scales where their signs allow, so errors are relative
    and a power law is extrapolated as one. The blend's weights are non-negative, sum to 1 and
    minimise the mean absolute error of predictions that left the point out.

    Where the data shows a cliff, one more process and the forest also see the quantities along
    which hardware has them: alignment, divisibility, and products and ratios of the factors.

    An interval is the Gaussian process's standard deviation, times a smooth map of how large the
    held-out errors were nearby, times the conformal quantile of the errors so scaled. It widens
    further outside the measured range, and between levels that lie far apart.

    To bound the time, a Gaussian process takes a random 2,500 rows at most, and the forest 10,000.

    Parameters
    ----------
    categorical : the positions of the columns of X that hold category codes. Categories share
        what they have in common, as far as the data bears that out.
    random_state : seeds the forest, and the choice of points where there are thousands.

    Attributes
    ----------
    held_out_ : each training row's prediction from the other rows.
    held_out_doubt_ : that prediction's own variance, on the standardised scale.
    noise_ : the variance that no factor explains, on the same scale.
    """

    def __init__(self, categorical: Sequence[int] = (), random_state: Any = 0) -> None:
        self.categorical = categorical
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        factors, values = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        self.numeric_, self.coded_ = varying_columns(factors, self.categorical)
        # Sorting first makes the model independent of the order of the rows.
        random = check_random_state(self.random_state)
        order = np.lexsort([values, *factors.T])[random.permutation(len(values))[:_MOST_ROWS]]
        every, factors, values = factors, factors[order], values[order].astype(np.float64)
        self.response_ = Response(values)
        z, m = self.response_(values), len(self.numeric_)

        self.scales_ = _plausible_scales(factors[:, self.numeric_])
        self.rugged_: Rugged | None = None
        smooth, numbers = self._views(factors).smooth, factors[:, self.numeric_]
        self.processes_ = [GaussianProcess(points, z, m) for points in smooth]
        seed = random.randint(2**31)
        if len(z) >= FEWEST_FOR_CLIFFS and m:
            rugged = Rugged(self.processes_[0], numbers, z, seed)
            if rugged.is_found:
                self.processes_.append(rugged.process(numbers, smooth[0], z))
                self.rugged_ = rugged
        views = self._views(factors)
        held_out = [process.held_out for process in self.processes_]
        self.forest_ = None
        if len(z) >= _LEAST_FOR_TREES and views.trees.size:
            added = views.trees.shape[1] - views.smooth[0].shape[1]
            self.forest_ = Forest(views.trees, z, m + added, seed, guesses=added)
            held_out.append(self.forest_.held_out)
        self.weights_ = blend(np.array(held_out) - z)
        variance = self._mixed([process.held_out_variance for process in self.processes_])
        scores = np.abs(self.weights_ @ held_out - z) / np.sqrt(variance)
        self.intervals_ = _Intervals(self.processes_, views, scores, seed)
        self.held_out_ = np.empty(len(every))
        self.held_out_[order] = self.response_.inverse(self.weights_ @ held_out)
        self.held_out_doubt_ = np.zeros(len(every))
        self.noise_ = float(self._mixed([np.array(each.noise) for each in self.processes_]))
        self.held_out_doubt_[order] = variance - self.noise_
        if len(unused := np.delete(np.arange(len(every)), order)):
            self.held_out_[unused] = self.response_.inverse(
                self._centre(self._views(every[unused]))
            )
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The median of what a measurement at each row would give."""
        centre = self._centre(self._checked_views(X))
        return self.response_.inverse(centre)

    def predict_interval(self, X: ArrayLike, level: float = 0.9) -> Floats:
        """Lower and upper bounds, rows x 2, that hold a new measurement with chance `level`."""
        if not 0 < level < 1:
            raise ValueError(f"level must lie between 0 and 1, not {level}")
        views = self._checked_views(X)
        pairs = [
            gp.predict(view) for gp, view in zip(self.processes_, views.processes, strict=True)
        ]
        centre = self._blended([mean for mean, _ in pairs], views.trees)
        spread = np.sqrt(self._mixed([variance for _, variance in pairs]))
        half = self.intervals_.half_width(views, spread, level)
        return self.response_.inverse(np.column_stack([centre - half, centre + half]))

    def _centre(self, views: _Views) -> Floats:
        means = [gp.mean(view) for gp, view in zip(self.processes_, views.processes, strict=True)]
        return self._blended(means, views.trees)

    def _blended(self, means: list[Floats], points: Floats) -> Floats:
        """The standardised prediction, from the Gaussian processes' means and the forest."""
        trees = [self.forest_.predict(points)] if self.forest_ else []
        return np.asarray(self.weights_ @ [*means, *trees])

    def _checked_views(self, X: ArrayLike) -> _Views:
        check_is_fitted(self)
        return self._views(validate_data(self, X, dtype=np.float64, reset=False))

    def _views(self, factors: Floats) -> _Views:
        numeric, codes = factors[:, self.numeric_], factors[:, self.coded_]
        smooth = [np.hstack([scale(numeric), codes]) for scale in self.scales_]
        if not (rugged := self.rugged_):
            return _Views(smooth, smooth, smooth[0])
        processes = [*smooth, rugged.extended(numeric, smooth[0])]
        return _Views(smooth, processes, rugged.extended(numeric, smooth[0], FOR_TREES))

    def _mixed(self, variances: list[Floats]) -> Floats:
        return np.asarray(
            np.average(variances, axis=0, weights=self.weights_[: len(variances)] + 1e-6)
        )


class _Intervals:
    """Turns a Gaussian process's spread into an interval. Most fits never ask, so it is lazy.

    `scores` are the held-out errors at `views`, in units of that spread.
    """

    def __init__(
        self, processes: list[GaussianProcess], views: _Views, scores: Floats, seed: int
    ) -> None:
        self.smooth, self.scores, self.seed = processes[0], scores, seed
        self.points, self.numeric = views.processes[-1], processes[-1].numeric
        # The held-out points did help to tune the kernel, so their errors are a little too small.
        # What was added for cliffs counts half, as most of it gets next to no weight.
        tuned = 3 + views.smooth[0].shape[1] + self.points.shape[1]
        self.stretch = 1 + tuned / min(len(scores), MOST_TO_TUNE)

    def half_width(self, views: _Views, spread: Floats, level: float) -> Floats:
        scores = self.scores
        if self.local_spread:
            scores = scores / (self.local_spread.held_out + _LEAST_LOCAL_SPREAD)
            spread = spread * (self.local_spread.predict(views.processes[-1]) + _LEAST_LOCAL_SPREAD)
        unseen = ndtri((1 + level) / 2) * self.bends.doubt(views.smooth[0])
        return np.asarray(
            np.hypot(conformal_quantile(self.stretch * scores, level) * spread, unseen)
        )

    @cached_property
    def bends(self) -> Bends:
        return Bends(self.smooth.points, self.smooth.numeric, self.smooth.mean)

    @cached_property
    def local_spread(self) -> Forest | None:
        """How large the held-out errors are in each region, against their average."""
        scores = self.scores
        if len(scores) < _LEAST_FOR_LOCAL_SPREAD or not self.points.size or not scores.any():
            return None
        relative = np.minimum(scores / scores.mean(), 6)
        return Forest(self.points, relative, self.numeric, self.seed, smooth=True)


def _plausible_scales(X: Floats) -> list[LogCube | UnitCube]:
    """Logarithms, and plain values too where a wide range was sampled more evenly in those."""
    logs, plain = LogCube(X), UnitCube(X)

    def unevenness(x: Floats) -> float:
        levels = np.unique(x)
        return float(np.abs(levels - np.linspace(0, 1, len(levels))).max())

    columns = zip(logs(X).T, plain(X).T, strict=True)
    return [logs, plain] if any(unevenness(a) > unevenness(b) + 0.2 for a, b in columns) else [logs]


def blend(errors: Floats) -> Floats:
    """Weights that are non-negative, sum to 1 and minimise the blend's mean absolute error."""
    errors = errors / (np.abs(errors).mean() or 1)
    weights = np.full(len(errors), 1 / len(errors))
    goal = np.append(np.zeros(errors.shape[1]), 1)
    for _ in range(5):  # iteratively reweighted least squares
        emphasis = (len(goal) * np.maximum(np.abs(weights @ errors), 0.1)) ** -0.5
        weights = nnls(np.vstack([(errors * emphasis).T, np.ones(len(errors))]), goal)[0]
        weights /= weights.sum()
    return weights
