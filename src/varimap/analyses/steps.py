"""Runs an analysis's steps, so that one analysis's trouble never stops another."""

import traceback
from collections.abc import Callable

from threadpoolctl import threadpool_limits

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.results import Results
from varimap.errors import InputError
from varimap.figures.style import house_style


def fit_part(inputs: Inputs, folder: Folder, part: int, parts: int) -> Results:
    analysis = inputs.analysis
    return _attempt(blank(analysis), lambda _: analysis.fit_part(inputs, folder, part, parts))


def fit(inputs: Inputs, folder: Folder, so_far: Results) -> Results:
    analysis = inputs.analysis

    def step(results: Results) -> None:
        results.synthetic = any(table.layout.synthetic for table in inputs.tables.values())
        folder.keep_facts("analysis", analysis.model_dump(by_alias=True, exclude_unset=True))
        if "experiment" in analysis.experiments():
            folder.keep_facts("layout", inputs.runs().layout.model_dump())
        analysis.fit(inputs, folder)
        results.warnings += inputs.warnings

    return _attempt(so_far, step)


def cross_validate(inputs: Inputs, folder: Folder, so_far: Results) -> Results:
    return _attempt(so_far, lambda _: inputs.analysis.cross_validate(inputs, folder))


def plot(analysis: Analysis, folder: Folder, so_far: Results) -> Results:
    with house_style():
        return _attempt(so_far, lambda results: analysis.plot(folder, Findings(folder, results)))


def run_all(inputs: Inputs, folder: Folder) -> Results:
    """Every step in this process, in the workflow's order."""
    analysis = inputs.analysis
    folder.path.mkdir(parents=True, exist_ok=True)
    parts = analysis.parts({name: table.layout for name, table in inputs.tables.items()})
    shares = [fit_part(inputs, folder, part, parts) for part in range(parts)]
    results = fit(inputs, folder, worst_of(analysis, shares))
    if analysis.cross_validates:
        results = cross_validate(inputs, folder, results)
    return plot(analysis, folder, results)


def blank(analysis: Analysis) -> Results:
    return Results(method=analysis.method, experiments=list(analysis.experiments().values()))


def worst_of(analysis: Analysis, shares: list[Results]) -> Results:
    return next((share for share in shares if share.status != "ok"), blank(analysis))


def _attempt(results: Results, step: Callable[[Results], None]) -> Results:
    if results.status != "ok":
        return results
    try:
        # One thread: sums then add up in one order, whatever the machine's core count.
        with threadpool_limits(1):
            step(results)
    except NotEnoughData as reason:
        results.status = "skipped"
        results.warnings.append(str(reason))
    except Exception as error:
        traceback.print_exc()
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        results.status = "failed"
        results.warnings.append(f"The analysis failed: {cause}")
    return results
