"""A distribution map over a table of configurations: how it is saved and asked."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from varimap.analyses.model import Model, State
from varimap.analyses.unfinished import RISK, BadRuns
from varimap.analyses.variability_map.model import LEVEL, MapModel
from varimap.errors import InputError
from varimap.figures.labels import setting_text
from varimap.models.maps.scales import Flags, Floats, Indices
from varimap.models.stats.groups import Groups
from varimap.study.factors import Single
from varimap.study.fields import Better
from varimap.study.units import KINDS, NUMBER, amount
from varimap.tables.runs import Factor, TableSchema

if TYPE_CHECKING:
    from varimap.models.distribution_map.model import DistributionMap


class Slower(NamedTuple):
    """The runs on the bad side of a limit."""

    limit: float
    better: Better

    @classmethod
    def than(cls, limit: Single, schema: TableSchema, name: str) -> Self:
        """From a limit on the metric `name` as a user writes it, such as `90s`."""
        metric = schema.metrics[name]
        if metric.better is None:
            raise InputError(f"which way is slower? Give the metric '{name}' a `better`")
        if metric.unit in KINDS:
            return cls(amount(limit, metric.unit), metric.better)
        text = str(limit).strip().removesuffix(metric.unit).strip()
        if not re.fullmatch(NUMBER, text):
            raise InputError(f"expected a plain number for '{name}', not '{limit}'")
        return cls(float(text), metric.better)

    def holds(self, values: Floats) -> Flags:
        return values > self.limit if self.better == "lower" else values < self.limit

    def chance(self, regressor: "DistributionMap", X: Floats) -> Floats:
        if self.better == "lower":
            return 1 - regressor.predict_cdf(X, self.limit)[:, 0]
        return regressor.predict_cdf(X, np.nextafter(self.limit, -np.inf))[:, 0]


class DistributionModel(MapModel):
    """A map whose `values` are medians. It saves the runs, and is refitted to predict."""

    def __init__(
        self, points: pd.DataFrame, factors: Mapping[str, Factor], runs: Groups, seed: int
    ) -> None:
        super().__init__(points, factors, runs.quantile(0.5), "auto", seed)
        self.runs = runs

    def state(self) -> State:
        runs = pd.DataFrame({"row": self.runs.group, "value": self.runs.values})
        return {"points": self.points, "runs": runs, "seed": self.seed}

    @classmethod
    def restore(cls, state: State, factors: Mapping[str, Factor]) -> Self:
        points, runs = state["points"], state["runs"]
        return cls(points, factors, Groups(runs["value"], runs["row"], len(points)), state["seed"])

    def setting(self, row: int) -> str:
        """A configuration in words, without the factors that never vary."""
        names = [name for name in self.factors if name in (*self.numeric, *self.categorical)]
        return setting_text({name: self.points[name].iloc[row] for name in names}, self.factors)

    @cached_property
    def samples(self) -> list[Floats]:
        """Each configuration's runs, sorted."""
        runs = self.runs
        return np.split(
            runs.values[np.lexsort([runs.values, runs.group])], runs.count.cumsum()[:-1]
        )

    @cached_property
    def regressor(self) -> "DistributionMap":
        return self.trained_on(np.arange(len(self.values)))

    def trained_on(self, rows: Indices) -> "DistributionMap":
        from varimap.models.distribution_map.model import DistributionMap

        used = np.isin(self.runs.group, rows)
        regressor = DistributionMap(range(len(self.numeric), self.X.shape[1]), self.seed)
        return regressor.fit(self.X[self.runs.group[used]], self.runs.values[used])

    def predict(
        self,
        points: pd.DataFrame,
        *,
        strict: bool = True,
        quantiles: Sequence[float] = (),
        slower: Slower | None = None,
    ) -> pd.DataFrame:
        X = self.encoded(points)
        answers = self.describe(self.regressor, X, quantiles, slower).set_axis(points.index)
        return answers.assign(extrapolated=self.extrapolates(points))

    @staticmethod
    def describe(
        regressor: "DistributionMap", X: Floats, quantiles: Sequence[float], slower: Slower | None
    ) -> pd.DataFrame:
        """The median, the band, the quantiles and the chance of a slow run."""
        levels = {"prediction": 0.5, "lower": (1 - LEVEL) / 2, "upper": (1 + LEVEL) / 2}
        levels |= {f"q{np.format_float_positional(level)}": level for level in sorted(quantiles)}
        if not len(X):
            return pd.DataFrame(columns=[*levels, *(["chance_slower"] if slower else [])])
        answers = regressor.predict_quantiles(X, list(levels.values()))
        table = pd.DataFrame(answers, columns=list(levels))
        return table.assign(chance_slower=slower.chance(regressor, X)) if slower else table


@dataclass(frozen=True)
class DistributionPredictor(Model):
    """A distribution map, with the quantiles and the limit that it is asked about."""

    map: DistributionModel
    bad_runs: BadRuns
    schema: TableSchema
    metric: str
    quantiles: Sequence[float]
    slower: Slower | None

    def predict(self, points: pd.DataFrame) -> pd.DataFrame:
        answers = self.map.predict(points, quantiles=self.quantiles, slower=self.slower)
        return self._with_risk(answers, points)

    def at_measured_points(self) -> pd.DataFrame:
        """As `predict`, without the costly search for extrapolations, of which there are none."""
        answers = self.map.describe(self.map.regressor, self.map.X, self.quantiles, self.slower)
        return self._with_risk(answers, self.map.points)

    def with_options(self, **options: Any) -> Model:
        limit = options.pop("slower_than", None)
        super().with_options(**options)
        if limit is None:
            return self
        return replace(self, slower=Slower.than(limit, self.schema, self.metric))

    def state(self) -> State:
        return {**self.map.state(), **self.bad_runs.state()}

    def _with_risk(self, answers: pd.DataFrame, points: pd.DataFrame) -> pd.DataFrame:
        answers = self.bad_runs.with_risk(answers, points)
        if self.bad_runs and self.slower:
            # A run that never finishes is slower than any limit.
            answers["chance_slower"] = answers[[RISK, "chance_slower"]].max(axis=1)
        return answers
