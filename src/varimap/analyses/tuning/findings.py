"""The recommendations as sentences, tables and files that are ready to use."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from varimap.analyses.answers import ASKED_FOR
from varimap.analyses.base import Inputs
from varimap.analyses.configurations import beside
from varimap.analyses.result import Result
from varimap.analyses.tuning import figures
from varimap.analyses.tuning.advice import ready_to_use
from varimap.analyses.tuning.hybrid import HybridModel
from varimap.analyses.tuning.model import TuningModel
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.recommending import BAD_RUNS, Recommendations
from varimap.analyses.tuning.verification import FILE, verifying_study
from varimap.analyses.wording import bad_runs, listed, percent
from varimap.counting import counted
from varimap.figures.labels import setting_text, shown, shown_apart
from varimap.models.collective.two_phase import PHASES


def add_recommendations(result: Result, model: TuningModel, found: Recommendations) -> None:
    problem, numbers = model.problem, found.numbers
    if len(found.passed_over):
        _add_passed_over(result, problem, found)
    if (risks := numbers["failure_risk"]).any():
        where, _ = _texts(problem, found, found.points, int(risks.argmax()))
        result.say(
            f"No setting is free of bad runs{f' at {where}' if where else ''}: expect "
            f"{percent(risks.max())} of runs to fail or time out even with the advice."
        )
    gains, sure = numbers["gain"].dropna(), ~numbers["within_noise"].fillna(True).astype(bool)
    if len(numbers) > 1 and len(gains):
        result.say(
            f"Tuning {listed(problem.settings.tune)} gains more than the noise for {sure.sum():,} "
            f"of {counted(len(gains), 'problem')}. The median predicted gain over the default is "
            f"{percent(gains.median())}."
        )
    # The example is the median gain, because the largest is the likeliest to be wrong.
    ranked = numbers["gain"].fillna(0)[sure | (not sure.any())].sort_values(kind="stable")
    result.say(_advice(problem, found, int(ranked.index[len(ranked) // 2])))
    result.answer("action", result.findings[-1], ASKED_FOR, "gains")
    result.warnings += [*found.warnings, *_doubts(model, found)]

    values = ["prediction", "lower", "upper", "default", "long_run", "default_long_run"]
    shares = ["gain_lower", "gain_upper", "failure_risk", "default_failure_risk", "gain"]
    result.add_table(
        "recommendations",
        beside(found.points, numbers),
        f"The best settings for each problem, and the {problem.quantity} with 90% intervals.",
        dict.fromkeys(values, problem.unit) | dict.fromkeys(shares, "%"),
    )
    if len(gains):
        figures.add_gains(result, problem, found)


def _add_passed_over(result: Result, problem: Problem, found: Recommendations) -> None:
    table, names, unit = found.passed_over, list(problem.schema.factors), problem.unit
    # The factors are the first columns, but one with the name of a later column was renamed.
    points = table.iloc[:, : len(names)].set_axis(names, axis=1)
    row = table.sort_values("failure_risk", ascending=False, kind="stable").iloc[0]
    where, setting = _texts(problem, found, points, int(str(row.name)))
    if row["reason"] != BAD_RUNS:
        why = f"its slow runs bring it to {shown(row['long_run'], unit)} by total time"
    elif row["failed"] + row["timed_out"]:
        why = f"it {bad_runs(row['tried'], row['failed'], row['timed_out'])}"
    else:
        why = f"settings like it failed or timed out in {percent(row['failure_risk'])} of runs"
    others = f" The best-looking setting is passed over for {len(table):,} problems in all."
    result.say(
        f"{f'At {where}, ' if where else 'The setting '}{setting} is not recommended: {why}. "
        f"By the {problem.quantity} of finished runs alone, {shown(row['prediction'], unit)}, "
        f"it would have won.{others * (len(table) > 1)}"
    )
    result.add_table(
        "passed_over",
        table,
        "Settings that look best until their failed, timed-out and slow runs are counted.",
        {"prediction": unit, "long_run": unit, "failure_risk": "%"},
    )


def _texts(
    problem: Problem, found: Recommendations, points: pd.DataFrame, row: int
) -> tuple[str, str]:
    """One of `points` in words: its problem, and its settings."""
    point: dict[Any, Any] = points.iloc[[row]].to_dict("records")[0]
    varying = [name for name in problem.describing if found.points[name].nunique() > 1]
    where, setting = (
        setting_text({name: point[name] for name in names}, problem.schema.factors)
        for names in (varying, problem.settings.tune)
    )
    return where, setting


def _advice(problem: Problem, found: Recommendations, row: int) -> str:
    numbers, (where, best) = found.numbers.iloc[row], _texts(problem, found, found.points, row)
    value, low, high = shown_apart(list(numbers[["prediction", "lower", "upper"]]), problem.unit)
    text = f"At {where}, use {best}" if where else f"Use {best}"
    text += f": the predicted {problem.quantity} is {value}" + f" ({low} to {high})" * (low != high)
    if pd.isna(numbers["gain"]):
        return f"{text}."
    if numbers["gain"] == 0:
        return f"{text}. That is the default: no setting as reliable should do better."
    text += f", against {shown(numbers['default'], problem.unit)} by default"
    gain, low, high = shown_apart(list(numbers[["gain", "gain_lower", "gain_upper"]]), "%")
    if pd.notna(numbers["gain_lower"]) and low != high:
        gain += f" ({low} to {high})"
    if (risk := numbers["default_failure_risk"]) > numbers["failure_risk"]:
        return (
            f"{text}. But the default fails or times out in {percent(risk)} of runs; with "
            f"the time that those took, the gain is {gain}."
        )
    doubt = " That is within the noise." if numbers["within_noise"] else ""
    if problem.sign * (numbers["prediction"] - numbers["default"]) >= 0:
        return f"{text}, a gain of {gain}.{doubt}"
    if problem.is_ambiguous_rate:
        doubt = (
            " It is a loss if every run lasts equally long: give the metric `fixed: work` or "
            "`fixed: duration` to say which holds."
        )
    return f"{text}. But by total time, slow runs included, the gain is {gain}.{doubt}"


def _doubts(model: TuningModel, found: Recommendations) -> Iterator[str]:
    problem, defaults = model.problem, found.defaults
    if without := len(found.points) - len(defaults):
        yield (
            f"The default fails or lies outside `where` for {counted(without, 'problem')}, "
            "which therefore show no gain."
        )
    if len(defaults) and (outside := int(model.predictors.stated.extrapolates(defaults).sum())):
        yield (
            f"The default lies outside the measured region for {counted(outside, 'problem')}, so "
            "the gain over it is a guess. Measure the default too."
        )
    if model.hybrid:
        yield from model.hybrid.gaps(pd.concat([found.points, defaults]))
    if unset := [name for name in problem.settings.tune if name not in problem.settings.default]:
        first = problem.defaults(problem.instances)[unset].to_dict("records")[0]
        yield (
            f"Gains are over the first level, {setting_text(first, problem.schema.factors)}. "
            "Give `default` to compare with the settings that you use."
        )
    if outside := int(found.numbers["extrapolated"].sum()):
        yield (
            "The recommendation lies outside the measured region for "
            f"{counted(outside, 'problem')}; verify it before you rely on it."
        )


def add_next_steps(
    result: Result, problem: Problem, found: Recommendations, inputs: Inputs
) -> None:
    """A study that measures the gain, and the settings as hints files and `lfs` commands."""
    folder = "/".join(inputs.destination.parts[-3:]) if inputs.destination else ""
    if inputs.source and (study := verifying_study(problem, found, inputs.source)):
        result.files[FILE] = study
        steps = "run" if folder else "save this result in FOLDER and run"
        result.say(f"To measure the gain, {steps}: varimap run {folder or 'FOLDER'}/{FILE}")
    elif not problem.schema.measured and (found.numbers["gain"] != 0).any():
        result.warn(
            "These runs were imported, so there is no study that verifies the gain. Measure "
            "the advice beside the default before you rely on it."
        )
    advice, files = ready_to_use(problem, found.points)
    result.files.update(files)
    if len(advice.columns):
        place = folder or "the folder that you save this result in"
        result.add_table(
            "advice",
            beside(found.points[problem.describing], advice),
            f"Ready to use: point ROMIO_HINTS at a hints file in {place}, and run a setstripe "
            "line on the output folder before any file is made in it.",
        )


def add_phases(result: Result, hybrid: HybridModel, found: Recommendations) -> None:
    sides = {"default": found.defaults, "recommended": found.points}
    points = pd.concat(sides).sort_index(level=1, kind="stable")
    times = hybrid.phases(points.reset_index(drop=True))
    times["total"] = times.sum(axis=1)
    times.insert(0, "settings", points.index.get_level_values(0))
    units = dict.fromkeys([*PHASES, "total"], "s")
    result.add_table("phases", beside(points, times), "The hybrid model's time by phase.", units)
    figures.add_phases(
        result,
        found.points[hybrid.problem.describing],
        times.assign(row=points.index.get_level_values(1)),
        hybrid.problem.schema.factors,
    )
