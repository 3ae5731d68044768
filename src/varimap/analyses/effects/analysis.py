"""Which factors drive a metric's mean and its variability, and by how much."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from varimap.analyses.answers import ASKED_FOR
from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import Configurations
from varimap.analyses.effects.findings import failing_sentence, limits, state_drivers
from varimap.analyses.effects.settings import failing_levels
from varimap.analyses.effects.table import COLUMNS, HARMONIC_MEAN, AnovaTable, response_name
from varimap.analyses.result import Result
from varimap.analyses.wording import spoken
from varimap.errors import InputError
from varimap.models.stats.groups import Groups
from varimap.tables.runs import TableSchema


class Effects(Analysis):
    """First- and second-order ANOVA of the mean and of the variability, with effect sizes."""

    metric: str | None = None
    """The metric to explain. Left out: the experiment's first."""
    scale: Literal["auto", "linear", "log"] = "auto"
    """The scale of the mean. On `log`, factors that multiply the metric do not count as
    interacting. `auto` takes it when all values are positive and the means span 30-fold."""

    report_section = "why"
    quick_up_to = 5000

    @classmethod
    def defaults(cls, schema: TableSchema) -> dict[str, dict[str, Any]]:
        has_error = schema.runs > 1 or schema.configurations > len(schema.factors) + 2
        return {"effects": {}} if schema.factors and schema.configurations > 1 and has_error else {}

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        schema = schemas[self.experiment]
        schema.metric(self.metric)
        # With `campaign: all` the campaigns are a factor.
        if self.campaign != "all" and (not schema.factors or schema.configurations == 1):
            raise InputError(
                f"'effects' needs a factor that varies, and '{self.experiment}' has none",
                key="method",
            )

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.effects.figure import shares_explained  # loads Matplotlib
        from varimap.analyses.effects.model import anova_table, responses  # loads scipy.linalg

        runs, failing = inputs.runs(), failing_levels(inputs.tries())
        metric, configurations = runs.schema.metric(self.metric), Configurations(runs)
        groups, failing_factors = configurations.groups(metric), list(failing["term"].unique())
        if not len(groups.values):
            raise NotEnoughData(f"No run gave a value for {metric}.")
        observations = responses(groups, runs.schema.metrics[metric], log=self._log(groups, metric))

        result, anovas = Result(), dict[str, AnovaTable]()
        for response, observed in observations.items():
            try:
                anova = anova_table(observed, configurations, runs.schema)
            except NotEnoughData as why:
                result.warn(f"The {response_name(response)} of {metric} has no ANOVA, as {why}.")
                continue
            # The harmonic mean is given only if it shows a factor that the plain mean does not.
            mean = anovas.get("mean")
            if response != HARMONIC_MEAN or not mean or anova.real_factors - mean.real_factors:
                anovas[response] = anova.with_failing(failing_factors)
        if not anovas and failing.empty:
            raise NotEnoughData(result.warnings[0])

        table = _stacked(anovas)
        result.add_table("effects", table)
        result.add_table("failing", failing)
        if failing_factors:
            result.say(failing_sentence(failing))
            result.answer("why", failing_sentence(failing.head(1)), ASKED_FOR)
        for response, anova in anovas.items():
            state_drivers(result, response, anova, spoken(metric), failing_factors)
        if table["order"].gt(0).any():
            result.add_figure("effects", *shares_explained(anovas, spoken(metric)))
        if groups.count.max() == 1:
            result.warn("With one run a configuration, nothing can be said of variability.")
        elif "std" in anovas and (flat := int(np.sum((groups.count > 0) & ~(groups.std > 0)))):
            result.warn(
                f"The ANOVA of variability leaves out the configurations with one run, or with "
                f"equal runs: {flat:,} of {len(configurations):,}."
            )
        result.warnings += limits(table, anovas.values())
        return result

    def _log(self, groups: Groups, metric: str) -> bool:
        """Whether the mean goes on a log scale."""
        from varimap.figures.axes import wants_log  # loads Matplotlib

        positive = bool(groups.values.min() > 0)
        if self.scale == "log" and not positive:
            raise NotEnoughData(f"A log scale needs positive values, and {metric} has others.")
        return self.scale == "log" or (self.scale == "auto" and positive and wants_log(groups.mean))


def _stacked(anovas: Mapping[str, AnovaTable]) -> pd.DataFrame:
    columns = ["response", "scale", *COLUMNS]
    tables = [each.terms.assign(response=name, scale=each.scale) for name, each in anovas.items()]
    return pd.concat(tables)[columns] if tables else pd.DataFrame(columns=columns)
