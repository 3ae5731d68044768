"""The study that an analysis writes where it wants more runs."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from varimap.errors import InputError
from varimap.study.experiment import MeasuredExperiment
from varimap.study.factors import FactorSpec, Interval
from varimap.study.loading import StudyFile, parse_yaml
from varimap.study.templates import as_text
from varimap.study.units import UNITS, Value, canonical


def follow_up_study(
    source: StudyFile,
    kind: str,
    heading: str,
    experiments: dict[str, Any],
    analyses: dict[str, Any],
) -> Callable[[Path], str]:
    """Its text, given the folder that it is saved in."""

    def text(folder: Path) -> str:
        study = {
            "name": f"{source.study.name[:40]}-{folder.name[:32]}-{kind}",
            "seed": source.study.seed,
            "folder": os.path.relpath(source.folder.resolve(), folder.resolve()),
            "experiments": experiments,
            "analyses": analyses,
        }
        body = yaml.dump(study, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=200)
        return f"# {heading}\n{body}"

    return text


def listed_experiment(source: StudyFile, name: str, rows: pd.DataFrame) -> dict[str, Any]:
    """The experiment as it was written, but at these configurations alone."""
    written, experiment = source.written["experiments"][name], source.study.experiments[name]
    assert isinstance(experiment, MeasuredExperiment)
    keys = {key: value for key, value in written.items() if key not in ("factors", "design")}
    # Factors are kept for their unit or kind. The design's list replaces their levels.
    specs = experiment.factors
    if labelled := [each for each, spec in specs.items() if spec.unit or spec.categorical]:
        keys["factors"] = {each: written["factors"][each] for each in labelled}
    listed = [
        {str(each): _as_written(value, specs.get(str(each))) for each, value in row.items()}
        for row in rows.to_dict("records")
    ]
    return keys | {"design": listed}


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
