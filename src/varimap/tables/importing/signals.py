"""A site's signals: columns of an import, or a table of monitoring joined to runs by time."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from varimap.errors import InputError, under, unknown
from varimap.study.imports import SignalTable
from varimap.tables.importing.combining import as_labels
from varimap.tables.importing.fixed import as_moments
from varimap.tables.importing.parts import Part, Request, plain, some
from varimap.tables.importing.reading import read_sources
from varimap.tables.importing.roles import not_a_number
from varimap.tables.runs import FIXED_COLUMNS, Runs, TableSchema

_HOST_WORDS = ("host", "hostname", "node", "nodename")
_TIME_WORDS = ("time", "timestamp", "date", "datetime", "started")
Floats = NDArray[np.float64]


def named_signals(table: Part, names: list[str], schema: TableSchema) -> list[str]:
    """The columns of these names, which must be neither settings nor results."""
    found = []
    for name in names:
        if (column := table.find(name)) is None:
            raise InputError(unknown("column", name, table.frame.columns))
        if column in {*schema.factors, *schema.metrics, *FIXED_COLUMNS}:
            role = "factor" if column in schema.factors else "metric"
            raise InputError(f"'{name}' is a {role} or one of every run's columns already")
        if table.frame[column].isna().all():
            raise InputError(f"the column '{name}' is empty")
        found.append(column)
    return list(dict.fromkeys(found))


class Monitoring:
    """Reading it checks it."""

    def __init__(self, signals: SignalTable, folder: Path) -> None:
        assert signals.data
        with under("data"):
            table = read_sources(signals.data, folder, Request())
        frame, self.warnings = table.frame, table.warnings
        with under("time"):
            time = _time_column(table, signals.time)
        host = next((str(n) for n in frame if plain(str(n)) in _HOST_WORDS), None)
        if signals.host and (host := table.find(signals.host)) is None:
            raise InputError(unknown("column", signals.host, frame.columns), key="host")
        numbers = [str(n) for n in frame.select_dtypes("number") if n not in (time, host)]
        with under("columns"):
            given = named_signals(table, signals.columns, TableSchema(factors={}, metrics={}))
            if text := [name for name in given if name not in numbers]:
                example = not_a_number(frame[text[0]])
                raise InputError(f"the column '{text[0]}' holds text, such as '{example:.40}'")
        unused = [n for n in frame if n not in {*numbers, time, host, "file", *FIXED_COLUMNS}]
        if unused and not given:
            self.warnings.append(f"Not used as signals, since they hold text: {some(unused)}.")
        self.names = given or [name for name in numbers if name not in FIXED_COLUMNS]
        if not self.names:
            raise InputError(f"it has no column of numbers, only {some(frame, 20)}", key="data")
        moments = as_moments(frame[time])
        assert moments is not None
        samples = frame[self.names].astype("float64").set_axis(_unix(moments))
        known = moments.notna().to_numpy()
        hosts = _short_names(frame[host]).to_numpy()[known] if host else np.full(known.sum(), "")
        self.by_host = {str(h): own.sort_index() for h, own in samples[known].groupby(hosts)}

    def check_names(self, taken: set[str]) -> None:
        if clashing := [name for name in self.names if name in taken]:
            raise InputError(f"the runs have a column '{clashing[0]}' too", key="columns")

    def joined(self, runs: Runs, nodes: pd.DataFrame | None = None) -> Runs:
        """With each signal's mean over each run. `nodes` has the `run` and `node` of ranks."""
        frame = runs.frame
        self.check_names({str(name) for name in frame})
        if len(frame) and frame["started"].isna().all():
            raise InputError("the runs have no `started` to join it by", key="data")
        places = pd.DataFrame({"row": frame.index, "run": frame["run"], "node": frame["host"]})
        if "node" in frame:
            places["node"] = places["node"].fillna(as_labels(frame["node"]))
        if nodes is not None:
            ranked = places[["row", "run"]].merge(nodes[["run", "node"]])
            places = pd.concat([places[~places["run"].isin(nodes["run"])], ranked])
        if list(self.by_host) == [""]:
            places = places.drop_duplicates("row").assign(node="")
        elif len(frame) and places["node"].isna().all():
            raise InputError("the runs have no `host` to join it by", key="host")
        starts, lengths = _unix(frame["started"]), frame["seconds"].fillna(0).to_numpy(dtype=float)
        parts = [pd.DataFrame(columns=self.names, dtype="float64")]
        for host, own in places.groupby(_short_names(places["node"]).to_numpy()):
            if (samples := self.by_host.get(str(host))) is not None:
                rows = own["row"].to_numpy()
                span = starts[rows], starts[rows] + lengths[rows]
                means = {name: _means(samples[name].dropna(), *span) for name in self.names}
                parts.append(pd.DataFrame(means, index=rows))
        values = pd.concat(parts).groupby(level=0).mean().reindex(frame.index)
        warnings = [*runs.schema.warnings, *self.warnings]
        if lacking := int(values.isna().all(axis=1).sum()):
            warnings.append(
                f"The signals have no sample at the time and host of {lacking:,} of "
                f"{len(frame):,} runs. Times without a zone are read as UTC."
            )
        schema = runs.schema.model_copy(update={"signals": self.names, "warnings": warnings})
        return replace(runs, frame=frame.join(values), schema=schema)


def _time_column(table: Part, named: str | None) -> str:
    frame = table.frame
    if named:
        if (column := table.find(named)) is None:
            raise InputError(unknown("column", named, frame.columns))
        if as_moments(frame[column]) is None:
            raise InputError(f"'{frame[column].iloc[0]}' is not a known date")
        return column
    dated = [str(name) for name in frame if frame[name].dtype.kind == "M"]
    likely = (str(name) for name in frame if plain(str(name)) in _TIME_WORDS)
    dated = dated or [name for name in likely if as_moments(frame[name]) is not None]
    if len(dated) != 1:
        raise InputError(f"name the column that says when; the table has {some(frame, 20)}")
    return dated[0]


def _unix(moments: "pd.Series[pd.Timestamp]") -> Floats:
    since = pd.to_datetime(moments, utc=True) - pd.Timestamp(0, tz="UTC")
    return np.asarray(since.dt.total_seconds(), dtype=np.float64)


def _short_names(hosts: "pd.Series[str]") -> "pd.Series[str]":
    """Without the domain, which one source gives and another does not. An address stays whole."""
    labels = as_labels(hosts).fillna("").str.strip().str.lower()
    return labels.str.replace(re.compile(r"\.(?=[a-z]).*"), "", regex=True)


def _means(samples: "pd.Series[float]", starts: Floats, ends: Floats) -> Floats:
    """Of the samples within each run. With none, the nearest, unless monitoring had a gap there."""
    samples = samples[np.isfinite(samples)]
    times, values = samples.index.to_numpy(dtype=float), samples.to_numpy()
    if not len(times):
        return np.full(len(starts), np.nan)
    first, last = np.searchsorted(times, starts), np.searchsorted(times, ends, side="right")
    sums = np.r_[0, np.cumsum(values)]
    before, later = np.maximum(first - 1, 0), np.minimum(last, len(times) - 1)
    gaps = np.abs([starts - times[before], times[later] - ends])
    pace = np.median(np.diff(distinct)) if len(distinct := np.unique(times)) > 1 else 0
    nearest = values[np.where(gaps[0] <= gaps[1], before, later)]
    nearest = np.where(gaps.min(axis=0) <= pace, nearest, np.nan)
    return np.where(last > first, (sums[last] - sums[first]) / np.maximum(last - first, 1), nearest)
