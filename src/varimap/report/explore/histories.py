"""What a `changes` analysis followed over time, and the days that `bad_days` found."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from varimap.analyses.configurations import group_numbers
from varimap.analyses.result import Result
from varimap.analyses.watch.commits import between
from varimap.analyses.wording import spoken
from varimap.figures.labels import setting_text, shown
from varimap.report.explore import columns
from varimap.report.explore.pack import Json, Pack
from varimap.report.text import clipped

_DAY = pd.Timedelta(1, "D")


def history(pack: Pack, name: str, result: Result) -> Json:
    assert result.schema
    schema, points, changes = result.schema, result.table("history"), result.table("changes")
    metric = schema.metric(result.settings.get("metric"))
    unit = schema.metrics[metric].unit
    factors = {n: about for n, about in schema.factors.items() if n != "campaign"}
    # Both tables start with the factors, though they may have had to rename one.
    both = pd.concat(
        table.iloc[:, : len(factors)].set_axis(list(factors), axis=1) for table in (points, changes)
    )
    series, changed = np.split(group_numbers(both, list(factors)), [len(points)])
    starts = np.flatnonzero(np.diff(series, prepend=-1))
    settings = both.iloc[starts]
    varying = [n for n in factors if settings[n].nunique(dropna=False) > 1]
    names = [setting_text(each, factors) for each in settings[varying].to_dict("records")]
    keys = ["campaign", "started"]
    places = (
        points[keys].assign(series=series, point=points.index).drop_duplicates([*keys, "series"])
    )
    at = changes[keys].assign(series=changed).merge(places, "left")["point"]
    about = [columns.numbers(pack, points, "finished runs", "runs")]
    for count, heading in (("failed", "failed"), ("timed_out", "timed out"), ("slow", "slow runs")):
        about += [columns.numbers(pack, points, heading, count)] if points[count].any() else []
    return {
        "name": name,
        "experiment": result.experiments[0],
        "synthetic": bool(result.synthetic),
        "metric": spoken(metric),
        "names": pack.texts([clipped(each, 500) for each in names] or [spoken(metric)]),
        "systems": pack.texts(list(settings["system"])) if "system" in settings else None,
        "counts": pack.numbers(np.diff(starts, append=len(points))),
        "started": columns.times(pack, "started", points["started"]),
        "campaign": columns.levels(pack, "campaign", points["campaign"]),
        "commit": columns.levels(pack, "commit", points["commit"]) if "commit" in points else None,
        "value": columns.numbers(pack, points, "median", "value", unit=unit),
        "level": columns.numbers(pack, points, "level", unit=unit),
        "about": about,
        "changes": pack.texts(
            [
                {"point": int(point), "verdict": change["verdict"], "text": _told(change, unit)}
                for point, (_, change) in zip(at, changes.iterrows(), strict=True)
            ]
        ),
    }


def _told(change: "pd.Series[str]", unit: str) -> str:
    unit = unit if change["what"] == "level" else "%"
    before, after = (shown(change[side], unit) for side in ("before", "after"))
    known = ", acknowledged" * bool(change.get("acknowledged"))
    what = f"{change['what']} from {before} to {after} ({change['verdict']}{known})"
    commits = between(change.get("previous_commit"), change.get("commit"))
    return clipped(f"{what}, {commits}" if commits else what, 500)


def bad_days(result: Result) -> Iterator[Json]:
    """Each spell and each bad day, from its first moment to its last, in milliseconds."""
    zone = result.settings.get("time_zone", "UTC")

    def midnight(day: pd.Timestamp) -> float:
        local = day.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
        return 1000 * local.timestamp()

    for name, first, last in (("spells", "start", "end"), ("bad_days", "day", "day")):
        for row in result.table(name).to_dict("records"):
            yield {
                "experiment": result.experiments[0],
                "system": row["system"] if pd.notna(row["system"]) else None,
                "spell": name == "spells",
                "start": midnight(pd.Timestamp(row[first])),
                "end": midnight(pd.Timestamp(row[last]) + _DAY),
            }
