"""An experiment that varimap measures."""

import re
import shutil
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from varimap.errors import InputError
from varimap.study.budget import Budget
from varimap.study.factors import FactorSpec, Single
from varimap.study.fields import Duration, Names, Section
from varimap.study.imports import SignalTable
from varimap.study.metrics import MetricSource
from varimap.study.remedy import Remedy
from varimap.study.repeat import Repeat
from varimap.study.series import SeriesSource


def _text(written: object) -> object:
    if isinstance(written, dict):
        raise InputError("expected text; put quotes round text that starts with {")
    # To YAML the commands `true` and `false` are booleans, and `derived: {n: 4}` holds a number.
    return str(written).lower() if isinstance(written, bool | int | float) else written


Text = Annotated[
    str, Field(min_length=1), BeforeValidator(_text, json_schema_input_type=str | float | bool)
]


class DesignChoice(Section):
    """Which configurations to measure. A bare name is short for `kind`."""

    model_config = ConfigDict(extra="allow")  # the design itself checks its other keys

    kind: str = "factorial"

    @classmethod
    def long_form(cls, short: Any) -> Any:
        if isinstance(short, list):
            return {"kind": "list", "configurations": short}
        return {"kind": short}


class Container(Section):
    """An Apptainer image. A bare path is short for `image`."""

    image: str
    """A SIF file."""
    args: str = ""
    """More arguments for `apptainer exec`, such as `--bind /scratch`."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        return {"image": short}


class OutputFormat(Section):
    """The format of a command's results. A bare name is short for `name`."""

    name: str
    """A built-in or installed format, such as `stream`, or your own as `file.py:Class`."""
    file: str | None = None
    """Read this file, which the run writes, and keep it in the journal. It may hold a `*`.
    `hpcg` finds its own; `''` reads only the output."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        return {"name": short}


class MpiRecording(Section):
    """Record the program's MPI calls, for `interference`. The short form is `true`, or `calls`."""

    calls: int = Field(200_000, ge=0, le=10**8, strict=True)
    """How many calls to keep, over all ranks. Each takes 48 bytes of memory."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        return {} if short is True else {"calls": short}


def _none_if_false(written: object) -> object:
    return None if written is False else written


class MeasuredExperiment(Section):
    """A benchmark or a command, and the settings at which to run it."""

    benchmark: str | None = None
    """A built-in or installed benchmark, or your own as `adapter.py:Class`."""
    command: Text | None = None
    """Any program, run under bash. `{name}` is filled in, quoted for the shell."""
    options: dict[str, Any] = {}
    """Fixed settings: the benchmark's, or values for `{name}`."""
    factors: dict[str, FactorSpec] = {}
    """The settings to vary."""
    derived: dict[str, Text] = {}
    """Expressions of the factors, filled in like a factor but never modelled."""
    where: Text | None = None
    """Measure only the configurations for which this expression holds."""
    design: DesignChoice = Field(default_factory=DesignChoice)
    """Which combinations of the factors to measure; all of them by default."""
    repeat: Repeat = Field(default_factory=Repeat)
    """How often to run each configuration."""
    budget: Budget | None = None
    """Stop measuring after this much wall time or this many node-hours: `2h`, `50 node-hours`."""
    format: OutputFormat | None = None
    """Read the `command`'s results as this tool's, in place of patterns."""
    metrics: dict[str, MetricSource] = {}
    """Numbers to take from each run. `seconds` is always recorded."""
    series: dict[str, SeriesSource] = {}
    """Times that each run prints for its iterations or phases, for the `series` analysis."""
    vitals: bool = True
    """Record what each run used, and what its node did meanwhile."""
    signals: SignalTable | None = None
    """A table of monitoring data, joined to the runs by time and host, for `causes`."""
    remedy: Remedy | None = None
    """A remedy to test, in the runs whose factor `remedied` is true. `causes` writes this key."""
    keep: Text | None = None
    """Drop the results for which this expression does not hold, and count them."""
    files: Names = []
    """Templates, filled in (unquoted) for each run in a fresh folder, where the run then starts."""
    env: dict[str, Single] = {}
    """Environment variables. `{name}` and `$VARIABLE` are filled in."""
    modules: Names = []
    """Environment modules to load. An entry may hold a `{name}`."""
    build: Text | None = None
    """A command run before measuring, once for each combination of the factors that it names."""
    setup: Text | None = None
    """A command run whenever a configuration's turn comes. It is not timed."""
    teardown: Text | None = None
    """A command run when a configuration's turn ends, however it ends."""
    before_run: Text | None = None
    """A command run before every run. It is not timed."""
    after_run: Text | None = None
    """A command run after every run, however it ends."""
    warmup: int = Field(0, ge=0, strict=True)
    """Uncounted runs before a configuration's first in each job, and after each `setup`."""
    timeout: Annotated[Duration, Field(gt=0)] | None = None
    """End a run or a set-up command, with all its processes, after this long."""
    retries: int = Field(0, ge=0, strict=True)
    """How many more tries a run gets at once if it exits with an error or times out."""
    launcher: Text | None = None
    """Your own template for `{launcher}`, in place of the profile's, `srun` or `mpiexec`."""
    launcher_args: Text | None = None
    """More arguments for the launcher, such as `--cpu-bind=cores`."""
    each_node: bool = False
    """Run on every node of the allocation at once. `node` becomes a factor."""
    if_installed: Names = []
    """Measure only where these programs are on the PATH. Elsewhere it is no error, and the
    analyses that need the runs are skipped."""
    container: Container | None = None
    """Run the benchmark in this image. The launcher stays outside."""
    record_mpi: Annotated[
        MpiRecording | None,
        BeforeValidator(_none_if_false, json_schema_input_type=MpiRecording | bool | None),
    ] = None
    """Record the intervals and messages of the unmodified program that `{launcher}` starts."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.benchmark is None) == (self.command is None):
            raise InputError("give exactly one of `benchmark`, `command` and `data`")
        if self.format and self.benchmark:
            raise InputError("a `benchmark` reads its own output", key="format")
        if not self.vitals and (name := next((n for n, m in self.metrics.items() if m.vital), "")):
            raise InputError("`vitals: false` records none", key=f"metrics.{name}.vital")
        if self.signals and not self.signals.data:
            raise InputError("measured runs have no such columns; give `data`", key="signals")
        defined: dict[str, str] = {}
        for section in ("options", "factors", "derived", "metrics"):
            for name in getattr(self, section):
                if name in defined:
                    raise InputError(f"it is in `{defined[name]}` too", key=f"{section}.{name}")
                defined[name] = section
        for section in ("factors", "derived", "env"):
            for name in getattr(self, section):
                if not re.fullmatch(r"[^\W\d]\w*", name):
                    raise InputError(
                        "a name holds only letters, digits and _", key=f"{section}.{name}"
                    )
        return self

    @property
    def not_installed(self) -> str:
        """Why nothing is measured on this machine, if that is so."""
        absent = (name for name in self.if_installed if not shutil.which(name))
        return next((f"not measured here, as {name} is not on the PATH" for name in absent), "")
