"""Each configuration's history, and when its level or its variability changed."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import beside, group_numbers
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.watch.campaigns import MANY_MOMENTS, History, campaign_numbers
from varimap.analyses.watch.changes_report import report
from varimap.analyses.watch.differences import Differences
from varimap.models.stats.groups import Floats, Ints
from varimap.study.fields import Duration, Tolerance
from varimap.tables.runs import Layout, Runs

_DAY = 86400.0
_COLUMNS: dict[str, Any] = {
    "point": int,
    "what": "str",
    "before": float,
    "after": float,
    "lasted": int,
}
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

    @classmethod
    def defaults(cls, layout: Layout) -> dict[str, dict[str, Any]]:
        return {"changes": {}} if layout.campaigns > 2 or layout.days >= MANY_MOMENTS else {}

    def check(self, layouts: Mapping[str, Layout]) -> None:
        super().check(layouts)
        layouts[self.experiment].metric(self.metric)

    def fit(self, inputs: Inputs, folder: Folder) -> None:
        from varimap.analyses.watch.share_changes import is_contradicted, share_rows
        from varimap.models.changes.many import changes_in_many

        runs = inputs.tries()
        metric = runs.layout.metric(self.metric)
        runs, moment, noun = self._moments(runs)
        if not np.isfinite(runs.frame[metric][runs.frame["status"] == "ok"].astype(float)).any():
            raise NotEnoughData(f"No run gave a value for {metric}.")
        history = History(runs, metric, moment)
        points, parts = history.points, history.parts
        values = points["value"].to_numpy()
        spreads = points["cv"].where(points["runs"] > 2).to_numpy()
        found = changes_in_many(
            [values[p] for p in parts], [spreads[p] for p in parts], self.tolerance
        )
        points["level"] = np.concatenate([each.level for each in found])
        points["brief"] = np.concatenate([each.brief for each in found])
        points["slow"] = history.slow(points["level"].to_numpy())
        rows = [
            row
            for part, each in zip(parts, found, strict=True)
            for what, cuts, size in (
                ("level", each.steps, each.level),
                ("variability", each.spread_steps, each.spread),
            )
            for row in _rows(part.start, what, cuts, size)
        ]
        rows += share_rows(history)
        changes = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
        better = runs.layout.metrics[metric].better
        changes = _dated(changes, points, better)
        way = np.where(changes["after"] > changes["before"], "higher", "lower")
        changes["verdict"] = changes["verdict"].mask(is_contradicted(changes, history, better), way)
        differences = Differences(history, runs.layout, inputs.provenance())
        folder.write("events", _events(changes, differences))
        for name, table, columns in (
            ("history", points, _HISTORY),
            ("changes", changes, changes.columns.drop(["series", "point", "system"])),
        ):
            folder.write(name, beside(history.settings.iloc[table["series"]], table[columns]))
        for name, table in (("points", points), ("found", changes), ("settings", history.settings)):
            folder.keep(name, table if len(table.columns) else table.assign(**{".none": 0}))
        wandering = [n for n, each in enumerate(found) if each.wanders]
        folder.keep_facts("moments", {"noun": noun, "wandering": wandering})

    def _moments(self, runs: Runs) -> tuple[Runs, Ints, str]:
        """The runs that can be placed in time, the number of each one's moment, and its name."""
        frame = runs.frame
        campaigns = frame.groupby("system")["campaign"].nunique().max()
        dated = frame[frame["started"].notna()].reset_index(drop=True)
        days = dated["started"].dt.floor("D").nunique()
        by_date = not runs.layout.measured and campaigns < MANY_MOMENTS and days > campaigns
        if self.period is None and campaigns > 1 and not by_date:
            return runs, campaign_numbers(frame), "campaign"
        if dated["started"].nunique() < 2 or (self.period is None and runs.layout.measured):
            raise NotEnoughData(
                "There is no history yet: that takes several campaigns, or a table whose column "
                "`started` has several dates. `derived: {started: COLUMN}` fills it."
            )
        period = self.period or (_DAY if days >= MANY_MOMENTS else 1)
        seconds = (dated["started"] - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        moment = group_numbers(dated.assign(started=seconds // period), ["system", "started"])
        return Runs(dated, runs.layout), moment, "day" if period == _DAY else "point"

    def plot(self, folder: Folder, findings: Findings) -> None:
        report(folder.layout.metric(self.metric), self.tolerance, folder, findings)


def _rows(start: int, what: str, cuts: list[int], size: Floats) -> Iterator[tuple[Any, ...]]:
    for cut, end in pairwise([*cuts, len(size)]):
        yield start + cut, what, size[cut - 1], size[cut], end - cut


def _dated(changes: pd.DataFrame, points: pd.DataFrame, better: str | None) -> pd.DataFrame:
    """With dates and verdicts, and numbered by event: changes on one system at about one time."""
    first, last = (points.iloc[changes["point"] - n].reset_index(drop=True) for n in (0, 1))
    # A change in noisy data is placed only to a point or two. In a short history that is too lax.
    slack = 2 if points.groupby("series").size().max() >= 25 else 0
    event, number, opened, system = np.zeros(len(changes), dtype=int), 0, 0, None
    for row in np.argsort(first["moment"].to_numpy(), kind="stable"):
        if first["system"].iloc[row] != system or last["moment"].iloc[row] >= opened + slack:
            number, opened, system = (
                number + 1,
                first["moment"].iloc[row],
                first["system"].iloc[row],
            )
        event[row] = number
    rose = changes["after"] > changes["before"]
    ways = {"level": better or "", "slow runs": "lower" if better else ""}
    good = np.array([ways.get(what, "lower") for what in changes["what"]], dtype=str)
    way = np.where(rose, "higher", "lower")
    table = first[["series", "system", "campaign", "started"]].assign(
        previous=last["started"],
        event=event,
        what=changes["what"],
        verdict=np.where(good == "", way, np.where(good == way, "better", "worse")),
        ratio=(changes["after"] / changes["before"]).where(
            changes[["before", "after"]].min(axis=1) > 0
        ),
        **changes[["before", "after", "lasted", "point"]],
    )
    return table.sort_values(["event", "what", "series"], ignore_index=True)


def _events(changes: pd.DataFrame, differences: Differences) -> pd.DataFrame:
    rows = []
    for event, together in changes.groupby("event"):
        ordered = together.sort_values("started", kind="stable")
        middle = (len(ordered) - 1) // 2
        typical = ordered.iloc[middle]
        asked = ordered["point"].iloc[max(middle - 1, 0) : middle + 2]
        differed = dict.fromkeys(line for point in asked for line in differences.at(point))
        place = typical[["system", "campaign", "started"]]
        rows.append([event, *place, together["series"].nunique(), "; ".join(differed)])
    columns = ["event", "system", "campaign", "started", "configurations", "differed"]
    return pd.DataFrame(rows, columns=columns)
