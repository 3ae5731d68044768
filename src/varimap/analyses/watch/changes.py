"""Each configuration's history, and when its level or its variability changed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from varimap.analyses.alarms import Alarm
from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import beside, group_numbers
from varimap.analyses.result import Result
from varimap.analyses.watch.answers import answers, weights_now
from varimap.analyses.watch.campaigns import MANY_MOMENTS, History, campaign_numbers
from varimap.analyses.watch.commits import commits_as_campaigns
from varimap.analyses.watch.differences import Differences
from varimap.analyses.watch.findings import Timeline, state_events, state_the_rest, tabulate
from varimap.analyses.wording import spoken
from varimap.figures.labels import setting_text
from varimap.models.stats.groups import Ints
from varimap.study.fields import Duration, Tolerance
from varimap.tables.runs import Runs, TableSchema

_DAY = 86400.0
_FEW_SERIES = 3
_HISTORY = ["campaign", "started", "value", "cv", "runs", "level", "brief"]
_HISTORY += ["failed", "timed_out", "slow"]


class Changes(Analysis):
    """When each configuration's level or variability changed, over campaigns or dates."""

    campaign: str = "all"
    """Every campaign is analysed, unless one is named."""
    metric: str | None = None
    """The metric to follow. Left out: the experiment's first."""
    tolerance: Tolerance = 0.02
    """A change of level smaller than this share is not listed."""
    period: Duration | None = Field(default=None, gt=0)
    """The runs of one such period make a point. Left out: a campaign, or an import's day."""

    report_section = "wrong"
    quick_up_to = 100

    @classmethod
    def defaults(cls, schema: TableSchema) -> dict[str, dict[str, Any]]:
        return {"changes": {}} if schema.campaigns > 2 or schema.days >= MANY_MOMENTS else {}

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        schemas[self.experiment].metric(self.metric)

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.watch.events import events_of, find_changes  # loads more of SciPy
        from varimap.analyses.watch.figure import histories, one_history  # loads Matplotlib

        tries, moment, noun = self._moments(inputs.tries())
        schema, metric = tries.schema, tries.schema.metric(self.metric)
        if not np.isfinite(tries.frame[metric][tries.frame["status"] == "ok"].astype(float)).any():
            raise NotEnoughData(f"No run gave a value for {metric}.")
        history = History(tries, metric, moment)
        points, changes, wandering = find_changes(history, self.tolerance)
        jobs = inputs.jobs.get(self.experiment, [])
        events = events_of(changes, Differences(history, schema, jobs))

        result, settings = Result(), history.settings
        if inputs.acknowledged:
            changes["acknowledged"] = _reasons(changes, history, metric, inputs.acknowledged)
        columns = _HISTORY + ["commit"] * ("commit" in points)
        result.add_table("history", beside(settings.iloc[points["series"]], points[columns]))
        published = changes.drop(columns=["series", "point", "system"])
        result.add_table("changes", beside(settings.iloc[changes["series"]], published))
        result.add_table("events", events)
        varying = [name for name in settings if settings[name].nunique(dropna=False) > 1]
        records = settings[varying].to_dict("records") if varying else [{}]
        names = [setting_text(each, schema.factors) for each in records]
        timeline = Timeline(points, changes, names, spoken(metric), history.about, noun)
        state_events(result, timeline, events)
        state_the_rest(result, timeline, wandering, self.tolerance)
        result.add_figure("history", *histories(timeline), "lines")
        if len(events):
            figure = "history"
            if len(names) > _FEW_SERIES:
                figure, main = (
                    "main-change",
                    changes["series"].iloc[int(weights_now(timeline).argmax())],
                )
                result.add_figure(figure, *one_history(timeline, int(main)), "lines")
            result.answers += answers(timeline, events, figure)
            result.show_table(
                "events", "Changes that came together, and what differed at the time."
            )
            tabulate(result, timeline)
        return result

    def _moments(self, runs: Runs) -> tuple[Runs, Ints, str]:
        """The runs that can be placed in time, the number of each one's moment, and its name."""
        if self.period is None and (rows := commits_as_campaigns(runs)) is not None:
            rows = rows.reset_index(drop=True)
            return Runs(rows, runs.schema), campaign_numbers(rows), "commit"
        frame = runs.frame
        campaigns = frame.groupby("system")["campaign"].nunique().max()
        dated = frame[frame["started"].notna()].reset_index(drop=True)
        days = dated["started"].dt.floor("D").nunique()
        by_date = not runs.schema.measured and campaigns < MANY_MOMENTS and days > campaigns
        if self.period is None and campaigns > 1 and not by_date:
            return runs, campaign_numbers(frame), "campaign"
        if dated["started"].nunique() < 2 or (self.period is None and runs.schema.measured):
            raise NotEnoughData(
                "There is no history yet: that takes several campaigns, or a table whose column "
                "`started` has several dates. `derived: {started: COLUMN}` fills it."
            )
        period = self.period or (_DAY if days >= MANY_MOMENTS else 1)
        seconds = (dated["started"] - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        moment = group_numbers(dated.assign(started=seconds // period), ["system", "started"])
        return Runs(dated, runs.schema), moment, "day" if period == _DAY else "point"


def _reasons(
    changes: pd.DataFrame, history: History, metric: str, acknowledged: list[Alarm]
) -> list[str]:
    """For each change, why it was acknowledged. Empty if it was not."""
    reasons = []
    for change in changes.to_dict("records"):
        setting = {name: column.iloc[change["series"]] for name, column in history.settings.items()}
        day = "" if pd.isna(change["started"]) else f"{change['started']:%Y-%m-%d}"
        found = [
            alarm.why
            for alarm in acknowledged
            if alarm.is_about(change["system"], metric, setting)
            and change["verdict"] != "better"
            and {alarm.since, alarm.until} & {change["campaign"], day}
        ]
        reasons.append(found[-1] if found else "")
    return reasons
