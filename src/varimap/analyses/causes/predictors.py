"""What nodes and signals predict of the variance that the account leaves vague."""

from typing import Any

import numpy as np
import pandas as pd

from varimap.analyses.causes.explanation import Explanation
from varimap.analyses.causes.kinds import NODE, signal_name
from varimap.analyses.configurations import group_numbers, level_numbers
from varimap.analyses.wording import listed, spoken
from varimap.models.causes.shares import credits_of_predictions, predicted_from_hosts
from varimap.models.stats.groups import Floats, Ints

FEWEST_FOR_SIGNALS = 30
_VAGUE = ("more_work", "waiting", "storage_wait")
_STRETCHES, _FEWEST_MONTHS = 12, 6
_SAME_AS_THE_OUTCOME = 0.995


def add_predictors(found: Explanation, rng: np.random.Generator) -> None:
    """The time itself says best where it went. So they take only from the vague causes."""
    vague = [cause for cause in _VAGUE if cause in found.parts]
    settled = (part for cause, part in found.parts.items() if cause not in vague)
    target, stretch = np.asarray(found.outcome - sum(settled)), stretches(found.runs)
    if not found.parts:
        found.stretch = stretch
    predicted = {}
    if (by_host := _by_host(found, target, stretch)) is not None:
        predicted[NODE] = by_host
    predicted |= _by_signals(found, target - sum(predicted.values()), stretch, rng)
    if not predicted:
        return
    credits = credits_of_predictions(np.column_stack(list(predicted.values())), target)
    for rows in found.rows:
        squares = max(float(target[rows] @ target[rows]), 1e-300)
        left = 1 - np.clip(credits[rows].sum() / squares, 0, 1)
        credits[rows] *= max(float(target[rows] @ found.outcome[rows]), 0) / squares
        for cause in vague:
            found.credits[cause][rows] *= left
            found.parts[cause][rows] *= left
    found.parts |= predicted
    found.credits |= dict(zip(predicted, credits.T, strict=True))
    found.evidence |= dict.fromkeys(predicted, "associated")


def stretches(runs: pd.DataFrame) -> Ints:
    """Whole months where there are enough. Otherwise, runs that followed each other."""
    started = runs["started"]
    months = pd.factorize(12 * started.dt.year + started.dt.month)[0]
    if not started.hasnans and (np.bincount(months) >= 5).sum() >= _FEWEST_MONTHS:
        return np.asarray(months, dtype=np.intp)
    return np.arange(len(runs)) * min(_STRETCHES, max(len(runs) // 5, 1)) // len(runs)


def _by_host(found: Explanation, target: Floats, stretch: Ints) -> Floats | None:
    runs = found.runs
    several = "ranks" in found.seen and found.seen["nodes"].max() > 1
    if several or NODE in found.schema.factors or runs["host"].nunique() < 2:
        return None
    # A block is one job, so its runs share more than their node.
    visit = (
        group_numbers(runs, ["system", "campaign", "block"])
        if runs["block"].nunique() > 1
        else stretch
    )
    return predicted_from_hosts(target, group_numbers(runs, ["host"]), visit)


def _by_signals(
    found: Explanation, target: Floats, stretch: Ints, rng: np.random.Generator
) -> dict[str, Floats]:
    if not found.schema.signals:
        return {}
    if len(target) < FEWEST_FOR_SIGNALS:
        found.warnings.append(f"To judge the signals takes {FEWEST_FOR_SIGNALS} runs.")
        return {}
    from varimap.models.causes import signals  # loads scikit-learn

    ranks, results = {}, []
    outcome = signals.places(found.outcome, found.configuration)
    for name in map(signal_name, found.schema.signals):
        values = _numbers(found.seen[name])
        own, known = signals.places(values, found.configuration), np.isfinite(values)
        if abs(signals.correlation(own[known], outcome[known])) > _SAME_AS_THE_OUTCOME:
            results.append(name)
        elif own.any():
            ranks[name] = own
    if results:
        found.warnings.append(
            f"Set aside, as they follow {spoken(found.metric)} so closely that they must be "
            f"computed from it: {listed(results)}."
        )
    if not ranks:
        return {}
    names, matrix = np.array(list(ranks)), np.column_stack(list(ranks.values()))
    group = signals.moving_together(matrix)
    settings = np.c_[level_numbers(found.points)[found.configuration], found.configuration]
    runs = signals.Observations(target, found.configuration, settings.astype(float), stretch)
    predicted: dict[str, Floats] = {}
    for number, part in signals.credited_parts(runs, matrix, group, rng).items():
        members = names[group == number].tolist()
        predicted |= dict.fromkeys(members, part / len(members))
        found.groups |= dict.fromkeys(members, members)
    found.driven = [name for name in predicted if _may_be_driven(found, name, stretch)]
    return predicted


def _numbers(column: "pd.Series[Any]") -> Floats:
    """Labels are numbered in the order of their names, which tells nothing of the outcome."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=float, na_value=np.nan)
    codes = pd.factorize(column, sort=True)[0]
    return np.where(codes < 0, np.nan, codes)


def _may_be_driven(found: Explanation, name: str, stretch: Ints) -> bool:
    """A run's settings are chosen. If the signal differs with them, the run must move it."""
    from scipy.stats import kruskal

    ranks = pd.Series(_numbers(found.seen[name])).groupby(stretch).rank(pct=True)
    means = ranks.groupby([found.configuration, stretch]).mean().dropna()
    samples = [own.to_numpy() for _, own in means.groupby(level=0)]
    if len(samples) < 2 or means.nunique() < 2:
        return False
    return bool(kruskal(*samples).pvalue < 0.001)
