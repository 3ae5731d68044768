"""The best setting for each problem instance, and its gain over the default."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from varimap.analyses.configurations import beside
from varimap.analyses.tuning.black_box import BlackBox
from varimap.analyses.tuning.hybrid import HybridModel
from varimap.analyses.tuning.problem import MOST_CANDIDATES, Problem
from varimap.analyses.tuning.soundness import entangled
from varimap.models.learning.choice import best_rows, speedup
from varimap.models.learning.search import LEVEL
from varimap.models.maps.scales import Flags, Floats, Indices

Predictor = BlackBox | HybridModel
BAD_RUNS, SLOW_RUNS = "fails more often", "slow runs"
_NOTABLE_COST = 1.25


class Predictors(NamedTuple):
    stated: Predictor
    """Predicts the statistic of the runs that finish."""
    merit: Predictor
    """Predicts what the choice and the gain go by. It may be `stated` itself."""


class Recommendations(NamedTuple):
    """A row for each instance that has an allowed setting."""

    instance: Indices
    points: pd.DataFrame
    numbers: pd.DataFrame
    defaults: pd.DataFrame
    """Only the rows whose default is allowed."""
    warnings: list[str]
    passed_over: pd.DataFrame
    """The settings that look best until their bad runs are counted, and why they lose."""


def recommend(problem: Problem, models: Predictors, instances: pd.DataFrame) -> Recommendations:
    defaults = problem.defaults(instances)
    candidates, instance, warnings = _candidates(problem, instances, defaults)
    allowed = problem.is_allowed(candidates)
    is_default = (np.arange(len(candidates)) < len(defaults))[allowed]
    candidates, instance = candidates[allowed].reset_index(drop=True), instance[allowed]
    if candidates.empty:
        return Recommendations(instance, candidates, pd.DataFrame(), defaults, warnings, candidates)
    risks, merits = problem.risks(candidates), models.merit.values(candidates)
    safest = risks <= pd.Series(risks).groupby(instance).transform("min").to_numpy()
    scores = _to_choose_by(models.merit, candidates, merits, is_default)
    best = best_rows(instance, np.where(safest, scores, np.nan), problem.sign)
    stated, looks = merits, scores
    if models.stated is not models.merit:
        stated = models.stated.values(candidates)
        looks = _to_choose_by(models.stated, candidates, stated, is_default)
    best_looking = best_rows(instance, looks, problem.sign)
    passed_over = _passed_over(problem, candidates, best_looking, best, risks, stated, merits)

    points, instance = candidates.iloc[best].reset_index(drop=True), instance[best]
    defaults = defaults.iloc[instance].reset_index(drop=True)
    # Where the default is ruled out, there is nothing to compare with.
    defaults = defaults[problem.is_allowed(defaults)]
    gains = _gains(problem, models, points.loc[defaults.index], defaults).reindex(points.index)
    numbers = models.stated.predict(points).join(gains.iloc[:, :4])
    numbers = numbers.assign(
        within_noise=(gains["gain_lower"] <= 0).astype("boolean").mask(gains["gain_lower"].isna()),
        measured=problem.rows_of(points) >= 0,
        extrapolated=models.stated.extrapolates(points),
        long_run=merits[best],
        default_long_run=gains["default_long_run"],
        failure_risk=risks[best],
        default_failure_risk=gains["default_failure_risk"],
    )
    return Recommendations(instance, points, numbers, defaults, warnings, passed_over)


def _to_choose_by(
    model: Predictor, points: pd.DataFrame, values: Floats, is_default: Flags
) -> Floats:
    """The default is not picked from among many, so it owes nothing to luck."""
    cautious = model.cautious(points, values) if isinstance(model, BlackBox) else values
    return np.where(is_default, values, cautious)


def _gains(
    problem: Problem, models: Predictors, points: pd.DataFrame, defaults: pd.DataFrame
) -> pd.DataFrame:
    names = ["default", "gain", "gain_lower", "gain_upper"]
    names += ["default_long_run", "default_failure_risk"]
    if defaults.empty:
        return pd.DataFrame(columns=names, dtype=float)
    ratio, lower, upper = _speedups(problem, models.merit, points, defaults)
    risk, own_risk = np.split(problem.risks(pd.concat([defaults, points])), 2)
    if problem.is_ambiguous_rate:
        _, low, high = np.where(
            risk > own_risk, np.nan, _speedups(problem, models.stated, points, defaults)
        )
        lower, upper = np.fmin(lower, low), np.fmax(upper, high)
    if (fails_more := risk > own_risk).any():
        finished = _speedups(problem, models.stated, points, defaults)[0]
        low, high = np.where(fails_more, finished * _cost_of_bad_runs(problem, defaults), np.nan)
        lower, upper = np.fmin(lower, low), np.fmax(upper, high)
    unchanged = (points == defaults).all(axis=1).to_numpy(dtype=bool)
    gains = np.where(unchanged, 0, np.array([ratio, lower, upper]) - 1)
    columns = [models.stated.values(defaults), *gains, models.merit.values(defaults), risk]
    return pd.DataFrame(dict(zip(names, columns, strict=True)), index=defaults.index)


def _cost_of_bad_runs(problem: Problem, points: pd.DataFrame) -> Floats:
    """Two rows that bound how many times worse than its finished runs each point is, or NaN.

    If one run in a dozen timed out, the true share may be as high as one in three (by Clopper and
    Pearson's bounds), and the scatter of the runs does not show that. The cost is taken to grow in
    proportion to the odds of a bad run.
    """
    rows, tally = problem.rows_of(points), problem.tally_of(points)
    bad, good = np.where((rows >= 0) & (tally.bad > 0), tally.bad, np.nan), tally.tried - tally.bad
    tail = (1 - LEVEL) / 2
    share = np.array([betaincinv(bad, good + 1, tail), betaincinv(bad + 1, good, 1 - tail)])
    seen = speedup(problem.values[rows], problem.merit.values[rows], problem.sign)
    return np.asarray(1 + (seen - 1) * share / (1 - share) * good / bad)


def _speedups(
    problem: Problem, model: Predictor, points: pd.DataFrame, defaults: pd.DataFrame
) -> Floats:
    """Rows of the speedup, and of its lower and upper bound."""
    ratio = speedup(model.values(points), model.values(defaults), problem.sign)
    return np.asarray(ratio * np.exp(np.outer([0, -1, 1], model.log_ratio_error(points, defaults))))


def _passed_over(
    problem: Problem,
    candidates: pd.DataFrame,
    best_looking: Indices,
    best: Indices,
    risks: Floats,
    stated: Floats,
    merits: Floats,
) -> pd.DataFrame:
    """The best-looking settings that fail more often, or lose much time to their slow runs."""
    cost = speedup(merits[best], merits[best_looking], problem.sign)
    cost *= speedup(stated[best_looking], stated[best], problem.sign)
    fails = risks[best_looking] > risks[best]
    kept = fails | (cost > _NOTABLE_COST)
    rows = best_looking[kept]
    columns = {
        "reason": np.where(fails[kept], BAD_RUNS, SLOW_RUNS),
        "prediction": stated[rows],
        "long_run": merits[rows],
        "failure_risk": risks[rows],
        **problem.tally_of(candidates.iloc[rows])._asdict(),
    }
    return beside(candidates.iloc[rows], pd.DataFrame(columns))


def _candidates(
    problem: Problem, instances: pd.DataFrame, defaults: pd.DataFrame
) -> tuple[pd.DataFrame, Indices, list[str]]:
    """The default comes first so that it wins ties, then measured settings, then the others."""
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
