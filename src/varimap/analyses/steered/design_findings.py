"""What is said of an adaptive design: a map's error and doubts, or a search's best setting."""

from functools import partial

import numpy as np

from varimap.analyses.answers import ASKED_FOR
from varimap.analyses.result import Result
from varimap.analyses.steered.figures import doubts, progress
from varimap.analyses.steered.rounds import Rounds, Settings
from varimap.analyses.wording import percent, spoken
from varimap.counting import counted
from varimap.design.adaptive import FEWEST_TO_VALIDATE
from varimap.figures.labels import setting_text, shown, shown_apart
from varimap.study.statistic import statistic_name, statistic_unit


def describe_design(result: Result, rounds: Rounds) -> None:
    design, unmeasured = rounds.design, rounds.unmeasured
    name = f"{statistic_name(design.statistic)} of {spoken(rounds.metric)}"
    unit = statistic_unit(design.statistic, rounds.schema.metrics[rounds.metric].unit)
    if design.goal:
        _passed_over(result, rounds, name, unit)
        _search(result, rounds, name, unit)
    else:
        _map(result, rounds, name)
    if failed := rounds.totals["failed"].iloc[-1]:
        avoided = unmeasured.avoided if unmeasured else 0
        result.warn(
            f"{counted(failed, 'configuration')} gave no {name}."
            + (f" The design avoids {avoided:,} more that are like them." if avoided else "")
        )
    units = {"seconds": "s", "error": "%", "best": unit}
    result.show_table("rounds", "The totals at the end of each round.", units)
    if unmeasured:
        first = "the most promising" if design.goal else "the least sure"
        caption = f"Settings not measured, {first} first, with the map's 90% interval."
        units = dict.fromkeys(("prediction", "lower", "upper"), unit) | {"doubt": "%"}
        result.show_table("unsure", caption, units)


def _map(result: Result, rounds: Rounds, name: str) -> None:
    error, aim = rounds.totals["error"].iloc[-1], rounds.design.error
    if np.isnan(error):
        result.warn(
            f"The map's error is unknown: it takes {FEWEST_TO_VALIDATE} configurations with "
            f"a {name}, not all zero."
        )
        return
    result.say(
        f"After {_cost(rounds)}, the map of the {name} has a cross-validated average "
        f"relative error of {percent(error)}."
    )
    predicts = f"the {name} at other settings is predicted with an average error of"
    text = f"After {_cost(rounds)}, {predicts} {percent(error)}."
    result.answer("other", text, ASKED_FOR, "progress")
    if aim and error > aim:
        result.warn(f"That is more than the {100 * aim:g}% asked for.")
    result.add_figure(
        "progress",
        partial(progress, rounds.totals, "error", "cross-validated error", "%", aim),
        f"The cross-validated error of the {name} after each round, labelled with the "
        "configurations so far. The design favours settings that are hard to predict, so the "
        "error elsewhere tends to be lower.",
    )
    if rounds.unmeasured and (doubt := rounds.unmeasured.likely.numbers["doubt"]).any():
        likely = rounds.unmeasured.likely
        result.say(
            f"It is least sure at {_setting(rounds, likely, 0)}, where its 90% interval is "
            f"±{percent(doubt.iloc[0])}; the median is ±{percent(doubt.median())}."
        )
        result.add_figure(
            "unsure",
            partial(doubts, likely.points[rounds.factors], doubt, rounds.schema.factors),
            "Half the width of the map's 90% interval, as a share of the prediction, at the "
            "settings not measured: its median and its greatest at each level of a factor.",
        )


def _search(result: Result, rounds: Rounds, name: str, unit: str) -> None:
    goal, best = rounds.design.extreme, rounds.chosen.numbers["measured"].iloc[0]
    luck = "Being the best of several, it may owe something to luck"
    if (again := rounds.best_run_again()) is not None:
        value, low, high = shown_apart(again.tolist(), unit)
        luck += f": run again, expect {value}" + f" ({low} to {high})" * (low != high)
    result.say(
        f"After {_cost(rounds)}, the {goal} {name} is {shown(best, unit)}, at "
        f"{_setting(rounds, rounds.chosen, 0)}. {luck}."
    )
    result.answer("action", result.findings[-1], ASKED_FOR, "progress")
    if rounds.unmeasured:
        bounds = rounds.unmeasured.likely.numbers
        could_win = bounds["upper"] > best if goal == "highest" else bounds["lower"] < best
        result.say(
            f"By the map's 90% intervals, {could_win.sum():,} of the "
            f"{counted(len(bounds), 'setting')} not measured could still beat it."
        )
    result.add_figure(
        "progress",
        partial(progress, rounds.totals, "best", name, unit, rounds.design.error),
        f"The {goal} {name} after each round, with the configurations so far.",
    )
    units = {"measured": unit, "long_run": unit, "failure_risk": "%"}
    result.show_table("chosen", "The settings measured, best first.", units)


def _passed_over(result: Result, rounds: Rounds, name: str, unit: str) -> None:
    """Say why the setting whose finished runs look best is not the one advised, if it is not."""
    numbers = rounds.chosen.numbers
    merit = numbers["measured"] * (1 if rounds.design.goal == "max" else -1)
    row, least = int(merit.argmax()), numbers["failure_risk"].iloc[0]
    if merit.max() > merit.iloc[0]:
        measured, overall, risk = numbers[["measured", "long_run", "failure_risk"]].iloc[row]
        why = (
            f"about {percent(risk)} of its runs fail or time out"
            if risk > least
            else f"its bad or slow runs bring that to {shown(overall, unit)}"
        )
        result.say(
            f"The setting {_setting(rounds, rounds.chosen, row)} is passed over: the {name} of its "
            f"finished runs is {shown(measured, unit)}, but {why}."
        )
    if least:
        result.say(f"Even at the best setting, {percent(least)} of runs fail or time out.")


def _cost(rounds: Rounds) -> str:
    totals = rounds.totals
    return (
        f"{counted(totals['configurations'].iloc[-1], 'configuration')} in "
        f"{counted(len(totals), 'round')}, and {shown(totals['seconds'].iloc[-1], 's')} of runs"
    )


def _setting(rounds: Rounds, settings: Settings, row: int) -> str:
    levels = {name: settings.points[name].iloc[row] for name in rounds.factors}
    return setting_text(levels, rounds.schema.factors)
