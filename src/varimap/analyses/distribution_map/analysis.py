"""The whole distribution of a metric, predicted at settings that were never measured."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from varimap.analyses.answers import ASKED_FOR
from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import Configurations, beside
from varimap.analyses.distribution_map.model import DistributionModel, DistributionPredictor, Slower
from varimap.analyses.model import Model, State, Subject
from varimap.analyses.result import Result
from varimap.analyses.unfinished import BadRuns, with_bad_runs_charged
from varimap.analyses.variability_map.model import has_place, require_numeric_factor
from varimap.analyses.wording import spoken
from varimap.errors import under
from varimap.models.stats.groups import Groups
from varimap.study.factors import Single
from varimap.study.statistic import Quantiles
from varimap.tables.runs import Runs, TableSchema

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

    report_section = "predict"

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        schema = schemas[self.experiment]
        schema.metric(self.metric)
        require_numeric_factor(schema, self.experiment)
        with under("slower_than"):
            self.slower(schema)

    def slower(self, schema: TableSchema) -> Slower | None:
        if self.slower_than is None:
            return None
        return Slower.than(self.slower_than, schema, schema.metric(self.metric))

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.distribution_map import checks, figures, findings

        tries = inputs.tries()
        schema, metric = tries.schema, tries.schema.metric(self.metric)
        name, unit = spoken(metric), schema.metrics[metric].unit
        bad_runs, slower = BadRuns.of(tries), self.slower(schema)
        result = Result(findings=bad_runs.findings(metric))

        model = _map_of(result, with_bad_runs_charged(tries, metric), metric, inputs.seed)
        _require_enough(model, metric)
        result.model = predictor = self._predictor(model, bad_runs, schema)
        band = "Single runs should fall in the interval 9 times in 10."
        result.subject = Subject(f"median {name}", unit, model.points, model.values, band)
        answers = predictor.at_measured_points()
        measured = pd.DataFrame({"runs": model.runs.count, "measured": model.values})
        result.add_table("map", beside(model.points, measured.join(answers)))

        held_out = checks.held_out(model, slower)
        calibration = checks.calibration(model, held_out)
        result.add_table("held_out", beside(model.points.iloc[held_out.rows], held_out.scores))
        result.add_table("calibration", calibration)

        findings.state_accuracy(result, held_out.scores, name)
        if slower:
            chances = answers["chance_slower"].to_numpy()
            result.say(findings.slow_runs(model, slower, chances, held_out.scores, name, unit))
            result.answer("speed", result.findings[-1], ASKED_FOR, "map_lines")
        result.findings += findings.hardest_level(
            model, checks.unseen_levels(model), held_out.scores, name
        )
        figures.add_figures(result, model, held_out, calibration, name, unit)
        return result

    def restore(self, state: State, schema: TableSchema) -> Model:
        model = DistributionModel.restore(state, schema.factors)
        return self._predictor(model, BadRuns.restore(state, schema), schema)

    def _predictor(
        self, model: DistributionModel, bad_runs: BadRuns, schema: TableSchema
    ) -> DistributionPredictor:
        metric, slower = schema.metric(self.metric), self.slower(schema)
        return DistributionPredictor(model, bad_runs, schema, metric, self.quantiles, slower)


def _map_of(result: Result, runs: Runs, metric: str, seed: int) -> DistributionModel:
    """It warns of the configurations that it leaves out."""
    configurations, factors = Configurations(runs), runs.schema.factors
    points, groups = configurations.points, configurations.groups(metric)
    kept = np.flatnonzero(has_place(points, factors) & (groups.count > 0))
    if len(kept) < len(points):
        result.warn(
            f"The map of the distribution of {metric} leaves out {len(points) - len(kept):,} "
            f"of {len(points):,} configurations, where it or a numeric factor has no value."
        )
    if len(kept) > _MOST_CONFIGURATIONS:
        result.warn(
            f"The map of the distribution of {metric} takes a random "
            f"{_MOST_CONFIGURATIONS:,} of the {len(kept):,} configurations."
        )
        kept = np.sort(np.random.default_rng(seed).permuted(kept)[:_MOST_CONFIGURATIONS])
    used = np.isin(groups.group, kept)
    groups = Groups(groups.values[used], np.searchsorted(kept, groups.group[used]), len(kept))
    points = points.iloc[kept].reset_index(drop=True)
    return DistributionModel(points, factors, groups, seed)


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
