"""What adaptive repetition spent on each configuration, and the precision that it got."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import Tally, beside
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.steered.base import metric_of, settings_of, with_configurations
from varimap.analyses.wording import bad_runs, listed, percent, spoken
from varimap.counting import counted
from varimap.design.stopping import StoppingRule
from varimap.errors import InputError
from varimap.figures.axes import value_axis
from varimap.figures.style import COLOURS, GREY
from varimap.study.repeat import Repeat
from varimap.study.statistic import statistic_name, statistic_unit
from varimap.tables.runs import Layout


class Stopping(Analysis):
    """Each configuration's runs, and its interval under the experiment's stopping rule."""

    @classmethod
    def defaults(cls, layout: Layout) -> dict[str, dict[str, Any]]:
        return {"stopping": {}} if layout.steering and settings_of(layout).repeat.precision else {}

    def check(self, layouts: Mapping[str, Layout]) -> None:
        super().check(layouts)
        if not self.defaults(layouts[self.experiment]):
            raise InputError(f"'{self.experiment}' has no `precision` in its `repeat`")

    def fit(self, inputs: Inputs, folder: Folder) -> None:
        runs = inputs.tries()
        layout, repeat = runs.layout, settings_of(runs.layout).repeat
        metric, nodes = metric_of(layout, repeat.metric), layout.steering["pooled"]
        factors = [name for name in layout.factors if name not in nodes]
        frame = with_configurations(runs.frame, factors)
        rule = StoppingRule(repeat, metric, better=layout.metrics[metric].better)
        samples = rule.samples(frame)
        if not samples.groups.size:
            raise NotEnoughData(f"No run gave a value for {metric}.")
        points = frame.drop_duplicates(".configuration").set_index(".configuration")
        blocks = pd.Series(samples.groups.block).groupby(samples.groups.group).nunique()
        tries = frame.drop_duplicates(["run", ".configuration"])
        tally = Tally.of(tries, tries[".configuration"].to_numpy(), len(points))
        tried, failed, late = (each[samples.owner.to_numpy()] for each in tally)
        folder.keep_facts("tally", [each.sum() for each in tally])
        tables = []
        for statistic, found in zip(repeat.statistics, rule.precisions(samples), strict=True):
            numbers = {
                "statistic": statistic,
                "runs": samples.tries.finished(samples.tries.values).count,
                "blocks": blocks,
                **{name: getattr(found, name) for name in ("estimate", "lower", "upper")},
                "precision": found.reach,
                "reached": found.reach <= rule.target,
                "failed_share": failed / tried,
                "timed_out_share": late / tried,
            }
            tables.append(beside(points.loc[samples.owner, factors], pd.DataFrame(numbers)))
        table = pd.concat(tables).sort_values(
            ["reached", "runs"], ascending=[True, False], kind="stable"
        )
        folder.write("stopping", table)

    def plot(self, folder: Folder, findings: Findings) -> None:
        table, layout = folder.read("stopping"), folder.layout
        repeat = settings_of(layout).repeat
        metric, target = metric_of(layout, repeat.metric), f"{100 * (repeat.precision or 0):g}%"
        name = f"{listed(list(map(statistic_name, repeat.statistics)))} of {spoken(metric)}"
        short, runs = table[~table["reached"]], table["runs"]
        span = f"{runs.min():,} to " * (runs.nunique() > 1) + counted(runs.max(), "run")
        several = len(repeat.statistics) > 1 or layout.factors.keys() & layout.steering["keys"]
        noun = "estimate" if several else "configuration"
        tried, *bad = folder.facts("tally")
        if any(bad):
            counts = " Each counts as the worst finished run or as its limit, and may be worse."
            ranked = bool(layout.metrics[metric].better)
            findings.say(f"The job {bad_runs(tried, *bad)}.{counts * ranked}")
        findings.say(
            f"A precision of {target} for the {name} is reached in {len(table) - len(short):,} of "
            f"{counted(len(table), noun)}, with {span}."
        )
        if short["precision"].notna().any():
            findings.say(f"The least precise is known to {percent(short['precision'].max())}.")
        if none := int(short["precision"].isna().sum()):
            findings.warn(
                f"There is no relative precision for {counted(none, noun)}: the runs or blocks "
                "are too few for an interval, or the estimate is zero."
            )
        if (table["precision"] > 0).any():
            caption = (
                f"The 95% interval of the {name}, as its furthest distance from the estimate, "
                f"against the good runs of each configuration. The aim was {target}."
            )
            findings.figure("stopping", _figure(table[table["precision"] > 0], repeat), caption)
        unit = statistic_unit(repeat.statistics[0], layout.metrics[metric].unit)
        units = dict.fromkeys(("estimate", "lower", "upper"), unit)
        units |= dict.fromkeys(("precision", "failed_share", "timed_out_share"), "%")
        findings.table("stopping", "Those that fell short first, then the costliest.", units)


def _figure(table: pd.DataFrame, repeat: Repeat) -> Figure:
    figure, target = Figure(figsize=(6.4, 3.8)), repeat.precision or 0
    plot = figure.subplots()
    for reached, label, marker in ((True, "reached", "o"), (False, "not reached", "s")):
        if len(rows := table[table["reached"] == reached]):
            colour = COLOURS[not reached]
            plot.plot(rows["runs"], rows["precision"], marker, color=colour, alpha=0.7, label=label)
    plot.axhline(target, color=GREY, linestyle="--", linewidth=1, label="aim")
    plot.axvline(repeat.most, color=GREY, linestyle=":", linewidth=1, label="cap")
    runs = np.append(table["runs"], repeat.most)
    value_axis(plot.xaxis, "runs", "", runs, log=bool(runs.max() > 8 * runs.min()))
    value_axis(plot.yaxis, "precision", "%", np.append(table["precision"], target))
    if plot.get_yscale() == "linear":
        plot.set_ylim(0, 1.08 * max(table["precision"].max(), target))
    figure.legend(loc="outside upper center", ncols=4)
    return figure
