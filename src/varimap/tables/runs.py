"""The runs table: its columns, what they mean, and its Parquet file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from varimap import memory
from varimap.errors import InputError, unknown
from varimap.study.expressions import Expression
from varimap.study.fields import Metric
from varimap.tables.beside import StoredBeside
from varimap.tables.moments import with_moments
from varimap.tables.traces import StoredTraces, Traces

# Every runs table has these, after its factors and metrics. An import leaves empty what it lacks.
_MANY_ROWS = 500_000
APART = "~"
"""Sets off what shares a name but must not be pooled: `default~1`, `local~2`."""
ACTUAL = "actual_"
"""Starts the name of a column that holds a setting as it took effect."""
FIXED_COLUMNS: Mapping[str, str] = {
    "run": "str",
    "system": "str",
    "campaign": "str",
    "block": "Int64",
    "replicate": "Int64",
    "status": "str",
    "reason": "str",
    "started": "datetime64[us, UTC]",
    "seconds": "float64",
    "host": "str",
}
# Only where a slot's earlier tries were made again: how many ended in each way, and their time.
EARLIER_TRIES = {"failed": "failed_tries", "timeout": "timed_out_tries"}
LOST_SECONDS = "lost_seconds"


class Factor(BaseModel):
    """How a factor's column is to be read."""

    unit: str = ""
    categorical: bool = False


class TableSchema(BaseModel):
    """What an experiment's table holds. For measured runs it is known before any is made."""

    factors: dict[str, Factor]
    metrics: dict[str, Metric]
    """In base units, the main one first. Holds `seconds` wherever that was measured."""
    result_keys: list[str] = []
    """The factors that tell one run's results apart, which nobody chooses among."""
    configurations: int = 0
    runs: int = 0
    """The most runs that one configuration has, or is planned to have."""
    systems: int = 1
    campaigns: int = 1
    """The most that one system has. This, `systems` and `days` only choose default analyses."""
    days: int = 0
    """On how many dates an imported table has runs. For measured runs, 0 or `DAYS_OF_A_HISTORY`."""
    synthetic: bool = False
    measured: bool = False
    """Whether this study makes the runs, rather than importing them."""
    traces: list[str] = []
    """The kinds of trace that its runs give."""
    vitals: bool = False
    """Whether its runs have vitals."""
    series: list[str] = []
    signals: list[str] = []
    """The columns that say what else went on during each run."""
    steering: dict[str, Any] = {}
    """Where `repeat` or `design` is adaptive: its `settings` as written, the main `metric`, the
    `keys` among a run's results, and the factors `pooled` to steer."""
    notes: list[str] = []
    """Plain facts for the report, such as the data's source."""
    warnings: list[str] = []
    """Reasons to distrust the numbers, and what was skipped."""

    @classmethod
    def load(cls, path: Path) -> "TableSchema":
        """Of a saved table, without reading its rows."""
        return cls.model_validate_json(pq.read_schema(path).metadata[b"varimap"])

    def metric(self, name: str | None) -> str:
        """The metric called `name`, or the main one."""
        if name is None:
            return next(iter(self.metrics))
        if name not in self.metrics:
            raise InputError(unknown("metric", name, self.metrics), key="metric")
        return name

    @property
    def is_large(self) -> bool:
        return self.configurations * self.runs > _MANY_ROWS

    @property
    def units(self) -> dict[str, str]:
        columns: dict[str, Factor | Metric] = {**self.factors, **self.metrics}
        return {name: column.unit for name, column in columns.items()}


@dataclass(frozen=True)
class Runs:
    """A row per result, in the order of measurement where that is known.

    A run with several results has several rows with one `run` id. Columns that are neither
    factors, metrics nor fixed (`iteration`, a tool's version) are kept but never modelled.
    """

    frame: pd.DataFrame
    schema: TableSchema
    traces: Traces = field(default_factory=dict)
    beside: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Any of `vitals`, `node_vitals` and `series`, which join by `run`; and `hardware`."""

    def save(self, path: Path) -> None:
        if not isinstance(self.traces, StoredTraces):
            StoredTraces(path).replace(self.traces.items())
        frame = self.frame.copy(deep=False)
        frame.attrs = {"units": self.schema.units}
        table = pa.Table.from_pandas(frame, preserve_index=False)
        metadata = table.schema.metadata | {b"varimap": self.schema.model_dump_json().encode()}
        pq.write_table(table.replace_schema_metadata(metadata), path)

    def as_frame(self) -> pd.DataFrame:
        """For a user. It carries what its columns mean, also through a selection of rows."""
        frame = self.frame.copy(deep=False)
        frame.attrs = {"units": self.schema.units, "varimap": self.schema.model_dump_json()}
        if isinstance(self.beside, StoredBeside):
            frame.attrs["folder"] = str(self.beside.folder)
        return frame

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> "Runs | None":
        """What `as_frame` gave, if it still has all its columns."""
        if "varimap" not in frame.attrs:
            return None
        schema, plain = (
            TableSchema.model_validate_json(frame.attrs["varimap"]),
            frame.reset_index(drop=True),
        )
        plain.attrs = {}
        whole = {*schema.factors, *schema.metrics, *FIXED_COLUMNS} <= set(frame.columns)
        beside = StoredBeside(Path(frame.attrs["folder"])) if "folder" in frame.attrs else {}
        return cls(plain, schema, beside=beside) if whole else None

    @staticmethod
    def is_saved(path: Path) -> bool:
        """Whether `save` wrote this file."""
        try:
            return b"varimap" in (pq.read_schema(path).metadata or {})
        except (OSError, pa.ArrowException):
            return False

    @classmethod
    def load(cls, path: Path) -> "Runs":
        table = pq.read_table(path)
        schema = TableSchema.model_validate_json(table.schema.metadata[b"varimap"])
        frame = table.to_pandas()
        del table
        if len(frame) > _MANY_ROWS:
            memory.release()
        return cls(frame, schema, StoredTraces(path), StoredBeside(path.resolve().parent))


def with_fixed_columns(frame: pd.DataFrame, schema: TableSchema) -> pd.DataFrame:
    """`frame` in the table's column order and types, with absent fixed columns left empty."""
    leading = [name for name in (*schema.factors, *schema.metrics) if name not in FIXED_COLUMNS]
    others = [name for name in frame if name not in leading and name not in FIXED_COLUMNS]
    empty = {
        name: pd.Series(index=frame.index, dtype=dtype)
        for name, dtype in FIXED_COLUMNS.items()
        if name not in frame
    }
    ordered = frame.assign(**empty).reindex(columns=[*leading, *FIXED_COLUMNS, *others])
    return ordered.astype(dict(FIXED_COLUMNS)).reset_index(drop=True)


def evaluated(expression: Expression, frame: pd.DataFrame) -> "pd.Series[Any]":
    """The expression's value in each row, computed once for each distinct combination."""
    if not expression.names:
        return pd.Series([expression({})] * len(frame), index=frame.index)
    groups = frame.groupby(expression.names, dropna=False, sort=False, observed=True).ngroup()
    distinct = with_moments(frame.loc[~groups.duplicated(), expression.names]).to_dict("records")
    answers = pd.Series([expression({str(k): v for k, v in row.items()}) for row in distinct])
    return pd.Series(answers.to_numpy()[groups.to_numpy()], index=frame.index)


def in_campaign_order(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows by their start, but a campaign's earlier editions before all its other runs."""
    by_start = frame.sort_values("started", kind="stable", na_position="first")
    labels = list(by_start["campaign"].dropna().unique())
    if not any(APART in str(label) for label in labels):
        return by_start
    parts = {label: label.partition(APART) for label in labels}
    names = list(dict.fromkeys(name for name, _, _ in parts.values()))
    places = {
        label: names.index(name) + 1 / (1 + int(age) if age.isdecimal() else 1)
        for label, (name, _, age) in parts.items()
    }
    return by_start.sort_values(
        "campaign", key=lambda c: c.astype(object).map(places), kind="stable"
    )
