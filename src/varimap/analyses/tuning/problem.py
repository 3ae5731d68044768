"""The measured configurations, seen as problem instances with settings to choose among."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from varimap.analyses.base import Inputs, NotEnoughData
from varimap.analyses.configurations import (
    Configurations,
    Tally,
    circumstances,
    group_numbers,
    level_numbers,
)
from varimap.analyses.folder import Folder
from varimap.analyses.selection import selected
from varimap.analyses.tuning.settings import TuningSettings
from varimap.analyses.tuning.written import Written
from varimap.analyses.variability_map.model import MapModel
from varimap.analyses.wording import listed
from varimap.counting import counted
from varimap.design import merit
from varimap.errors import InputError, under, unknown
from varimap.models.learning.luck import Measured, measured
from varimap.models.maps.scales import Flags, Floats, Indices
from varimap.models.maps.splits import groups_of
from varimap.models.stats.failing import failure_risks
from varimap.study.expressions import Expression
from varimap.study.factors import is_number, level
from varimap.study.templates import as_text
from varimap.study.units import has_unit
from varimap.tables.parsing import ACTUAL
from varimap.tables.points import level_codes, level_texts
from varimap.tables.runs import Layout, Runs

MOST_CANDIDATES = 100_000
_LEAST_FOR_EACH = 50


@dataclass
class Problem:
    settings: TuningSettings
    layout: Layout
    written: Written
    seed: int
    points: pd.DataFrame
    stated: Measured
    """The statistic of the runs that finished."""
    merit: Measured
    """What each configuration is judged by."""
    tried: pd.DataFrame
    """`points`, and the configurations that gave no value."""
    tally: Tally
    """A count for each of `tried`."""

    @classmethod
    def of(cls, settings: TuningSettings, inputs: Inputs, role: str = "experiment") -> Self:
        runs, name = inputs.tries(role), settings.experiments()[role]
        if role != "experiment":  # its rows must meet `where` too
            runs = selected(runs, campaign="all", where=settings.where, with_bad=True)[0]
        settings, runs = _without_the_ignored(settings, runs, inputs)
        layout, configurations = inputs.tables[settings.experiment].layout, Configurations(runs)
        points, tally = configurations.points, configurations.tally
        settings = _without_circumstances(settings, points, inputs)
        metric = layout.metric(settings.metric)
        tries = configurations.tries(metric)
        statistics = (
            merit.as_stated(settings.statistic),
            merit.over_many_tries(
                settings.statistic, layout.metrics[metric], settings.sign(layout)
            ),
        )
        usable = np.isfinite([each(tries) for each in statistics]).all(axis=0)
        usable &= _is_complete(points)
        if not usable.any():
            raise NotEnoughData(f"No configuration of '{name}' has a value to tune by.")
        if left_out := int((~usable & (tally.bad < tally.tried)).sum()):
            inputs.warnings.append(
                f"Tuning leaves out {counted(left_out, 'configuration')} of '{name}', "
                "where the statistic or a factor has no value."
            )
        stated, judged = (measured(tries, each, np.flatnonzero(usable)) for each in statistics)
        written = Written.of(inputs.source, name, runs.layout.factors)
        kept = points[usable].reset_index(drop=True)
        return cls(settings, runs.layout, written, inputs.seed, kept, stated, judged, points, tally)

    def save(self, folder: Folder) -> None:
        folder.keep("points", self.points)
        folder.keep("tried", self.tried)
        facts = {"keys": self.written.keys, "seed": self.seed, "tune": self.settings.tune}
        numbers = {"stated": self.stated, "merit": self.merit, "tally": self.tally}
        folder.keep_facts("problem", facts | numbers)

    @classmethod
    def load(cls, settings: TuningSettings, folder: Folder) -> Self:
        facts, layout = folder.facts("problem"), folder.layout
        return cls(
            settings.model_copy(update={"tune": facts["tune"]}),
            layout,
            Written(facts["keys"], layout.factors),
            facts["seed"],
            folder.read("points"),
            Measured(*np.array(facts["stated"])),
            Measured(*np.array(facts["merit"])),
            folder.read("tried"),
            Tally(*np.array(facts["tally"])),
        )

    @property
    def values(self) -> Floats:
        return self.stated.values

    @cached_property
    def judged(self) -> "Problem":
        """The same problem with `merit` as its values; itself, where they are the same."""
        same = np.allclose(self.merit.values, self.values, rtol=1e-9, atol=0)
        return self if same else replace(self, stated=self.merit)

    @property
    def reads_two_ways(self) -> bool:
        """A rate of unknown kind may be judged by total time or by its mean. Both must agree."""
        fixed = self.layout.metrics[self.layout.metric(self.settings.metric)].fixed
        is_rate = self.settings.statistic == "mean" and self.sign > 0
        return is_rate and fixed is None and self.judged is not self

    @cached_property
    def failed(self) -> pd.DataFrame:
        """The configurations whose every run failed."""
        return self.tried.iloc[np.flatnonzero(self.tally.bad == self.tally.tried)]

    def risks(self, points: pd.DataFrame) -> Floats:
        """Each point's `failure_risks`, whether or not it was tried."""
        if not self.tally.bad.any():
            return np.zeros(len(points))
        together, groups = self._beside_tried(points)
        levels = level_numbers(together.iloc[np.unique(groups, return_index=True)[1]])
        own, asked = np.split(groups, [len(self.tried)])
        counts = np.zeros((2, len(levels)), dtype=np.intp)
        counts[:, own] = self.tally.bad, self.tally.tried
        return np.asarray(failure_risks(levels, *counts)[asked])

    def tally_of(self, points: pd.DataFrame) -> Tally:
        """Zeros for a point that was never tried."""
        together, groups = self._beside_tried(points)
        own, asked = np.split(groups, [len(self.tried)])
        counts = np.zeros((3, len(together)), dtype=np.intp)
        counts[:, own] = self.tally
        return Tally(*counts[:, asked])

    def _beside_tried(self, points: pd.DataFrame) -> tuple[pd.DataFrame, Indices]:
        together = pd.concat([self.tried, points[list(self.tried)]], ignore_index=True)
        return together, group_numbers(together, list(self.layout.factors))

    @property
    def sign(self) -> int:
        return self.settings.sign(self.layout)

    @property
    def describing(self) -> list[str]:
        """The factors that describe the problem."""
        return [name for name in self.layout.factors if name not in self.settings.tune]

    @cached_property
    def space(self) -> MapModel:
        """Turns points into numbers, and knows which lie outside the measurements."""
        return MapModel(self.points, self.layout.factors, self.values, "auto", self.seed)

    @cached_property
    def instance(self) -> Indices:
        """Each configuration's row in `instances`."""
        return group_numbers(self.points, self.describing)

    @cached_property
    def instances(self) -> pd.DataFrame:
        first = np.unique(self.instance, return_index=True)[1]
        return self.points[self.describing].iloc[first].reset_index(drop=True)

    def rows_of(self, points: pd.DataFrame, by: list[str] | None = None) -> Indices:
        """Where each point is among the measured ones, or -1. With `by`, only those must match."""
        space = self.space
        names = [*space.numeric, *space.categorical]
        columns = np.isin(names, names if by is None else by)
        return _positions(space.X[:, columns], space.encoded(points)[:, columns])

    def completed(self, points: pd.DataFrame, unset: list[str]) -> pd.DataFrame:
        """A user's points, checked, with every factor and with levels as the table has them."""
        filled = [n for n in self.layout.factors if n in unset or self.points[n].nunique() == 1]
        first = {name: self.points[name].iloc[0] for name in filled if name not in points}
        points = points.assign(**first).reset_index(drop=True)
        self.space.encoded(points)
        for name, factor in self.layout.factors.items():
            if factor.categorical:
                levels = self.points[name].drop_duplicates()
                codes = level_codes(points[name], level_texts(levels))
                points[name] = levels.iloc[codes].tolist()
        return points[list(self.layout.factors)]

    def defaults(self, instances: pd.DataFrame) -> pd.DataFrame:
        """The instances with their default settings."""
        columns = {}
        for name in self.settings.tune:
            with under(f"default.{name}"):
                columns[name] = self._default(name, instances)
        return instances.assign(**columns)[list(self.layout.factors)]

    def _default(self, name: str, instances: pd.DataFrame) -> Any:
        levels = self.points[name].drop_duplicates().sort_values().tolist()
        given = self.settings.default.get(name)
        if given is None:
            spec = self.written.keys.get("factors", {}).get(name) if self.written.measured else None
            spec = spec.get("levels") if isinstance(spec, dict) else spec
            first = as_text(level(spec[0])) if isinstance(spec, list) else None
            return next((each for each in levels if as_text(each) == first), levels[0])
        if self.layout.factors[name].categorical:
            by_text = {as_text(level(each)): each for each in levels}
            if (text := as_text(level(given))) not in by_text:
                raise InputError(unknown("level", text, by_text))
            return by_text[text]
        expression = default_expression(given, self.describing)
        return self.written.evaluate(expression, instances) if expression else level(given)

    def is_allowed(self, points: pd.DataFrame) -> Flags:
        """Which points lie within `where`, and are not known to fail."""
        allowed = self.written.allows(points, self.settings.where)
        if len(self.failed):
            tally = self.tally_of(points)
            allowed &= (tally.bad < tally.tried) | (tally.tried == 0)
        return allowed

    def combinations(self, room: int) -> tuple[pd.DataFrame, int]:
        """Combinations of the tuned factors' levels, and how many exist.

        Past `room`, those that were measured come first, and the rest are drawn at random.
        """
        tune, random = self.settings.tune, np.random.default_rng(self.seed)
        levels = [self.points[name].drop_duplicates().sort_values() for name in tune]
        sizes, room = [len(each) for each in levels], max(room, _LEAST_FOR_EACH)
        whole = math.prod(sizes) <= room
        codes = (
            np.indices(sizes).reshape(len(sizes), -1)
            if whole
            else random.integers(sizes, size=(room, len(sizes))).T
        )
        table = pd.concat(
            [each.iloc[at].reset_index(drop=True) for each, at in zip(levels, codes, strict=True)],
            axis=1,
        )
        if not whole:
            measured = self.points[tune].iloc[random.permutation(len(self.points))]
            table = pd.concat([measured, table]).drop_duplicates().head(room)
        return table.reset_index(drop=True), math.prod(sizes)


def default_expression(given: Any, describing: list[str]) -> Expression | None:
    """The expression that a numeric factor's default is, unless it is a number."""
    if is_number(level(given)):
        return None
    if isinstance(given, bool) or has_unit(given):
        raise InputError(f"'{as_text(given)}' is not a number or a quantity such as 4KiB")
    return Expression(given, describing)


def _positions(known: Floats, asked: Floats) -> Indices:
    groups = groups_of(np.vstack([known, asked]))
    rows = np.full(len(groups), -1)
    rows[groups[: len(known)]] = np.arange(len(known))
    return rows[groups[len(known) :]]


def _without_circumstances(
    settings: TuningSettings, points: pd.DataFrame, inputs: Inputs
) -> TuningSettings:
    if not (barred := circumstances(points[settings.tune])):
        return settings
    cause = f"Where and when a job runs is no setting to choose, so {listed(barred)} is not tuned."
    if not (tune := [name for name in settings.tune if name not in barred]):
        raise NotEnoughData(f"{cause} Use `nodes` or `compare` to see how they differ.")
    inputs.warnings += [cause] * (cause not in inputs.warnings)
    return settings.model_copy(update={"tune": tune})


def _without_the_ignored(
    settings: TuningSettings, runs: Runs, inputs: Inputs
) -> tuple[TuningSettings, Runs]:
    """Where the same value took effect at every level of a setting, the levels are one."""
    for name in [each for each in settings.tune if ACTUAL + each in runs.frame]:
        told = runs.frame.dropna(subset=ACTUAL + name)
        others = group_numbers(told, [each for each in runs.layout.factors if each != name])
        asked, taken = (told[each].groupby(others).nunique() for each in (name, ACTUAL + name))
        if not (asked > 1).any() or (taken > 1).any():
            continue
        cause = f"The same {name} took effect whichever was asked for, so it is not tuned."
        if not (tune := [each for each in settings.tune if each != name]):
            raise NotEnoughData(cause)
        inputs.warnings += [cause] * (cause not in inputs.warnings)
        settings = settings.model_copy(update={"tune": tune})
        one_level = runs.frame[name].where(np.zeros(len(runs.frame), bool), told[name].iloc[0])
        runs = replace(runs, frame=runs.frame.assign(**{name: one_level}))
    return settings, runs


def _is_complete(points: pd.DataFrame) -> Flags:
    numbers = points.select_dtypes("number").to_numpy(dtype=float, na_value=np.nan)
    return np.asarray(points.notna().all(axis=1).to_numpy() & np.isfinite(numbers).all(axis=1))
