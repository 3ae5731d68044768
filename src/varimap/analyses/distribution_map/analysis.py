"""The whole distribution of a metric, predicted at settings that were never measured."""

import re
from collections.abc import Mapping
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import Configurations, beside
from varimap.analyses.distribution_map.model import DistributionModel, Slower
from varimap.analyses.distribution_map.report import Report
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.unfinished import (
    RISK,
    keep_bad_runs,
    state_bad_runs,
    with_bad_runs_charged,
    with_risk,
)
from varimap.analyses.variability_map.model import has_place, require_numeric_factor
from varimap.analyses.variability_map.views import keep_curves
from varimap.errors import InputError, under
from varimap.models.stats.groups import Groups
from varimap.study.factors import Single
from varimap.study.statistic import Quantiles
from varimap.study.units import KINDS, NUMBER, amount
from varimap.tables.runs import Layout

_MOST_CONFIGURATIONS = 20_000


class DistributionMapAnalysis(Analysis):
    """Predicts the distribution of a run's result over the factors."""

    metric: str | None = None
    """The metric to map. By default the experiment's main one."""
    quantiles: Annotated[Quantiles, Field(max_length=99)] = [0.1, 0.25, 0.75, 0.9]
    """The quantiles that get a column, such as `q0.9`, beside the median and the 90% band."""
    slower_than: Single | None = None
    """Give the chance of a run that is slower than this, such as `90s` or `200MiB/s`: above it
    where lower is better, and below it where higher is."""

    cross_validates = True

    def check(self, layouts: Mapping[str, Layout]) -> None:
        super().check(layouts)
        layout = layouts[self.experiment]
        layout.metric(self.metric)
        require_numeric_factor(layout, self.experiment)
        with under("slower_than"):
            self.slower(layout)

    def slower(self, layout: Layout) -> Slower | None:
        if self.slower_than is None:
            return None
        name = layout.metric(self.metric)
        metric = layout.metrics[name]
        if metric.better is None:
            raise InputError(f"which way is slower? Give the metric '{name}' a `better`")
        if metric.unit in KINDS:
            return Slower(amount(self.slower_than, metric.unit), metric.better)
        text = str(self.slower_than).strip().removesuffix(metric.unit).strip()
        if not re.fullmatch(NUMBER, text):
            raise InputError(f"expected a plain number for '{name}', not '{self.slower_than}'")
        return Slower(float(text), metric.better)

    def fit(self, inputs: Inputs, folder: Folder) -> None:
        tries = inputs.tries()
        metric, factors = tries.layout.metric(self.metric), tries.layout.factors
        runs = with_bad_runs_charged(tries, metric)
        keep_bad_runs(tries, folder)
        configurations = Configurations(runs)
        points, groups = configurations.points, configurations.groups(metric)
        kept = np.flatnonzero(has_place(points, factors) & (groups.count > 0))
        if len(kept) < len(points):
            inputs.warnings.append(
                f"The map of the distribution of {metric} leaves out {len(points) - len(kept):,} "
                f"of {len(points):,} configurations, where it or a numeric factor has no value."
            )
        if len(kept) > _MOST_CONFIGURATIONS:
            inputs.warnings.append(
                f"The map of the distribution of {metric} takes a random "
                f"{_MOST_CONFIGURATIONS:,} of the {len(kept):,} configurations."
            )
            kept = np.sort(np.random.default_rng(inputs.seed).permuted(kept)[:_MOST_CONFIGURATIONS])
        used = np.isin(groups.group, kept)
        groups = Groups(groups.values[used], np.searchsorted(kept, groups.group[used]), len(kept))
        points = points.iloc[kept].reset_index(drop=True)
        model = DistributionModel(points, factors, groups, inputs.seed)
        _require_enough(model, metric)
        model.save(folder)
        answers = model.describe(model.regressor, model.X, self.quantiles, self.slower(runs.layout))
        measured = pd.DataFrame({"runs": groups.count, "measured": model.values})
        folder.write("map", beside(points, measured.join(_with_risk(answers, folder, points))))
        keep_curves(model, folder)

    def cross_validate(self, inputs: Inputs, folder: Folder) -> None:
        from varimap.analyses.distribution_map import checks  # loads SciPy

        model = DistributionModel.load(folder)
        checked, quantiles = checks.held_out(model, self.slower(folder.layout))
        folder.keep("checked", checked)
        folder.keep("quantiles", quantiles)
        folder.write(
            "held_out", beside(model.points.iloc[checked["row"]], checked.drop(columns="row"))
        )
        folder.write("calibration", checks.calibration(model, checked["row"], quantiles))
        folder.keep("unseen_levels", checks.unseen_levels(model))

    def plot(self, folder: Folder, findings: Findings) -> None:
        layout = folder.layout
        report = Report(folder, findings, layout.metric(self.metric), self.slower(layout))
        state_bad_runs(folder, findings, layout.metric(self.metric))
        report.state()
        report.draw()

    def predict(self, folder: Folder, points: pd.DataFrame) -> pd.DataFrame:
        model = DistributionModel.load(folder)
        answers = model.predict(points, quantiles=self.quantiles, slower=self.slower(folder.layout))
        return _with_risk(answers, folder, points)


def _with_risk(answers: pd.DataFrame, folder: Folder, points: pd.DataFrame) -> pd.DataFrame:
    """A run that never finishes is slower than any limit."""
    answers = with_risk(answers, folder, points)
    if {RISK, "chance_slower"} <= set(answers):
        answers["chance_slower"] = answers[[RISK, "chance_slower"]].max(axis=1)
    return answers


def _require_enough(model: DistributionModel, metric: str) -> None:
    what = f"map of the distribution of {metric}"
    count, needed = len(model.values), max(len(model.numeric), 2) + 3
    if count < needed:
        raise NotEnoughData(f"A {what} needs {needed} configurations or more; there are {count}.")
    if not model.numeric:
        raise NotEnoughData(f"No numeric factor varies, so there is no {what}.")
    if np.ptp(model.runs.values) == 0:
        raise NotEnoughData(f"Every run gave the same {metric}, so there is nothing to map.")
    if np.median(model.runs.count) < 3:
        raise NotEnoughData(f"A {what} needs 3 runs or more of most configurations.")
