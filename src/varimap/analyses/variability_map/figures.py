"""The figures of a variability map, and its table of errors."""

import pandas as pd

from varimap.analyses.result import Result
from varimap.analyses.variability_map import slices
from varimap.analyses.variability_map.model import LEVEL, NAMES, MapModel
from varimap.analyses.variability_map.validation import Predictions, Validation
from varimap.figures import prediction
from varimap.figures.views import Surface


def add_slices(result: Result, model: MapModel, name: str, unit: str) -> None:
    if cut := slices.along_one_factor(model, name, unit):
        result.add_figure("map_lines", *prediction.curves(cut, LEVEL), kind="lines")
    if cut := slices.over_two_factors(model, name, unit):
        result.add_figure("map", *prediction.sheet(cut), kind="heat_map")


def add_errors(result: Result, validation: Validation, name: str, unit: str) -> None:
    add_predictions(result, "predicted_against_measured", validation.outcome, name, unit)
    kind, error_unit = ("relative", "%") if validation.relative else ("absolute", unit)
    what = f"average {kind} error"
    if len(validation.by_share) > 1:
        named = validation.by_share.set_index("training_share").rename(columns=NAMES)
        chart = prediction.errors_against_share(named, what, error_unit)
        result.add_figure("errors", *chart, kind="prediction")
    why = "" if validation.relative else " Relative errors mean nothing at or across zero."
    result.add_table(
        f"{kind}_errors",
        validation.by_share,
        f"Each model's {what} on held-out configurations, by the share that it was trained "
        f"on.{why}",
        {"training_share": "%", **dict.fromkeys(NAMES, error_unit)},
    )


def add_predictions(
    result: Result, figure: str, outcome: Predictions, name: str, unit: str, opening: str = ""
) -> None:
    """Predicted against measured values. `opening` starts the caption."""
    measured, values, lower, upper = outcome
    predicted = Surface(pd.DataFrame(), {}, values, name, unit, lower, upper)
    draw, caption = prediction.predicted_against_measured(predicted, measured, LEVEL)
    result.add_figure(figure, draw, opening + caption, "prediction")
