"""An imported experiment's runs table."""

import re
from pathlib import Path

import pandas as pd

from varimap.counting import counted
from varimap.errors import InputError, under
from varimap.study.expressions import Expression
from varimap.study.fields import Metric
from varimap.study.imports import ImportedExperiment, ImportedFactor, ImportedMetric
from varimap.tables.computed import Computation
from varimap.tables.importing import fixed, roles, statuses
from varimap.tables.importing.parts import Named, Part, Request, some
from varimap.tables.importing.reading import read_sources
from varimap.tables.importing.signals import Monitoring, named_signals
from varimap.tables.importing.stored import read_frame
from varimap.tables.runs import FIXED_COLUMNS, Runs, TableSchema, evaluated, with_fixed_columns


def import_factors(experiment: ImportedExperiment, study_folder: Path) -> Runs:
    """A table of settings with no measurements, such as a design. By default all columns count."""
    table = _prepared(experiment, study_folder)
    named = experiment.factors or {str(name): ImportedFactor() for name in table.frame}
    with under("factors"):
        factors = roles.factors(table, named, besides=())
    return Runs(table.frame[list(factors)].dropna(), TableSchema(factors=factors, metrics={}))


def _prepared(
    experiment: ImportedExperiment, study_folder: Path, frame: pd.DataFrame | None = None
) -> Part:
    """The files' rows, under the study's names, derived and filtered."""
    fixed.check_names(experiment)
    texts = [metric.expression for metric in (experiment.metrics or {}).values()]
    texts += [*experiment.derived.values(), experiment.where, experiment.keep]
    if experiment.signals and not experiment.signals.data:
        texts += [f"`{name}`" for name in experiment.signals.columns]
    expressions = " ".join(filter(None, texts))
    experiment = experiment.model_copy(update={"metrics": _in_columns(experiment)})
    named: dict[str, Named] = {**(experiment.factors or {}), **(experiment.metrics or {})}
    in_files = {name: n for name, n in named.items() if name not in experiment.derived}
    with under("data"):
        request = Request(named=in_files, expressions=expressions, may_be_trace=not named)
        table = (
            read_sources(experiment.data, study_folder, request)
            if frame is None
            else read_frame(frame, request)
        )
        _check_one_tool(table)
    table.notes[:0] = _provenance(experiment, table)
    statuses.adopt(table)
    roles.rename(table, experiment)
    fixed.claim(table, named)
    _derive(table, experiment)
    _keep(table, experiment.where)
    return table


def import_experiment(
    experiment: ImportedExperiment, study_folder: Path, frame: pd.DataFrame | None = None
) -> Runs:
    """`frame` stands in for the experiment's files."""
    table = _prepared(experiment, study_folder, frame)
    schema = TableSchema(factors={}, metrics={}, synthetic=table.synthetic)
    schema.notes, schema.warnings = table.notes, table.warnings
    named = [*(experiment.factors or {}), *(experiment.metrics or {})]
    signals = experiment.signals
    named += signals.columns if signals and not signals.data else []
    if (in_columns := _in_columns(experiment)) or not experiment.metrics:
        with under("metrics"):
            schema.metrics = roles.metrics(table, in_columns, besides=named)
    statuses.drop_steps(table, list(schema.metrics))
    with under("factors"):
        schema.factors = roles.factors(table, experiment.factors, besides=list(schema.metrics))
    schema.result_keys = [name for name in table.keys if name in schema.factors]
    fixed.fill(table, schema)
    _compute(table, experiment, schema)
    if "seconds" in table.frame:
        schema.metrics.setdefault("seconds", Metric(unit="s"))
    if signals and not signals.data:
        with under("signals"):
            schema.signals = named_signals(table, signals.columns, schema)
        _set_aside_results(experiment, schema)
    configuration = roles.numbered(table.frame, list(schema.factors))
    roles.warn_of_pooling(table, schema, configuration)
    fixed.count_runs(table, schema, configuration)
    kept = set(table.frame["run"]) if table.traces else ()
    traces = {key: trace for key, trace in table.traces.items() if key[1] in kept}
    schema.traces = sorted({kind for kind, _ in traces})
    runs = Runs(with_fixed_columns(table.frame, schema), schema, traces)
    with under("signals"):
        return Monitoring(signals, study_folder).joined(runs) if signals and signals.data else runs


def _set_aside_results(experiment: ImportedExperiment, schema: TableSchema) -> None:
    """A signal that is computed from a result, or a result from it, would only explain itself."""
    results = {*schema.metrics, "seconds"}
    for name, text in experiment.derived.items():
        results |= {name} if results & _names_in(text) else set()
    for metric in (experiment.metrics or {}).values():
        results |= _names_in(metric.expression or "")
    if tied := [name for name in schema.signals if name in results]:
        schema.signals = [name for name in schema.signals if name not in tied]
        schema.warnings.append(
            f"Not used as signals, since an expression ties them to a metric: {some(tied, 20)}."
        )


def _names_in(expression: str) -> set[str]:
    return {word.strip("`") for word in re.findall(r"`[^`]+`|\w+", expression)}


def _in_columns(experiment: ImportedExperiment) -> dict[str, ImportedMetric]:
    return {name: m for name, m in (experiment.metrics or {}).items() if m.expression is None}


def _compute(table: Part, experiment: ImportedExperiment, schema: TableSchema) -> None:
    computation = Computation(experiment, [str(name) for name in table.frame.columns])
    if computation.idle:
        return
    outcome = computation(table.frame, list(schema.factors))
    if outcome.dropped.any() and (outcome.dropped == (table.frame["status"] == "ok")).all():
        raise InputError(
            f"no row has {experiment.keep}; values are compared in base units", key="keep"
        )
    table.frame = table.frame.assign(**outcome.metrics)[~outcome.dropped].reset_index(drop=True)
    table.notes += outcome.notes
    table.warnings += outcome.warnings
    schema.metrics = {
        name: schema.metrics.get(name) or named.in_base_units()
        for name, named in (experiment.metrics or {}).items()
    } or schema.metrics


def _check_one_tool(table: Part) -> None:
    if " and " in table.format:
        raise InputError(
            f"the files hold {table.format} results, and an experiment has one kind; "
            "choose it with `format`"
        )


def _provenance(experiment: ImportedExperiment, table: Part) -> list[str]:
    places = some(source.url or source.path for source in experiment.data)
    files = f" ({counted(len(table.files), 'file')})" if len(table.files) > 1 else ""
    credits = dict.fromkeys(source.credit for source in experiment.data if source.credit)
    return [f"Imported from {places}{files}.", *(f"Data: {each.rstrip('.')}." for each in credits)]


def _value(text: str, table: Part) -> tuple[pd.Series, str]:
    """An expression in each row, and its unit where it only names a column."""
    if (column := text.strip("` ")) in table.frame:
        return table.frame[column], table.units.get(column, "")
    expression = Expression(text, [str(name) for name in table.frame.columns])
    used = table.frame[expression.names]
    # A row that lacks a value has no answer, rather than a wrong one.
    known = used[used.notna().all(axis=1)] if expression.names else used
    return evaluated(expression, known).reindex(used.index), ""


def _derive(table: Part, experiment: ImportedExperiment) -> None:
    for name, text in experiment.derived.items():
        with under(f"derived.{name}"):
            table.frame[name], table.units[name] = _value(text, table)
            if name in FIXED_COLUMNS and (why := fixed.unfit(name, table)):
                raise InputError(why)


def _keep(table: Part, where: str | None) -> None:
    if where is None:
        return
    with under("where"):
        kept = _value(where, table)[0].fillna(False).astype(bool)
        if not kept.any():
            raise InputError(f"no row has {where}; values are compared in base units")
    table.notes.append(
        f"Of {counted(len(kept), 'row')}, those with {where} are kept: {kept.sum():,}."
    )
    table.frame = table.frame[kept].reset_index(drop=True)
