"""From a study's settings to analyses that can run."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from varimap.analyses.base import Analysis, find_analysis
from varimap.analyses.registry import ANALYSES
from varimap.errors import InputError, unknown
from varimap.tables.runs import Layout


def checked_analysis(
    settings: Mapping[str, Any],
    layouts: Mapping[str, Layout],
    results: Collection[str],
    folder: Path,
) -> Analysis:
    """`results` names the analyses that it may read. A lone experiment need not be named."""
    analysis = find_analysis(settings, folder)
    if len(layouts) == 1 and analysis.experiments().get("experiment") == "":
        analysis = find_analysis({**settings, "experiment": next(iter(layouts))}, folder)
    for role, name in analysis.experiments().items():
        if not name:
            hint = f"choose from {', '.join(layouts)}" if layouts else "there are no runs"
            raise InputError(f"this key is required; {hint}", key=role)
        if name not in layouts:
            raise InputError(unknown("experiment", name, layouts), key=role)
    for name in analysis.upstream():
        if name not in results:
            raise InputError(unknown("analysis", name, results))
    analysis.check(layouts)
    return analysis


def default_analyses(layouts: Mapping[str, Layout]) -> dict[str, dict[str, Any]]:
    """What each method, built in or installed, offers for these experiments."""
    methods = {name: ANALYSES[name] for name in (*ANALYSES, *ANALYSES.installed())}
    analyses = {}
    for experiment, layout in layouts.items():
        is_trace = layout.traces and not layout.measured
        for method, kind in methods.items():
            offered = kind.defaults(layout) if kind.reads_traces or not is_trace else {}
            for suffix, settings in offered.items():
                name = f"{experiment}-{suffix}"
                while name in layouts:
                    name += "_"
                analyses[name] = {"method": method, "experiment": experiment, **settings}
    return analyses
