"""Warm-up, drift and stalls within runs, and the phase that holds their variance."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.result import Result
from varimap.errors import InputError
from varimap.tables.runs import TableSchema
from varimap.tables.series import SERIES


class Series(Analysis):
    """Patterns in the times that an experiment's `series` reads from each run."""

    report_section = "why"
    quick_up_to = 100

    @classmethod
    def defaults(cls, schema: TableSchema) -> dict[str, dict[str, Any]]:
        return {"series": {}} if schema.series else {}

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        if not schemas[self.experiment].series:
            cause = f"'{self.experiment}' has no `series`; give it the pattern of a step's time"
            raise InputError(cause, key="method")

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.series import findings  # these load SciPy and Matplotlib
        from varimap.analyses.series.figure import steps_figure
        from varimap.analyses.series.tables import Steps

        times = inputs.tables[self.experiment].beside.get(SERIES)
        if times is None or (steps := Steps(inputs.runs(), times)).times.empty:
            raise NotEnoughData("No run printed a time that the `series` match.")
        patterns, phases = steps.patterns(), steps.phases(np.random.default_rng(inputs.seed))
        result = Result(
            [*findings.of_phases(steps, phases), *findings.of_patterns(steps, patterns)]
        )
        if not result.findings:
            raise NotEnoughData("There are too few runs and too few steps to show a pattern.")
        result.answers += findings.answers(steps, phases, patterns)
        if len(phases):
            caption = "Each phase's time in a run, and its share of the variance of the run time."
            units = dict.fromkeys(("share", "lower", "upper"), "%") | {"mean": "s"}
            result.add_table("phases", steps.with_factors(phases), caption, units)
        if len(patterns):
            caption = "`drift` compares the last third of the steps with the first."
            units = dict.fromkeys(("median", "warm_up_cost", "stall_cost"), "s")
            units |= dict.fromkeys(("drift", "drift_lower", "drift_upper"), "%")
            result.add_table("patterns", steps.with_factors(patterns), caption, units)
            shown = findings.most_telling(patterns)
            label = findings.named(steps, shown)
            result.add_figure(
                "steps",
                partial(
                    steps_figure, steps.of(shown["configuration"], shown["series"], shown["phase"])
                ),
                f"The time of each step of {label}: single runs (grey), and the median of all.",
            )
        return result
