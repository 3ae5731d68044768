"""Errors on held-out configurations, at a cost that is bounded however large the study."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from varimap.analyses.configurations import Configurations
from varimap.analyses.variability_map.model import LEVEL, NAMES, MapModel, Pool
from varimap.design.samples import statistic_of
from varimap.models.maps.scales import Floats, Indices
from varimap.models.maps.splits import FOLDS, folds, split

_ENOUGH_HELD_OUT = 5000
_MOST_TESTED = 500  # in one split for the table of errors
_SPLITS = 5  # for each training share, unless there are more pools
_MOST_POOLS = 12


class Predictions(NamedTuple):
    """Measured values, and what a model that had not seen them predicted."""

    measured: Floats
    prediction: Floats
    lower: Floats
    upper: Floats

    @classmethod
    def of(cls, measured: Floats, answers: pd.DataFrame) -> Self:
        return cls(measured, *(answers[key].to_numpy() for key in ("prediction", "lower", "upper")))

    @property
    def held(self) -> int:
        """How many of the intervals hold the measured value."""
        return int(((self.lower <= self.measured) & (self.measured <= self.upper)).sum())


@dataclass(frozen=True)
class Validation:
    """How well a map predicts configurations that it was not trained on."""

    model: MapModel
    points: pd.DataFrame
    """The configurations that cross-validation held out."""
    outcome: Predictions
    relative: bool
    """Whether errors are shares of the measured value. If not, they are in its unit."""
    mean_errors: dict[str, float]
    """For each kind of model, and for the `baseline` of `held_out`."""
    by_share: pd.DataFrame
    unseen_levels: pd.DataFrame


def validate(model: MapModel) -> Validation:
    checked, relative = held_out(model), is_relative(model.values)
    rows = checked["row"].to_numpy()
    outcome = Predictions.of(model.values[rows], checked.assign(prediction=checked[model.kind]))
    mean_errors = {
        kind: float(errors(checked[kind].to_numpy(), outcome.measured, relative=relative).mean())
        for kind in (*NAMES, "baseline")
    }
    points, by_share = model.points.iloc[rows], errors_by_share(model, mean_errors)
    return Validation(model, points, outcome, relative, mean_errors, by_share, unseen_levels(model))


def is_relative(values: Floats) -> bool:
    """Whether relative errors mean anything: no value is zero, and all have one sign."""
    sizes = np.abs(values)
    return bool(abs(np.sign(values).sum()) == len(values) and sizes.min() > 1e-12 * sizes.max())


def errors(predicted: Floats, measured: Floats, *, relative: bool) -> Floats:
    return np.abs(predicted - measured) / (np.abs(measured) if relative else 1)


def held_out(model: MapModel) -> pd.DataFrame:
    """Tenfold cross-validation, cut short once some thousands of configurations were held out.

    A row has the configuration's position, the chosen model's bounds, every model's prediction,
    and as `baseline` the median of the training values in the same categories.
    """
    random = np.random.default_rng([model.seed, 1])
    wanted = ceil(FOLDS * _ENOUGH_HELD_OUT / len(model.values))
    parts = []
    for pool in model.pools:
        if len(pool.rows) < 3:
            continue
        for fold in folds(model.groups[pool.rows], random)[:wanted]:
            train, test = np.delete(pool.rows, fold), pool.rows[fold[:_ENOUGH_HELD_OUT]]
            fits = {kind: model.fitted(kind, train) for kind in NAMES}
            lower, upper = fits[model.kind].predict_interval(model.X[test], LEVEL).T
            part = pd.DataFrame({kind: fit.predict(model.X[test]) for kind, fit in fits.items()})
            baseline = _medians(model, train, test)
            parts.append(part.assign(row=test, lower=lower, upper=upper, baseline=baseline))
    return pd.concat(parts).sort_values("row", ignore_index=True)


def _medians(model: MapModel, train: Indices, test: Indices) -> Floats:
    values = pd.Series(model.values[train])
    medians = values.groupby(model.groups[train]).median().reindex(model.groups[test])
    return np.asarray(medians.fillna(values.median()), dtype=np.float64)


def errors_by_share(model: MapModel, cross_validated: dict[str, float]) -> pd.DataFrame:
    """Each model's mean error against the share trained on, as in MOANA's Table 2.

    The first row has the errors of cross-validation. The others come from random splits, which
    are the same for every model.
    """
    random, relative = np.random.default_rng([model.seed, 2]), is_relative(model.values)
    share = 1 - 1 / min(FOLDS, len(model.values))
    rows = [[round(share, 2), *(cross_validated[kind] for kind in NAMES)]]
    pools = _some_pools(model, random)
    repeats = ceil(min(_SPLITS, _ENOUGH_HELD_OUT / len(model.values)) / len(pools))
    for tenths in range(ceil(10 * share - 1e-9) - 1, 0, -1):
        found, weights = [], []
        for pool in pools * repeats:
            train, test = (
                pool.rows[i] for i in split(model.groups[pool.rows], tenths / 10, random)
            )
            if len(train) < len(model.numeric) + 2:
                continue
            weights.append(len(test))
            test = random.permutation(test)[:_MOST_TESTED]
            guesses = np.array([model.fitted(k, train).predict(model.X[test]) for k in NAMES])
            found.append(errors(guesses, model.values[test], relative=relative).mean(axis=1))
        if found:
            means = np.average(found, axis=0, weights=weights)
            rows.append([tenths / 10, *means])
    return pd.DataFrame(rows, columns=["training_share", *NAMES])


def unseen_levels(model: MapModel) -> pd.DataFrame:
    """The error and coverage at each gridded factor's middle level, when all of it is left out.

    A configuration held out at random still has measured neighbours at every one of its levels,
    so its error is smaller than that of a prediction between the levels.
    """
    pools = _some_pools(model, np.random.default_rng([model.seed, 4]))
    rows = []
    for column, name in enumerate(model.numeric):
        levels = np.unique(model.X[:, column])
        if len(levels) < 3 or len(model.values) < 3 * len(levels):
            continue
        level, found = levels[len(levels) // 2], []
        for pool in pools:
            at_level = model.X[pool.rows, column] == level
            train, test = pool.rows[~at_level], pool.rows[at_level]
            if len(test) and len(train) >= len(model.numeric) + 2:
                fit, X = model.fitted(model.kind, train), model.X[test]
                found.append(
                    [model.values[test], fit.predict(X), *fit.predict_interval(X, LEVEL).T]
                )
        if found:
            measured, predicted, lower, upper = np.hstack(found)
            error = errors(predicted, measured, relative=is_relative(model.values)).mean()
            rows.append([name, level, error, np.mean((lower <= measured) & (measured <= upper))])
    return pd.DataFrame(rows, columns=["factor", "level", "error", "coverage"])


def _some_pools(model: MapModel, random: np.random.Generator) -> list[Pool]:
    return [model.pools[i] for i in random.permutation(len(model.pools))[:_MOST_POOLS]]


def resampled(configurations: Configurations, metric: str, statistic: str, seed: int) -> Floats:
    """The statistic of each configuration, from its runs drawn again with replacement."""
    of_run = configurations.of_run
    sizes = np.bincount(of_run)
    starts = (sizes.cumsum() - sizes)[of_run]
    tries = configurations.tries(metric)
    values = tries.values[np.lexsort([tries.values, of_run])]
    drawn = values[starts + np.random.default_rng([seed, 3]).integers(sizes[of_run])]
    return statistic_of(tries.finished(drawn), statistic)
