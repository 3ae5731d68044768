"""Runs an analysis. The notebook, the rules and the papers all come through here."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from varimap.analyses.base import Inputs, NotEnoughData
from varimap.analyses.model import State
from varimap.analyses.result import Result
from varimap.errors import InputError


def run_part(inputs: Inputs, part: int, parts: int) -> State:
    # With one thread, sums add up in one order whatever the machine's core count.
    with threadpool_limits(1):
        return inputs.analysis.run_part(inputs, part, parts)


def run_analysis(inputs: Inputs, parts: Callable[[], list[State]] | None = None) -> Result:
    """`parts` gives the shares of heavy work that other jobs did. By default they are done here."""
    analysis, schema = inputs.analysis, None
    try:
        if "experiment" in analysis.experiments():
            schema = inputs.tries().schema if analysis.judges_failures else inputs.runs().schema
        count = analysis.parts({name: table.schema for name, table in inputs.tables.items()})
        inputs.parts = parts() if parts else [run_part(inputs, n, count) for n in range(count)]
        with threadpool_limits(1):
            result = analysis.run(inputs)
        if not isinstance(result, Result):
            raise InputError(f"the `run` of '{analysis.method}' must return a varimap.Result")
        result.warnings[:0] = [each for each in inputs.warnings if each not in result.warnings]
    except NotEnoughData as reason:
        result = Result(status="skipped", warnings=[str(reason)])
    result.schema = schema
    if result.synthetic is None:
        result.synthetic = any(table.schema.synthetic for table in inputs.tables.values())
    for name, drawing in result.figures.drawings.items():
        if drawing.synthetic is None:
            result.figures.drawings[name] = replace(drawing, synthetic=result.synthetic)
    result.method, result.experiments = analysis.method, list(analysis.experiments().values())
    result.section = analysis.report_section
    result.purpose = (type(analysis).__doc__ or "").strip().partition("\n")[0]
    result.settings = analysis.model_dump(by_alias=True, exclude_unset=True)
    return result


def cause_of(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def failure(settings: dict[str, Any], experiments: list[str], error: Exception) -> Result:
    """What the report shows of an analysis that raised an error."""
    result = Result(status="failed", warnings=[f"The analysis failed: {cause_of(error)}"])
    result.method, result.settings, result.experiments = settings["method"], settings, experiments
    return result
