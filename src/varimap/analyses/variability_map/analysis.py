"""A statistic of a metric, predicted at settings that were never measured."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import Configurations, group_numbers
from varimap.analyses.model import Model, State, Subject
from varimap.analyses.result import Result
from varimap.analyses.unfinished import BadRuns, with_bad_runs_charged
from varimap.analyses.variability_map.model import (
    Kind,
    MapModel,
    MapWithRisk,
    has_place,
    require_numeric_factor,
)
from varimap.analyses.variability_map.validation import Predictions, resampled, validate
from varimap.analyses.wording import spoken
from varimap.errors import InputError, under
from varimap.models.maps.scales import Flags, Floats, Indices
from varimap.study.expressions import Expression
from varimap.study.statistic import SPREADS, Statistic, statistic_name, statistic_unit
from varimap.tables.runs import TableSchema, evaluated

_LEAST_RUNS = 5  # With fewer, the spread is not mapped by default and runs are not resampled.
_MOST_IN_MAP = 10_000


def _kind(written: object) -> object:
    """Also accept the names that the report uses: AutoMap, LinearShepard and MARS."""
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

    report_section = "predict"
    quick_up_to = 300

    @classmethod
    def defaults(cls, schema: TableSchema) -> dict[str, dict[str, Any]]:
        numeric = sum(not factor.categorical for factor in schema.factors.values())
        if not numeric or schema.configurations < max(5, numeric + 3):
            return {}
        spread: dict[str, dict[str, Any]] = {"spread_map": {}} if schema.runs >= _LEAST_RUNS else {}
        return {**spread, "mean_map": {"statistic": "mean"}}

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        schema = schemas[self.experiment]
        schema.metric(self.metric)
        require_numeric_factor(schema, self.experiment)
        if self.test:
            with under("test"):
                Expression(self.test, [*schema.factors, "system", "campaign"])
        if self.statistic in SPREADS and schema.runs == 1:
            raise InputError(
                f"the {statistic_name(self.statistic)} needs two runs or more of a configuration; "
                "measure more, or map the mean",
                key="statistic",
            )

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.variability_map import figures, findings

        tries = inputs.tries()
        schema, metric = tries.schema, tries.schema.metric(self.metric)
        name = self._name(schema)
        unit = statistic_unit(self.statistic, schema.metrics[metric].unit)
        bad_runs = BadRuns.of(tries)
        result = Result(findings=bad_runs.findings(metric))

        configurations = Configurations(with_bad_runs_charged(tries, metric))
        points, values = configurations.points, configurations.statistic(metric, self.statistic)
        mapped, tested = self._divide(result, points, values, schema, inputs.seed)
        mapped_points = points[mapped].reset_index(drop=True)
        model = MapModel(mapped_points, schema.factors, values[mapped], self.model, inputs.seed)
        _require_enough(model, name)
        result.model = MapWithRisk(model, bad_runs)
        result.subject = Subject(name, unit, model.points, model.values)
        counts = configurations.runs(metric)[mapped]
        result.add_table("map", _beside(model.points, runs=counts, measured=model.values))

        validation = validate(model)
        result.add_table("held_out", _beside(validation.points, **validation.outcome._asdict()))
        redrawn = None
        if np.median(counts) >= _LEAST_RUNS:
            redrawn = resampled(configurations, metric, self.statistic, model.seed)[mapped]
        findings.state_accuracy(result, validation, name, unit, redrawn)
        figures.add_slices(result, model, name, unit)
        figures.add_errors(result, validation, name, unit)

        if tested.any():
            with under("test"):
                answers = model.predict(points[tested])
            columns = {str(key): column for key, column in answers.items()}
            result.add_table("test", _beside(points[tested], measured=values[tested], **columns))
            outcome = Predictions.of(values[tested], answers)
            findings.state_test(result, outcome, str(self.test), name, unit)
            figures.add_predictions(result, "test", outcome, name, unit, "The test set. ")
        return result

    def restore(self, state: State, schema: TableSchema) -> Model:
        return MapWithRisk(MapModel.restore(state, schema.factors), BadRuns.restore(state, schema))

    def _divide(
        self, result: Result, points: pd.DataFrame, values: Floats, schema: TableSchema, seed: int
    ) -> tuple[Flags, Flags]:
        """Which configurations to map, and which to test on. It warns of any that are neither."""
        name, factors = self._name(schema), schema.factors
        mapped = has_place(points, factors) & np.isfinite(values)
        if not mapped.all():
            result.warn(
                f"The map of the {name} leaves out {(~mapped).sum():,} of {len(mapped):,} "
                "configurations, where that statistic or a numeric factor has no value."
            )
        tested = np.zeros_like(mapped)
        if self.test:
            with under("test"):
                marks = evaluated(Expression(self.test, list(factors)), points[mapped])
            tested[mapped] = np.asarray(marks, dtype=bool)
            mapped &= ~tested
            if not tested.any():
                result.warn(f"No configuration has {self.test}, so none is tested.")
        categories = group_numbers(points, [key for key in factors if factors[key].categorical])
        if (surplus := _surplus(categories, mapped, seed)).any():
            result.warn(
                f"The map of the {name} takes a random {_MOST_IN_MAP:,} configurations for each "
                f"combination of categories, and leaves out the other {surplus.sum():,}."
            )
        return mapped & ~surplus, tested

    def _name(self, schema: TableSchema) -> str:
        return f"{statistic_name(self.statistic)} of {spoken(schema.metric(self.metric))}"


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
