"""The best setting for each problem instance, and its gain over the default."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from varimap.analyses.tuning.black_box import BlackBox
from varimap.analyses.tuning.hybrid import HybridModel
from varimap.analyses.tuning.problem import MOST_CANDIDATES, Problem
from varimap.analyses.tuning.soundness import entangled
from varimap.models.learning.choice import best_rows, speedup
from varimap.models.maps.scales import Indices

Model = BlackBox | HybridModel


class Recommendations(NamedTuple):
    """A row for each instance that has an allowed setting."""

    instance: Indices
    points: pd.DataFrame
    numbers: pd.DataFrame
    defaults: pd.DataFrame
    warnings: list[str]


def recommend(problem: Problem, model: Model, instances: pd.DataFrame) -> Recommendations:
    defaults = problem.defaults(instances)
    candidates, instance, warnings = _candidates(problem, instances, defaults)
    allowed = problem.is_allowed(candidates)
    candidates, instance = candidates[allowed], instance[allowed]
    if candidates.empty:
        return Recommendations(instance, candidates, pd.DataFrame(), defaults, warnings)
    best = best_rows(instance, model.values(candidates), problem.sign)
    points, instance = candidates.iloc[best].reset_index(drop=True), instance[best]
    defaults = defaults.iloc[instance].reset_index(drop=True)
    # Where the default is ruled out, there is nothing to compare with.
    defaults = defaults[problem.is_allowed(defaults)]
    numbers = model.predict(points)
    before = model.predict(defaults) if len(defaults) else numbers.head(0)
    before = before.set_axis(defaults.index).reindex(points.index)
    ratio = speedup(numbers["prediction"].to_numpy(), before["prediction"].to_numpy(), problem.sign)
    unchanged = (points == defaults.reindex(points.index)).all(axis=1).to_numpy(dtype=bool)
    unchanged = unchanged & points.index.isin(defaults.index)
    ratio[unchanged] = 1
    doubt, rows = model.doubt(numbers, before), defaults.index.to_numpy()
    if isinstance(model, HybridModel) and len(rows):
        doubt[rows] = np.hypot(doubt[rows], model.dissent(points.iloc[rows], defaults))
    spread = np.exp(np.where(unchanged, 0, doubt))
    numbers = numbers.assign(
        default=before["prediction"],
        gain=ratio - 1,
        gain_lower=ratio / spread - 1,
        gain_upper=ratio * spread - 1,
        within_noise=pd.Series(ratio <= spread, dtype="boolean").mask(np.isnan(ratio * spread)),
        measured=problem.rows_of(points) >= 0,
        extrapolated=model.extrapolates(points),
    )
    return Recommendations(instance, points, numbers, defaults, warnings)


def _candidates(
    problem: Problem, instances: pd.DataFrame, defaults: pd.DataFrame
) -> tuple[pd.DataFrame, Indices, list[str]]:
    """The default, which thus wins ties, then measured settings, then other combinations."""
    settings, possible = problem.combinations(MOST_CANDIDATES // len(instances))
    warnings = []
    if entangled(problem):
        settings = settings.merge(problem.points[problem.settings.tune].drop_duplicates())
    elif len(settings) < possible:
        warnings.append(
            f"The levels make {possible:,} combinations. For each problem, only its measured ones "
            f"and {len(settings):,} others are considered."
        )
    numbers = np.arange(len(instances))
    crossed = np.repeat(numbers, len(settings))
    own = problem.instance if instances is problem.instances else numbers[:0]
    parts = [
        defaults,
        problem.points.head(len(own)),
        pd.concat(
            [
                instances.iloc[crossed].reset_index(drop=True),
                settings.iloc[np.tile(settings.index, len(instances))].reset_index(drop=True),
            ],
            axis=1,
        ),
    ]
    candidates = pd.concat([part for part in parts if len(part)], ignore_index=True)
    return candidates, np.concatenate([numbers, own, crossed]), warnings
