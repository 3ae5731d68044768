"""A study that measures the recommended settings against the defaults."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from varimap.analyses.configurations import group_numbers
from varimap.analyses.follow_up import follow_up_study, listed_experiment
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.recommending import Recommendations
from varimap.design.configurations import Choice
from varimap.study.experiment import MeasuredExperiment
from varimap.study.loading import StudyFile
from varimap.study.statistic import quantile_level

FILE = "verify.yaml"
_HEADING = f"Measures the recommended settings against the defaults: varimap run {FILE}"
_WITH_INTERVAL = {"min": "mean", "max": "mean", "iqr": "std"}


def verifying_study(
    problem: Problem, found: Recommendations, source: StudyFile
) -> Callable[[Path], str] | None:
    """The study's text, given the folder that it is saved in. None if nothing can be verified."""
    experiment = source.study.experiments[problem.settings.experiment]
    best = found.points.loc[found.defaults.index]
    changed = (best != found.defaults).any(axis=1)
    if not isinstance(experiment, MeasuredExperiment) or not changed.any():
        return None
    settable = Choice(experiment, problem.seed, source.folder).names
    # Results that one run reports side by side (reads and writes) may each want other settings.
    reported = [name for name in problem.describing if name not in settable]
    side = "settings"
    while side in (*problem.written.names, *problem.schema.metrics):
        side += "_"
    groups = best[changed].groupby(group_numbers(best[changed], reported))
    experiments, analyses, runs = {}, {}, _runs(problem, found)
    for number, (_, points) in enumerate(groups, start=1):
        suffix = f"-{number}" if len(groups) > 1 else ""
        sides = {"default": found.defaults.loc[points.index], "recommended": points}
        rows = pd.concat(each[settable].assign(**{side: label}) for label, each in sides.items())
        experiments[f"trial{suffix}"] = _experiment(problem, source, rows, side, runs)
        analyses[f"gain{suffix}"] = _comparison(problem, f"trial{suffix}", side, points[reported])
    return follow_up_study(source, "verify", _HEADING, experiments, analyses)


def _experiment(
    problem: Problem, source: StudyFile, rows: pd.DataFrame, side: str, runs: int
) -> dict[str, Any]:
    keys = listed_experiment(source, problem.settings.experiment, rows.sort_index(kind="stable"))
    metric = problem.schema.metric(problem.settings.metric)
    if (spec := keys.get("metrics", {}).get(metric)) and problem.settings.goal:
        better = {"better": "higher" if problem.sign > 0 else "lower"}
        spec = {"pattern": spec} if isinstance(spec, str) else spec
        keys["metrics"] = keys["metrics"] | {metric: spec | better}
    return keys | {
        # A study is refused if a factor is used nowhere, so this one is put in the environment.
        "env": keys.get("env", {}) | {"VARIMAP_SETTINGS": f"{{{side}}}"},
        "repeat": {"runs": runs, "blocks": 5},
    }


def _runs(problem: Problem, found: Recommendations) -> int:
    """How often to run each setting. A quantile needs enough for one run to fall beyond it."""
    usual = min(max(problem.schema.runs, 10), 30)
    # Ten runs would often show none of the bad ones that decided the advice.
    if len(found.passed_over) or found.numbers["default_failure_risk"].any():
        usual = 40
    if not 0 < (level := quantile_level(problem.settings.statistic) or 0) < 1:
        return usual
    return max(usual, 5 * math.ceil(math.log(0.025) / math.log(max(level, 1 - level)) / 5))


def _comparison(
    problem: Problem, experiment: str, side: str, reported: pd.DataFrame
) -> dict[str, Any]:
    settings, first = problem.settings, next(iter(reported.to_dict("records")), {})
    conditions = [f"`{name}` == {value!r}" for name, value in first.items() if name != "campaign"]
    return {
        "method": "compare",
        "experiment": experiment,
        **({"where": " and ".join(conditions)} if conditions else {}),
        "between": side,
        "baseline": "default",
        "match": [name for name in problem.describing if name not in reported],
        "metric": problem.schema.metric(settings.metric),
        "statistic": _WITH_INTERVAL.get(settings.statistic, settings.statistic),
    }
