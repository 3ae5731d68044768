"""Finding the cliffs that a smooth surface misses."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from varimap.models.maps.cliffs import Cliffs
from varimap.models.maps.gaussian_process import GaussianProcess, prior_kernel
from varimap.models.maps.scales import Floats, Indices

FEWEST_FOR_CLIFFS = 20
FOR_PROCESS, FOR_TREES = 14, 40
"""How many quantities each is given."""
_MOST_ROWS = 500
_MOST_PLACES, _LEAST_ON_A_SIDE, _MOST_STEPS = 48, 4, 6
_MARGIN = 3


class Step(NamedTuple):
    """0 up to one value of a column, and 1 from the next that was measured."""

    column: int
    low: float
    high: float

    def __call__(self, columns: Floats) -> Floats:
        return np.interp(columns[:, self.column], [self.low, self.high], [0, 1])


class Rugged:
    """Adds the quantities that matter, and the steps along them, to the factors.

    `smooth` was fitted to `z`. `X` has the numeric factors of its points, as they were set.
    """

    def __init__(self, smooth: GaussianProcess, X: Floats, z: Floats, seed: int) -> None:
        self.numeric = m = smooth.numeric
        points = smooth.points[:_MOST_ROWS]
        X, z = X[: len(points)], z[: len(points)]
        weights = smooth.trend[1 : m + 1] + smooth.surfaces[:, 0] @ smooth.surfaces[:, 1 : m + 1]
        self.cliffs = Cliffs(X, weights)
        quantities = self.cliffs(X)
        self.steps = find_steps(smooth.whitener, np.hstack([points[:, :m], quantities]), z)
        arithmetic = [not each.is_smooth for each in self.cliffs.quantities]
        self.is_found = bool(
            self.steps or find_steps(_stiff(points, m), quantities[:, arithmetic], z)
        )
        """Whether there is any sign of a cliff."""
        self._training, self._seed = (np.hstack([quantities, points]), z), seed

    @property
    def jagged(self) -> set[int]:
        """The factors whose alignment or divisibility makes a step."""
        places = (step.column - self.numeric for step in self.steps)
        quantities = [self.cliffs.quantities[place] for place in places if place >= 0]
        return {column for each in quantities if not each.is_smooth for column in each.columns}

    @cached_property
    def _ranking(self) -> Indices:
        from sklearn.ensemble import ExtraTreesRegressor  # a design's first round needs none

        trees = ExtraTreesRegressor(24, random_state=self._seed).fit(*self._training)
        return np.argsort(-trees.feature_importances_[: len(self.cliffs.quantities)], kind="stable")

    def extended(self, X: Floats, points: Floats, most: int = FOR_PROCESS) -> Floats:
        """`points`, with the steps and the `most` weightiest quantities before the codes."""
        numbers, quantities = points[:, : self.numeric], self.cliffs(X)
        columns = np.hstack([numbers, quantities])
        steps = [step(columns) for step in self.steps]
        chosen = quantities[:, self._ranking[:most]]
        return np.column_stack([numbers, *steps, chosen, points[:, self.numeric :]])

    def process(self, X: Floats, points: Floats, z: Floats) -> GaussianProcess:
        extended = self.extended(X, points)
        added = extended.shape[1] - points.shape[1]
        return GaussianProcess(extended, z, self.numeric + added, guesses=added)


def find_steps(whitener: Floats, columns: Floats, z: Floats) -> list[Step]:
    """The steps along `columns` that explain more of what a process misses than luck would.

    Under the process, `whitener @ z` is independent and normal. So a step's gain, by
    generalised least squares, is chi-squared, and the best of k is about 2 log k by luck alone.
    Each column has the same share of that luck, however many places it has for a step.
    """
    n = len(z)
    steps = []
    for column, x in enumerate(np.sort(columns, axis=0).T):
        rises = np.flatnonzero(np.diff(x))
        rises = rises[(rises >= _LEAST_ON_A_SIDE - 1) & (rises < n - _LEAST_ON_A_SIDE)]
        steps += [Step(column, *x[i : i + 2]) for i in rises[:: 1 + len(rises) // _MOST_PLACES]]
    if not steps:
        return []
    which, low, _ = np.array(steps).T
    whitener = whitener[:n, :n]
    shapes = whitener @ (columns[:, which.astype(np.intp)] > low)
    rest, found = whitener @ z, list[Step]()
    places = np.bincount(which.astype(np.intp))
    luck = 2 * np.log(np.count_nonzero(places) * places[which.astype(np.intp)]) + _MARGIN
    while len(found) < _MOST_STEPS:
        # The 1 is a prior: a step is about as high as the response's standard deviation.
        gains = (rest @ shapes) ** 2 / (np.einsum("ij,ij->j", shapes, shapes) + 1)
        margins = gains - luck * np.maximum((rest @ rest - gains) / n, 0.25)
        best = int(margins.round(6).argmax())
        if margins[best] <= 0:
            break
        found.append(steps[best])
        unit = shapes[:, best] / np.linalg.norm(shapes[:, best])
        rest -= unit * (unit @ rest)
        shapes -= np.outer(unit, unit @ shapes)
    return found


def _stiff(points: Floats, numeric: int) -> Floats:
    """The whitener of a process that is too stiff to wiggle through every other level."""
    covariance = prior_kernel(points, points, numeric) + 0.1 * np.eye(len(points))
    return np.asarray(
        solve_triangular(np.linalg.cholesky(covariance), np.eye(len(points)), lower=True)
    )
