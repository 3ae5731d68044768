"""How well the models predict configurations that they did not learn from."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from varimap.analyses.configurations import beside
from varimap.analyses.result import Result
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.searching import BOUNDS, Errors
from varimap.analyses.wording import percent
from varimap.figures.labels import shown
from varimap.figures.prediction import predicted_against_measured
from varimap.figures.views import Surface
from varimap.models.learning.choice import best_rows, shortfall
from varimap.models.learning.search import AUTO, LEVEL, Pick


class Shortfalls(NamedTuple):
    """How far from the best measured setting a choice falls, on average over so many instances."""

    instances: int
    by_model: float
    at_random: float


@dataclass(frozen=True)
class Accuracy:
    points: pd.DataFrame
    numbers: pd.DataFrame
    """Each point's held-out `prediction`, `lower` and `upper`, and its `measured` value."""
    errors: Errors
    shortfalls: Shortfalls | None

    @classmethod
    def of(cls, problem: Problem, held_out: pd.DataFrame) -> Self:
        measured = problem.values[held_out["row"]]
        return cls(
            problem.points.iloc[held_out["row"]],
            held_out[["prediction", *BOUNDS]].assign(measured=measured),
            Errors.of(measured, held_out["prediction"].to_numpy()),
            _shortfalls(problem, held_out),
        )

    def typical_error(self, unit: str) -> str:
        relative = self.errors.relative_error
        return shown(self.errors.rmse, unit) if pd.isna(relative) else percent(relative)


def _shortfalls(problem: Problem, held_out: pd.DataFrame) -> Shortfalls | None:
    """Of choosing among the measured settings by their held-out predictions, and at random."""
    rows = held_out["row"].to_numpy()
    several = np.bincount(problem.instance[rows])[problem.instance[rows]] > 1
    values, sign = problem.values[rows[several]], problem.sign
    instance = np.unique(problem.instance[rows[several]], return_inverse=True)[1]
    missed = shortfall(values, values[best_rows(instance, values, sign)][instance], sign)
    if not len(missed) or np.isnan(missed).any():
        return None
    chosen = best_rows(instance, held_out["prediction"].to_numpy()[several], sign)
    at_random = np.bincount(instance, missed) / np.bincount(instance)
    return Shortfalls(len(chosen), missed[chosen].mean(), at_random.mean())


def add_black_box_accuracy(result: Result, problem: Problem, own: Accuracy, pick: Pick) -> None:
    learner = "AutoMap" if pick.learner == AUTO else pick.learner.replace("_", " ")
    covered = own.numbers["measured"].between(own.numbers["lower"], own.numbers["upper"]).mean()
    result.say(
        f"On held-out configurations the model ({learner}) is off by "
        f"{own.typical_error(problem.unit)} on average, and {percent(covered)} lie within their "
        "90% intervals."
    )
    if doubts := _no_better_than_chance(own.shortfalls):
        result.warnings += doubts
    elif own.errors.r2 <= 0:
        result.warn(
            "The model predicts held-out configurations no better than their mean does, so "
            "trust only settings that were measured."
        )
    _add_held_out(result, problem, own)


def add_hybrid_accuracy(
    result: Result, problem: Problem, own: Accuracy, black_box: Accuracy
) -> None:
    result.say(
        "The hybrid model, which learned from microbenchmarks alone, is off by "
        f"{own.typical_error(problem.unit)} on the application's runs; the black box, by "
        f"{percent(black_box.errors.relative_error)} on held-out ones."
    )
    if own.errors.relative_error > 0.5:
        result.warn(
            "The microbenchmarks explain the application's time poorly, so the split by phase "
            "is a guess. Were both measured under the same conditions?"
        )
    if own.shortfalls and black_box.shortfalls:
        ours, theirs = own.shortfalls.by_model, black_box.shortfalls.by_model
        if ours > max(2 * theirs, theirs + 0.03):
            result.warn(
                f"Among measured settings the hybrid chose {percent(ours)} short of the best, and "
                f"the black box {percent(theirs)}. Leave out `hybrid` to take the black box's "
                "advice."
            )
    result.warnings += _no_better_than_chance(own.shortfalls)
    _add_held_out(result, problem, own)


def _no_better_than_chance(missed: Shortfalls | None) -> list[str]:
    if not (missed and missed.instances >= 5 and missed.by_model >= missed.at_random > 0):
        return []
    return [
        "Among measured settings, the model's held-out predictions chose no better than "
        f"chance ({percent(missed.by_model)} short of the best, against "
        f"{percent(missed.at_random)}). Measure more before you follow its advice."
    ]


def _add_held_out(result: Result, problem: Problem, accuracy: Accuracy) -> None:
    result.add_table("held_out", beside(accuracy.points, accuracy.numbers))
    predicted, lower, upper, measured = accuracy.numbers.to_numpy().T
    surface = Surface(accuracy.numbers, {}, predicted, problem.quantity, problem.unit, lower, upper)
    result.add_figure(
        "held_out", *predicted_against_measured(surface, measured, LEVEL), "prediction"
    )
