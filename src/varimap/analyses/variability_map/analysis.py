"""A statistic of a metric, predicted at settings that were never measured."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import Configurations, group_numbers
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.unfinished import (
    keep_bad_runs,
    state_bad_runs,
    with_bad_runs_charged,
    with_risk,
)
from varimap.analyses.variability_map import validation
from varimap.analyses.variability_map.model import Kind, MapModel, has_place, require_numeric_factor
from varimap.analyses.variability_map.report import Report, errors_table
from varimap.analyses.variability_map.views import keep_slices
from varimap.errors import InputError, under
from varimap.models.maps.scales import Flags, Indices
from varimap.study.expressions import Expression
from varimap.study.statistic import SPREADS, Statistic, statistic_name, statistic_unit
from varimap.tables.runs import Layout, evaluated

_LEAST_RUNS = 5  # for a spread that is worth mapping unasked, or resampling
_MOST_IN_MAP = 10_000


def _kind(written: object) -> object:
    """The report and the Python classes say AutoMap, LinearShepard and MARS."""
    name = written.lower() if isinstance(written, str) else written
    return "auto" if name == "automap" else "shepard" if name == "linearshepard" else name


class VariabilityMap(Analysis):
    """Predicts a statistic over the numeric factors, for each combination of the other factors."""

    metric: str | None = None
    """The metric to map. By default the experiment's main one."""
    statistic: Statistic = "std"
    """`std`, `cv`, `iqr`, `mean`, `median`, `min`, `max`, or a quantile such as `q0.9` or `p90`."""
    model: Annotated[Kind, BeforeValidator(_kind)] = "auto"
    """`auto` blends several models by cross-validation. `linear`, `shepard`, `mars` and
    `delaunay` are those of the MOANA paper. The held-out errors of all five are reported."""
    test: str | None = None
    """An expression of the factors, such as `nodes >= 64`. The configurations for which it holds
    are kept out of the map, and serve only to test it."""

    cross_validates = True

    @classmethod
    def defaults(cls, layout: Layout) -> dict[str, dict[str, Any]]:
        numeric = sum(not factor.categorical for factor in layout.factors.values())
        if not numeric or layout.configurations < max(5, numeric + 3):
            return {}
        spread: dict[str, dict[str, Any]] = {"spread_map": {}} if layout.runs >= _LEAST_RUNS else {}
        return {**spread, "mean_map": {"statistic": "mean"}}

    def check(self, layouts: Mapping[str, Layout]) -> None:
        super().check(layouts)
        layout = layouts[self.experiment]
        layout.metric(self.metric)
        require_numeric_factor(layout, self.experiment)
        if self.test:
            with under("test"):
                Expression(self.test, [*layout.factors, "system", "campaign"])
        if self.statistic in SPREADS and layout.runs == 1:
            raise InputError(
                f"the {statistic_name(self.statistic)} needs two runs or more of a configuration; "
                "measure more, or map the mean",
                key="statistic",
            )

    def fit(self, inputs: Inputs, folder: Folder) -> None:
        tries = inputs.tries()
        metric, factors = tries.layout.metric(self.metric), tries.layout.factors
        runs = with_bad_runs_charged(tries, metric)
        keep_bad_runs(tries, folder)
        configurations, name = Configurations(runs), self._name(runs.layout)
        points, counts = configurations.points, configurations.runs(metric)
        values = configurations.statistic(metric, self.statistic)
        usable = has_place(points, factors) & np.isfinite(values)
        if not usable.all():
            inputs.warnings.append(
                f"The map of the {name} leaves out {(~usable).sum():,} of {len(usable):,} "
                "configurations, where that statistic or a numeric factor has no value."
            )
        if self.test:
            with under("test"):
                marks = evaluated(Expression(self.test, list(factors)), points[usable])
            tested = np.flatnonzero(usable)[np.asarray(marks, dtype=bool)]
            usable[tested] = False
            if len(tested):
                folder.keep("test_points", points.iloc[tested])
                folder.keep_facts("test_values", values[tested])
            else:
                inputs.warnings.append(f"No configuration has {self.test}, so none is tested.")
        categories = group_numbers(points, [key for key in factors if factors[key].categorical])
        if (surplus := _surplus(categories, usable, inputs.seed)).any():
            usable &= ~surplus
            inputs.warnings.append(
                f"The map of the {name} takes a random {_MOST_IN_MAP:,} configurations for each "
                f"combination of categories, and leaves out the other {surplus.sum():,}."
            )
        points, counts = points[usable].reset_index(drop=True), counts[usable]
        model = MapModel(points, factors, values[usable], self.model, inputs.seed)
        _require_enough(model, name)
        model.save(folder)
        folder.write("map", _beside(points, runs=counts, measured=model.values))
        again = np.empty(0)
        if np.median(counts) >= _LEAST_RUNS:
            again = validation.resampled(runs, metric, self.statistic, model.seed)[usable]
        folder.keep_facts("resampled", again)
        keep_slices(model, folder)

    def cross_validate(self, inputs: Inputs, folder: Folder) -> None:
        model = MapModel.load(folder)
        checked = validation.held_out(model)
        folder.keep("checked", checked)
        rows = checked["row"].to_numpy()
        table = _beside(
            model.points.iloc[rows].reset_index(drop=True),
            measured=model.values[rows],
            prediction=checked[self.model],
            lower=checked["lower"],
            upper=checked["upper"],
        )
        folder.write("held_out", table)
        folder.keep("unseen_levels", validation.unseen_levels(model))
        folder.write(errors_table(model), validation.errors_by_share(model, checked))
        if folder.has("test_points"):
            points, measured = folder.read("test_points"), folder.facts("test_values")
            with under("test"):
                answers = {str(name): column for name, column in model.predict(points).items()}
            folder.write("test", _beside(points, measured=measured, **answers))

    def plot(self, folder: Folder, findings: Findings) -> None:
        layout = folder.layout
        unit = statistic_unit(self.statistic, layout.metrics[layout.metric(self.metric)].unit)
        report = Report(folder, findings, self._name(layout), unit)
        state_bad_runs(folder, findings, layout.metric(self.metric))
        report.state()
        report.draw()
        if folder.has("test"):
            report.show_test(str(self.test))

    def predict(self, folder: Folder, points: pd.DataFrame) -> pd.DataFrame:
        if not folder.has("checked"):
            raise InputError("this map has no checked model; its report says why")
        return with_risk(MapModel.load(folder).predict(points), folder, points)

    def _name(self, layout: Layout) -> str:
        return f"{statistic_name(self.statistic)} of {layout.metric(self.metric)}"


def _surplus(categories: Indices, usable: Flags, seed: int) -> Flags:
    """A random choice of the configurations that would make a map too slow to check."""
    draws = pd.Series(np.random.default_rng(seed % 2**32).random(len(usable))).where(usable)
    return np.asarray(draws.groupby(categories).rank() > _MOST_IN_MAP)


def _require_enough(model: MapModel, name: str) -> None:
    count, needed = len(model.values), max(len(model.numeric), 1) + 3
    if count < needed:
        raise NotEnoughData(
            f"A map of the {name} needs {needed} configurations or more, and there are {count}."
        )
    if not model.numeric:
        raise NotEnoughData(f"No numeric factor varies, so there is no map of the {name}.")
    if np.ptp(model.values) == 0:
        raise NotEnoughData(f"The {name} is the same everywhere, so there is nothing to map.")
    if max(len(pool.rows) for pool in model.pools) < 3:
        raise NotEnoughData(f"No category has enough configurations for a map of the {name}.")


def _beside(points: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    """`points` and then the columns. A factor with the name of one of them gets an underscore."""
    return points.rename(columns={name: f"{name}_" for name in columns}).assign(**columns)
