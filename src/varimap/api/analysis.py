"""One analysis of one table, with no study."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from varimap.analyses.base import Inputs
from varimap.analyses.choosing import checked_analysis
from varimap.analyses.result import Result
from varimap.analyses.running import run_analysis
from varimap.errors import under
from varimap.study.fields import validated
from varimap.study.imports import ImportedExperiment
from varimap.tables.importing.experiment import import_experiment
from varimap.tables.runs import Runs

PathLike = str | os.PathLike[str]
Data = pd.DataFrame | PathLike | Sequence[PathLike] | Mapping[str, Any]
Columns = str | Sequence[str | Mapping[str, Any]] | Mapping[str, Any]

_MAIN = "runs"


def analyse(
    data: Data | None,
    method: str,
    *,
    factors: Columns | None = None,
    metrics: Columns | None = None,
    derived: Mapping[str, str] | None = None,
    signals: str | Sequence[str] | Mapping[str, Any] | None = None,
    seed: int = 0,
    others: Mapping[str, Data | Result] = {},
    **settings: Any,
) -> Result:
    """Run a method on a table. It starts no process and writes no file.

    `data` is a DataFrame, or whatever an experiment's `data` takes: a file, folder or archive, a
    list of them, or the long form. `factors`, `metrics`, `derived` and `signals` are as in such an
    experiment, and are not needed for a tool's output or a study's own runs. `method` and
    `settings` are as in an analysis of a study. `others` has, by name, any further tables or
    results that the settings name. Bad input raises `InputError`.
    """
    roles = {"factors": factors, "metrics": metrics, "derived": derived, "signals": signals}
    named = {key: value for key, value in roles.items() if value is not None}
    tables = {} if data is None else {_MAIN: _runs(data, named)}
    upstream = {name: each for name, each in others.items() if isinstance(each, Result)}
    for name, each in others.items():
        if not isinstance(each, Result):
            with under(f"others.{name}"):
                tables[name] = _runs(each, {})
    written = {"method": method, **({"experiment": _MAIN} if data is not None else {}), **settings}
    schemas = {name: table.schema for name, table in tables.items()}
    analysis = checked_analysis(written, schemas, upstream, Path())
    result = run_analysis(Inputs(analysis, tables, seed, upstream))
    # A report shows these beside the experiment. Here they have no other place.
    result.warnings[:0] = [sentence for each in schemas.values() for sentence in each.warnings]
    return result


def _runs(data: Data, named: Mapping[str, Any]) -> Runs:
    if isinstance(data, pd.DataFrame):
        if not named and (own := Runs.of_frame(data)):
            return own
        experiment = validated(ImportedExperiment, {"data": "a DataFrame", **named})
        return import_experiment(experiment, Path(), data)
    if isinstance(data, str | os.PathLike):
        if not named and Runs.is_saved(Path(data)):
            return Runs.load(Path(data))
        data = [data]
    sources = data if isinstance(data, Mapping) else [os.fspath(each) for each in data]
    return import_experiment(validated(ImportedExperiment, {"data": sources, **named}), Path())
