"""A model's predictions on a grid, between the measured levels and a little beyond them.

The report's sliders read this table, so the page needs no model of its own.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from varimap.analyses.configurations import beside, group_numbers
from varimap.analyses.model import Model, Subject
from varimap.analyses.result import Result
from varimap.analyses.unfinished import RISK
from varimap.errors import InputError
from varimap.figures.labels import is_geometric
from varimap.figures.views import Surface, spread_out, varying
from varimap.models.maps.scales import Floats
from varimap.study.units import readable_unit
from varimap.tables.runs import Factor

SWEEP = "sweep"
"""Its name among a result's `details`."""
_ANSWERS = ["prediction", "lower", "upper", "extrapolated", RISK]
_FEWEST_POINTS, _MOST_POINTS, _POINTS_A_CONFIGURATION = 4000, 12_000, 10
_FEWEST_STEPS, _MOST_STEPS = 4, 33
_MOST_COMBINATIONS = 64
_MOST_REFITTED = 4000
"""A large map is fitted again for each combination of categories, a second for 1,000 points."""


def add_sweep(result: Result) -> None:
    if result.model and result.subject and result.schema:
        table = _sweep(result.model, result.subject, result.schema.factors)
        if table is not None:
            result.details[SWEEP] = table


def _sweep(model: Model, subject: Subject, factors: Mapping[str, Factor]) -> pd.DataFrame | None:
    """A column for each factor that varies, then the answers. `attrs` says what they are."""
    points = subject.points[[name for name in factors if name in subject.points]]
    moving = varying(Surface(points, factors, subject.measured, subject.name))
    if not (numeric := [name for name in moving if not factors[name].categorical]):
        return None
    others = [name for name in points if name not in numeric]
    settings, combinations = _combinations(points[others])
    budget = min(max(_POINTS_A_CONFIGURATION * len(points), _FEWEST_POINTS), _MOST_POINTS)
    steps = _steps_within(points[numeric], factors, budget / len(settings))
    grid = pd.MultiIndex.from_product(list(steps.values()), names=list(steps)).to_frame(index=False)
    asked = settings.merge(grid, "cross")[list(points)]
    answers = _answers(model, asked, len(grid))
    if not answers["prediction"].count():
        return None
    known = points[numeric].astype(float)
    outside = (asked[numeric].lt(known.min()) | asked[numeric].gt(known.max())).any(axis=1)
    answers = answers.reindex(columns=answers.columns.union(_ANSWERS[:-1], sort=False))
    answers["extrapolated"] = outside | (answers["extrapolated"] > 0)
    shown = [str(name) for name in points if points[name].nunique(dropna=False) > 1]
    both = group_numbers(pd.concat([points, asked]), shown)
    measured = pd.Series(subject.measured).groupby(both[: len(points)]).first()
    answers["measured"] = measured.reindex(both[len(points) :]).to_numpy()
    table = beside(asked[shown], answers)
    table.attrs = {
        "name": subject.name,
        "unit": subject.unit,
        "band": subject.band,
        "factors": shown,
        "along": max(numeric[:2], key=lambda name: len(steps[name])),
        "combinations": [len(settings), combinations],
    }
    return table


def _combinations(categories: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Those that were measured, or an even choice of many; and how many there are."""
    numbers = group_numbers(categories, list(categories.columns))
    first = np.unique(numbers, return_index=True)[1]
    affordable = max(_MOST_REFITTED * len(first) // len(categories), 1)
    rows = spread_out(first.tolist(), min(affordable, _MOST_COMBINATIONS))
    return categories.iloc[rows].reset_index(drop=True), len(first)


def _answers(model: Model, asked: pd.DataFrame, each: int) -> pd.DataFrame:
    """Empty for a combination of categories at which the model has no answer."""
    parts = [pd.DataFrame({"prediction": []})]
    for start in range(0, len(asked), each):
        points = asked.iloc[start : start + each]
        with suppress(InputError), np.errstate(all="ignore"):
            answers = model.predict(points.reset_index(drop=True)).set_axis(points.index)
            parts.append(answers.filter(_ANSWERS).astype(float))
    return pd.concat(parts).reindex(asked.index)


def _steps_within(
    points: pd.DataFrame, factors: Mapping[str, Factor], budget: float
) -> dict[str, list[float]]:
    """The first factors matter most. Those for which there is no room stay at a middle level."""
    levels = {
        str(name): np.unique(column.dropna().astype(float)) for name, column in points.items()
    }
    free = list(levels)[: max(int(math.log(budget, _FEWEST_STEPS)), 1)]
    steps = {name: [float(each[len(each) // 2])] for name, each in levels.items()}
    finest = {name: len(_steps(levels[name], factors[name].unit, _MOST_STEPS)) for name in free}
    for done, name in enumerate(sorted(free, key=finest.__getitem__)):
        share = int(budget ** (1 / (len(free) - done)))
        most = min(max(share, _FEWEST_STEPS), _MOST_STEPS)
        steps[name] = _steps(levels[name], factors[name].unit, most)
        budget /= len(steps[name])
    return steps


def _steps(levels: Floats, unit: str, most: int) -> list[float]:
    """Up to `most` values: measured levels, round values between them, and some outside."""
    low, high, whole = levels[0], levels[-1], bool((levels % 1 == 0).all())
    if whole and (low, high) == (0, 1):
        return [0.0, 1.0]  # a switch
    geometric = is_geometric(levels) or (len(levels) == 2 and 0 < 4 * low <= high)

    def rounded(values: Any) -> set[float]:
        return {_round(value, unit, whole=whole) for value in values}

    reach = (high - low) / 4
    far = [2 * high, low / 2, 4 * high] if geometric else [high + reach, low - reach]
    beyond = rounded(far[: max(most // 4, 1)])
    beyond = {value for value in beyond if value > high or (value < low and (value > 0 or low < 0))}
    room = most - len(beyond)
    kept = spread_out(levels.tolist(), room if len(levels) <= 2 else (room + 1) // 2)
    spaced = np.geomspace if geometric else np.linspace
    between = spaced(kept[:-1], kept[1:], (room - 1) // (len(kept) - 1), endpoint=False)[1:]
    inside = {*kept, *(value for value in rounded(between.ravel()) if low < value < high)}
    # Whole numbers may leave no room between the levels, and so room for more of them.
    everything = inside | set(levels.tolist())
    return sorted(beyond | (everything if len(everything) <= room else inside))


def _round(value: float, unit: str, *, whole: bool) -> float:
    size = readable_unit(value * (1 + 1e-9), unit)[1]
    number = float(f"{value / size:.3g}")
    number = round(number) if abs(number) >= 10 and size > 1 else number
    return float(round(number * size) if whole else number * size)
