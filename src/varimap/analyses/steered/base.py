"""What the analyses of a steered experiment share."""

import pandas as pd

from varimap.analyses.base import NotEnoughData
from varimap.analyses.configurations import group_numbers
from varimap.study.experiment import MeasuredExperiment
from varimap.study.fields import validated
from varimap.tables.runs import TableSchema


def settings_of(schema: TableSchema) -> MeasuredExperiment:
    """The factors, `where`, `design` and `repeat` that steered the experiment."""
    return validated(MeasuredExperiment, {"command": "-", **schema.steering.get("settings", {})})


def metric_of(schema: TableSchema, named: str | None) -> str:
    # A table leaves out a metric that no run gave, even if it was meant to be the main one.
    if (metric := named or str(schema.steering["metric"])) not in schema.metrics:
        raise NotEnoughData(f"No run gave a value for {metric}.")
    return metric


def with_configurations(frame: pd.DataFrame, factors: list[str]) -> pd.DataFrame:
    """With the column by which the steering rules tell configurations apart."""
    return frame.assign(**{".configuration": group_numbers(frame, factors)})
