"""The runs table of a measured experiment: one good record for each slot."""

from collections.abc import Mapping

import pandas as pd

from varimap.errors import InputError
from varimap.formats.base import with_fixed
from varimap.formats.recording import CALLS, INTERVALS
from varimap.measure.launchers import LAYOUT_NAMES
from varimap.measure.workload import Factors, Workload
from varimap.study.units import to_base
from varimap.tables.computed import Computation, Outcome
from varimap.tables.formatted import FIXED
from varimap.tables.ledger import SLOT, Ledger
from varimap.tables.parsing import declared_metrics, result_keys
from varimap.tables.runs import (
    APART,
    EARLIER_TRIES,
    FIXED_COLUMNS,
    LOST_SECONDS,
    Factor,
    Runs,
    TableSchema,
    with_fixed_columns,
)

DROPPED = ".dropped"
"""Marks the rows that `keep` drops, in an experiment that has expressions."""
AGE = ".age"
"""How many newer editions a row's campaign has: see `editions`."""
_OTHER_NAMES = {
    "block": "block_size",
    "host": "target_host",
    "run": "run_kind",
    "seconds": "duration",
    "system": "target_system",
}


def planned_schema(workload: Workload, factors: Mapping[str, Factor]) -> TableSchema:
    """The table's columns, known before anything runs."""
    experiment, benchmark = workload.experiment, workload.benchmark
    reserved = [*FIXED_COLUMNS, *(["node"] if experiment.each_node else [])]
    for section, names in (("factors", factors), ("metrics", experiment.metrics)):
        for name in names:
            if name in reserved:
                other = _OTHER_NAMES.get(name, f"my_{name}")
                cause = f"every run has a column '{name}' already; choose a name such as '{other}'"
                raise InputError(cause, key=f"{section}.{name}")
    for name in factors.keys() & (workload.format.metrics.keys() if workload.format else set()):
        cause = f"the format has a metric '{name}'; choose a name such as 'asked_{name}'"
        raise InputError(cause, key=f"factors.{name}")
    columns = {}
    for name, factor in factors.items():
        unit = benchmark.units.get(name, "") if benchmark and not factor.categorical else ""
        columns[name] = factor.model_copy(update={"unit": factor.unit or unit})
    for name, key_unit in result_keys(workload).items():
        key = Factor(unit=to_base(key_unit or "")[0], categorical=key_unit is None)
        columns.setdefault(name, key)
    if experiment.each_node:
        columns["node"] = Factor(categorical=True)
    synthetic = bool(benchmark and benchmark.synthetic)
    metrics = declared_metrics(workload)
    schema = TableSchema(factors=columns, metrics=metrics, synthetic=synthetic, measured=True)
    schema.result_keys = list(result_keys(workload))
    schema.vitals, schema.series = experiment.vitals, list(experiment.series)
    schema.traces = list(benchmark.traces if benchmark else ())
    if experiment.record_mpi:
        schema.traces = list(dict.fromkeys([*schema.traces, INTERVALS, CALLS]))
    computation_of(workload, schema)
    return schema


def chosen_rows(rows: pd.DataFrame, experiment: str) -> pd.DataFrame:
    """For each slot its first good run, or else its last failure."""
    rows = rows[rows[".fills_slot"]]
    slot = [*SLOT, ".node", *([AGE] if AGE in rows else [])]
    contested = rows.duplicated(slot, keep=False)
    if not contested.any():
        return rows.sort_values("started", kind="stable")
    tries = rows[contested].drop_duplicates("run")
    bad = tries["status"] != "ok"
    preference = pd.DataFrame(
        {
            "bad": bad,
            "renamed": tries[".experiment"] != experiment,
            "order": tries["started"].mask(bad, -tries["started"]),
        }
    )
    best = tries.loc[preference.sort_values(["bad", "renamed", "order"]).index].drop_duplicates(
        slot
    )
    # A run is matched with its file, as a copied file holds the same runs again.
    kept = pd.MultiIndex.from_frame(rows[["run", ".file"]]).isin(
        pd.MultiIndex.from_frame(best[["run", ".file"]])
    )
    return rows[~contested | kept].sort_values("started", kind="stable")


def with_earlier_tries(chosen: pd.DataFrame, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """`chosen`, with the bad tries among `rows` that were made again, so that none is hidden.

    A try counts if its configuration also worked in that invocation. Otherwise the study or the
    machine was broken, and has been mended since.
    """
    spare = rows[rows["status"].isin(list(EARLIER_TRIES))]
    spare = spare[~spare["run"].isin(chosen["run"])] if len(spare) else spare
    if spare.empty or {*EARLIER_TRIES.values(), LOST_SECONDS} & set(chosen.columns):
        return chosen
    invocations = {
        name: (file["header"] or {}).get("invocation", name) for name, file in ledger.files.items()
    }

    def occasions(frame: pd.DataFrame) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays([frame[".configuration"], frame[".file"].map(invocations)])

    slot = [*SLOT, ".node", AGE]
    worked = occasions(rows[rows["status"] == "ok"])
    spare = spare[occasions(spare).isin(worked)].drop_duplicates(["run", ".node"])
    if spare.empty:
        return chosen
    marks = {column: spare["status"] == status for status, column in EARLIER_TRIES.items()}
    totals = spare[slot].assign(**marks, **{LOST_SECONDS: spare["seconds"]}).groupby(slot).sum()
    found = totals.reindex(pd.MultiIndex.from_frame(chosen[slot]), fill_value=0)
    return chosen.assign(**{str(name): column.to_numpy() for name, column in found.items()})


def with_commits(chosen: pd.DataFrame, ledger: Ledger, schema: TableSchema) -> pd.DataFrame:
    """With `commit` and `dirty`, if any job recorded them and the study has not taken the names."""
    headers = {name: file["header"] or {} for name, file in ledger.files.items()}
    known = {name: header for name, header in headers.items() if "commit" in header}
    if not known or {"commit", "dirty"} & {*chosen, *schema.factors, *schema.metrics}:
        return chosen
    files = chosen[".file"].astype("category").cat
    jobs = pd.DataFrame.from_dict(known, orient="index", columns=["commit", "dirty"])
    jobs = jobs.astype({"commit": "str", "dirty": "boolean"}).reindex(files.categories)
    return chosen.assign(**{str(k): column.array.take(files.codes) for k, column in jobs.items()})


def computation_of(workload: Workload, schema: TableSchema) -> Computation:
    """Its expressions may name any setting, any metric that is read, and the fixed columns."""
    experiment, benchmark = workload.experiment, workload.benchmark
    computed = {name for name, metric in experiment.metrics.items() if metric.expression}
    known = [*schema.factors, *workload.options, *workload.derived, *FIXED_COLUMNS]
    known += [name for name in schema.metrics if name not in computed]
    known += [*benchmark.model_fields, *benchmark.metrics] if benchmark else []
    return Computation(experiment, [*known, *(LAYOUT_NAMES if workload.mpi else ())])


def computed_rows(
    chosen: pd.DataFrame,
    workload: Workload,
    configurations: Mapping[str, Factors],
    schema: TableSchema,
) -> tuple[pd.DataFrame, Outcome | None]:
    """With the computed metrics. A dropped row still fills its slot, but its metrics are empty."""
    computation = computation_of(workload, schema)
    if computation.idle:
        return chosen, None
    keys = chosen[".configuration"].astype("str")
    frame = chosen.assign(started=pd.to_datetime(chosen["started"], unit="s", utc=True))
    if workload.experiment.each_node:
        frame["node"] = frame[".node"]
    if lacking := [name for name in computation.names if name not in [*frame, *schema.metrics]]:
        settings = {key: _settings(workload, configurations[key]) for key in keys.unique()}
        for name in lacking:
            frame[name] = keys.map({key: each.get(name) for key, each in settings.items()})
    reported = [name for name in schema.factors if name not in workload.factors and name in frame]
    outcome = computation(frame, [".configuration", *reported])
    rows = chosen.assign(**outcome.metrics, **{DROPPED: outcome.dropped})
    masked = {name: rows[name].mask(outcome.dropped) for name in schema.metrics if name in rows}
    return rows.assign(**masked), outcome


def _settings(workload: Workload, factors: Factors) -> dict[str, object]:
    values = workload.values(factors)
    defaults = workload.adapter(values).model_dump() if workload.benchmark else {}
    if workload.mpi:
        shape = workload.shape(values)
        counts = shape.nodes or 1, shape.ranks, shape.ranks_per_node or shape.ranks, 1
        defaults |= dict(zip(LAYOUT_NAMES, counts, strict=True))
    return defaults | values


def as_reported(schema: TableSchema, chosen: pd.DataFrame) -> TableSchema:
    """What only a format's results show: which keys tell them apart, and what the rates are of.

    A key that follows from the configuration, such as HPL's `n`, would only repeat a factor.
    """
    good = chosen[chosen["status"] == "ok"]
    factors = {
        name: each for name, each in schema.factors.items() if name not in schema.result_keys
    }
    by_configuration = good.groupby(".configuration", observed=True)
    for name in schema.result_keys:
        if name in good and (by_configuration[name].nunique(dropna=False) > 1).any():
            is_text = good[name].dtype.kind not in "iuf"
            factors[name] = schema.factors[name].model_copy(update={"categorical": is_text})
    keys = [name for name in schema.result_keys if name in factors]
    metrics = with_fixed(schema.metrics, set(good[FIXED]) if FIXED in good else set())
    return schema.model_copy(update={"factors": factors, "result_keys": keys, "metrics": metrics})


def runs_table(chosen: pd.DataFrame, configurations: pd.DataFrame, schema: TableSchema) -> Runs:
    """`configurations` has the design's factors, indexed by configuration id."""
    frame = (chosen[~chosen[DROPPED]] if DROPPED in chosen else chosen).reset_index(drop=True)
    ids = frame[".configuration"].astype("category").cat
    places = configurations.index.get_indexer(ids.categories)[ids.codes]
    factors = configurations.take(places).reset_index(drop=True)
    for name in factors:
        # If the tool reports a factor's value itself, the reported value is used.
        frame[name] = frame[name].fillna(factors[name]) if name in frame else factors[name]
    if (frame[".node"] != "").any():
        frame["node"] = frame[".node"].astype("str")
    frame["campaign"] = _with_editions(frame)
    frame["started"] = pd.to_datetime((frame["started"] * 1e6).round(), unit="us", utc=True)
    frame = frame.drop(columns=[name for name in frame if str(name).startswith(".")])
    if schema.synthetic:
        frame["synthetic"] = True
    good = frame["status"] == "ok"
    filled = {name for name, column in frame.items() if (column.notna() & good).any()}
    # A benchmark declares all that it can report; keep what these settings made it report.
    reported = {
        name: column
        for name, column in schema.factors.items()
        if name in configurations or name in filled
    }
    metrics = {
        name: metric for name, metric in schema.metrics.items() if name in filled or not good.any()
    }
    schema = schema.model_copy(update={"factors": reported, "metrics": metrics})
    frame = with_fixed_columns(frame, schema).astype(dict.fromkeys(schema.metrics, "float64"))
    for name in reported.keys() - set(configurations.columns):
        column = frame[name]
        if column.dtype.kind == "f" and (column.dropna() % 1 == 0).all():
            frame[name] = column.astype("Int64" if column.hasnans else "int64")
    return Runs(frame, schema)


def _with_editions(rows: pd.DataFrame) -> "pd.Series[str]":
    if not (older := rows[AGE] > 0).any():
        return rows["campaign"]
    labels = rows["campaign"].astype("str")
    return labels.mask(older, labels + APART + rows[AGE].astype("str"))


def provenance(ledger: Ledger, chosen: pd.DataFrame) -> list[dict[str, str]]:
    """What each job that gave a row recorded about itself. Its runs' ids start with its `id`."""
    seen = chosen.drop_duplicates([".file", ".modules", ".programs"]).groupby(".file")
    jobs = []
    for name, rows in seen:
        header = ledger.files[str(name)]["header"] or {}
        job = {key: header[key] for key in ("id", "system", "campaign") if key in header}
        job["started"] = f"{pd.Timestamp(rows['started'].min(), unit='s'):%Y-%m-%d %H:%M:%S} UTC"
        job["system"] = rows["system"].iloc[0]
        job |= header.get("provenance", {})
        job["commit"] = header.get("commit", "") + "-dirty" * header.get("dirty", False)
        job |= {f"variable {key}": value for key, value in header.get("variables", {}).items()}
        for column in ("modules", "programs"):
            job[column] = ", ".join(rows[f".{column}"].dropna().unique()[:20])
        jobs.append({key: value for key, value in job.items() if value})
    return sorted(jobs, key=lambda job: job["started"])
