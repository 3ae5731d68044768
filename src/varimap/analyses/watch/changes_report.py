"""Changes in words, and the histories that show them."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.watch.campaigns import MANY_MOMENTS
from varimap.analyses.wording import bad_runs, listed, percent, spoken
from varimap.counting import counted
from varimap.figures.axes import (
    level_axis,
    setting_text,
    shortened,
    shown,
    shown_apart,
    value_axis,
    wrapped,
)
from varimap.figures.style import COLOURS, GREY
from varimap.tables.runs import Factor

_MOST_DRAWN, _MOST_SAID = 24, 4
_WEIGHTS = {"bad runs": 10, "slow runs": 1, "level": 1, "variability": 0.1}
_SUBJECTS = {
    "bad runs": "the share of runs that failed or timed out",
    "slow runs": "the share of runs far from the usual one",
    "variability": "variability",
}


def report(metric: str, tolerance: float, folder: Folder, findings: Findings) -> None:
    layout, noun = folder.layout, folder.facts("moments")["noun"]
    points, changes, events, settings = map(folder.read, ("points", "found", "events", "settings"))
    varying = [name for name in settings if settings[name].nunique(dropna=False) > 1]
    records = settings[varying].to_dict("records") if varying else [{}]
    names = [setting_text(each, layout.factors) for each in records]
    what, unit = spoken(metric), layout.metrics[metric].unit
    lengths = points.groupby("series").size()
    tested = int((lengths >= MANY_MOMENTS).sum())
    weight = np.log(changes["ratio"]).abs().fillna(1) * changes["what"].map(_WEIGHTS).astype(float)
    largest = weight.groupby(changes["event"]).sum().nlargest(_MOST_SAID).index
    for number in largest:
        event = events[events["event"] == number].iloc[0]
        place = _when(event, noun, several_systems=points["system"].nunique() > 1)
        together = changes[changes["event"] == number]
        text = "; ".join(
            _changed(rows, what, unit, names, directed=bool(layout.metrics[metric].better))
            for kind in _WEIGHTS
            for _, rows in together[together["what"] == kind].groupby("verdict")
        )
        differed = f" What differed: {shortened(event['differed'], 300)}." * bool(event["differed"])
        findings.say(f"{place}, {text}.{differed}")
    if len(events) > _MOST_SAID:
        findings.say(f"There were {counted(len(events) - _MOST_SAID, 'smaller event')} besides.")
    wandering = folder.facts("moments")["wandering"]
    if wandering:
        own = points["value"][points["series"] == wandering[0]]
        low, high = shown_apart(own.quantile([0.1, 0.9]).tolist(), unit)
        at = f" at {names[wandering[0]]}" * bool(names[wandering[0]])
        more = f" So it does in {len(wandering) - 1:,} more." * (len(wandering) > 1)
        findings.say(
            f"The {what}{at} wanders, mostly between {low} and {high}, with no step that is "
            f"sure.{more}"
        )
    elif tested and events.empty:
        findings.say(
            f"No lasting change of more than {percent(tolerance)} was found in the {what} of "
            f"{counted(tested, 'configuration')}, over {counted(int(lengths.max()), noun)}."
        )
    if tested < len(names):
        findings.warn(
            f"Not tested: {counted(len(names) - tested, 'configuration')}, as finding a change "
            f"takes {MANY_MOMENTS} {noun}s at least."
        )
    newest = points.groupby("series").tail(1)
    if (bad := newest[["failed", "timed_out"]].sum()).any():
        told = bad_runs(int(newest["runs"].sum() + bad.sum()), *map(int, bad))
        findings.warn(f"The latest {noun} {told}.")
    if odd := [names[n] or what for n in newest["series"][newest["brief"]]]:
        findings.warn(
            f"The latest {noun} is far from the level so far, but it is too soon to tell a step "
            f"from a brief departure: {listed([f'({name})' for name in odd], 3)}."
        )
    if brief := int(points["brief"].sum()) - len(odd):
        findings.say(
            f"Brief departures, not counted as changes: {brief:,} of {len(points):,} points."
        )
    size = weight.groupby(changes["series"]).sum().reindex(range(len(names)), fill_value=0)
    drawn = sorted(size.nlargest(_MOST_DRAWN).index)
    which = f" The {_MOST_DRAWN} that changed most are drawn." * (len(names) > _MOST_DRAWN)
    findings.figure(
        "history",
        _histories(points, changes, {n: names[n] for n in drawn}, what, unit, noun),
        f"The median {what} of each {noun}, and the levels found.{which}",
        "lines",
    )
    if len(events):
        findings.table("events", "Changes that came together, and what differed at the time.")
        units = np.where(changes["what"] == "level", unit, "%")
        table = changes[["event", "started", "what", "verdict", "ratio", "lasted"]].assign(
            configuration=[names[series] for series in changes["series"]],
            **{side: list(map(shown, changes[side], units)) for side in ("before", "after")},
        )
        folder.keep("shown", table)
        findings.table("shown", f"Every change, and how many {noun}s it lasted (changes.csv).")


def _when(event: "pd.Series[Any]", noun: str, *, several_systems: bool) -> str:
    date = "" if pd.isna(event["started"]) else f"{event['started']:%Y-%m-%d}"
    if noun == "campaign":
        label = event["campaign"]
        text = f"From campaign {label}" + f" ({date})" * (date not in label)
    else:
        text = f"From {date}" + f" {event['started']:%H:%M} UTC" * (noun != "day")
    return text + f" on {event['system']}" * several_systems


def _changed(rows: pd.DataFrame, what: str, unit: str, names: list[str], *, directed: bool) -> str:
    """Changes of one kind and verdict."""
    row = rows.iloc[0]
    is_level = row["what"] == "level"
    verb = "rose" if row["after"] > row["before"] else "fell"
    judged = row["verdict"] in ("better", "worse")
    verdict = f" ({row['verdict']})" if judged else " (but not once all runs count)" * directed
    text = f"{_SUBJECTS.get(row['what'], what)} {verb}"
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
    name = names[row["series"]]
    return f"{text} from {before} to {after}" + f" at {name}" * bool(name) + verdict


def _histories(
    points: pd.DataFrame,
    changes: pd.DataFrame,
    names: dict[int, str],
    what: str,
    unit: str,
    noun: str,
) -> Figure:
    columns = 1 if len(names) < 4 else 2 if len(names) < 9 else 3
    rows = math.ceil(len(names) / columns)
    figure = Figure(figsize=(5 + 2 * columns, 1.2 + 1.75 * rows), layout="constrained")
    plots = figure.subplots(rows, columns, squeeze=False, sharex=True).ravel()
    dated = points["started"].notna().all()
    labels = points.sort_values("moment")["campaign"].drop_duplicates().tolist()
    places = points["campaign"].map({label: n for n, label in enumerate(labels)})
    points = points.assign(place=points["started"].dt.tz_convert(None) if dated else places)
    for number, (plot, (series, name)) in enumerate(zip(plots, names.items(), strict=False)):
        own = points[points["series"] == series]
        spreads = changes["point"][
            (changes["series"] == series) & (changes["what"] == "variability")
        ]
        _history(plot, own, points["place"][spreads], noun)
        value_axis(plot.yaxis, what, unit, own["value"].dropna(), ticks=3)
        plot.set_title(wrapped(name.replace(" = ", "="), 110 // columns + 12), fontsize=8)
        lowest = number + columns >= len(names)
        plot.xaxis.set_tick_params(labelbottom=lowest)
        if dated:
            plot.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))  # type: ignore[no-untyped-call]
            plot.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        else:
            level_axis(plot.xaxis, "campaign", Factor(categorical=True), labels)
            for label in plot.get_xticklabels():
                label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
        plot.xaxis.get_offset_text().set_visible(lowest)
        plot.set_xlabel(("date (UTC)" if dated else "campaign") if lowest else "")
    for plot in plots[len(names) :]:
        plot.remove()
    entries = {line.get_label(): line for plot in figure.axes for line in plot.get_lines()}
    figure.legend(entries.values(), map(str, entries), loc="outside upper center", ncols=4)
    return figure


def _history(plot: Axes, own: pd.DataFrame, spread_changes: "pd.Series[Any]", noun: str) -> None:
    usual, brief = own[~own["brief"]], own[own["brief"]]
    size = 2 if len(own) > 60 else 4
    plot.plot(usual["place"], usual["value"], "o", ms=size, color=COLOURS[0], label=f"one {noun}")
    plot.step(own["place"], own["level"], where="post", color="black", lw=1.2, label="level")
    if len(brief):
        style: dict[str, Any] = {"ms": size + 1.5, "color": COLOURS[1], "label": "brief departure"}
        plot.plot(brief["place"], brief["value"], "x", **style)
    for marked, colour, label in (
        (own["slow"] * (own["runs"] > 2), COLOURS[4], "has slow runs"),
        (own["failed"] + own["timed_out"], COLOURS[1], "has bad runs"),
    ):
        if len(places := own["place"][marked > 0]):
            style = {"color": colour, "label": label, "transform": plot.get_xaxis_transform()}
            plot.plot(places, np.full(len(places), 0.96), "v", ms=size + 1, **style)
    for place in spread_changes:
        plot.axvline(place, color=GREY, ls=":", lw=1.2, label="change of variability")
