"""The tables of a model search."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self

import pandas as pd

from varimap.analyses.configurations import beside
from varimap.analyses.model_search.fitting import NESTED, UNTRAINED, Fit
from varimap.analyses.model_search.model import FormulaModel
from varimap.analyses.result import Result
from varimap.analyses.wording import spoken
from varimap.models.search.costs import Costs

LONG_SECONDS = 5
ALL, LONG = "all", f"{LONG_SECONDS} s or more"
_BENDS = (
    " In (a**k + b**k)**(1/k), the larger of a and b prevails, as a bottleneck does; "
    "with a negative k, the smaller."
)
SHARES = dict.fromkeys(("median_error", "within_20", "within_30", "coverage"), "%")


class Score(NamedTuple):
    """How some rows of `Fit.tested` fared."""

    samples: int
    median_error: float
    within_20: float
    within_30: float
    coverage: float

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Self:
        size = rows["error"].abs()
        # The cross-validation's errors set the intervals' widths, so they cannot check them.
        checks = rows[rows["lower"].notna() & (rows["test"] == UNTRAINED)]
        covered = checks["measured"].between(checks["lower"], checks["upper"])
        within = (size <= 0.2).mean(), (size <= 0.3).mean()
        return cls(len(rows), rows["error"].median(), *within, covered.mean())


def tests_in(tested: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each larger scale, in order; with none, those of the cross-validation."""
    larger = tested[tested["test"] == UNTRAINED].sort_values("scale", kind="stable")
    groups = (larger if len(larger) else tested).groupby("tested_on", sort=False)
    return {str(name): rows for name, rows in groups}


def add_tables(result: Result, fit: Fit) -> None:
    model, tested, features = fit.model, fit.tested, fit.model.features

    def by_category(rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
        table = pd.DataFrame(rows)
        categories = pd.DataFrame([model.formulas.groups[n].categories for n in table["group"]])
        return beside(categories, table.drop(columns="group"))

    terms = by_category(_terms(model))
    result.add_table("terms", terms)
    used = set(terms["feature"])
    legend = [f"{name}: {text}" for name, text in features.meanings.items() if name in used]
    result.add_table(
        "models",
        by_category(_models(model)),
        f"Formulas for the mean {spoken(model.formulas.metric)}, in base units. `local` is the "
        "best with the fewest features, and `original` has the best's features, untransformed."
        + (f" {'; '.join(legend)}." if legend else "")
        + _BENDS * bool("sharpness" in terms and (terms["sharpness"] != 1).any()),
    )
    caption = "Errors on configurations that neither the fit nor the choice of model saw."
    if model.settings.test is None and (tested["test"] == UNTRAINED).any():
        caption += (
            " The largest scale was predicted by a search without it; the formulas above"
            " then use every scale."
        )
    errors = by_category(_errors(tested, is_a_time=model.unit == "s"))
    result.add_table("errors", errors, caption, SHARES)
    columns = ["tested_on", "model", "measured", "prediction", "lower", "upper", "error"]
    result.add_table("held_out", beside(fit.points.iloc[tested["row"]], tested[columns]))
    result.details["tested"] = tested  # for the Titan paper


def _errors(tested: pd.DataFrame, *, is_a_time: bool) -> Iterator[dict[str, Any]]:
    for (group, model), rows in tested.groupby(["group", "model"], sort=False):
        untrained = rows[rows["test"] == UNTRAINED].sort_values("scale", kind="stable")
        tests = {str(name): part for name, part in untrained.groupby("tested_on", sort=False)}
        tests |= {UNTRAINED: untrained} if len(tests) > 1 else {}
        for name, part in (tests | {NESTED: rows[rows["test"] == NESTED]}).items():
            long = part[(part["measured"] >= LONG_SECONDS) & is_a_time]
            for which, some in ((ALL, part), (LONG, long)):
                if len(some):
                    labels = {"group": group, "model": model, "tested_on": name, "subset": which}
                    yield labels | Score.of(some)._asdict()


def _models(model: FormulaModel) -> Iterator[dict[str, Any]]:
    for number, group in enumerate(model.formulas.groups):
        for name, each in group.models.items():
            yield {"group": number, "model": name, "formula": model.formula(each)}


def _terms(model: FormulaModel) -> Iterator[dict[str, Any]]:
    for number, group in enumerate(model.formulas.groups):
        for name, each in group.models.items():
            own = {"sharpness": each.sharpness} if isinstance(each, Costs) else {}
            for term, weight in zip(model.terms(each), each.coefficients, strict=True):
                what = {
                    "feature": term.feature,
                    "meaning": term.meaning,
                    "transform": term.transform,
                }
                yield {"group": number, "model": name, **what, "coefficient": weight, **own}
