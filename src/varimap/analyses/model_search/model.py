"""The chosen models, as they are saved, written out and used."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from varimap.analyses.model import Model, State
from varimap.analyses.model_search.features import Features, Products, quoted
from varimap.analyses.model_search.settings import SearchSettings
from varimap.analyses.model_search.training import Trained
from varimap.analyses.model_search.upgrading import as_costs
from varimap.analyses.unfinished import BadRuns
from varimap.errors import InputError, unknown
from varimap.figures.labels import setting_text
from varimap.models.search.costs import Costs, span
from varimap.models.search.intervals import Widths
from varimap.models.search.search import Model as LinearModel
from varimap.models.search.space import CONSTANT, TRANSFORMS, Floats, term_of
from varimap.tables.points import level_texts, point_numbers
from varimap.tables.runs import TableSchema


class Term(NamedTuple):
    feature: str
    meaning: str
    transform: str
    text: str


_CONSTANT = Term("constant", "1", "1", "")


class Group(BaseModel):
    """The models of one combination of categories."""

    categories: dict[str, str]
    models: dict[str, LinearModel | Costs]
    rivals: list[Costs] = []
    """With no features: the most extreme formulas that the data does not rule out."""
    widths: Widths
    space: int
    """How many models there were to choose among; with no features, how many were tried."""
    enumerated: bool
    """Whether every one of them was tried."""
    samples: int
    """How many configurations it was trained on."""


class Formulas(BaseModel):
    """All that a search found, and all that is saved of it."""

    metric: str
    reciprocal: bool
    """Whether the formulas give one over the metric."""
    scale: str | None
    shifts: dict[str, float]
    """For each numeric factor, what is added to make it positive."""
    constants: dict[str, float]
    """The numeric factors that never varied."""
    levels: dict[str, list[str]]
    """The levels of each category."""
    groups: list[Group] = []


@dataclass
class FormulaModel(Model):
    settings: SearchSettings
    formulas: Formulas
    schema: TableSchema
    bad_runs: BadRuns

    def __post_init__(self) -> None:
        self.factors, self.unit = (
            self.schema.factors,
            self.schema.metrics[self.formulas.metric].unit,
        )
        self.features = Features(self.settings.features, self.settings.lustre, self.factors)
        if not self.features.stages:
            shifts, constants = self.formulas.shifts, self.formulas.constants
            varying = {name: shift for name, shift in shifts.items() if name not in constants}
            self.features = Products(varying, self.factors)
            for group in self.formulas.groups:
                for name, model in group.models.items():
                    if isinstance(model, LinearModel):
                        group.models[name] = as_costs(model, len(varying))

    def state(self) -> State:
        return {"model": self.formulas.model_dump(), **self.bad_runs.state()}

    @classmethod
    def restore(cls, settings: SearchSettings, state: State, schema: TableSchema) -> Self:
        formulas = Formulas.model_validate(state["model"])
        return cls(settings, formulas, schema, BadRuns.restore(state, schema))

    def predict(self, points: pd.DataFrame) -> pd.DataFrame:
        return self.bad_runs.with_risk(self.estimate(points), points)

    def places(self, points: pd.DataFrame) -> Floats:
        """The base-2 logarithms of the numeric factors, so that a step of one is a doubling."""
        raised = points[list(self.formulas.shifts)].to_numpy(dtype=float)
        raised = raised + np.array(list(self.formulas.shifts.values()))
        return np.asarray(np.log2(raised.clip(min=1e-30)))

    def answers(self, formula: Floats) -> Floats:
        """From what the formula models to the metric."""
        return 1 / formula if self.formulas.reciprocal else formula

    def bounded(
        self, values: Floats, by: Group | Trained, columns: Floats, places: Floats
    ) -> dict[str, Floats]:
        """`prediction`, `lower` and `upper`, from the `values` that the best formula gives."""
        reach, widths = None, by.widths
        if isinstance(best := by.models["best"], Costs):
            tops = dict(zip(self.formulas.shifts, np.exp2(widths.high), strict=True))
            top = np.array([tops[name] for name in self.features.reads])
            reach = span(
                best, by.rivals, columns, top, widths.base, is_rate=self.formulas.reciprocal
            )
            reach = np.array([np.minimum(reach[0], values), np.maximum(reach[1], values)])
        lower, upper = np.sort(self.answers(widths.around(values, places, reach)), axis=0)
        return {"prediction": self.answers(values), "lower": lower, "upper": upper}

    def estimate(self, given: pd.DataFrame) -> pd.DataFrame:
        """`prediction`, `lower`, `upper` and `extrapolated` for each row."""
        points = self.completed(given)
        table = pd.DataFrame(np.nan, index=points.index, columns=["prediction", "lower", "upper"])
        table["extrapolated"] = False
        labels = {name: np.array(level_texts(points[name])) for name in self.formulas.levels}
        for name, levels in self.formulas.levels.items():
            if strange := sorted(set(labels[name].tolist()) - set(levels)):
                raise InputError(unknown(name, strange[0], levels))
        for group in self.formulas.groups:
            rows = np.ones(len(points), dtype=bool)
            for name, level in group.categories.items():
                rows &= labels[name] == level
            if rows.any():
                for name, column in self._of_group(group, points[rows]).items():
                    table.loc[rows, name] = column
        if (lacking := table["prediction"].isna()).any():
            first = points.loc[lacking, list(self.formulas.levels)].iloc[0].to_dict()
            raise InputError(f"there is no model for {setting_text(first, self.factors)}")
        return table

    def _of_group(self, group: Group, points: pd.DataFrame) -> dict[str, Any]:
        model, places = group.models["best"], self.places(points)
        columns = self.features.columns(points)
        if isinstance(model, LinearModel):
            undefined = ~np.isfinite(columns[:, model.columns])
            if undefined.any():
                term = self.terms(model)[int(undefined.any(axis=0).argmax())].text
                at = self.features.place(points, undefined.any(axis=1))
                raise InputError(f"the model's term {term} is undefined{at}")
        outside = group.widths.distances(places).any(axis=1) | (model.formula(columns) <= 0)
        answers = self.bounded(model.predict(columns), group, columns, places)
        return {**answers, "extrapolated": outside}

    def completed(self, given: pd.DataFrame) -> pd.DataFrame:
        """A factor that never varied may be left out."""
        single = {name: each[0] for name, each in self.formulas.levels.items() if len(each) == 1}
        known: dict[str, Any] = {**self.formulas.constants, **single}
        points = given.assign(**{name: v for name, v in known.items() if name not in given})
        wanted = [*self.formulas.shifts, *self.formulas.levels]
        if missing := [name for name in wanted if name not in points]:
            raise InputError(f"the points have no column for {', '.join(map(repr, missing))}")
        return points.assign(**{name: point_numbers(points[name]) for name in self.formulas.shifts})

    def terms(self, model: LinearModel | Costs) -> list[Term]:
        if isinstance(model, LinearModel):
            return [self._term(column) for column in model.columns]
        assert isinstance(self.features, Products)
        texts = map(self.features.written, model.laws)
        return [_CONSTANT if text == "1" else Term(text, text, "1", text) for text in texts]

    def _term(self, column: int) -> Term:
        if column == CONSTANT:
            return _CONSTANT
        feature, transform = term_of(column)
        (name, meaning), power = (
            list(self.features.meanings.items())[feature],
            TRANSFORMS[transform],
        )
        text = quoted(name)
        raised = f"{text if text.isidentifier() else f'({text})'}**({power})"
        return Term(name, meaning, power, {"1": text, "log": f"log({text})"}.get(power, raised))

    def formula(self, model: LinearModel | Costs) -> str:
        """As a study would write it, in base units."""
        text, sharpness = "", model.sharpness if isinstance(model, Costs) else 1
        for term, weight in zip(self.terms(model), model.coefficients, strict=True):
            times = "" if term is _CONSTANT else f" * {term.text}".replace("* 1/", "/ ")
            cost = f"{abs(weight):.4g}{times}"
            text += f" {'-' if weight < 0 else '+'} "
            text += cost if sharpness == 1 else f"({cost})**{sharpness}"
        text = text[3:] if text.startswith(" +") else f"-{text[3:]}"
        if sharpness != 1:
            text = f"({text})**({Fraction(1, sharpness)})"
        return f"1 / ({text})" if self.formulas.reciprocal else text
