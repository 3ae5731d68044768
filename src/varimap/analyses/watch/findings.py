"""The changes in words, and the table that the report shows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from varimap.analyses.answers import ASKED_FOR, MINOR
from varimap.analyses.result import Result
from varimap.analyses.watch.campaigns import MANY_MOMENTS
from varimap.analyses.watch.commits import between
from varimap.analyses.wording import bad_runs, listed, percent
from varimap.counting import counted
from varimap.figures.labels import shortened, shown, shown_apart
from varimap.study.fields import Metric

_MOST_SAID = 4
_WEIGHTS = {"bad runs": 10, "slow runs": 1, "level": 1, "variability": 0.1}
_SUBJECTS = {
    "bad runs": "the share of runs that failed or timed out",
    "slow runs": "the share of runs far from the usual one",
    "variability": "variability",
}


@dataclass(frozen=True)
class Timeline:
    """A metric's history, and the changes found in it."""

    points: pd.DataFrame
    """`History.points`, with each one's `level`, its `slow` runs and whether it is `brief`."""
    changes: pd.DataFrame
    names: list[str]
    """Each series' setting in words."""
    label: str
    metric: Metric
    noun: str
    """What a point is called: `campaign`, `commit`, `day` or `point`."""

    @cached_property
    def weights(self) -> "pd.Series[float]":
        """How much each change matters, for choosing which to state and to draw."""
        sizes = np.log(self.changes["ratio"]).abs().fillna(1)
        return pd.Series(sizes * self.changes["what"].map(_WEIGHTS).astype(float))


def state_events(result: Result, timeline: Timeline, events: pd.DataFrame) -> None:
    """A sentence for each of the largest events."""
    changes = timeline.changes
    for number in timeline.weights.groupby(changes["event"]).sum().nlargest(_MOST_SAID).index:
        event = events[events["event"] == number].iloc[0]
        place = when(event, timeline)
        together = changes[changes["event"] == number]
        text = "; ".join(
            changed(timeline, rows)
            for kind in _WEIGHTS
            for _, rows in together[together["what"] == kind].groupby("verdict")
        )
        differed = f" What differed: {shortened(event['differed'], 300)}." * bool(event["differed"])
        if where := between(event.get("previous_commit"), event.get("commit")):
            text += f", {where}"
        result.say(f"{place}, {text}.{differed}{_acknowledged(together)}")
    if len(events) > _MOST_SAID:
        result.say(f"There were {counted(len(events) - _MOST_SAID, 'smaller event')} besides.")


def state_the_rest(
    result: Result, timeline: Timeline, wandering: list[int], tolerance: float
) -> None:
    """The series that wander, stay level or are too short; brief departures; the latest point."""
    points, names, what, noun = timeline.points, timeline.names, timeline.label, timeline.noun
    lengths = points.groupby("series").size()
    tested = int((lengths >= MANY_MOMENTS).sum())
    if wandering:
        own = points["value"][points["series"] == wandering[0]]
        low, high = shown_apart(own.quantile([0.1, 0.9]).tolist(), timeline.metric.unit)
        at = f" at {names[wandering[0]]}" * bool(names[wandering[0]])
        more = f" So it does in {len(wandering) - 1:,} more." * (len(wandering) > 1)
        result.say(
            f"The {what}{at} wanders, mostly between {low} and {high}, with no step that is "
            f"sure.{more}"
        )
        result.answer("speed", result.findings[-1], MINOR, "history")
    elif tested and timeline.changes.empty:
        result.say(
            f"No lasting change of more than {percent(tolerance)} was found in the {what} of "
            f"{counted(tested, 'configuration')}, over {counted(int(lengths.max()), noun)}."
        )
        text = (
            f"The {what} made no lasting change of more than {percent(tolerance)} over "
            f"{counted(int(lengths.max()), noun)}"
        )
        text += (
            f", at the {tested:,} of {len(names):,} settings that could be tested"
            * (tested < len(names))
            + "."
        )
        result.answer("fine", text, ASKED_FOR, "history")
    if tested < len(names):
        result.warn(
            f"Not tested: {counted(len(names) - tested, 'configuration')}, as finding a change "
            f"takes {MANY_MOMENTS} {noun}s at least."
        )
    newest = points.groupby("series").tail(1)
    if (bad := newest[["failed", "timed_out"]].sum()).any():
        told = bad_runs(int(newest["runs"].sum() + bad.sum()), *map(int, bad))
        result.warn(f"The latest {noun} {told}.")
    if odd := [names[n] or what for n in newest["series"][newest["brief"]]]:
        result.warn(
            f"The latest {noun} is far from the level so far, but it is too soon to tell a step "
            f"from a brief departure: {listed([f'({name})' for name in odd], 3)}."
        )
        text = (
            f"The latest {noun} is far from the {what} so far at {len(odd):,} of {len(names):,} "
            "combinations of settings. "
            "It is too soon to say whether that will last."
        )
        result.answer("wrong", text, MINOR, "history")
    if brief := int(points["brief"].sum()) - len(odd):
        result.say(
            f"Brief departures, not counted as changes: {brief:,} of {len(points):,} points."
        )


def tabulate(result: Result, timeline: Timeline) -> None:
    changes = timeline.changes
    units = np.where(changes["what"] == "level", timeline.metric.unit, "%")
    columns = ["event", "started", "what", "verdict", "ratio", "lasted"]
    columns += [name for name in ("previous_commit", "commit", "acknowledged") if name in changes]
    result.details["shown"] = changes[columns].assign(
        configuration=[timeline.names[series] for series in changes["series"]],
        **{side: list(map(shown, changes[side], units)) for side in ("before", "after")},
    )
    caption = f"Every change, and how many {timeline.noun}s it lasted (changes.csv)."
    result.show_table("shown", caption)


def _acknowledged(changes: pd.DataFrame) -> str:
    if "acknowledged" not in changes or not (known := changes["acknowledged"] != "").any():
        return ""
    reasons = shortened("; ".join(changes["acknowledged"][known].unique()), 300).rstrip(".")
    return f" Acknowledged{' in part' * (not known.all())}: {reasons}."


def when(event: "pd.Series[Any]", timeline: Timeline) -> str:
    noun, several_systems = timeline.noun, timeline.points["system"].nunique() > 1
    date = "" if pd.isna(event["started"]) else f"{event['started']:%Y-%m-%d}"
    if noun in ("campaign", "commit"):
        label = event["campaign"]
        text = f"From {noun} {label}" + f" ({date})" * (date not in label)
    else:
        text = f"From {date}" + f" {event['started']:%H:%M} UTC" * (noun != "day")
    return text + f" on {event['system']}" * several_systems


def changed(timeline: Timeline, rows: pd.DataFrame) -> str:
    """Changes of one kind and verdict."""
    row, unit, directed = rows.iloc[0], timeline.metric.unit, bool(timeline.metric.better)
    is_level = row["what"] == "level"
    verb = "rose" if row["after"] > row["before"] else "fell"
    judged = row["verdict"] in ("better", "worse")
    verdict = f" ({row['verdict']})" if judged else " (but not once all runs count)" * directed
    text = f"{_SUBJECTS.get(row['what'], timeline.label)} {verb}"
    sizes = (rows["ratio"] - 1).abs().dropna()
    if len(sizes) and (is_level or (row["what"] == "variability" and len(rows) > 1)):
        by = " to ".join(dict.fromkeys(map(percent, sizes.agg(["min", "max"]))))
        text += f" by {by}" + "," * (len(rows) == 1)
    before, after = shown_apart(
        rows[["before", "after"]].mean().tolist(), unit if is_level else "%"
    )
    if len(rows) > 1:
        text += f" from {before} to {after}" * row["what"].endswith("runs")
        return f"{text} in {counted(rows['series'].nunique(), 'configuration')}{verdict}"
    name = timeline.names[row["series"]]
    return f"{text} from {before} to {after}" + f" at {name}" * bool(name) + verdict
