"""From a run's record to its results. This comes late, so that a mended pattern costs no runs."""

import base64
import json
import math
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from varimap.benchmarks.base import Benchmark
from varimap.benchmarks.command import extract
from varimap.benchmarks.mpi_record import MpiRecord
from varimap.errors import under
from varimap.formats import darshan_log
from varimap.formats.recording import Recording
from varimap.measure import mpi_recording
from varimap.measure.journal import Record
from varimap.measure.launchers import LAYOUT_NAMES
from varimap.measure.workload import Workload
from varimap.study.fields import Metric
from varimap.study.metrics import MetricSource
from varimap.study.units import to_base
from varimap.study.vitals import VITALS
from varimap.tables import formatted
from varimap.tables.runs import ACTUAL, FIXED_COLUMNS
from varimap.tables.vitals import of_run


def declared_metrics(workload: Workload) -> dict[str, Metric]:
    """The experiment's metrics in base units, the main one first."""
    own = workload.benchmark.declared_metrics() if workload.benchmark else {}
    own = workload.format.declared_metrics() if workload.format else own
    if workload.benchmark and (limit := workload.benchmark.time_limit):
        fixed = "duration" if workload.options.get(limit) else "work"
        varies = limit in (*workload.factors, *workload.derived)
        own = own if varies else {n: m.model_copy(update={"fixed": fixed}) for n, m in own.items()}
    for name, source in workload.experiment.metrics.items():
        with under(f"metrics.{name}.darshan"):
            own[name] = darshan_log.meaning(source.darshan) if source.darshan else source
        if source.vital:
            own[name] = Metric(unit=VITALS[source.vital].unit, better=source.better)
    metrics = {name: metric.in_base_units() for name, metric in own.items()}
    return metrics | {"seconds": Metric(unit="s", better="lower")}


def result_keys(workload: Workload) -> dict[str, str | None]:
    """The columns that tell one run's results apart, with units (None for text)."""
    if reader := workload.format:
        columns = formatted.key_columns(reader, _own_names(workload))
        return {column: reader.units.get(name) for name, column in columns.items()}
    return dict(workload.benchmark.keys) if workload.benchmark else {}


def _own_names(workload: Workload) -> set[str]:
    names = {*workload.factors, *workload.options, *workload.derived, *LAYOUT_NAMES, *FIXED_COLUMNS}
    return names - {"status", *(workload.format.metrics if workload.format else ())}


class Parser:
    def __init__(self, workload: Workload) -> None:
        self.workload, self.benchmark = workload, workload.benchmark
        declared = self.benchmark.declared_metrics() if self.benchmark else {}
        self._scales = {name: to_base(metric.unit)[1] for name, metric in declared.items()}
        self._settings = {*workload.factors, *workload.options, *workload.derived, *LAYOUT_NAMES}
        self._settings |= FIXED_COLUMNS.keys()
        metrics = workload.experiment.metrics.items()
        self._sources = [(name, each) for name, each in metrics if each.expression is None]
        self._records_mpi = bool(workload.experiment.record_mpi)
        self._configurations: dict[str, tuple[dict[str, Any], Benchmark | None]] = {}

    def __call__(self, record: Record) -> list[dict[str, Any]]:
        """A row for each result. Raises `ValueError` if the output is incomplete."""
        if record["configuration"] not in self._configurations:
            values = self.workload.values(record["factors"])
            adapter = self.workload.adapter(values) if self.benchmark else None
            self._configurations[record["configuration"]] = values, adapter
        values, adapter = self._configurations[record["configuration"]]
        if self._records_mpi:
            MpiRecord(mpi_recording.stored(record))
        found = {}
        for name, source in self._sources:
            try:
                file = self._stored_name(record, f"metrics.{name}.file", values)
                found[name] = _measured(source, record, file)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
        if self.workload.format:
            reader, own = self.workload.format(), _own_names(self.workload)
            texts = self._result_texts(record, values)
            return [row | found for row in formatted.results(reader, texts, own)]
        if adapter is None:
            return [found]
        results = _results(adapter, record["stdout"])
        if prepared := record.get("actual"):
            results = [{**result, **prepared} for result in results]
        return [self._row(result) | found for result in results]

    def _result_texts(self, record: Record, values: Mapping[str, Any]) -> list[str]:
        """Where a format looks, in order. The file's folder can have moved."""
        name = self.workload.fill("format.file", values)
        pattern = name.rpartition("/")[2].replace("[", "[[]")
        kept = [n for n in record.get("files", {}) if fnmatchcase(n.rpartition("/")[2], pattern)]
        if len(kept) > 1:
            raise ValueError(f"{len(kept)} new files match {name}; was another run in the folder?")
        stated = self.workload.experiment.format
        if kept or (stated and stated.file):
            return [_kept_file(record, kept[0] if kept else name).decode(errors="replace")]
        return [record["stdout"], record["stderr"]]

    def _stored_name(self, record: Record, key: str, values: Mapping[str, Any]) -> str:
        """A kept file's name then. Its folder can have moved, or be written as a variable."""
        name, stored = self.workload.fill(key, values), record.get("files", {})
        if not name or name in stored:
            return name
        if (masked := self.workload.mask(name)) in stored:
            return masked
        movable = self.workload.templates[key].names & {"study_dir", *self.workload.variables}
        alike = [each for each in stored if each.endswith(f"/{name.rpartition('/')[2]}")]
        return alike[0] if movable and len(alike) == 1 else masked

    def recordings(self, record: Record) -> Mapping[str, Recording]:
        """The traces of a run whose results could be read."""
        values = self.workload.values(record["factors"])
        own = self.workload.adapter(values).recordings(record["stdout"]) if self.benchmark else {}
        if not self.workload.experiment.record_mpi:
            return own
        return {**MpiRecord(mpi_recording.stored(record)).recordings(), **own}

    def _row(self, result: Mapping[str, Any]) -> dict[str, Any]:
        assert self.benchmark
        row: dict[str, Any] = {}
        has_a_metric = not self._scales
        for name, value in result.items():
            if value is None:
                continue
            if name in self._scales:
                row[name] = float(value) * self._scales[name]
                has_a_metric |= math.isfinite(row[name])
            elif name in self.benchmark.keys:
                size = to_base(self.benchmark.keys[name] or "")[1]
                row[name] = value if size == 1 else value * size
            else:
                plain = value if isinstance(value, bool | int | float | str) else json.dumps(value)
                row[ACTUAL + name if name in self._settings else name] = plain
        if not has_a_metric:
            raise ValueError(f"the output has no {next(iter(self._scales))}")
        return row


def _results(adapter: Benchmark, output: str) -> list[Mapping[str, Any]]:
    try:
        parsed = adapter.parse(output)
        results = [parsed] if isinstance(parsed, Mapping) else list(parsed)
    except ValueError:
        raise
    except Exception as error:  # a user's parser may trip over one run's output in any way
        raise ValueError(f"the parser failed: {type(error).__name__}: {error}") from None
    if not results:
        raise ValueError("the output has no results")
    return results


def _measured(source: MetricSource, record: Record, file: str) -> float:
    if source.vital:
        # A run that was too short to give it, or older than vitals, still has its other metrics.
        return float(of_run(record).get(source.vital, math.nan))
    if source.darshan:
        return float(darshan_log.darshan_metrics(_kept_file(record, file))[source.darshan])
    if file:
        return extract(source, [_kept_file(record, file).decode(errors="replace")])
    return extract(source, [record["stdout"], record["stderr"]])


def _kept_file(record: Record, name: str) -> bytes:
    kept = record.get("files", {}).get(name)
    if kept is None:
        raise ValueError(f"the run did not write {name}, or it was not kept when the run was made")
    return kept.encode() if isinstance(kept, str) else base64.b64decode(kept["base64"])
