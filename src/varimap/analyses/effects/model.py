"""From a metric's runs to an ANOVA table: what an observation is, and how factors are coded."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from varimap.analyses.base import NotEnoughData
from varimap.analyses.configurations import Configurations, group_numbers
from varimap.analyses.effects.settings import is_curve, one_setting
from varimap.analyses.effects.table import COLUMNS, HARMONIC_MEAN, ONE_SETTING, AnovaTable, verdicts
from varimap.figures.labels import is_geometric
from varimap.models.stats.anova import (
    MOST_COLUMNS,
    Anova,
    Coding,
    Effect,
    Error,
    Repeats,
    Term,
    anova,
    by_curve,
    by_level,
)
from varimap.models.stats.blocks import Blocks
from varimap.models.stats.groups import Floats, Groups, Ints, ratio
from varimap.models.stats.spreads import log_spreads, log_spreads_without_each
from varimap.study.fields import Metric
from varimap.tables.runs import TableSchema

_MOST_BLOCKS = 200


@dataclass(frozen=True)
class Observations:
    y: Floats
    configuration: Ints
    log: bool
    """Whether `y` is on a log scale."""
    weights: Floats | None = None
    block: Ints | None = None
    within: Error | None = None
    sampling: Error | None = None
    cells: Blocks | None = None
    """Each configuration's runs in each block. None unless there are several blocks."""
    left_out: Floats | None = None
    """Only where `y` is a spread: how far it moves when each of `cells` is left out."""
    differs_much: bool = True
    """Whether `y` ranges so widely that a large share of it is worth naming even if unsure."""


def responses(groups: Groups, metric: Metric, *, log: bool) -> dict[str, Observations]:
    """What to explain: the mean, a rate's harmonic mean if that tells more, and the spreads."""
    found, least = {"mean": of_mean(groups, log=log)}, groups.values.min()
    if least > 0 and metric.better == "higher" and metric.fixed != "duration":
        # One very slow run hardly moves a mean rate, but it does move the time per unit of work.
        times = Groups(1 / groups.values, groups.group, groups.size, groups.block)
        mean_over_harmonic = (groups.mean * times.mean)[groups.count > 0]
        if mean_over_harmonic.max() > 1.05 * mean_over_harmonic.min():
            found[HARMONIC_MEAN] = of_mean(times, log=True)
    if groups.count.max() > 1:
        spreads = ["std", "cv"] if least >= 0 else ["std"]
        found |= {name: of_spread(groups, name) for name in spreads}
    return found


def of_mean(groups: Groups, *, log: bool) -> Observations:
    """A configuration's mean in each block; without several blocks, each run."""
    if blocks := _several_blocks(groups):
        means = Groups(blocks.cells.mean, blocks.owner, groups.size)
        y = _logs_of_mean(means) if log else means.values
        crossed = blocks.count.max() > 1 or groups.count.max() == 1
        block = blocks.label if crossed else None
        return Observations(y, blocks.owner, log, block=block, cells=blocks)
    groups = Groups(_logs_of_mean(groups), groups.group, groups.size) if log else groups
    rows = np.flatnonzero(groups.count)
    within = Error(float(np.sum(groups.residuals**2)), len(groups.values) - len(rows))
    weights = groups.count[rows].astype(float)
    return Observations(groups.mean[rows], rows, log, weights, within=within)


def _logs_of_mean(groups: Groups) -> Floats:
    """Values whose average is the log of their group's mean, and whose scatter gives its error.

    They are the jackknife's pseudo-values. Plain logs would all but hide a rare slow run.
    """
    others, mean = (groups.count - 1)[groups.group], groups.mean[groups.group]
    without = np.log(np.fmax(1 - ratio(groups.residuals, others * mean), 1e-12))
    without[others == 0] = 0
    return np.log(mean) - others * Groups(without, groups.group, groups.size).residuals


def of_spread(groups: Groups, statistic: str) -> Observations:
    """The log of each configuration's `std` or `cv`, weighted by its degrees of freedom."""
    relative, blocks = statistic == "cv", _several_blocks(groups)
    rows, values, weights, noise, freedom = log_spreads(groups, relative=relative)
    return Observations(
        values,
        rows,
        log=True,
        weights=weights,
        sampling=Error(noise * freedom, freedom) if noise > 0 else None,
        cells=blocks,
        left_out=log_spreads_without_each(blocks, relative=relative) if blocks else None,
        differs_much=len(rows) > 0 and bool(np.ptp(values) > np.log(2)),
    )


def _several_blocks(groups: Groups) -> Blocks | None:
    return Blocks(groups) if groups.block is not None and np.ptp(groups.block) else None


class _AcrossBlocks:
    """Tests a term against its own interaction with the blocks.

    A job has noise of its own, and where jobs follow a factor all the runs at a level share it. In
    a balanced design this is the mixed model's F test; in any other, a cluster-robust one.
    """

    def __init__(self, observed: Observations, cells: Blocks, points: pd.DataFrame) -> None:
        used = np.isin(cells.owner, observed.configuration)
        self.points, self.owner = points, cells.owner[used]
        self.block = np.unique(cells.label[used], return_inverse=True)[1] % _MOST_BLOCKS
        counts = cells.count[np.unique(self.owner)]
        self.spare = 1 - float(np.mean(1 / counts))
        """The share of a configuration's blocks that its own average does not use up."""
        self.of_spread = observed.left_out is not None
        self.repeats = Repeats(None, self.block)
        if observed.left_out is not None:
            places = np.searchsorted(observed.configuration, self.owner), self.block
            self.repeats = Repeats(sparse.csr_array((observed.left_out[used], places)))

    def error(self, effect: Effect, factors: list[str]) -> Error | None:
        level = group_numbers(self.points, factors)[self.owner]
        blocks = len(np.unique(level * _MOST_BLOCKS + self.block)) / len(np.unique(level))
        spare = self.spare if self.spare > 0.25 or self.of_spread else 1 - 1 / blocks
        if spare <= 0.25 or not effect.freedom:
            return None
        squares = effect.block_squares * (spare if self.of_spread else 1 / spare)
        return Error(squares * blocks * spare, effect.freedom * blocks * spare)


def _tests(effect: Effect, result: Anova, across: Error | None) -> dict[str, Any]:
    """Tests against the residual and across blocks. `f` and `p` come from the weaker of the two."""
    tests = {"f": effect.f, "p": effect.p, "p_residual": effect.p, "p_blocks": np.nan}
    if across is None or np.isnan(effect.p):
        return tests | {"uneven": False}
    least = 1e-12 * result.total
    noise = max(across.squares / across.freedom, least)
    f = effect.squares / effect.freedom / noise
    tests["p_blocks"] = p = float(special.fdtrc(effect.freedom, across.freedom, f))
    usual = max(result.error.squares / result.error.freedom, least)
    uneven = special.fdtrc(across.freedom, result.error.freedom, noise / usual) < 0.2
    return tests | {"uneven": uneven} | ({"f": f, "p": p} if p > effect.p else {})


def anova_table(
    observed: Observations, configurations: Configurations, schema: TableSchema
) -> AnovaTable:
    """Raises `NotEnoughData` with a clause that can follow "as"."""
    rows, position = np.unique(observed.configuration, return_inverse=True)
    points = configurations.points.iloc[rows]
    settings = one_setting(points, schema)
    names = list(settings)
    if not names:
        raise NotEnoughData("it is known for fewer than two configurations")
    if np.ptp(observed.y) <= 1e-12 * np.abs(observed.y).max():
        raise NotEnoughData("it is the same in every configuration")
    curves = [name for name in names if is_curve(points, name, schema)]
    degree = int(np.clip(len(points) // (5 * len(names)), 1, 5))
    codings = [
        _curve(points[name], position, degree)
        if name in curves
        else by_level(group_numbers(points, [name, *settings[name]])[position])
        for name in names
    ]
    if sum(coding.alone.shape[1] for coding in codings) >= MOST_COLUMNS - _MOST_BLOCKS:
        raise NotEnoughData("the factors have too many levels")

    across = observed.cells and _AcrossBlocks(observed, observed.cells, configurations.points)

    def fitted(codings: list[Coding]) -> Anova:
        errors = {"within": observed.within, "sampling": observed.sampling}
        repeats = across.repeats if across else None
        return anova(codings, observed.y, observed.weights, repeats=repeats, **errors)

    result, labels = None, names
    if observed.block is not None and len(np.unique(observed.block)) <= _MOST_BLOCKS:
        result = fitted([*codings, Coding(by_level(observed.block).alone, None)])
        labels = [*names, "block"]
        # Blocks that follow a factor, as those of two systems do, would take its effect away.
        if any(effect.aliases for effect in result.effects if effect.term == (len(names),)):
            result = None
    result = result or fitted(codings)

    def label(term: Term) -> str:
        return " × ".join(labels[index] for index in term)

    def tests(effect: Effect) -> dict[str, Any]:
        factors = [names[index] for index in effect.term if index < len(names)]
        return _tests(effect, result, across.error(effect, factors) if across and factors else None)

    def note(effect: Effect) -> str:
        text = _note(effect.freedom, effect.columns, [label(t) for t in effect.aliases if t])
        followers = settings.get(label(effect.term))
        return text or (ONE_SETTING + ", ".join(followers) if followers else "")

    records = [
        {
            "term": label(effect.term),
            "order": 0 if effect.term == (len(names),) else len(effect.term),
            "df": effect.freedom,
            "sum_of_squares": effect.squares,
            **tests(effect),
            "eta_squared": effect.eta_squared,
            "omega_squared": effect.omega_squared,
            "note": note(effect),
        }
        for effect in result.effects
    ]
    records += [
        {"term": follower, "order": 1, "df": 0, "note": ONE_SETTING + name}
        for name, followers in settings.items()
        for follower in followers
    ]
    squares, freedom = result.residual
    residual = {"term": "residual", "order": 0, "df": int(freedom), "sum_of_squares": squares}
    records.append(residual | {"eta_squared": squares / result.total, "note": ""})
    table = pd.DataFrame(records)
    table["verdict"] = verdicts(table, differs_much=observed.differs_much)
    left_out = [label(term) for term in result.left_out]
    return AnovaTable(table[COLUMNS], observed.log, across is not None, curves, degree, left_out)


def _curve(column: "pd.Series[Any]", position: Ints, degree: int) -> Coding:
    values = column.to_numpy(dtype=float)
    return by_curve((np.log(values) if is_geometric(values) else values)[position], degree)


def _note(freedom: int, columns: int, aliases: list[str]) -> str:
    if aliases:
        return f"aliased with {', '.join(aliases)}"
    if freedom < columns:
        return f"empty cells: {freedom} of {columns} degrees of freedom can be estimated"
    return ""
