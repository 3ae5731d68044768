"""Whether the measurements can show what the settings do."""

import numpy as np

from varimap.analyses.base import NotEnoughData
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.wording import listed
from varimap.counting import counted
from varimap.models.maps.scales import Floats, LogCube

_LEAST_CONFIGURATIONS = 4


def require_enough(problem: Problem) -> None:
    points, tune, space = problem.points, problem.settings.tune, problem.space
    if all(points[name].nunique() < 2 for name in tune):
        raise NotEnoughData(f"Only one setting of {listed(tune)} was measured, so none is best.")
    needed = max(_LEAST_CONFIGURATIONS, space.X.shape[1] + 2)
    if len(points) < needed:
        raise NotEnoughData(
            f"Tuning needs {needed} configurations or more, and there are {len(points)}."
        )
    if np.ptp(problem.values) == 0:
        raise NotEnoughData("Every configuration gave the same value, so there is nothing to tune.")
    for name in tune:
        if _follows_from(problem, name, problem.describing):
            raise NotEnoughData(
                f"'{name}' changes only together with {listed(problem.describing)}, so its own "
                "effect cannot be told. Measure several of its levels for the same problem."
            )


def entangled(problem: Problem) -> list[str]:
    """The tuned factors that moved in step with other factors."""
    factors = list(problem.schema.factors)
    return [
        name
        for name in problem.settings.tune
        if _follows_from(problem, name, [other for other in factors if other != name])
    ]


def cautions(problem: Problem) -> list[str]:
    warnings = []
    if fixed := [name for name in problem.settings.tune if problem.points[name].nunique() < 2]:
        warnings.append(f"Only one level of {listed(fixed)} was measured, so it is not tuned.")
    if tied := entangled(problem):
        warnings.append(
            f"The effects of {listed(tied)} cannot be told from those of other factors, which "
            "changed in step. Only settings that were measured are considered."
        )
    if problem.describing and np.bincount(problem.instance).max() < 2:
        warnings.append(
            "No problem was measured at two settings, so every gain rests on the model alone."
        )
    if len(problem.failed):
        failed = counted(len(problem.failed), "configuration")
        warnings.append(f"Every run failed in {failed}, which the advice avoids.")
    return warnings


def _follows_from(problem: Problem, name: str, others: list[str]) -> bool:
    """Whether the factor is a linear function of the others, as they are or in logarithms."""
    if problem.points[name].nunique() < 2:
        return False
    for logarithmic in (False, True):
        own = _columns(problem, name, logarithmic)
        rest = [_columns(problem, other, logarithmic) for other in others]
        design = np.hstack([np.ones((len(own), 1)), *rest])
        left = own - design @ np.linalg.lstsq(design, own)[0]
        if (left**2).sum() < 1e-6 * ((own - own.mean(axis=0)) ** 2).sum():
            return True
    return False


def _columns(problem: Problem, name: str, logarithmic: bool) -> Floats:
    column = problem.points[name]
    if problem.schema.factors[name].categorical:
        codes, levels = column.factorize()
        return np.asarray(np.eye(len(levels))[codes])
    numbers = column.to_numpy(dtype=float)[:, None]
    return LogCube(numbers)(numbers) if logarithmic else numbers / (np.abs(numbers).max() or 1)
