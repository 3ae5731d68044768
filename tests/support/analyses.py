"""Run an analysis on a table in memory, as the workflow would."""

import re

import pandas as pd

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.result import Result
from varimap.analyses.running import run_analysis
from varimap.tables.runs import Factor, Runs, TableSchema, with_fixed_columns


def runs_table(frame, factors, metrics, units=None, synthetic=True):
    """`metrics` maps a column to its unit and direction; `units` does so for factors."""
    sizes = frame.groupby(list(factors)).size() if factors else pd.Series([len(frame)])
    schema = TableSchema(
        factors={
            name: Factor(
                unit=(units or {}).get(name, ""), categorical=frame[name].dtype.kind not in "iuf"
            )
            for name in factors
        },
        metrics=metrics,
        configurations=len(sizes),
        runs=sizes.max(),
        synthetic=synthetic,
    )
    known = {"run": range(len(frame)), "status": "ok", "system": "test", "campaign": "default"}
    frame = frame.assign(**{name: value for name, value in known.items() if name not in frame})
    return Runs(with_fixed_columns(frame, schema), schema)


def checked(result):
    """The result, after drawing its figures. Fails the test if it failed or said `nan`."""
    assert result.status != "failed", result.warnings
    captions = [each.caption for each in (*result.figures.drawings.values(), *result.shown)]
    answers = [each.text for each in result.answers]
    for sentence in result.findings + result.warnings + captions + answers:
        assert not re.search(r"\b(nan|inf)\b", sentence), sentence
    for shown in result.shown:
        result.table(shown.name)
    for name in result.figures:
        assert result.figures[name].axes
    return result


def analyse(table, seed=1, **settings):
    """The checked result of one analysis of one table."""
    analysis = find_analysis({"experiment": "runs", **settings})
    analysis.check({"runs": table.schema})
    return checked(run_analysis(Inputs(analysis, {"runs": table}, seed)))


def reloaded(result, folder):
    """The result as it comes back from its folder."""
    result.save(folder)
    return Result.load(folder)
