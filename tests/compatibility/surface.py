"""Today's public names, and what a study's results hold, in forms that can be kept and compared."""

import pandas as pd
import typer

import varimap
from varimap.analyses.registry import ANALYSES
from varimap.benchmarks.registry import BENCHMARKS
from varimap.cli.app import app
from varimap.cli.schema import study_schema
from varimap.design.registry import DESIGNS
from varimap.run.request import Settings


def names():
    """Study keys, flags and Python names. How the manual is laid out is no part of the promise."""
    found = {f"study: {key}" for key in _keys([study_schema(), Settings.model_json_schema()])}
    for registry in (ANALYSES, BENCHMARKS, DESIGNS):
        for kind in registry:
            found |= {
                kind,
                *(f"{kind}: {key}" for key in _keys(registry[kind].model_json_schema())),
            }
    for name, command in typer.main.get_command(app).commands.items():
        flags = [flag for each in command.params for flag in each.opts if flag.startswith("-")]
        found |= {f"command: {name}", *(f"command: {name} {flag}" for flag in flags)}
    return found | {f"python: {name}" for name in varimap.__all__}


def _keys(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        yield from _keys(part)


def columns(results):
    return {
        f"{path.parent.name}/{path.name}: {column}"
        for path in results.glob("*/*.csv")
        for column in pd.read_csv(path, nrows=0)
    }


def totals(results):
    """For each experiment: its rows by status, each numeric column's sum, and its traces."""
    found = {}
    for path in sorted(results.glob("*/runs.parquet")):
        runs = pd.read_parquet(path)
        own = runs["status"].value_counts().to_dict() | runs.select_dtypes("number").sum().to_dict()
        for trace in sorted(path.parent.glob("traces/*/*.parquet")):
            kind = f"{trace.parent.name} rows"
            own[kind] = own.get(kind, 0) + len(pd.read_parquet(trace))
        found |= {f"{path.parent.name}: {name}": float(value) for name, value in own.items()}
    return found
