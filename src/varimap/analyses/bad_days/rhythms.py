"""Patterns by weekday and by hour, in a system's configurations together or in one alone."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from varimap.analyses.bad_days.diary import Diary, interval, moved
from varimap.analyses.wording import listed, percent
from varimap.models.days.bad import Marks
from varimap.models.days.patterns import FEWEST_REPEATS, Pattern, Slots, windows
from varimap.models.days.usual import MONTH, usual_level
from varimap.models.stats.groups import Floats, Groups, Ints

WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
COLUMNS = ["system", "by", "when", "time_zone", "what", "verdict", "ratio", "lower", "upper"]
COLUMNS += ["repeats", "of", "seen_in"]
_RISK = 0.04
_LEAST = 0.02
_THURSDAY = 3
"""The weekday of 1970-01-01."""


class _Clock(NamedTuple):
    by: str
    slot: Ints
    cycle: Ints
    candidates: Marks


def weeks_and_weekdays(dates: Ints) -> tuple[Ints, Ints]:
    return np.divmod(dates + _THURSDAY, 7)


class Rhythms:
    def __init__(self, diary: Diary, zone: str) -> None:
        self.diary, self.zone = diary, zone
        self.rows: list[dict[str, Any]] = []
        self.tested: list[str] = []
        week, weekday = weeks_and_weekdays(diary.dates[diary.day])
        # A level from the nearest week would take up some of the pattern.
        level = np.array([usual_level(row, MONTH) for row in diary.costs])
        excess: Floats = diary.run_costs - level[diary.series, diary.day]
        self._search(_Clock("weekday", weekday, week, windows(7, (1, 2, 3))), excess)
        # Hours are compared within a day where a configuration runs at several hours of most days.
        hours = np.unique(np.c_[diary.series, diary.day, diary.hour], axis=0)
        cycle = diary.day if len(hours) >= 2 * np.count_nonzero(diary.tried) else week
        if self.rows:  # or runs at night on weekends would make a pattern of hours too
            excess = _centred(excess, diary.series * 7 + weekday)
        candidates = windows(24, (1, 2, 3, 4, 6, 8, 10, 12))
        self._search(_Clock("hour", diary.hour, cycle, candidates), excess)

    def _search(self, clock: _Clock, excess: Floats) -> None:
        diary, size = self.diary, clock.candidates.shape[1]
        finished = np.isfinite(excess)
        ranks = np.asarray(pd.Series(excess.round(9)).groupby(diary.series).rank(pct=True))
        # Centred, or a configuration that always runs at one hour would lend it its own skew.
        excess, ranks = _centred(excess, diary.series), _centred(ranks, diary.series)

        def slots(rows: Marks | Ints, values: Floats = excess, scores: Floats = ranks) -> Slots:
            return Slots(clock.cycle[rows], clock.slot[rows], size, values[rows], scores[rows])

        together = slots(finished)
        rows = np.flatnonzero(finished)[np.argsort(diary.series[finished], kind="stable")]
        edges = np.searchsorted(diary.series[rows], np.arange(1, len(diary.names)))
        own = [slots(each) for each in np.split(rows, edges)]
        if any(each.can_test(clock.candidates) for each in own):
            self.tested.append(clock.by)
            risk = _RISK / 2 / min(len(own), 2)
            found = together.patterns(clock.candidates, risk, _LEAST)
            for pattern in found:
                gaps = (each.gap(pattern.inside, pattern.against) for each in own)
                sure = [min(g.lower * pattern.gap.size, g.upper * pattern.gap.size) for g in gaps]
                seen = [name for name, margin in zip(diary.names, sure, strict=True) if margin > 0]
                self._add(clock, pattern, diary.label, "all", seen)
            if not found and len(own) > 1:
                for name, each in zip(diary.names, own, strict=True):
                    for pattern in each.patterns(clock.candidates, risk / len(own), _LEAST):
                        self._add(clock, pattern, diary.label, name, [name])
        if diary.is_bad.any():
            bad = _centred(diary.is_bad.astype(float), diary.series)
            failures = slots(np.ones(len(bad), dtype=bool), bad, bad)
            for pattern in failures.patterns(clock.candidates, _RISK / 4, 0, only_higher=True):
                self._add(clock, pattern, "bad runs", "all", [])

    def _add(self, clock: _Clock, pattern: Pattern, what: str, of: str, seen: list[str]) -> None:
        *sizes, repeats = pattern.gap
        if what == "bad runs":  # the ratio of the shares that finish
            others = pattern.against & ~pattern.inside
            usual = 1 - self.diary.is_bad[others[clock.slot]].mean()
            times, upper, lower = (max(1 - each / usual, 0) for each in sizes)
            bounds = {"ratio": times, "lower": lower, "upper": upper}
        else:
            bounds = self.diary.bounds(*sizes)
        when = _weekdays(pattern.inside) if clock.by == "weekday" else _hours(pattern.inside)
        self.rows.append(
            {"system": self.diary.system, "by": clock.by, "when": when, "time_zone": self.zone}
            | {"what": what, "verdict": "worse" if sizes[0] > 0 else "better", **bounds}
            | {"repeats": repeats, "of": of, "seen_in": "; ".join(seen), "seen": len(seen)}
        )

    def findings(self, on: str) -> list[str]:
        said = [self._sentence(row, on) for row in self.rows[:4]]
        if len(self.rows) > len(said):
            said.append(f"There are {len(self.rows) - len(said):,} more patterns{on}.")
        found = {row["by"] for row in self.rows}
        if none := [by for by in self.tested if by not in found]:
            said.append(f"No pattern by {' or '.join(none)} ({self.zone}) is sure{on}.")
        if untested := [by for by in ("weekday", "hour") if by not in {*self.tested, *found}]:
            said.append(
                f"Patterns by {' or '.join(untested)}{on} cannot be tested: a configuration must "
                f"run at different such times within each of {FEWEST_REPEATS} weeks."
            )
        return said

    def _sentence(self, row: dict[str, Any], on: str) -> str:
        when = f"{'On' if row['by'] == 'weekday' else 'At'} {row['when']} ({self.zone}){on}"
        bounds, count = interval(row["lower"], row["upper"]), len(self.diary.names)
        if row["what"] == "bad runs":
            fewer = percent(1 - row["ratio"])
            return f"{when}, {fewer} fewer runs finish than at other times ({bounds})."
        size = f"{moved(row['ratio'])} {'as' if row['ratio'] >= 2 else 'than'} at other times"
        if row["of"] != "all":
            return f"{when}, {row['what']} is {size} for {row['of']} ({bounds})."
        seen = row["seen"]
        over = f", on average over {count:,} configurations; it shows in {seen:,} of them alone"
        return f"{when}, {row['what']} is {size} ({bounds}){over * (count > 1)}."


def _centred(values: Floats, group: Ints) -> Floats:
    return np.asarray(values - Groups(values, group, int(group.max()) + 1).mean[group])


def _spans(inside: Marks) -> list[tuple[int, int]]:
    """The first and last slot of each run of marks, around the clock."""
    firsts, lasts = (np.flatnonzero(inside & ~np.roll(inside, way)) for way in (1, -1))
    return list(zip(firsts, np.roll(lasts, -int(lasts[0] < firsts[0])), strict=True))


def _weekdays(inside: Marks) -> str:
    days = [a + n for a, b in _spans(inside) for n in range((b - a) % 7 + 1)]
    return listed([f"{WEEKDAYS[day % 7]}s" for day in days])


def _hours(inside: Marks) -> str:
    return listed([f"{first:02}:00 to {last:02}:59" for first, last in _spans(inside)])
