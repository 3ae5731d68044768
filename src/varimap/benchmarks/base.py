"""The base of every benchmark adapter, built in or a user's own."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from varimap.formats.recording import Recording
from varimap.study.fields import Metric, Section
from varimap.study.units import Value

Result = Mapping[str, Value | None]


class Benchmark(Section):
    """How to run one tool and read its output.

    The fields are the tool's settings. A study gives each as an option or as a factor, and an
    instance is one configuration.
    """

    metrics: ClassVar[Mapping[str, Metric | Mapping[str, Any]]] = {}
    """What `parse` reports, the main one first, each with its `unit` and `better`."""
    keys: ClassVar[Mapping[str, str | None]] = {}
    """What tells one run's results apart, with units (None for text). They become factors."""
    units: ClassVar[Mapping[str, str]] = {}
    """The base unit of each setting that has one."""
    time_limit: ClassVar[str | None] = None
    """The setting that makes a run last a fixed time. Without it, its rates are of fixed work."""
    mpi: ClassVar[bool] = False
    """Whether the launcher starts the command."""
    probe: ClassVar[str | None] = None
    """The C program in `probes/` that the command's first word names."""
    fresh_folder: ClassVar[bool] = False
    """Whether each run starts in an empty folder of its own, which is removed afterwards."""
    synthetic: ClassVar[bool] = False
    """Whether the results are simulated."""
    traces: ClassVar[Sequence[str]] = ()
    """The kinds of trace that `recordings` gives."""

    def command(self) -> Sequence[object] | str:
        """The program and its arguments, or a line for bash."""
        raise NotImplementedError

    def parse(self, output: str) -> Result | Sequence[Result]:
        """The run's result, or one for each combination of `keys`.

        Raise `ValueError` with the reason if the output is incomplete. Any entry that is neither
        a metric nor a key is kept as a record of what took effect; where it has a setting's name,
        it is checked against what was asked.
        """
        raise NotImplementedError

    def recordings(self, output: str) -> Mapping[str, Recording]:
        """The run's traces, by kind. Called only for output that `parse` has accepted."""
        return {}

    def environment(self) -> Mapping[str, str]:
        """Variables that the command needs."""
        return {}

    def hooks(self) -> Mapping[str, str]:
        """Shell commands for `before_run` and `after_run`. They are not timed or launched."""
        return {}

    def warnings(self) -> Sequence[str]:
        """Reasons why this configuration's numbers might mislead."""
        return ()

    def provenance(self) -> Mapping[str, str]:
        """Shell commands, by label, whose output is recorded once in each job."""
        return {}

    @classmethod
    def declared_metrics(cls) -> dict[str, Metric]:
        return {name: Metric.model_validate(metric) for name, metric in cls.metrics.items()}
