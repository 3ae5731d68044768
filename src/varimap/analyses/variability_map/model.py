"""A variability map over a table of configurations: how it is saved, split up and asked."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from varimap.analyses.model import Model, State
from varimap.analyses.unfinished import BadRuns
from varimap.errors import InputError
from varimap.figures.labels import setting_text
from varimap.models.maps.scales import Flags, Floats, Indices
from varimap.models.maps.splits import groups_of
from varimap.tables.points import level_codes, level_texts, point_numbers
from varimap.tables.runs import Factor, TableSchema

Kind = Literal["linear", "shepard", "mars", "delaunay", "auto"]
NAMES: dict[Kind, str] = {
    "linear": "linear regression",
    "shepard": "linear Shepard",
    "mars": "MARS",
    "delaunay": "Delaunay",
    "auto": "AutoMap",
}
LEVEL = 0.9
_MOST_IN_POOL = 1000


@dataclass(frozen=True)
class Pool:
    """Configurations that are fitted together: those with these codes in these columns of X."""

    codes: Mapping[int, float]
    rows: Indices

    def holds(self, X: Floats) -> Flags:
        return np.asarray((X[:, list(self.codes)] == list(self.codes.values())).all(axis=1))


class MapModel:
    """The values measured at `points`, and the kind of model that fills in between them.

    These and the seed determine the model, so they are all that is saved. A prediction refits
    the pools that it needs, which for a thousand configurations takes a second or two.
    """

    def __init__(
        self,
        points: pd.DataFrame,
        factors: Mapping[str, Factor],
        values: Floats,
        kind: Kind,
        seed: int,
    ) -> None:
        self.points, self.factors, self.values = points, factors, values
        self.kind, self.seed = kind, seed % 2**32
        varying = [name for name in factors if points[name].nunique(dropna=False) > 1]
        self.numeric = [name for name in varying if not factors[name].categorical]
        self.categorical = [name for name in varying if factors[name].categorical]
        self._levels = {
            name: pd.Index(sorted(set(level_texts(points[name]))))
            for name in factors
            if factors[name].categorical
        }
        self._fitted: dict[int, Any] = {}

    def state(self) -> State:
        model = {"values": self.values, "kind": self.kind, "seed": self.seed}
        return {"points": self.points, "model": model}

    @classmethod
    def restore(cls, state: State, factors: Mapping[str, Factor]) -> Self:
        model = state["model"]
        values = np.array(model["values"])
        return cls(state["points"], factors, values, model["kind"], model["seed"])

    @cached_property
    def X(self) -> Floats:
        """The numeric factors that vary, then the codes of the categorical ones."""
        return self.encoded(self.points)

    @cached_property
    def groups(self) -> Indices:
        """Each configuration's combination of categories."""
        return groups_of(self.X[:, len(self.numeric) :])

    @cached_property
    def pools(self) -> list[Pool]:
        """One pool of all configurations. A large one is split by the factors that matter most."""
        return list(self._divided(Pool({}, np.arange(len(self.values)))))

    def fitted(self, kind: Kind, rows: Indices) -> Any:
        """A model of these configurations, with `predict` and `predict_interval`."""
        from varimap.models.maps import MARS, AutoMap, Delaunay, LinearShepard
        from varimap.models.maps.mars import MOST_UNCOMPILED, CompiledMARS
        from varimap.models.maps.per_category import PerCategory
        from varimap.models.maps.regressor import Plane

        m, X, y = len(self.numeric), self.X[rows], self.values[rows]
        if kind == "auto":
            return AutoMap(range(m, X.shape[1]), self.seed).fit(X, y)
        mars = CompiledMARS if m * len(self.values) > MOST_UNCOMPILED else MARS
        regressors = {"linear": Plane, "shepard": LinearShepard, "mars": mars, "delaunay": Delaunay}
        return PerCategory(regressors[kind], m, self.seed).fit(X, y)

    def predict(self, points: pd.DataFrame, *, strict: bool = True) -> pd.DataFrame:
        """`prediction`, `lower`, `upper` and `extrapolated` for each row.

        A combination of categories that has no map is an error or, unless `strict`, left empty.
        """
        X = self.encoded(points)
        unmeasured, outside = self._novelty(X)
        answers = np.full((len(X), 3), np.nan)
        for index, pool in enumerate(self.pools):
            asked = pool.holds(X) & (~unmeasured | (self.kind == "auto"))
            if asked.any():
                answers[asked, 0] = self._of_pool(index).predict(X[asked])
                answers[asked, 1:] = self._of_pool(index).predict_interval(X[asked], LEVEL)
        if self.values.min() >= 0:
            answers = answers.clip(0)
        if strict and np.isnan(answers).any():
            first = points[self.categorical].iloc[int(np.isnan(answers[:, 0]).argmax())]
            setting = setting_text(first.to_dict(), self.factors)
            raise InputError(f"there is no map for {setting}, as it was never measured")
        table = pd.DataFrame(answers, columns=["prediction", "lower", "upper"], index=points.index)
        return table.assign(extrapolated=outside | self._changes_a_fixed_factor(points))

    @cached_property
    def jagged(self) -> list[str]:
        """The factors along which the first pool's map jumps from level to level."""
        if self.kind != "auto" or not (model := self._of_pool(0)).rugged_:
            return []
        return [self.numeric[model.numeric_[column]] for column in model.rugged_.jagged]

    def _of_pool(self, index: int) -> Any:
        if index not in self._fitted:
            self._fitted = {index: self.fitted(self.kind, self.pools[index].rows)}
        return self._fitted[index]

    def extrapolates(self, points: pd.DataFrame) -> Flags:
        return self._novelty(self.encoded(points))[1] | self._changes_a_fixed_factor(points)

    def encoded(self, points: pd.DataFrame) -> Floats:
        """`points` in the form of `X`."""
        if missing := [name for name in (*self.numeric, *self.categorical) if name not in points]:
            raise InputError(f"the points have no column for {', '.join(map(repr, missing))}")
        codes = {name: self._codes(points[name]) for name in self._levels if name in points}
        numbers = [point_numbers(points[name]) for name in self.numeric]
        return np.column_stack(numbers + [codes[name] for name in self.categorical])

    def _codes(self, column: "pd.Series[Any]") -> Floats:
        return np.array(level_codes(column, list(self._levels[str(column.name)])), dtype=float)

    def _novelty(self, X: Floats) -> tuple[Flags, Flags]:
        """Which rows have categories never measured together, and which lie outside the data."""
        from varimap.models.maps.hull import extrapolates

        m = len(self.numeric)
        known, asked = np.split(groups_of(np.vstack([self.X, X])[:, m:]), [len(self.X)])
        outside = np.ones(len(X), dtype=bool)
        for group in np.intersect1d(known, asked):
            rows = asked == group
            outside[rows] = extrapolates(self.X[known == group, :m], X[rows, :m])
        return ~np.isin(asked, known), outside

    def _changes_a_fixed_factor(self, points: pd.DataFrame) -> Flags:
        moved = np.zeros(len(points), dtype=bool)
        for name in self.factors:
            if name in points and name not in self._levels and name not in self.numeric:
                level = self.points[name].to_numpy(dtype=float, na_value=np.nan)[0]
                given = point_numbers(points[name], may_be_empty=True)
                moved |= ~np.isnan(given) & ~np.isclose(given, level, rtol=1e-9, atol=0)
        return moved

    def _divided(self, pool: Pool) -> Iterator[Pool]:
        X = self.X[pool.rows]
        columns = [j for j in range(len(self.numeric), X.shape[1]) if np.ptp(X[:, j])]
        if len(X) <= _MOST_IN_POOL or not columns:
            yield pool
            return
        ranks = pd.Series(self.values[pool.rows]).rank()
        column = max(columns, key=lambda j: ranks.groupby(X[:, j]).transform("mean").var())
        for code in np.unique(X[:, column]):
            rows = pool.rows[X[:, column] == code]
            yield from self._divided(Pool({**pool.codes, column: code}, rows))


@dataclass(frozen=True)
class MapWithRisk(Model):
    """A map's predictions and, where any run failed or timed out, the chance of that."""

    map: MapModel
    bad_runs: BadRuns

    def predict(self, points: pd.DataFrame) -> pd.DataFrame:
        return self.bad_runs.with_risk(self.map.predict(points), points)

    def state(self) -> State:
        return {**self.map.state(), **self.bad_runs.state()}


def require_numeric_factor(schema: TableSchema, experiment: str) -> None:
    if all(factor.categorical for factor in schema.factors.values()):
        raise InputError(f"a map needs a numeric factor, and '{experiment}' has none")


def has_place(points: pd.DataFrame, factors: Mapping[str, Factor]) -> Flags:
    """Which points have a value for every numeric factor that has any."""
    numbers = [key for key in factors if not factors[key].categorical and points[key].count()]
    return np.asarray(np.isfinite(points[numbers].to_numpy(float, na_value=np.nan)).all(axis=1))
