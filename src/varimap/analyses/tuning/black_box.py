"""Learning from measurements alone: the search's outcome as it is kept, and the model."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from varimap.analyses.folder import Folder
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.settings import BLACK_BOX
from varimap.models.learning.search import Data, Pick, Search, Surrogate
from varimap.models.maps.scales import Floats
from varimap.models.stats.groups import ratio

LEAST_TO_SEARCH = 4
BOUNDS = ["lower", "upper"]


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
    """The chosen learner. Where a configuration was measured well, its runs outweigh the model.

    With h and r the half-widths of the model's and the measurement's intervals, the measurement has
    the weight h^2 / (h^2 + r^2).
    """

    def __init__(self, problem: Problem, folder: Folder) -> None:
        self.problem, self.pick = problem, kept_pick(folder, BLACK_BOX)
        self.held_out = folder.read(f"held_out-{BLACK_BOX}")
        """`row` of the problem's points, `prediction`, `lower` and `upper`."""

    @cached_property
    def _model(self) -> Surrogate:
        return Surrogate(data_of(self.problem), self.pick, self.problem.seed)

    def values(self, points: pd.DataFrame) -> Floats:
        predicted = self._model(self.problem.space.encoded(points))
        if (measured := self.problem.rows_of(points) >= 0).any():
            predicted[measured] = self.predict(points[measured])["prediction"]
        return predicted

    def predict(self, points: pd.DataFrame) -> pd.DataFrame:
        problem, X = self.problem, self.problem.space.encoded(points)
        checked = problem.values[self.held_out["row"]], self.held_out["prediction"].to_numpy()
        answers = np.column_stack([self._model(X), self._model.interval(X, *checked)])
        rows = problem.rows_of(points)
        known = (rows >= 0) & np.isfinite(problem.reach[rows])
        value, reach = problem.values[rows[known], None], problem.reach[rows[known], None]
        width = np.diff(answers[known, 1:]) / 2
        weight = np.nan_to_num(ratio(width**2, width**2 + reach**2), nan=1)
        # Like the model's, the interval is for a new measurement, which has an error of its own.
        measured = value + np.sqrt(2) * reach * [0, -1, 1]
        if problem.values.min() >= 0:
            measured = np.maximum(measured, 0)
        answers[known] += weight * (measured - answers[known])
        return pd.DataFrame(answers, columns=["prediction", *BOUNDS])

    def extrapolates(self, points: pd.DataFrame) -> np.ndarray:
        return self.problem.space.extrapolates(points)

    def doubt(self, first: pd.DataFrame, second: pd.DataFrame) -> Floats:
        """The half-width of the log of a ratio of two predictions, taken to be independent."""
        widths = [ratio(each["upper"], each["prediction"]) for each in (first, second)]
        return np.asarray(np.hypot(*np.log(np.maximum(widths, 1))))
