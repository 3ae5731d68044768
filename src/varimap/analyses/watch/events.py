"""Finds the changes in a history, and groups those that came together into events."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from varimap.analyses.watch.campaigns import Change, History
from varimap.analyses.watch.differences import Differences
from varimap.analyses.watch.share_changes import is_contradicted, share_changes
from varimap.models.changes.many import changes_in_many
from varimap.models.stats.groups import Floats

_TYPES = {"point": "int64", "what": "str", "before": "float64", "after": "float64"}
_TYPES |= {"lasted": "int64"}


class FoundChanges(NamedTuple):
    points: pd.DataFrame
    """`History.points`, with each one's `level`, its `slow` runs and whether it is `brief`."""
    changes: pd.DataFrame
    """The fields of each `Change`, with its series, dates, event, ratio and verdict."""
    wandering: list[int]
    """The series whose level moves without a step that is sure."""


def find_changes(history: History, tolerance: float) -> FoundChanges:
    points, parts, better = history.points, history.parts, history.about.better
    values = points["value"].to_numpy()
    spreads = points["cv"].where(points["runs"] > 2).to_numpy()
    series = changes_in_many([values[p] for p in parts], [spreads[p] for p in parts], tolerance)
    level = np.concatenate([each.level for each in series])
    brief, slow = np.concatenate([each.brief for each in series]), history.slow(level)
    found = list[Change]()
    for part, each in zip(parts, series, strict=True):
        found += _steps(part.start, "level", each.steps, each.level)
        found += _steps(part.start, "variability", each.spread_steps, each.spread)
    found += share_changes(history, slow)
    changes = _dated(pd.DataFrame(found, columns=list(_TYPES)).astype(_TYPES), points, better)
    way = np.where(changes["after"] > changes["before"], "higher", "lower")
    changes["verdict"] = changes["verdict"].mask(is_contradicted(changes, history, better), way)
    wandering = [number for number, each in enumerate(series) if each.wanders]
    return FoundChanges(points.assign(level=level, brief=brief, slow=slow), changes, wandering)


def _steps(start: int, what: str, cuts: list[int], size: Floats) -> Iterator[Change]:
    for cut, end in pairwise([*cuts, len(size)]):
        yield Change(start + cut, what, size[cut - 1], size[cut], end - cut)


def _dated(changes: pd.DataFrame, points: pd.DataFrame, better: str | None) -> pd.DataFrame:
    """With dates and verdicts, and numbered by event: changes on one system at about one time."""
    first, last = (points.iloc[changes["point"] - n].reset_index(drop=True) for n in (0, 1))
    # Noise can misplace a change by a point or two, so in a long history near ones are one event.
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
    if "commit" in points:
        table = table.assign(previous_commit=last["commit"], commit=first["commit"])
    return table.sort_values(["event", "what", "series"], ignore_index=True)


def events_of(changes: pd.DataFrame, differences: Differences) -> pd.DataFrame:
    rows = []
    commits = ["previous_commit", "commit"] * ("commit" in changes)
    for event, together in changes.groupby("event"):
        ordered = together.sort_values("started", kind="stable")
        middle = (len(ordered) - 1) // 2
        typical = ordered.iloc[middle]
        asked = ordered["point"].iloc[max(middle - 1, 0) : middle + 2]
        differed = dict.fromkeys(line for point in asked for line in differences.at(point))
        place = typical[["system", "campaign", "started"]]
        rows.append([event, *place, together["series"].nunique(), "; ".join(differed)])
        rows[-1] += list(typical[commits])
    columns = ["event", "system", "campaign", "started", "configurations", "differed"]
    return pd.DataFrame(rows, columns=[*columns, *commits])
