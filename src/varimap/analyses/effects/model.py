"""From a metric's runs to an ANOVA table: what an observation is, and how factors are coded."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from varimap.analyses.base import NotEnoughData
from varimap.analyses.configurations import Configurations, group_numbers
from varimap.analyses.effects.settings import is_curve, one_setting
from varimap.analyses.effects.verdicts import ONE_SETTING, verdicts
from varimap.figures.axes import is_geometric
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
from varimap.tables.runs import Layout

_MOST_BLOCKS = 200


@dataclass(frozen=True)
class Observations:
    y: Floats
    configuration: Ints
    weights: Floats | None = None
    block: Ints | None = None
    within: Error | None = None
    sampling: Error | None = None
    cells: Blocks | None = None
    """Where there are several blocks."""
    left_out: Floats | None = None
    """Of a spread: how far leaving out each cell moves it."""
    differs_much: bool = True
    """Whether the configurations are so far apart that it would matter, were it real."""


def of_mean(groups: Groups, *, log: bool) -> Observations:
    """A configuration's mean in each block; without several blocks, each run."""
    if blocks := _several_blocks(groups):
        means = Groups(blocks.cells.mean, blocks.owner, groups.size)
        y = _logs_of_mean(means) if log else means.values
        crossed = blocks.count.max() > 1 or groups.count.max() == 1
        return Observations(y, blocks.owner, block=blocks.label if crossed else None, cells=blocks)
    groups = Groups(_logs_of_mean(groups), groups.group, groups.size) if log else groups
    rows = np.flatnonzero(groups.count)
    within = Error(float(np.sum(groups.residuals**2)), len(groups.values) - len(rows))
    return Observations(groups.mean[rows], rows, groups.count[rows].astype(float), within=within)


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
        weights,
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
    """Of the two tests, `f` and `p` are of the less sure."""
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
    observed: Observations, configurations: Configurations, layout: Layout
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A row per term and one for the residual, and facts on how the model was made."""
    rows, position = np.unique(observed.configuration, return_inverse=True)
    points = configurations.points.iloc[rows]
    settings = one_setting(points, layout)
    names = list(settings)
    if not names:
        raise NotEnoughData("it is known for fewer than two configurations")
    if np.ptp(observed.y) <= 1e-12 * np.abs(observed.y).max():
        raise NotEnoughData("it is the same in every configuration")
    curves = [name for name in names if is_curve(points, name, layout)]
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
    facts = {"curves": curves, "degree": degree, "left_out": [label(t) for t in result.left_out]}
    table = pd.DataFrame(records)
    table["verdict"] = verdicts(table, differs_much=observed.differs_much)
    facts["blocks"] = across is not None
    return table.drop(columns=["p_residual", "p_blocks", "uneven"]), facts


def _curve(column: "pd.Series[Any]", position: Ints, degree: int) -> Coding:
    values = column.to_numpy(dtype=float)
    return by_curve((np.log(values) if is_geometric(values) else values)[position], degree)


def _note(freedom: int, columns: int, aliases: list[str]) -> str:
    if aliases:
        return f"aliased with {', '.join(aliases)}"
    if freedom < columns:
        return f"empty cells: {freedom} of {columns} degrees of freedom can be estimated"
    return ""
