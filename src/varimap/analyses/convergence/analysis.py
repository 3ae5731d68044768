"""How the estimates of a mean and of variability settle as runs are added."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import Configurations, beside
from varimap.analyses.convergence import bands
from varimap.analyses.convergence.bands import LEAST_RUNS, STATISTICS, Bands
from varimap.analyses.convergence.report import Report
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.unfinished import keep_bad_runs, seconds_a_finished_run, state_bad_runs
from varimap.analyses.variability_map.model import Kind
from varimap.errors import InputError
from varimap.models.stats import convergence
from varimap.models.stats.groups import Floats
from varimap.study.repeat import Share
from varimap.tables.runs import Layout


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

    cross_validates = True

    def check(self, layouts: Mapping[str, Layout]) -> None:
        super().check(layouts)
        layouts[self.experiment].metric(self.metric)

    def fit(self, inputs: Inputs, folder: Folder) -> None:
        runs = inputs.runs()
        metric, configurations = runs.layout.metric(self.metric), Configurations(runs)
        groups = configurations.groups(metric)
        rows = np.flatnonzero(groups.count >= LEAST_RUNS)
        if not len(rows):
            raise NotEnoughData(
                f"To see {metric} converge takes {LEAST_RUNS} runs or more of a configuration, "
                f"and the most is {groups.count.max()}."
            )
        if not groups.std[rows].any():
            raise NotEnoughData(f"The runs of a configuration all gave the same {metric}.")
        if len(rows) < groups.size:
            inputs.warnings.append(
                f"The convergence of {metric} leaves out {groups.size - len(rows):,} of "
                f"{groups.size:,} configurations, which have fewer than {LEAST_RUNS} runs."
            )
        effects = bands.design_effects(groups)[rows]
        inputs.warnings += bands.cautions(groups.count[rows], effects[:, 0], metric)
        effects = effects * bands.rare_run_effects(groups, runs.layout.metrics[metric].better)[rows]
        by_group = groups.values[np.argsort(groups.group, kind="stable")]
        in_order = np.split(by_group, groups.count.cumsum()[:-1])
        samples = [in_order[row] for row in rows]
        points = configurations.points.iloc[rows].reset_index(drop=True)
        measured = Bands.measure(samples, inputs.seed).widened(effects)
        tries = Configurations(inputs.tries())
        seconds = seconds_a_finished_run(tries)[tries.tally.bad < tries.tally.tried][rows]
        keep_bad_runs(inputs.tries(), folder)
        folder.keep("points", points)
        folder.keep_facts("seconds", seconds)
        folder.keep_facts("seed", inputs.seed)
        measured.save(folder, "measured")
        folder.write("bands", measured.table(points))
        folder.write("marks", self._marks(points, measured, seconds))
        running = [convergence.running(sample) for sample in samples]
        settled = {
            f"{name}_settles_at": [
                convergence.settles_at(r[index], self.precision) for r in running
            ]
            for index, name in enumerate(STATISTICS)
        }
        folder.write(
            "settled", beside(points, pd.DataFrame({"runs": groups.count[rows], **settled}))
        )
        bands.keep_running(folder, running)

    def cross_validate(self, inputs: Inputs, folder: Folder) -> None:
        measured = Bands.load(folder, "measured")
        if found := bands.held_out(measured, folder, self.model):
            rows, predicted = found
            predicted.save(folder, "predicted")
            folder.keep_facts("held_out", rows)
            points, seconds = folder.read("points").iloc[rows], np.array(folder.facts("seconds"))
            folder.write("predicted_bands", predicted.table(points))
            folder.write("predicted_marks", self._marks(points, predicted, seconds[rows]))

    def plot(self, folder: Folder, findings: Findings) -> None:
        report = Report(folder, findings, folder.layout.metric(self.metric))
        state_bad_runs(folder, findings)
        report.state(sorted(self.marks), self.precision)
        report.draw(sorted(self.marks), self.precision)

    def predict(self, folder: Folder, points: pd.DataFrame) -> pd.DataFrame:
        """The runs that reach `precision`: for the mean, then for the standard deviation."""
        if not folder.has("predicted"):
            raise InputError("there were too few configurations for a model; the report says so")
        measured = Bands.load(folder, "measured")
        rows = bands.mappable(measured, folder)
        columns: dict[str, Any] = {}
        for prefix, half_widths in zip(("", "std_"), measured.half_widths[rows].T, strict=True):
            answers = bands.map_of(folder, rows, half_widths, self.model).predict(points)
            for name in ("prediction", "lower", "upper"):
                widths = answers[name].to_numpy().clip(0)
                runs = convergence.runs_for_precision(widths, measured.sizes, self.precision)
                columns[prefix + name] = runs
        table = pd.DataFrame(columns, index=points.index).clip(upper=2**53).astype("int64")
        seconds = np.array(folder.facts("seconds"))[rows]
        if np.isfinite(seconds).all():
            times = bands.map_of(folder, rows, seconds, "auto")
            table["seconds_per_run"] = times.predict(points)["prediction"]
        return table.assign(extrapolated=answers["extrapolated"])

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
