"""Each configuration in the days before a date, against the days after it."""

import numpy as np
import pandas as pd

from varimap.analyses.bad_days.diary import Diary, interval, moved
from varimap.analyses.configurations import beside
from varimap.analyses.wording import listed
from varimap.models.days.bad import discoveries
from varimap.models.days.shift import FEWEST_A_SIDE, Shift, shift
from varimap.models.stats.groups import Floats, Ints, ratio

_RISK = 0.05
_UNKNOWN = Shift(np.nan, np.nan, np.nan, 1)


class BeforeAfter:
    def __init__(self, diary: Diary, date: str, window: int, tolerance: float) -> None:
        self.diary, self.date, self.window = diary, date, window
        days = diary.dates - np.datetime64(date, "D").astype(int)
        sides = (-window <= days) & (days < 0), (days > 0) & (days <= window)
        costs = np.where(sides[0] | sides[1], diary.costs, np.nan)
        counts = [np.isfinite(costs[:, side]).sum(axis=1) for side in sides]
        levels = [
            ratio(np.nansum(costs[:, side], axis=1), count)
            for side, count in zip(sides, counts, strict=True)
        ]
        shifts = [_shift(row, days) for row in costs]
        bad = [diary.bad[:, side].sum(axis=1) for side in sides]
        shares = np.where(sides[0] | sides[1], ratio(diary.bad, diary.tried), np.nan)
        failing = [_shift(row, days) if np.nansum(row) else _UNKNOWN for row in shares]
        verdicts = _verdicts(shifts, failing, float(np.log1p(tolerance)))
        self.rows = pd.DataFrame(
            {
                "system": diary.system,
                "verdict": verdicts,
                "before": diary.value(levels[0]),
                "after": diary.value(levels[1]),
                **pd.DataFrame([diary.bounds(*each[:3]) for each in shifts]),
                "days_before": counts[0],
                "days_after": counts[1],
                "bad_runs_before": bad[0],
                "bad_runs_after": bad[1],
            }
        )
        self.table = beside(diary.settings, self.rows)
        compared = np.isfinite([each.size for each in shifts])
        centred = (costs - (levels[0] + levels[1])[:, None] / 2)[compared]
        self.overall = _shift(pd.DataFrame(centred).mean().to_numpy(dtype=float), days)

    def findings(self, on: str) -> list[str]:
        diary, rows = self.diary, self.rows
        opening = f"In the {self.window} days after {self.date}{on}"
        counts = rows["verdict"].value_counts()
        if counts.get("too few days") == len(rows):
            return [
                f"Before and after {self.date} cannot be compared{on}: that takes runs on "
                f"{FEWEST_A_SIDE} of the {self.window} days on each side. The runs are from "
                f"{diary.days[0]} to {diary.days[-1]}."
            ]
        tally = listed([f"{count:,} {verdict}" for verdict, count in counts.items()])
        if len(rows) == 1:
            return [f"{opening}, against those before, {self._change(0)}: {counts.index[0]}."]
        said = [f"{opening}, against those before, the {len(rows):,} configurations: {tally}."]
        if np.isfinite(self.overall.size):
            mean = diary.bounds(*self.overall[:3])
            said[0] += (
                f" On average {diary.label} was {moved(mean['ratio'])} "
                f"({interval(mean['lower'], mean['upper'])})."
            )
        harm = (diary.sign * np.log(rows["ratio"])).fillna(np.inf)
        for verdict, way in (("failing more", 1), ("worse", 1), ("better", -1)):
            if len(own := (way * harm)[rows["verdict"] == verdict]):
                series = int(own.index[own.argmax()])
                most = ", most of all" * (len(own) > 1 and verdict != "failing more")
                said.append(
                    f"{verdict.capitalize()}{on}{most}: {diary.names[series]}, where "
                    f"{self._change(series)}."
                )
        return said

    def _change(self, series: int) -> str:
        row, parts = self.rows.iloc[series], []
        if np.isfinite(row["ratio"]):
            bounds = interval(row["lower"], row["upper"])
            parts.append(f"{self.diary.label} was {moved(row['ratio'])} ({bounds})")
        before, after = row["bad_runs_before"], row["bad_runs_after"]
        if before or after:
            parts.append(f"the runs that did not finish went from {before:,} to {after:,}")
        return listed(parts)


def _shift(values: Floats, days: Ints) -> Shift:
    known = np.flatnonzero(np.isfinite(values))
    if min((days[known] < 0).sum(), (days[known] > 0).sum()) < FEWEST_A_SIDE:
        return _UNKNOWN
    return shift(values[known], days[known])


def _verdicts(shifts: list[Shift], failing: list[Shift], least: float) -> list[str]:
    sure, surely_failing = (
        discoveries(np.array([each.chance for each in tests]), _RISK) for tests in (shifts, failing)
    )
    verdicts = []
    for n, (size, lower, upper, _) in enumerate(shifts):
        fails_more = failing[n].size > 0
        if fails_more and surely_failing[n]:
            verdicts.append("failing more")
        elif np.isnan(size):
            verdicts.append("too few days")
        elif -least < lower and upper < least:
            verdicts.append("undecided" if failing[n].size > least else "no different")
        elif sure[n] and size > 0:
            verdicts.append("worse")
        else:
            # The runs that finish may be faster only because the slow ones now fail.
            gain = sure[n] and not (fails_more and failing[n].size >= -np.expm1(upper))
            verdicts.append("better" if gain else "undecided")
    return verdicts
