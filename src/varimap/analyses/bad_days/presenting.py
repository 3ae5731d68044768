"""Each system's days, patterns and comparison, gathered into one result."""

from functools import partial

import pandas as pd

from varimap.analyses.answers import ASKED_FOR
from varimap.analyses.bad_days import figures
from varimap.analyses.bad_days.before_after import BeforeAfter
from varimap.analyses.bad_days.days import (
    Days,
    days_of,
    headline,
    of_spells,
    of_the_rest,
    worst_first,
)
from varimap.analyses.bad_days.diary import Diary
from varimap.analyses.bad_days.rhythms import COLUMNS, Rhythms
from varimap.analyses.result import Result
from varimap.analyses.wording import plainly

_SAME_WITHIN = 0.05
_OF_A_PATTERN = 0.3


def present(
    result: Result,
    diaries: list[Diary],
    tolerance: float,
    zone: str,
    date_and_window: tuple[str, int] | None,
    *,
    named: bool,
) -> None:
    """`named` says whether sentences name the system."""
    systems = [days_of(diary, tolerance) for diary in diaries]
    rhythms = [Rhythms(diary, zone) for diary in diaries]
    places = [f" on {diary.system}" * named for diary in diaries]
    for name in ("bad_days", "spells", "days", "suffered"):
        tables = [getattr(each, name) for each in systems]
        result.add_table(name, pd.concat([each for each in tables if len(each)] or tables))
    result.say(headline(systems, result.tables["bad_days"], named=named))
    bad_share = len(result.tables["bad_days"]) / len(result.tables["days"])
    plain = plainly(result.findings[0])
    result.answer("wrong" if bad_share else "fine", plain, ASKED_FOR + bad_share, "calendar")
    _show_days(result, systems, zone)
    if date_and_window:
        compared = [BeforeAfter(diary, *date_and_window, _SAME_WITHIN) for diary in diaries]
        for each, on in zip(compared, places, strict=True):
            result.findings += (said := each.findings(on))
            is_worse = each.rows["verdict"].isin(["worse", "failing more"]).any()
            plain = plainly(said[0])
            result.answer("wrong" if is_worse else "speed", plain, 2 * ASKED_FOR, "before_after")
        _show_comparison(result, compared)
    for system, rhythm, on in zip(systems, rhythms, places, strict=True):
        result.findings += of_spells(system, on) + rhythm.findings(on)
        if rhythm.rows:
            result.answer("why", rhythm.findings(on)[0], _OF_A_PATTERN)
    for system, on in zip(systems, places, strict=True):
        result.findings += of_the_rest(system, on)
    patterns = pd.DataFrame([row for each in rhythms for row in each.rows], columns=COLUMNS)
    result.add_table("patterns", patterns)
    if len(patterns):
        result.details["shown_patterns"] = patterns.drop(columns="seen_in")
        result.show_table("shown_patterns", "The patterns that are sure (patterns.csv).")


def _show_days(result: Result, systems: list[Days], zone: str) -> None:
    for name, what in (("bad_days", "bad days"), ("spells", "spells")):
        if len(table := result.tables[name]):
            shown = worst_first(table).reset_index(drop=True)
            result.details[f"shown_{name}"] = shown.assign(which=shown["which"].map(_first_two))
            result.show_table(
                f"shown_{name}",
                f"The {what} ({zone}), the worst first. The ratio is to the usual "
                f"{systems[0].diary.label}, among those that suffered ({name}.csv).",
            )
    cut = f" Only {figures.MOST_PANELS} systems are drawn." * (len(systems) > figures.MOST_PANELS)
    years = " Only the latest years are drawn." * figures.leaves_out_years(systems)
    result.add_figure(
        "calendar",
        partial(figures.calendar, systems, zone),
        "Each day against the weeks around it, so a lasting change does not show. Grey days have "
        f"no result. A day can be bad for a few configurations while the middle one is fine."
        f"{cut}{years}",
        "heat_map",
    )
    if (most := max(len(each.diary.names) for each in systems)) > 1:
        cut += f" The {figures.MOST_ROWS} that suffered most are drawn." * (
            most > figures.MOST_ROWS
        )
        result.add_figure(
            "together",
            partial(figures.together, systems, zone),
            "Which configurations suffered together: a red column is trouble that they shared. "
            f"A day on which no run finished is darkest, and one without runs is grey.{cut}",
            "heat_map",
        )


def _show_comparison(result: Result, compared: list[BeforeAfter]) -> None:
    first = compared[0]
    what = f"The {first.window} days after {first.date} against those before, with 95% intervals."
    units = dict.fromkeys(["before", "after"], first.diary.about.unit)
    result.add_table("before_after", pd.concat([each.table for each in compared]), what, units)
    if drawn := [each for each in compared if each.rows["ratio"].notna().any()]:
        many = max(len(each.rows) for each in drawn) > figures.MOST_ROWS
        cut = f" The {figures.MOST_ROWS} that moved most are drawn." * many
        result.add_figure("before_after", partial(figures.before_against_after, drawn), what + cut)


def _first_two(names: str) -> str:
    first = names.split("; ", 2)
    return "; ".join(first[:2]) + "; …" * (len(first) > 2)
