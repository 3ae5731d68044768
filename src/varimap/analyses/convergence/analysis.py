"""How the estimates of a mean and of variability settle as runs are added."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import Configurations, beside
from varimap.analyses.convergence import bands, findings
from varimap.analyses.convergence.bands import LEAST_RUNS, STATISTICS, Bands
from varimap.analyses.convergence.model import ConvergenceModel, cross_validate
from varimap.analyses.model import State, Subject
from varimap.analyses.result import Result
from varimap.analyses.unfinished import BadRuns, seconds_a_finished_run
from varimap.analyses.variability_map.model import Kind
from varimap.analyses.wording import percent, spoken
from varimap.models.stats import convergence
from varimap.models.stats.groups import Floats, Groups, Ints
from varimap.study.repeat import Share
from varimap.tables.runs import TableSchema


class Convergence(Analysis):
    """How the mean and the standard deviation settle, at measured and unmeasured settings."""

    metric: str | None = None
    """The metric to follow. By default the experiment's main one."""
    marks: Annotated[list[Share], Field(min_length=1, max_length=4)] = [0.75, 0.9]
    """Shares of the way from the 90% band's width at the first few runs to that at all of them."""
    precision: Share = 0.05
    """Give the runs and time after which the 90% band is this close to the estimate: `5%`."""
    model: Kind = "auto"
    """The variability map that predicts the bands. The MOANA paper used `delaunay`."""

    report_section = "action"

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        schemas[self.experiment].metric(self.metric)

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.convergence import figures

        runs, tries = inputs.runs(), inputs.tries()
        schema, metric = runs.schema, runs.schema.metric(self.metric)
        result = Result(findings=BadRuns.of(tries).findings())
        configurations = Configurations(runs)
        groups = configurations.groups(metric)
        rows = _with_enough_runs(result, groups, metric)
        points = configurations.points.iloc[rows].reset_index(drop=True)
        by_group = groups.values[np.argsort(groups.group, kind="stable")]
        in_order = np.split(by_group, groups.count.cumsum()[:-1])
        samples = [in_order[row] for row in rows]

        effects = bands.design_effects(groups)[rows]
        result.warnings += bands.cautions(groups.count[rows], effects[:, 0], metric)
        effects = effects * bands.rare_run_effects(groups, schema.metrics[metric].better)[rows]
        measured = Bands.measure(samples, inputs.seed).widened(effects)
        tried = Configurations(tries)
        seconds = seconds_a_finished_run(tried)[tried.tally.bad < tried.tally.tried][rows]
        running = [convergence.running(sample) for sample in samples]
        result.add_table("bands", measured.table(points))
        result.add_table("marks", self._marks(points, measured, seconds))
        result.add_table("settled", beside(points, self._settled(running)))

        model = ConvergenceModel(
            points, schema.factors, measured, seconds, self.model, self.precision, inputs.seed
        )
        result.model = model = replace(model, held_out=cross_validate(model))
        if model.held_out:
            rows, predicted = model.held_out
            result.add_table("predicted_bands", predicted.table(points.iloc[rows]))
            marks = self._marks(points.iloc[rows], predicted, seconds[rows])
            result.add_table("predicted_marks", marks)
            rows = model.mappable()
            needed = measured.runs_for_precision(0, self.precision)[rows]
            what = f"runs needed for a mean within {percent(self.precision)}"
            result.subject = Subject(what, "", points.iloc[rows], needed.astype(float))

        name, unit = spoken(metric), schema.metrics[metric].unit
        findings.state_runs_needed(result, model, name, sorted(self.marks))
        findings.state_accuracy(result, model, name)
        chart = figures.running_estimates(running, self.precision, name)
        result.add_figure("running", *chart, kind="lines")
        chart = figures.typical_bands(model, sorted(self.marks), name, unit)
        result.add_figure("convergence", *chart, kind="prediction")
        return result

    def restore(self, state: State, schema: TableSchema) -> ConvergenceModel:
        return ConvergenceModel.restore(state, schema.factors, self.model, self.precision)

    def _settled(self, running: list[Floats]) -> pd.DataFrame:
        settled = {
            f"{name}_settles_at": [
                convergence.settles_at(r[index], self.precision) for r in running
            ]
            for index, name in enumerate(STATISTICS)
        }
        return pd.DataFrame({"runs": [each.shape[1] for each in running], **settled})

    def _marks(self, points: pd.DataFrame, found: Bands, seconds: Floats) -> pd.DataFrame:
        parts = []
        for index, statistic in enumerate(STATISTICS):
            needed = {
                ("convergence", mark): found.runs_to_converge(index, mark)
                for mark in sorted(self.marks)
            }
            needed["precision", self.precision] = found.runs_for_precision(index, self.precision)
            for (kind, mark), runs in needed.items():
                columns = {"statistic": statistic, "kind": kind, "mark": mark, "runs": runs}
                table = pd.DataFrame(columns | {"seconds": runs * seconds})
                parts.append(beside(points, table.assign(extrapolated=runs > found.sizes[-1])))
        return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def _with_enough_runs(result: Result, groups: Groups, metric: str) -> Ints:
    """The configurations to follow. It warns of the others."""
    rows = np.flatnonzero(groups.count >= LEAST_RUNS)
    if not len(rows):
        raise NotEnoughData(
            f"To see {metric} converge takes {LEAST_RUNS} runs or more of a configuration, "
            f"and the most is {groups.count.max()}."
        )
    if not groups.std[rows].any():
        raise NotEnoughData(f"The runs of a configuration all gave the same {metric}.")
    if len(rows) < groups.size:
        result.warn(
            f"The convergence of {metric} leaves out {groups.size - len(rows):,} of "
            f"{groups.size:,} configurations, which have fewer than {LEAST_RUNS} runs."
        )
    return rows
