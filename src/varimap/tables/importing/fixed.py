"""The runs table's fixed columns, filled from an import's columns of the same names."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from varimap.counting import counted
from varimap.errors import InputError
from varimap.study.imports import ImportedExperiment
from varimap.tables.importing.combining import as_labels
from varimap.tables.importing.parts import TABLE, Part, plain, some
from varimap.tables.importing.statuses import is_a_status, status_of
from varimap.tables.runs import FIXED_COLUMNS, TableSchema

_MAY_BE = {"factors": ("system", "campaign", "host"), "metrics": ("seconds",)}
_DATE_WORDS = ("date", "datetime", "timestamp")


def check_names(experiment: ImportedExperiment) -> None:
    for key, group in (("factors", experiment.factors), ("metrics", experiment.metrics)):
        for name in group or {}:
            if name in FIXED_COLUMNS and name not in _MAY_BE[key]:
                raise InputError(
                    f"every runs table has its own '{name}'; rename this one, "
                    f"as in {name}_{'level' if key == 'factors' else 'value'}: {{column: {name}}}",
                    key=key,
                )


def claim(table: Part, named: Collection[str]) -> None:
    """Spell fixed columns as the runs table does, and move aside those that mean something else."""
    for column in [str(name) for name in table.frame.columns]:
        name = plain(column)
        if name not in FIXED_COLUMNS or column in named or (column != name and name in table.frame):
            continue
        table.rename({column: name})
        is_a_setting = name in table.factors and name not in _MAY_BE["factors"]
        if why := "it is a setting" if is_a_setting else unfit(name, table):
            table.rename({name: f"imported_{name}"})
            table.warnings.append(
                f"The column '{column}' is kept as 'imported_{name}', since {why}."
            )


def unfit(name: str, table: Part) -> str | None:
    """Why a column cannot be the fixed column of its name."""
    values, unit = table.frame[name].dropna(), table.units.get(name)
    if values.empty:
        return None
    kind = values.dtype.kind
    if name == "seconds":
        return None if kind in "iuf" and unit in (None, "", "s") else "it does not hold times"
    if name == "started":
        return None if as_moments(values) is not None else f"'{values.iloc[0]}' is not a known date"
    if unit or (kind == "f" and not ((values.abs() < 2**53) & (values % 1 == 0)).all()):
        return "it holds quantities, not labels"
    if name == "status" and not is_a_status(values):
        return "none of its values says whether a run succeeded"
    return None


def as_moments(values: pd.Series) -> pd.Series | None:
    if values.dtype.kind == "M":
        return values
    if values.dtype.kind in "iuf":
        if values.dropna().between(32874, 73050).all():
            # A spreadsheet's count of days, from 1990 to 2100.
            return pd.to_datetime(((values - 25569) * 86400).round(), unit="s", utc=True)
        # Unix time from 1990 to 2100, in seconds or a thousandth of the unit before.
        for per_second in (1, 10**3, 10**6, 10**9):
            if (values.dropna() / per_second).between(6.3e8, 4.1e9).all():
                return pd.to_datetime((values * (1e6 / per_second)).round(), unit="us", utc=True)
    return None


def _adopt_dates(table: Part, schema: TableSchema) -> None:
    """A table's only column of dates says when its runs were made. Of several, none does."""
    frame, modelled = table.frame, {*schema.factors, *schema.metrics}
    spare = [name for name in frame if name not in modelled and frame[name].notna().any()]
    dated = [name for name in spare if frame[name].dtype.kind == "M"]
    named = [name for name in spare if plain(str(name)) in _DATE_WORDS]
    if named and not dated:  # Unix time looks like any other large number
        dated = [name for name in spare if as_moments(frame[name]) is not None]
    if len(dated) == 1 and (frame[dated[0]].dtype.kind == "M" or dated[0] in named):
        frame["started"] = frame[dated[0]]
        table.notes.append(f"`started` is taken from '{dated[0]}', the only column of dates.")


def fill(table: Part, schema: TableSchema) -> None:
    frame = table.frame
    for name in [name for name in FIXED_COLUMNS if name in frame and frame[name].isna().all()]:
        del frame[name]
    if "started" not in frame and table.format == TABLE:
        _adopt_dates(table, schema)
    if "started" in frame:
        frame["started"] = as_moments(frame["started"])
        if not (frame["started"].hasnans or frame["started"].is_monotonic_increasing):
            frame = table.frame = frame.sort_values("started", kind="stable", ignore_index=True)
    for name, default in (("system", "imported"), ("campaign", "default")):
        frame[name] = as_labels(frame[name]).fillna(default) if name in frame else default
    for name in ("host", "reason"):
        if name in frame:
            frame[name] = as_labels(frame[name])
    for name in ("block", "replicate"):
        if name in frame and frame[name].dtype.kind not in "iuf":
            codes = pd.Series(pd.factorize(frame[name])[0] + 1, dtype="Int64")
            frame[name] = codes.where(codes > 0)
    _fill_status(table, schema)


def _fill_status(table: Part, schema: TableSchema) -> None:
    frame = table.frame
    if "status" in frame:
        codes, words = pd.factorize(as_labels(frame["status"]).fillna("ok"))
        if strange := [f"'{word}'" for word in words if not status_of(word)]:
            table.warnings.append(f"Rows with the status {some(strange)} are counted as failed.")
        frame["status"] = words.map(lambda word: status_of(word) or "failed").take(codes)
        reasons = words.map("its status was {}".format).take(codes)
        _give_reason(frame, frame["status"] != "ok", pd.Series(reasons))
    else:
        frame["status"] = "ok"
    unmeasured = frame[list(schema.metrics)].isna().all(axis=1) & bool(schema.metrics)
    lacking = {"no metric has a value": unmeasured}
    lacking |= {f"'{name}' has no value": frame[name].isna() for name in schema.factors}
    for reason, rows in lacking.items():
        if rows.any() and (rows := rows & (frame["status"] == "ok")).any():
            frame["status"] = frame["status"].mask(rows, "failed")
            _give_reason(frame, rows, reason)
            table.warnings.append(
                f"In {counted(int(rows.sum()), 'row')}, counted as failed, {reason}."
            )


def _give_reason(frame: pd.DataFrame, rows: pd.Series, reason: str | pd.Series) -> None:
    known = frame["reason"] if "reason" in frame else pd.Series(index=frame.index, dtype="str")
    frame["reason"] = known.mask(rows & known.isna(), reason)


def count_runs(table: Part, schema: TableSchema, configuration: np.ndarray) -> None:
    """Fill `run` and `replicate`, and put the counts in the schema."""
    frame = table.frame
    pair = np.arange(len(frame))
    if "run" in frame:
        if frame["run"].hasnans:
            frame["run"] = as_labels(frame["run"]).fillna("row " + as_labels(pd.Series(pair + 1)))
        run, distinct = pd.factorize(frame["run"])
        if len(distinct) < len(frame):
            pair = pd.factorize(configuration * len(distinct) + run)[0]
    frame["run"] = as_labels(frame["run"] if "run" in frame else pd.Series(pair + 1))
    # All the rows of one run in one configuration get the same replicate number.
    owner = np.empty(pair.max() + 1, dtype=np.int64)
    owner[pair] = configuration
    replicate = pd.Series(owner).groupby(owner, sort=False).cumcount().to_numpy() + 1
    if "replicate" not in frame:
        frame["replicate"] = replicate[pair]
    complete = frame[list(schema.factors)].notna().all(axis=1).to_numpy()
    schema.configurations = len(pd.unique(configuration[complete]))
    schema.runs = int(replicate.max())
    campaigns = frame.groupby("system")["campaign"].nunique()
    schema.systems, schema.campaigns = len(campaigns), int(campaigns.max())
    schema.days = frame["started"].dt.floor("D").nunique() if "started" in frame else 0
    if len(owner) < len(frame) and "iteration" not in frame and not table.metrics:
        table.warnings.append(
            "Some rows have the same `run` and the same factors, and count as one run. If they are "
            "separate runs, give `run` a value that tells them apart, under `derived`."
        )
