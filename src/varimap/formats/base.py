"""What a tool's saved output holds, and the base of every format that reads one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, ClassVar, Literal

from varimap.errors import InputError
from varimap.formats.recording import Recording
from varimap.study.fields import Metric
from varimap.study.units import Value, canonical, to_base

Row = dict[str, Value]


class Remark(str):
    """A sentence for `skipped` that casts no doubt on the results, so a measured run is good."""


@dataclass
class ToolRun:
    """One launch of a tool. Numbers are in its format's units. What is unknown is left out."""

    settings: Row = field(default_factory=dict)
    """What the header says was set. It holds for every result."""
    results: list[Row] = field(default_factory=list)
    """A row each: its keys, its metrics, and plain columns such as `iteration`."""
    details: Row = field(default_factory=dict)
    """Facts to keep that are never factors, such as the command line."""
    started: datetime | None = None
    """Without a time zone where the tool prints none."""
    host: str | None = None
    version: str | None = None
    complete: bool = True
    """False if the run was cut short or reported an error. Its rows are whole all the same."""
    recordings: dict[str, Recording] = field(default_factory=dict)
    """Its traces, by kind."""
    written: dict[str, str] = field(default_factory=dict)
    """Numeric settings as the user typed them, where 3.10 may not mean 3.1."""
    fixed: Literal["work", "duration"] | None = None
    """What its rates are of, for a tool that can do either."""
    failure: str | None = None
    """Why the tool itself rejects the run. Its rows then count as failed."""

    def fail(self, reason: str, skipped: list[str]) -> None:
        """Count the run as failed, even if it has no result, and say so."""
        self.failure, self.results = reason, self.results or [{}]
        skipped.append(f"{reason}, so the run counts as failed")

    def rows(self) -> list[Row]:
        """The results, each with the run's settings, details and `version`."""
        version: Row = {"version": self.version} if self.version else {}
        failed: Row = {"status": "failed", "reason": self.failure} if self.failure else {}
        return [self.settings | self.details | version | each | failed for each in self.results]


@dataclass
class ToolOutput:
    """Everything in one file."""

    format: str
    runs: list[ToolRun]
    """In the file's order. Each has at least one result."""
    metrics: dict[str, Metric]
    """Those that some result has, the main one first, with base unit and direction."""
    keys: list[str] = field(default_factory=list)
    """The columns that tell one run's results apart. They are always factors."""
    factors: list[str] = field(default_factory=list)
    """The settings that make good factors by default, where they vary between runs."""
    units: dict[str, str] = field(default_factory=dict)
    """The base unit of each key or setting that has one."""
    skipped: list[str] = field(default_factory=list)
    """A sentence for each part that was left out, or that should not be trusted."""
    synthetic: bool = False


class Format:
    """One tool's output, in all the styles that it prints.

    A text format defines `recognises` and `runs`. One whose columns depend on the file overrides
    `read`. A binary format defines `recognises_bytes` and `read_bytes`.
    """

    name: ClassVar[str]
    """What messages call it. Left out, it is the class's name in lower case."""
    metrics: ClassVar[Mapping[str, Metric | Mapping[str, Any]]] = {}
    """What the results measure, the main one first, each with its `unit` and `better`."""
    keys: ClassVar[Sequence[str]] = ()
    """The columns that tell one run's results apart. They become factors."""
    factors: ClassVar[Sequence[str] | None] = None
    """The settings that make good factors; None for all of them."""
    units: ClassVar[Mapping[str, str]] = {}
    """The unit of each key or setting that has one."""
    tests: ClassVar[Sequence[str]] = ()
    """The settings that tell apart the runs of one launch. For a `command`, they are like keys."""
    file: ClassVar[str | None] = None
    """The file to which the tool writes its result unasked. It may hold a `*`."""

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = cls.__name__.lower()

    @classmethod
    def declared_metrics(cls) -> dict[str, Metric]:
        return {name: Metric.model_validate(metric) for name, metric in cls.metrics.items()}

    def recognises(self, text: str) -> bool:
        """Whether the tool's output is in `text`, perhaps among other lines."""
        return False

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        """The runs in `text`. Add a sentence to `skipped` for each part that is left out."""
        if type(self).read_bytes is Format.read_bytes:
            raise InputError(f"'{type(self).__name__}' has no `runs` method")
        raise InputError(f"{self.name} output is binary, and this is text")

    def read(self, text: str) -> ToolOutput:
        """Everything complete in `text`. Raises `InputError` if that is nothing."""
        skipped: list[str] = []
        return self.output(self.runs(text, skipped), skipped)

    def recognises_bytes(self, content: bytes) -> bool:
        """Whether `content`, of which the first 64 bytes will do, is this binary format."""
        return False

    def read_bytes(self, content: bytes) -> ToolOutput:
        """As `read`, from a file's bytes."""
        return self.read(content.decode("utf-8-sig", errors="replace"))

    def output(self, runs: list[ToolRun], skipped: list[str]) -> ToolOutput:
        """`runs` in base units, described by those of the class's columns that they have."""
        runs = [run for run in runs if run.results]
        if not runs:
            why = f": {skipped[0]}" if skipped else ""
            raise InputError(f"no complete {self.name} result was found{why}")
        columns = {name for run in runs for result in run.results for name in result}
        settings = dict.fromkeys(name for run in runs for name in run.settings)
        declared = self.declared_metrics()
        metrics = {name: metric for name, metric in declared.items() if name in columns}
        # Where every run failed before it measured anything, the table still has its metric.
        if not metrics and all(run.failure for run in runs):
            metrics = dict(list(declared.items())[:1])
        metrics = with_fixed(metrics, {run.fixed for run in runs if not run.failure})
        units = {name: unit for name, unit in self.units.items() if name in {*columns, *settings}}
        written = units | {name: metric.unit for name, metric in metrics.items()}
        sizes = {name: size for name, unit in written.items() if (size := to_base(unit)[1]) != 1}
        return ToolOutput(
            format=self.name,
            runs=[_scaled(run, sizes) for run in runs] if sizes else runs,
            metrics={name: metric.in_base_units() for name, metric in metrics.items()},
            keys=[name for name in self.keys if name in columns],
            factors=[name for name in settings if self.factors is None or name in self.factors],
            units={name: to_base(unit)[0] for name, unit in units.items()},
            skipped=skipped,
        )


def with_fixed(metrics: dict[str, Metric], said: set[Any]) -> dict[str, Metric]:
    """The rates are of fixed work, or of a fixed duration, if that is what every run `said`."""
    if said not in ({"work"}, {"duration"}):
        return metrics
    return metrics | {
        name: metric.model_copy(update={"fixed": min(said)})
        for name, metric in metrics.items()
        if metric.unit.endswith("/s") and not metric.fixed
    }


def _scaled(run: ToolRun, sizes: Mapping[str, float]) -> ToolRun:
    def scaled(row: Row) -> Row:
        return row | {
            name: canonical(float(row[name]) * sizes[name]) for name in row.keys() & sizes
        }

    return replace(run, settings=scaled(run.settings), results=list(map(scaled, run.results)))
