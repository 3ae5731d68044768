"""How fast and how variable each configuration is."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import Configurations, Tally, beside, group_numbers
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.summary.figures import draw
from varimap.analyses.summary.findings import describe, qualify, tabulate
from varimap.analyses.summary.ranking import (
    AVERAGED,
    RISK,
    contests,
    long_run_columns,
    shortlisted,
    spread_to_rank_by,
)
from varimap.analyses.summary.results import MetricSummary, examples
from varimap.analyses.wording import listed
from varimap.models.stats.blocks import Blocks
from varimap.models.stats.drift import find_drift
from varimap.models.stats.groups import Floats, Groups
from varimap.models.stats.intervals import Intervals
from varimap.models.stats.spreads import log_spreads
from varimap.study.fields import Names
from varimap.tables.runs import Layout

MOST_DESCRIBED = 4
"""Further metrics are in the tables, but get no figures or sentences."""


class Summary(Analysis):
    """Each configuration's mean, spread and quantiles, drift over time, and the best settings."""

    metric: Names = []
    """A metric or a list of them, the most important first. Left out: every metric."""
    quantiles: list[Annotated[float, Field(gt=0, lt=1)]] = [0.05, 0.25, 0.75, 0.95]
    """The quantiles to give besides the median, each between 0 and 1."""

    @classmethod
    def defaults(cls, layout: Layout) -> dict[str, dict[str, Any]]:
        return {"summary": {}}

    def check(self, layouts: Mapping[str, Layout]) -> None:
        super().check(layouts)
        self._metrics(layouts[self.experiment])

    def _metrics(self, layout: Layout) -> list[str]:
        return [layout.metric(name) for name in dict.fromkeys(self.metric or layout.metrics)]

    def fit(self, inputs: Inputs, folder: Folder) -> None:
        runs = inputs.tries()
        configurations = Configurations(runs)
        metrics = self._metrics(runs.layout)
        measured = [name for name in metrics if configurations.runs(name).any()]
        if not measured:
            raise NotEnoughData(f"No run gave a value for {listed(metrics)}.")
        folder.keep("points", configurations.points)
        elapsed = _elapsed(runs.frame)
        tally, each_run = configurations.tally, runs.frame.drop_duplicates("run")
        reliability = {
            "tries": tally.tried,
            "failed_share": tally.failed / tally.tried,
            "timed_out_share": tally.timed_out / tally.tried,
            RISK: configurations.risks,
        }
        all_runs = np.ravel(Tally.of(each_run, np.zeros(len(each_run), dtype=np.intp), 1))
        tables, chosen, facts = [], [], []
        for number, name in enumerate(measured):
            metric, groups = runs.layout.metrics[name], configurations.groups(name)
            table = self._statistics(groups).assign(**reliability)
            table = table.assign(**long_run_columns(configurations.tries(name), metric, table))
            table.insert(0, "metric", name)
            table.insert(1, "unit", metric.unit)
            best = shortlisted(
                contests(table, metric.better, configurations.points, runs.layout.result_keys)
            )
            tables.append(beside(configurations.points, table.drop(columns=[RISK, AVERAGED])))
            chosen.append(tables[-1].iloc[best])
            relative = spread_to_rank_by(table) == "cv"
            drift = find_drift(groups, elapsed[groups.kept])
            folder.keep(f"numbers-{number}", table)
            facts.append(
                {
                    "name": name,
                    "missing": int((~groups.kept & ~configurations.bad).sum()),
                    "all_runs": all_runs,
                    "spreads_differ": log_spreads(groups, relative=relative).differ(),
                    "timed": bool(np.isfinite(elapsed).any()),
                    "drift": drift and asdict(drift),
                    "examples": [
                        {"role": role, "row": row, "values": groups.values[groups.group == row]}
                        for role, row in (examples(table, best) if number < 2 else [])
                    ],
                }
            )
        folder.write("summary", pd.concat(tables, ignore_index=True))
        if any(len(table) for table in chosen):
            folder.write("shortlist", pd.concat(chosen, ignore_index=True))
        folder.keep_facts("metrics", facts)

    def _statistics(self, groups: Groups) -> pd.DataFrame:
        intervals = Intervals(groups)
        estimates = {
            "mean": (groups.mean, intervals.mean()),
            "median": (groups.quantile(0.5), intervals.quantile(0.5)),
            "std": (groups.std, intervals.std()),
            "cv": (groups.cv, intervals.cv()),
        }
        for level in sorted(set(self.quantiles)):
            estimates[f"q{level:.12g}"] = groups.quantile(level), intervals.quantile(level)
        blocks = [None] * groups.size if groups.block is None else Blocks(groups).count
        columns: dict[str, Any] = {"runs": groups.count, "blocks": pd.array(blocks, dtype="Int64")}
        for name, (value, (lower, upper)) in estimates.items():
            columns |= {name: value, f"{name}_lower": lower, f"{name}_upper": upper}
        return pd.DataFrame(columns | {"min": groups.quantile(0), "max": groups.quantile(1)})

    def plot(self, folder: Folder, findings: Findings) -> None:
        summaries = MetricSummary.load_all(folder)
        for number, summary in enumerate(summaries[:MOST_DESCRIBED]):
            describe(summary, findings, briefly=number > 0)
            draw(summary, findings, number)
            tabulate(summary, findings, number)
        if others := [summary.name for summary in summaries[MOST_DESCRIBED:]]:
            findings.say(f"Also in summary.csv, without figures: {listed(others)}.")
        # A benchmark declares all that it can report, whatever its settings.
        expected = self.metric or not folder.layout.measured
        qualify(summaries, self._metrics(folder.layout) if expected else [], findings)


def _elapsed(frame: pd.DataFrame) -> Floats:
    """Each run's seconds since the first of its system and campaign."""
    first = frame["started"].groupby(group_numbers(frame, ["system", "campaign"])).transform("min")
    return np.asarray((frame["started"] - first).dt.total_seconds(), dtype=np.float64)
