"""What a summary offers for the first screen."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from varimap.analyses.answers import ASKED_FOR, MINOR, Answer
from varimap.analyses.summary.metric import MetricSummary
from varimap.analyses.summary.ranking import kept_apart
from varimap.analyses.wording import listed, percent
from varimap.counting import counted
from varimap.figures.labels import shown, shown_apart
from varimap.models.stats.drift import Drift
from varimap.study.statistic import statistic_unit

UNSTEADY = 0.1
"""Runs are called unsteady where their coefficient of variation is surely above this."""
_MAIN_RESULT = 0.5
_FOR_A_MIDDLE_HALF = 8


def answers(summaries: list[MetricSummary]) -> list[Answer]:
    """Of the first metric that differs from run to run. One that never does is no speed."""
    place = next((n for n, each in enumerate(summaries) if each.numbers["std"].max() > 0), 0)
    return [replace(a, figure=f"metric{place + 1}-{a.figure}") for a in _of(summaries[place])]


def _of(summary: MetricSummary) -> Iterator[Answer]:
    numbers = summary.numbers[summary.numbers["runs"] > 0]
    figure = "distributions" if len(numbers) == 1 else "mean-lines"
    text = f"{_level(summary, numbers)} {_steadiness(summary, numbers)}"
    yield Answer("speed", text, _MAIN_RESULT, figure)
    if len(unsteady := numbers[numbers["cv_lower"] > UNSTEADY]):
        yield _unsteady(summary, unsteady, len(numbers))
    if summary.drift:
        yield _drift(summary.label, summary.drift)
    if summary.rankings:
        yield _best(summary, numbers)


def _level(summary: MetricSummary, numbers: pd.DataFrame) -> str:
    label, unit = summary.label, summary.unit
    whose = " of the runs that finished" * bool(summary.with_bad_runs)
    if len(numbers) > 1:
        low, high = (shown(numbers["mean"].agg(end), unit) for end in ("min", "max"))
        span = f"is {low} at all" if low == high else f"ranges from {low} to {high} over"
        return f"The average {label}{whose} {span} {len(numbers):,} combinations of settings."
    only = numbers.iloc[0]
    mean, *ends = shown_apart(only[["mean", "mean_lower", "mean_upper"]].tolist(), unit)
    if only["runs"] == 1:
        return f"The one run{' that finished' * bool(whose)} gave {mean} for {label}."
    is_bounded = only[["mean_lower", "mean_upper"]].notna().all() and ends[0] != ends[1]
    likely = f" (very likely {' to '.join(ends)})" * bool(is_bounded)
    runs = counted(only["runs"], "finished run" if whose else "run")
    return f"The average {label} is {mean}{likely}, over {runs}."


def _steadiness(summary: MetricSummary, numbers: pd.DataFrame) -> str:
    if not (spread := summary.spread):
        return "Nothing was repeated, so how steady it is cannot be said."
    values, unit = numbers[spread].dropna(), statistic_unit(spread, summary.unit)
    if not values.max():
        return "Every repeat gave the same value."
    typical = shown(values.median(), unit, 2)
    if len(numbers) > 1:
        return f"At the same settings, runs typically vary by {typical}."
    if numbers["runs"].iloc[0] < _FOR_A_MIDDLE_HALF:
        return f"Runs vary by {typical}."
    # A few far runs can make most of the spread, so say where the usual ones lie.
    low, high = shown_apart(np.quantile(summary.groups.values, [0.25, 0.75]).tolist(), summary.unit)
    return (
        f"Runs vary by {typical}" + f"; half of them lie from {low} to {high}" * (low != high) + "."
    )


def _unsteady(summary: MetricSummary, unsteady: pd.DataFrame, total: int) -> Answer:
    row = int(unsteady.index[int(unsteady["cv"].argmax())])
    low, high = shown_apart([unsteady[end][row] for end in ("min", "max")], summary.unit)
    span = f"the {summary.label} of the same job ranged from {low} to {high}."
    text = f"Runs are unsteady: {span}"
    if total > 1:
        text = (
            f"Runs are unsteady, by over {percent(UNSTEADY)}, at {len(unsteady):,} of {total:,} "
            f"combinations of settings. At worst, with {summary.setting(row)}, {span}"
        )
    weight = min(float(unsteady["cv"].sum()) / total, _MAIN_RESULT - MINOR)
    return Answer("wrong", text, weight, "cv-lines" if total > 1 else "distributions")


def _drift(label: str, drift: Drift) -> Answer:
    if drift.verdict == "steady":
        return Answer("fine", f"The {label} did not drift while the study ran.", 0, "drift")
    is_trend = drift.verdict == "trend"
    size = abs(drift.change) if is_trend else float(np.ptp(drift.levels))
    amount = percent(size) if drift.relative else f"{size:.2g} times its usual scatter"
    verb = ("rose" if drift.change > 0 else "fell") if is_trend else "moved up and down"
    text = f"At the same settings, the {label} {verb} by about {amount} while the study ran."
    return Answer("wrong", text, min(size, ASKED_FOR) if drift.relative else MINOR, "drift")


def _best(summary: MetricSummary, numbers: pd.DataFrame) -> Answer:
    ranking = summary.rankings[0]
    row = int(ranking.shortlist[0])
    among = " of those that fail least" * (len(ranking.reliable) < len(ranking.rows))
    level = shown(numbers["long_run"][row], summary.unit)
    text = (
        f"If you are free to choose, use {summary.setting(row)}. Over many runs it gives the best "
        f"{summary.label}{among}, {level}."
    )
    if close := ranking.not_surely_behind(row):
        text += f" Its lead over {counted(close, 'other choice')} may be luck."
    if len(summary.rankings) > 1:
        apart = listed(kept_apart(summary.points, summary.schema.result_keys))
        text += f" That is for one {apart}; shortlist.csv has the others."
    return Answer("action", text, MINOR, "shortlist")
