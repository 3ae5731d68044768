"""From a study's settings to analyses that can run."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from varimap.analyses.base import Analysis, find_analysis
from varimap.analyses.registry import ANALYSES
from varimap.errors import InputError, unknown
from varimap.tables.runs import TableSchema


def checked_analysis(
    settings: Mapping[str, Any],
    schemas: Mapping[str, TableSchema],
    results: Collection[str],
    folder: Path,
) -> Analysis:
    """`results` names the analyses that it may read. A lone experiment need not be named."""
    analysis = find_analysis(settings, folder)
    if len(schemas) == 1 and analysis.experiments().get("experiment") == "":
        analysis = find_analysis({**settings, "experiment": next(iter(schemas))}, folder)
    for role, name in analysis.experiments().items():
        if not name:
            hint = f"choose from {', '.join(schemas)}" if schemas else "there are no runs"
            raise InputError(f"this key is required; {hint}", key=role)
        if name not in schemas:
            raise InputError(unknown("experiment", name, schemas), key=role)
    for name in analysis.upstream():
        if name not in results:
            raise InputError(unknown("analysis", name, results))
    analysis.check(schemas)
    return analysis


def default_analyses(schemas: Mapping[str, TableSchema]) -> dict[str, dict[str, Any]]:
    """What each method, built in or installed, offers for these experiments."""
    methods = {name: ANALYSES[name] for name in (*ANALYSES, *ANALYSES.installed())}
    analyses = {}
    for experiment, schema in schemas.items():
        is_trace = schema.traces and not schema.measured
        for method, kind in methods.items():
            offered = kind.defaults(schema) if kind.reads_traces or not is_trace else {}
            for suffix, settings in offered.items():
                name = f"{experiment}-{suffix}"
                while name in schemas:
                    name += "_"
                analyses[name] = {"method": method, "experiment": experiment, **settings}
    return analyses
