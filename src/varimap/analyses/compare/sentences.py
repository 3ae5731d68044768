"""What a comparison says of one candidate against its baseline."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from varimap.analyses.answers import ASKED_FOR, Answer
from varimap.analyses.wording import bad_runs, listed, percent
from varimap.figures.labels import shown_apart

SIDES = ("baseline", "candidate")
_VERDICTS = ("worse", "mixed", "better", "higher", "lower", "no different", "too few runs")


@dataclass(frozen=True)
class Sentences:
    between: str
    what: str
    """What is compared, such as `mean run time`."""
    tolerance: float
    confidence: float

    @property
    def level(self) -> str:
        return f"{100 * self.confidence:.{6 if self.confidence > 0.999 else 3}g}%"

    def of_pair(self, rows: pd.DataFrame) -> Iterator[str]:
        """Bad runs come first, as they matter more than any ratio of the good ones."""
        old, new = (rows[side].iloc[0] for side in SIDES)
        counts = [_counts(rows, side) for side in SIDES]
        if any(sum(each[1:]) for each in counts):
            first, second = bad_runs(*counts[1]), bad_runs(*counts[0])
            yield f"With {self.between} {new} the job {first}, and with {old} it {second}."
        rows = rows[rows["verdict"] != "not compared"]
        if rows.empty:
            return
        subject = f"{self.between} {new} against {old}"
        if "campaign_scatter" not in rows or rows["campaign_scatter"].notna().any():
            yield f"In {self.what}, {subject}{self._outcome(rows)}"
        else:
            yield (
                f"On those two days alone, in {self.what}, {subject}{self._outcome(rows)} Whether "
                "any two days would differ as much is not known: no other campaigns show that yet."
            )

    def answers(self, rows: pd.DataFrame) -> Iterator[Answer]:
        """A campaign that differs from the last, unless for the better, is a fault."""
        rows = rows[rows["verdict"] != "not compared"]
        if rows.empty:
            return
        counts, (old, new) = rows["verdict"].value_counts(), rows[list(SIDES)].iloc[0]
        told = [each for each in _VERDICTS if each in counts]
        outcome = listed([f"{self._named(each)} at {counts[each]:,}" for each in told])
        outcome += f" of {len(rows):,} combinations of settings"
        text = f"In {self.what.replace('mean ', 'average ', 1)}, {self.between} {new} against {old}"
        text += f": {outcome if len(rows) > 1 else self._named(told[0])}."
        worst = rows[rows["verdict"] == told[0]].dropna(subset="long_run")
        if len(worst) and told[0] != "too few runs":
            row = worst.iloc[int(np.abs(np.log(worst["long_run"].to_numpy())).argmax())]
            ratio = self._ratio(row).replace(f"{self.level} interval", "very likely")
            text += f" At {row['setting']} it" if row["setting"] else " It"
            text += f" is {ratio.replace('the baseline', f'that of {old}')}."
        unproven = "campaign_scatter" in rows and not rows["campaign_scatter"].count()
        text += " Any two days may differ as much: that is not known yet." * (
            unproven and told[0] not in ("no different", "too few runs")
        )
        is_fault = self.between == "campaign" and told[0] in ("worse", "mixed", "higher", "lower")
        yield Answer("wrong" if is_fault else "speed", text, ASKED_FOR, "ratios")

    def _named(self, verdict: str) -> str:
        return verdict + f" (within {percent(self.tolerance)})" * (verdict == "no different")

    def _outcome(self, rows: pd.DataFrame) -> str:
        if len(rows) == 1:
            row = rows.iloc[0]
            size = "" if np.isnan(row["long_run"]) else f", at {self._ratio(row)}"
            place = f", at {row['setting']}" if row["setting"] else ""
            return f"{place}: {self._named(row['verdict'])}{size}.{_why(row)}"
        counts = rows["verdict"].value_counts()
        tally = listed(
            [f"{self._named(each)} in {counts[each]:,}" for each in _VERDICTS if each in counts]
        )
        text = f", of {len(rows):,} configurations: {tally}."
        sure = rows[~rows["verdict"].isin(["no different", "too few runs", "mixed"])]
        if len(sure := sure.dropna(subset="long_run")):
            row = sure.iloc[int(np.abs(np.log(sure["long_run"].to_numpy())).argmax())]
            text += f" The largest sure difference is at {row['setting']}: {self._ratio(row)}."
        if len(mixed := rows[rows["verdict"] == "mixed"]):
            row = mixed.iloc[0]
            text += f" It is mixed at {row['setting']}: {self._ratio(row)}.{_why(row)}"
        return text

    def _ratio(self, row: "pd.Series[Any]") -> str:
        numbers = row[["long_run", "long_run_lower", "long_run_upper"]].tolist()
        value, low, high = shown_apart([*numbers, 1])[:3]
        if np.isnan(numbers[1]):
            bounds = (
                "no interval" if np.isnan(numbers[2]) else f"{self.level} interval up to {high}"
            )
        else:
            end = "or more" if np.isnan(numbers[2]) else f"to {high}"
            bounds = f"{self.level} interval {low} {end}"
        return f"{value} times the baseline ({bounds})"


def _counts(rows: pd.DataFrame, side: str) -> tuple[int, int, int]:
    tried = rows[f"{side}_tries"]
    failed, late = (
        (tried * rows[f"{side}_{kind}_share"]).sum() for kind in ("failed", "timed_out")
    )
    return int(tried.sum()), round(failed), round(late)


def _why(row: "pd.Series[Any]") -> str:
    """What a reader who averaged the finished runs would otherwise find surprising."""
    plain = f"{row['ratio']:.3g} times the baseline"
    shares = [row[f"{side}_failed_share"] + row[f"{side}_timed_out_share"] for side in SIDES]
    mixed, apart = row["verdict"] == "mixed", abs(np.log(row["long_run"] / row["ratio"])) > 0.02
    if max(shares) > 0 and np.isfinite(row["ratio"]):
        doubt = " The side that does better by that measure is the less reliable." * mixed
        return f" That counts the bad runs; the finished ones alone give {plain}.{doubt}"
    if apart:
        advice = " If each run lasts a fixed time, say `fixed: duration`; if not, `fixed: work`."
        return f" That is by total time; the plain mean of the rates is {plain}.{advice * mixed}"
    if mixed:
        return " Its other configurations show that one side fails more often."
    if row["verdict"] == "too few runs" and row.get("campaign_scatter", 0) > 0:
        return f" Other campaigns scatter by {percent(row['campaign_scatter'])} among themselves."
    return ""
