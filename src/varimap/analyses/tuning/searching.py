"""Choosing a learner by cross-validation, for the black box or for one term of the hybrid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from varimap.analyses.model import State
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.settings import BLACK_BOX
from varimap.models.learning.search import AUTO, Data, Pick, Search
from varimap.models.maps.scales import Floats
from varimap.models.stats.groups import ratio

LEAST_TO_SEARCH = 4
BOUNDS = ["lower", "upper"]


class Errors(NamedTuple):
    r2: float
    rmse: float
    """The root mean square error, in the metric's unit."""
    relative_error: float
    """The mean of each error's size over its measurement."""

    @classmethod
    def of(cls, measured: Floats, predicted: Floats) -> Self:
        squares, spread = float(np.mean((predicted - measured) ** 2)), float(np.var(measured))
        relative = ratio(np.abs(predicted - measured), np.abs(measured))
        return cls(1 - squares / spread if spread else np.nan, squares**0.5, float(relative.mean()))


@dataclass(frozen=True)
class LearnerSearch:
    pick: Pick
    scores: pd.DataFrame
    """Each learner's best setting and its errors."""
    held_out: pd.DataFrame
    """`row` of the data, and its `prediction`, `lower` and `upper` by a model that never saw it."""

    @classmethod
    def of(cls, term: str, data: Data, learners: Sequence[str], seed: int) -> Self:
        if len(data.y) < LEAST_TO_SEARCH:
            return cls(unsearched(data), pd.DataFrame(), pd.DataFrame())
        search = Search(data, learners, seed)
        best = search.best()
        scores = pd.DataFrame(
            {
                "term": term,
                "learner": name,
                "setting": search.best(name).wording(),
                "points": len(data.y),
                **Errors.of(search.measured, search.held_out(name))._asdict(),
                "chosen": name == best.learner,
            }
            for name in learners
        )
        held_out = pd.DataFrame(search.held_out_bounds(), columns=BOUNDS)
        held_out = held_out.assign(row=search.rows, prediction=search.held_out())
        return cls(best, scores, held_out.sort_values("row", ignore_index=True))

    def state(self, term: str) -> State:
        """For a search that has a job of its own to hand over."""
        return {f"{name}-{term}": value for name, value in vars(self).items()}

    @classmethod
    def restore(cls, term: str, state: State) -> Self:
        return cls(Pick(*state[f"pick-{term}"]), state[f"scores-{term}"], state[f"held_out-{term}"])


def search_learners(
    problem: Problem, term_times: Mapping[str, pd.DataFrame], terms: Sequence[str]
) -> dict[str, LearnerSearch]:
    searches = {}
    for term in terms:
        data = problem_data(problem) if term == BLACK_BOX else term_data(term_times[term])
        searches[term] = LearnerSearch.of(term, data, problem.settings.competitors(), problem.seed)
    return searches


def unsearched(data: Data) -> Pick:
    """AutoMap, which sets itself. With too few points for that, the nearest is looked up."""
    return Pick(AUTO) if len(data.y) >= LEAST_TO_SEARCH else Pick("nearest", 1, 1)


def problem_data(problem: Problem) -> Data:
    return Data(problem.space.X, problem.values, len(problem.space.numeric))


def term_data(times: pd.DataFrame) -> Data:
    """From a table of a term's arguments and then its time."""
    numbers = times.to_numpy(dtype=float)
    return Data(numbers[:, :-1], numbers[:, -1], numbers.shape[1] - 1)
