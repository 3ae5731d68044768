"""A distribution map's predictions of configurations that it has not seen, against their runs."""

from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from varimap.analyses.distribution_map.model import DistributionModel, Slower
from varimap.models.distribution_map.model import DistributionMap
from varimap.models.maps.scales import Floats, Indices, LogCube
from varimap.models.maps.splits import FOLDS, folds

LEVELS = (np.arange(200) + 0.5) / 200
_ENOUGH_HELD_OUT = 600
_MOST_AT_LEVEL = 2000


class HeldOut(NamedTuple):
    """The configurations that cross-validation held out, in order, and how they were predicted."""

    rows: Indices
    scores: pd.DataFrame
    quantiles: Floats
    """For each of them, the predicted quantiles at `LEVELS`."""


def ks_distance(first: Floats, second: Floats) -> float:
    """The largest gap between the distribution functions of two sorted samples."""
    both = np.append(first, second)
    shares = [np.searchsorted(each, both, side="right") / len(each) for each in (first, second)]
    return float(np.abs(shares[0] - shares[1]).max())


def held_out(model: DistributionModel, slower: Slower | None) -> HeldOut:
    """Tenfold cross-validation, cut short once some hundreds of configurations were held out."""
    everything = np.arange(len(model.values))
    wanted = ceil(FOLDS * _ENOUGH_HELD_OUT / len(everything))
    parts, curves = [], []
    for test in folds(model.groups, np.random.default_rng([model.seed, 1]))[:wanted]:
        train = np.delete(everything, test)
        regressor = model.trained_on(train)
        part, quantiles = _scored(model, regressor, test, slower)
        nearest = _nearest(model, train, test)
        pairs = zip(nearest, test, strict=True)
        part["ks_nearest"] = [ks_distance(model.samples[a], model.samples[b]) for a, b in pairs]
        parts.append(part)
        curves.append(quantiles)
    scores = pd.concat(parts, ignore_index=True).sort_values("row")
    rows, quantiles = scores.pop("row").to_numpy(), np.vstack(curves)[scores.index]
    return HeldOut(rows, scores.reset_index(drop=True), quantiles)


def calibration(model: DistributionModel, checked: HeldOut) -> pd.DataFrame:
    """The share of held-out runs under each predicted quantile. Configurations count alike."""
    levels = np.array([1, *range(5, 100, 5), 99]) / 100
    shares = [
        np.searchsorted(model.samples[row], np.interp(levels, LEVELS, curve), side="right")
        / len(model.samples[row])
        for row, curve in zip(checked.rows, checked.quantiles, strict=True)
    ]
    return pd.DataFrame({"quantile": levels, "share_below": np.mean(shares, axis=0)})


def unseen_levels(model: DistributionModel) -> pd.DataFrame:
    """The distance and coverage at each gridded factor's middle level, when all of it is left out.

    A configuration held out at random still has measured neighbours at every one of its levels.
    """
    random, rows = np.random.default_rng([model.seed, 2]), []
    for column, name in enumerate(model.numeric):
        levels = np.unique(model.X[:, column])
        if len(levels) >= 3 and len(model.values) >= 3 * len(levels):
            at_level = model.X[:, column] == (level := levels[len(levels) // 2])
            test = random.permutation(np.flatnonzero(at_level))[:_MOST_AT_LEVEL]
            part = _scored(model, model.trained_on(np.flatnonzero(~at_level)), test, None)[0]
            rows.append([name, level, part["ks"].mean(), part["within"].mean()])
    return pd.DataFrame(rows, columns=["factor", "level", "ks", "within"])


def _scored(
    model: DistributionModel, regressor: DistributionMap, test: Indices, slower: Slower | None
) -> tuple[pd.DataFrame, Floats]:
    samples = [model.samples[row] for row in test]
    answers = model.describe(regressor, model.X[test], (), slower)
    measured = {"row": test, "runs": model.runs.count[test], "measured": model.values[test]}
    part = pd.DataFrame(measured).join(answers)
    if slower:
        part["share_slower"] = [slower.holds(sample).mean() for sample in samples]
    bands = zip(part["lower"], samples, part["upper"], strict=True)
    part["within"] = [np.mean((low <= sample) & (sample <= high)) for low, sample, high in bands]
    quantiles = regressor.predict_quantiles(model.X[test], LEVELS)
    return part.assign(ks=list(map(ks_distance, quantiles, samples))), quantiles


def _nearest(model: DistributionModel, train: Indices, test: Indices) -> Indices:
    """The training configuration nearest to each of the others, in the same categories if any."""
    m = len(model.numeric)
    places = LogCube(model.X[:, :m])(model.X[:, :m])
    points = np.hstack([places, m * model.X[:, m:]])
    return np.asarray(train[KDTree(points[train]).query(points[test])[1]])
