"""The sentences of `series`."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from varimap.analyses.answers import ASKED_FOR, Answer
from varimap.analyses.series.tables import ELSEWHERE, Steps
from varimap.analyses.wording import percent
from varimap.counting import counted
from varimap.figures.labels import setting_text, shown

_NOTICEABLE_DRIFT = 0.02
_OF_A_PHASE = 0.1


def _place(steps: Steps, number: int) -> str:
    setting = steps.points.to_dict("records")[number] if len(steps.points) > 1 else {}
    return f" at {setting_text(setting, steps.schema.factors)}" if setting else ""


def named(steps: Steps, row: "pd.Series[Any]") -> str:
    return f"'{row['phase'] or row['series']}'{_place(steps, row['configuration'])}"


def of_phases(steps: Steps, phases: pd.DataFrame) -> Iterator[str]:
    """Of the configuration that varies most."""
    if phases.empty:
        return
    seconds = steps.runs.groupby("configuration")["seconds"]
    number = (seconds.std() / seconds.mean())[phases["configuration"].unique()].idxmax()
    own = phases[phases["configuration"] == number]
    if ELSEWHERE not in set(own["phase"]):
        yield (
            "The printed times add up to more than the run, so they overlap. The phases' shares of "
            "the variance may then add up to more than one."
        )
    top = own.iloc[0]
    where = (
        "outside the steps that it prints"
        if top["phase"] == ELSEWHERE
        else f"in '{top['phase'] or top['series']}'"
    )
    yield (
        f"{percent(top['share'])} of the variance of the run time{_place(steps, int(number))} "
        f"({100 * top['lower']:.0f} to {100 * top['upper']:.0f}%) is {where}, which is "
        f"{percent(top['mean'] / seconds.mean()[number])} of the time."
    )


def _costs(patterns: pd.DataFrame) -> pd.DataFrame:
    """What each pattern costs, as a share of all its steps' time."""
    least = pd.concat([patterns["drift_lower"], -patterns["drift_upper"]], axis=1).max(axis=1)
    costs = {
        "warm_up": patterns["warm_up_cost"] / patterns["steps"] / patterns["median"],
        "stalls": patterns["stall_cost"] / patterns["stall_period"] / patterns["median"],
        "drift": (patterns["drift"].abs() / 2).where(least > _NOTICEABLE_DRIFT),
    }
    return pd.DataFrame(costs).fillna(0)


def most_telling(patterns: pd.DataFrame) -> "pd.Series[Any]":
    return patterns.iloc[int(_costs(patterns).sum(axis=1).argmax())]


def of_patterns(steps: Steps, patterns: pd.DataFrame) -> Iterator[str]:
    """The dearest case of each kind."""
    if patterns.empty:
        return
    costs = _costs(patterns)
    if not (costs > 0).any(axis=None):
        yield "Within a run, the steps show no warm-up, no drift and no regular stall."
    for kind in costs.max().sort_values(ascending=False).loc[lambda most: most > 0].index:
        row = patterns.iloc[int(costs[kind].argmax())]
        yield _sentence(kind, named(steps, row), row)


def _sentence(kind: str, name: str, row: "pd.Series[Any]") -> str:
    usual = f"where a usual step takes {shown(row['median'], 's')}"
    if kind == "warm_up":
        return (
            f"{name} warms up for {counted(row['warm_up_steps'], 'step')}, which costs "
            f"{shown(row['warm_up_cost'], 's')} a run, {usual}."
        )
    if kind == "stalls":
        seconds = shown(row["stall_period"] * row["median"] + row["stall_cost"], "s")
        return (
            f"{name} stalls every {row['stall_period']:.0f} steps, or {seconds}, for "
            f"{shown(row['stall_cost'], 's')}, {usual}."
        )
    low, high = sorted(100 * abs(row[name]) for name in ("drift_lower", "drift_upper"))
    return (
        f"{name} drifts: its last third of steps takes {percent(abs(row['drift']))} "
        f"{'more' if row['drift'] > 0 else 'less'} time than its first ({low:.0f} to {high:.0f}%)."
    )


def answers(steps: Steps, phases: pd.DataFrame, patterns: pd.DataFrame) -> Iterator[Answer]:
    """The phase that varies most, and the dearest pattern."""
    if said := list(of_phases(steps, phases)):
        yield Answer("why", said[-1].replace("variance of the", "variation in"), _OF_A_PHASE)
    if len(patterns):
        cost = float(_costs(patterns).to_numpy().max())
        first = next(of_patterns(steps, patterns))
        yield Answer("why" if cost else "fine", first, min(2 * cost, ASKED_FOR), "steps")
