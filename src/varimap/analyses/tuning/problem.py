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
from varimap.analyses.model import State
from varimap.analyses.selection import selected
from varimap.analyses.tuning.settings import TuningSettings
from varimap.analyses.tuning.written import WrittenExperiment
from varimap.analyses.variability_map.model import MapModel
from varimap.analyses.wording import listed, spoken
from varimap.counting import counted
from varimap.design import merit
from varimap.errors import InputError, under, unknown
from varimap.models.learning.luck import Estimates, measured
from varimap.models.maps.scales import Flags, Floats, Indices, Response
from varimap.models.maps.splits import groups_of
from varimap.models.stats.failing import failure_risks
from varimap.study.expressions import Expression
from varimap.study.factors import is_number, level
from varimap.study.statistic import statistic_name, statistic_unit
from varimap.study.templates import as_text
from varimap.study.units import has_unit
from varimap.tables.points import level_codes, level_texts
from varimap.tables.runs import ACTUAL, Runs, TableSchema

MOST_CANDIDATES = 100_000
_LEAST_FOR_EACH = 50
_SCORE_OF_90 = 1.645  # standard deviations in half of a 90% interval


@dataclass
class Problem:
    """An instance is one combination of the factors that are not tuned. Users call it a problem."""

    settings: TuningSettings
    schema: TableSchema
    written: WrittenExperiment
    seed: int
    points: pd.DataFrame
    stated: Estimates
    """The statistic of the runs that finished."""
    merit: Estimates
    """What each configuration is judged by: the statistic with the cost of bad runs counted."""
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
        schema, configurations = inputs.tables[settings.experiment].schema, Configurations(runs)
        points, tally = configurations.points, configurations.tally
        settings = _without_circumstances(settings, points, inputs)
        metric = schema.metric(settings.metric)
        tries = configurations.tries(metric)
        statistics = (
            merit.as_stated(settings.statistic),
            merit.over_many_tries(
                settings.statistic, schema.metrics[metric], settings.sign(schema)
            ),
        )
        usable = np.isfinite([each(tries) for each in statistics]).all(axis=0)
        usable &= _is_complete(points)
        if not usable.any():
            raise NotEnoughData(f"No configuration of '{name}' has a value to tune by.")
        if left_out := int((~usable & (tally.bad < tally.tried)).sum()):
            sentence = (
                f"Tuning leaves out {counted(left_out, 'configuration')} of '{name}', "
                "where the statistic or a factor has no value."
            )
            inputs.warnings += [sentence] * (sentence not in inputs.warnings)
        stated, judged = (measured(tries, each, np.flatnonzero(usable)) for each in statistics)
        written = WrittenExperiment.of(inputs.source, name, runs.schema.factors)
        kept = points[usable].reset_index(drop=True)
        return cls(settings, runs.schema, written, inputs.seed, kept, stated, judged, points, tally)

    def state(self) -> State:
        saved = {"keys": self.written.keys, "seed": self.seed, "tune": self.settings.tune}
        saved |= {"stated": self.stated, "merit": self.merit, "tally": self.tally}
        return {"problem": saved, "points": self.points, "tried": self.tried}

    @classmethod
    def restore(cls, settings: TuningSettings, state: State, schema: TableSchema) -> Self:
        if "tried" not in state:
            state = _upgraded(state, settings, schema)
        saved = state["problem"]
        return cls(
            settings.model_copy(update={"tune": saved["tune"]}),
            schema,
            WrittenExperiment(saved["keys"], schema.factors),
            saved["seed"],
            state["points"],
            Estimates(*np.array(saved["stated"])),
            Estimates(*np.array(saved["merit"])),
            state["tried"],
            Tally(*np.array(saved["tally"])),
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
    def is_ambiguous_rate(self) -> bool:
        """Whether it is a mean rate, and the study does not say if work or duration is fixed.

        Such a rate may be judged by total time or by its mean, and a gain must hold under both.
        """
        fixed = self.schema.metrics[self.schema.metric(self.settings.metric)].fixed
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
        return together, group_numbers(together, list(self.schema.factors))

    @property
    def quantity(self) -> str:
        """What is tuned, in words, such as `mean time`."""
        statistic, metric = self.settings.statistic, self.schema.metric(self.settings.metric)
        of = " " if statistic in ("mean", "median") else " of "
        return f"{statistic_name(statistic)}{of}{spoken(metric)}"

    @property
    def unit(self) -> str:
        metric = self.schema.metrics[self.schema.metric(self.settings.metric)]
        return statistic_unit(self.settings.statistic, metric.unit)

    @property
    def sign(self) -> int:
        return self.settings.sign(self.schema)

    @property
    def describing(self) -> list[str]:
        """The factors that describe the problem."""
        return [name for name in self.schema.factors if name not in self.settings.tune]

    @cached_property
    def space(self) -> MapModel:
        """Turns points into numbers, and knows which lie outside the measurements."""
        return MapModel(self.points, self.schema.factors, self.values, "auto", self.seed)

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
        filled = [n for n in self.schema.factors if n in unset or self.points[n].nunique() == 1]
        first = {name: self.points[name].iloc[0] for name in filled if name not in points}
        points = points.assign(**first).reset_index(drop=True)
        self.space.encoded(points)
        for name, factor in self.schema.factors.items():
            if factor.categorical:
                levels = self.points[name].drop_duplicates()
                codes = level_codes(points[name], level_texts(levels))
                points[name] = levels.iloc[codes].tolist()
        return points[list(self.schema.factors)]

    def defaults(self, instances: pd.DataFrame) -> pd.DataFrame:
        """The instances with their default settings."""
        columns = {}
        for name in self.settings.tune:
            with under(f"default.{name}"):
                columns[name] = self._default(name, instances)
        return instances.assign(**columns)[list(self.schema.factors)]

    def _default(self, name: str, instances: pd.DataFrame) -> Any:
        levels = self.points[name].drop_duplicates().sort_values().tolist()
        given = self.settings.default.get(name)
        if given is None:
            spec = self.written.keys.get("factors", {}).get(name) if self.written.measured else None
            spec = spec.get("levels") if isinstance(spec, dict) else spec
            first = as_text(level(spec[0])) if isinstance(spec, list) else None
            return next((each for each in levels if as_text(each) == first), levels[0])
        if self.schema.factors[name].categorical:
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


def _upgraded(state: State, settings: TuningSettings, schema: TableSchema) -> State:
    """A problem that release 0.1 saved, in today's form.

    That release kept `reach`, half the width of each value's 90% interval, in place of its noise.
    Of the bad runs it kept only the configurations that always failed.
    """
    saved, points, failed = state["problem"], state["points"], state["failed"]
    values, reach = np.array(saved["values"]), np.array(saved["reach"])
    response = Response(values)
    away_from_zero = values + np.copysign(reach, values)
    noise = ((response(away_from_zero) - response(values)) / _SCORE_OF_90) ** 2
    if (known := np.isfinite(noise)).any():
        noise[~known] = np.median(noise[known])
    stated = values, noise, known * max(schema.runs - 1, 1)
    tried = pd.concat([points, failed], ignore_index=True) if len(failed) else points
    runs = np.full(len(tried), max(schema.runs, 1))
    tally = runs, runs * (np.arange(len(tried)) >= len(points)), 0 * runs
    added = {"tune": settings.tune, "stated": stated, "merit": stated, "tally": tally}
    return {"problem": saved | added, "points": points, "tried": tried}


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
        others = group_numbers(told, [each for each in runs.schema.factors if each != name])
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
