"""The tables of days and spells, and what they say."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from varimap.analyses.bad_days.diary import Diary, moved
from varimap.analyses.configurations import beside
from varimap.analyses.wording import bad_runs, listed
from varimap.counting import counted
from varimap.models.days.bad import Marks, Verdicts, judge_days, unusual_failures
from varimap.models.stats.groups import Floats

_MOST_NAMED = 24
_ABOUT = ["configurations", "suffered", "ratio", "failed", "timed_out", "which"]


class Days(NamedTuple):
    """One system's tables."""

    diary: Diary
    verdicts: Verdicts
    days: pd.DataFrame
    bad_days: pd.DataFrame
    spells: pd.DataFrame
    suffered: pd.DataFrame


def days_of(diary: Diary, tolerance: float) -> Days:
    broken = unusual_failures(diary.bad, diary.tried)
    verdicts = judge_days(diary.excess, broken, diary.dates, float(np.log1p(tolerance)))
    suffered, bad, spell = verdicts
    days = pd.DataFrame(
        {
            "system": diary.system,
            "day": diary.days,
            "bad": bad,
            "configurations": (diary.tried > 0).sum(axis=0),
            "suffered": suffered.sum(axis=0),
            "ratio": diary.value(pd.DataFrame(diary.excess).median().to_numpy()),
            "failed": (diary.bad - diary.timed_out).sum(axis=0),
            "timed_out": diary.timed_out.sum(axis=0),
        }
    )
    bad_days = pd.DataFrame(
        [
            [diary.system, diary.days[day], *_about(diary, suffered, [day])]
            for day in np.flatnonzero(bad).tolist()
        ],
        columns=["system", "day", *_ABOUT],
    )
    spans = [np.flatnonzero((spell == number) & bad) for number in range(1, spell.max() + 1)]
    spells = pd.DataFrame(
        [
            [diary.system, *diary.days[span[[0, -1]]], len(span), *_about(diary, suffered, [*span])]
            for span in spans
        ],
        columns=["system", "start", "end", "bad_days", *_ABOUT],
    )
    day, series = np.nonzero(suffered.T)
    each = {
        "system": diary.system,
        "day": diary.days[day],
        "bad_day": bad[day],
        "value": diary.value(diary.costs[series, day]),
        "usual": diary.value(diary.usual[series, day]),
        "ratio": diary.value(diary.excess[series, day]),
        "tries": diary.tried[series, day],
        "failed": (diary.bad - diary.timed_out)[series, day],
        "timed_out": diary.timed_out[series, day],
    }
    cells = beside(diary.settings.iloc[series], pd.DataFrame(each))
    return Days(diary, verdicts, days, bad_days, spells, cells)


def _about(diary: Diary, suffered: Marks, days: list[int]) -> list[object]:
    """The columns `_ABOUT`, over these days. Those that suffered most often and most come first."""
    hit, excess = suffered[:, days], diary.excess[:, days]
    harm = np.where(hit, np.nan_to_num(excess, nan=np.inf), 0).sum(axis=1)
    series = np.lexsort((-harm, -hit.sum(axis=1)))[: hit.any(axis=1).sum()]
    names = [diary.names[each] for each in series[:_MOST_NAMED]]
    names += [f"{len(series) - _MOST_NAMED:,} more"] * (len(series) > _MOST_NAMED)
    late = int(diary.timed_out[:, days].sum())
    return [
        int(diary.tried[:, days].any(axis=1).sum()),
        len(series),
        float(diary.value(_median(excess[hit & (excess > 0)]))),
        int(diary.bad[:, days].sum()) - late,
        late,
        "; ".join(names),
    ]


def _median(values: Floats) -> float:
    return float(np.median(values)) if len(values) else np.nan


def worst_first(table: pd.DataFrame) -> pd.DataFrame:
    """By the share of all speed that was lost. Where no run finished, all of it was."""
    ratios = table["ratio"].to_numpy(dtype=float)
    lost = np.nan_to_num(1 - np.minimum(ratios, 1 / ratios), nan=1)
    most = table.groupby("system")["configurations"].transform("max")
    harm = lost * table["suffered"] / most * table.get("bad_days", 1)
    return table.iloc[np.argsort(-harm.to_numpy(dtype=float), kind="stable")]


def headline(systems: list[Days], bad_days: pd.DataFrame, *, named: bool) -> str:
    def on(system: str) -> str:
        return f" on {system}" * named

    if bad_days.empty:
        counts = listed([f"the {len(each.days):,} days{on(each.diary.system)}" for each in systems])
        return f"None of {counts} stands out as bad in {systems[0].diary.label}."
    counts = listed(
        [
            f"{len(each.bad_days):,} of {len(each.days):,} days{on(each.diary.system)}"
            for each in systems
        ]
    )
    worst = worst_first(bad_days).iloc[0]
    verb = "was" if len(bad_days) == len(systems) == 1 else "were"
    which = f"{verb} bad:" if len(bad_days) == 1 else "were bad; the worst was"
    harm = _harm(worst, systems[0].diary.label)
    return f"{counts} {which} {worst['day']}{on(worst['system'])}, when {harm}."


def of_spells(system: Days, on: str) -> list[str]:
    if system.spells.empty:
        return []
    worst, count = worst_first(system.spells).iloc[0], len(system.spells)
    which = "one spell" if count == 1 else f"{count:,} spells, the worst"
    going = " (the last day with runs)" * (worst["end"] == system.diary.days[-1])
    return [
        f"{system.spells['bad_days'].sum():,} bad days{on} came in {which} from {worst['start']} "
        f"to {worst['end']}{going}, when {_harm(worst, system.diary.label)}."
    ]


def of_the_rest(system: Days, on: str) -> list[str]:
    """Who suffers on bad days, and the trouble that made no day bad."""
    diary, (suffered, bad, _) = system.diary, system.verdicts
    said, often = [], suffered[:, bad].sum(axis=1)
    if len(often) > 1 and bad.sum() > 1:
        said.append(
            f"Of the {bad.sum():,} bad days{on}, {diary.names[often.argmax()]} suffered on the "
            f"most ({often.max():,}), and {diary.names[often.argmin()]} on the fewest "
            f"({often.min():,})."
            if np.ptp(often)
            else f"Every configuration{on} suffered on {often[0]:,} of the {bad.sum():,} bad days."
        )
    if diary.bad.any():
        late, failed = int(diary.timed_out.sum()), int(diary.bad.sum())
        said.append(
            f"The job{on} {bad_runs(int(diary.tried.sum()), failed - late, late)}, on "
            f"{counted(int(diary.bad.any(axis=0).sum()), 'day')}; "
            f"{diary.bad[:, bad].sum():,} of those runs fell on bad days."
        )
        if len(own := diary.bad.sum(axis=1)) > 1:
            said[-1] += f" The most ({own.max():,}) were at {diary.names[own.argmax()]}."
    if alone := int(((diary.excess > np.log(2)) & suffered)[:, ~bad].any(axis=0).sum()):
        said.append(
            f"On {counted(alone, 'day')}{on} that did not stand out as a whole, some configuration "
            "was over twice as bad as usual (suffered.csv)."
        )
    return said


def _harm(row: "pd.Series[Any]", label: str) -> str:
    ran, suffered, times, failed, late = row[_ABOUT[:-1]]
    parts = []
    if np.isfinite(times):
        parts.append(f"{'their ' if suffered > 1 else ''}{label} was {moved(times)}")
        parts[0] += " as usual" if times >= 2 else " than usual"
    if failed + late:
        parts.append(f"{counted(failed + late, 'run')} did not finish")
    if ran == 1:
        return listed(parts)
    who = f"{suffered:,} of {ran:,} configurations" if suffered > 1 else f"only {row['which']}"
    return f"{who} suffered ({listed(parts)})"
