"""The model of a `tuning` analysis. It predicts at given settings, or recommends the best ones."""

from collections.abc import Mapping
from typing import Self

import pandas as pd

from varimap.analyses.configurations import beside
from varimap.analyses.model import Model, State
from varimap.analyses.tuning.black_box import BlackBox
from varimap.analyses.tuning.hybrid import HybridModel
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.recommending import Predictors, recommend
from varimap.analyses.tuning.settings import BLACK_BOX, TuningSettings
from varimap.errors import InputError
from varimap.models.learning.search import Pick
from varimap.tables.runs import TableSchema


class TuningModel(Model):
    """The measurements, the chosen learners and the seed determine it, so only they are saved."""

    def __init__(
        self, problem: Problem, picks: Mapping[str, Pick], term_times: Mapping[str, pd.DataFrame]
    ) -> None:
        self.problem, self.picks, self._term_times = problem, picks, term_times
        self.hybrid = HybridModel(problem, picks, term_times) if term_times else None
        if self.hybrid:
            self.predictors = Predictors(self.hybrid, self.hybrid)
        else:
            stated = merit = BlackBox(problem, picks[BLACK_BOX])
            if problem.judged is not problem:
                merit = BlackBox(problem.judged, picks[BLACK_BOX])
            self.predictors = Predictors(stated, merit)

    def predict(self, points: pd.DataFrame) -> pd.DataFrame:
        """If the points have no tuned factor, the recommended settings follow the prediction."""
        problem, tune = self.problem, self.problem.settings.tune
        if set(tune) & set(points):
            points, (stated, merit) = problem.completed(points, []), self.predictors
            return stated.predict(points).assign(
                extrapolated=stated.extrapolates(points),
                long_run=merit.values(points),
                failure_risk=problem.risks(points),
            )
        instances = problem.completed(points, tune)[problem.describing]
        found = recommend(problem, self.predictors, instances)
        if barred := sorted(set(range(len(points))) - set(found.instance)):
            raise InputError(f"`where` allows no setting that works for point {barred[0] + 1}")
        table = beside(found.points[tune], found.numbers)
        return table[[*found.numbers, *table.columns[: len(tune)]]]

    def state(self) -> State:
        return {
            **self.problem.state(),
            **{f"search-{term}": {"pick": pick} for term, pick in self.picks.items()},
            **{f"term-{term}": times for term, times in self._term_times.items()},
        }

    @classmethod
    def restore(cls, settings: TuningSettings, state: State, schema: TableSchema) -> Self:
        terms = settings.hybrid_terms()
        picks = {term: Pick(*state[f"search-{term}"]["pick"]) for term in (BLACK_BOX, *terms)}
        term_times = {k.removeprefix("term-"): v for k, v in state.items() if k.startswith("term-")}
        return cls(Problem.restore(settings, state, schema), picks, term_times)
