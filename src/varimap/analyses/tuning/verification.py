"""A study that measures the recommended settings against the defaults."""

import math
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from varimap.analyses.configurations import group_numbers
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.recommending import Recommendations
from varimap.design.configurations import Choice
from varimap.errors import InputError
from varimap.study.experiment import MeasuredExperiment
from varimap.study.factors import FactorSpec, Interval
from varimap.study.loading import StudyFile, parse_yaml
from varimap.study.statistic import quantile_level
from varimap.study.templates import as_text
from varimap.study.units import UNITS, Value, canonical

FILE = "verify.yaml"
_HEADING = "# Measures the recommended settings against the defaults: varimap run {}\n"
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
        experiments[f"trial{suffix}"] = _experiment(problem, experiment, rows, side, runs)
        analyses[f"gain{suffix}"] = _comparison(problem, f"trial{suffix}", side, points[reported])
    return partial(_text, source, experiments, analyses)


def _text(
    source: StudyFile, experiments: dict[str, Any], analyses: dict[str, Any], folder: Path
) -> str:
    study = {
        "name": f"{source.study.name[:40]}-{folder.name[:32]}-verify",
        "seed": source.study.seed,
        "folder": os.path.relpath(source.folder.resolve(), folder.resolve()),
        "experiments": experiments,
        "analyses": analyses,
    }
    text = yaml.dump(study, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=200)
    return _HEADING.format(FILE) + text


def _experiment(
    problem: Problem, experiment: MeasuredExperiment, rows: pd.DataFrame, side: str, runs: int
) -> dict[str, Any]:
    written = problem.written.keys
    keys = {key: value for key, value in written.items() if key not in ("factors", "design")}
    # Factors are kept for their unit or kind. The design's list below replaces their levels.
    specs = experiment.factors
    if labelled := [name for name, spec in specs.items() if spec.unit or spec.categorical]:
        keys["factors"] = {name: written["factors"][name] for name in labelled}
    metric = problem.schema.metric(problem.settings.metric)
    if (spec := keys.get("metrics", {}).get(metric)) and problem.settings.goal:
        better = {"better": "higher" if problem.sign > 0 else "lower"}
        spec = {"pattern": spec} if isinstance(spec, str) else spec
        keys["metrics"] = keys["metrics"] | {metric: spec | better}
    listed = [
        {str(name): _as_written(value, specs.get(str(name))) for name, value in row.items()}
        for row in rows.sort_index(kind="stable").to_dict("records")
    ]
    return keys | {
        # A study is refused if a factor is used nowhere, so this one is put in the environment.
        "env": keys.get("env", {}) | {"VARIMAP_SETTINGS": f"{{{side}}}"},
        "design": listed,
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


def _as_written(value: Value, spec: FactorSpec | None) -> Value:
    """A level as a study writes it. The table has sizes in bytes, and mixed levels as text."""
    if spec and isinstance(value, str) and not isinstance(spec.values, Interval):
        value = next((each for each in spec.values if as_text(each) == value), value)
    if isinstance(value, bool | str):
        return value
    value, base = canonical(value), spec.base_unit if spec else ""
    for unit in ("TiB", "GiB", "MiB", "KiB") if base == "B" and value else ():
        if value % (size := int(UNITS[unit][1])) == 0:
            return f"{value // size}{unit}"
    return f"{value}{base}" if base else value


class _Dumper(yaml.SafeDumper):
    """Quotes text that a study would read as something else, such as 1e3."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        try:
            plain = parse_yaml(data) == data
        except InputError:
            plain = False
        return self.represent_scalar("tag:yaml.org,2002:str", data, None if plain else "'")


_Dumper.add_representer(str, _Dumper.represent_str)
