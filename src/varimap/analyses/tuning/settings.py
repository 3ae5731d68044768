"""The keys of a `tuning` analysis."""

from importlib.util import find_spec
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from varimap.analyses.base import Analysis
from varimap.errors import InputError, unknown
from varimap.models.collective.two_phase import TERMS
from varimap.study.experiment import Text
from varimap.study.factors import Single
from varimap.study.fields import OR_PERCENT, Count, Names, Section, as_list
from varimap.study.statistic import SPREADS, Statistic
from varimap.tables.runs import TableSchema

LEARNER_NAMES = ("auto", "linear", "neural_network", "svm", "forest", "nearest", "cubist")
BLACK_BOX, HYBRID = "black_box", "hybrid"
_OneOrMore = BeforeValidator(as_list, json_schema_input_type=float | str | list[float | str])
_Experiments = Annotated[Names, Field(min_length=1)]


class Hybrid(Section):
    """The model of two-phase collective I/O: its microbenchmarks, and what describes a write."""

    allreduce: _Experiments
    """The experiments with allreduce's `latency` by `message_size`."""
    alltoall: _Experiments
    """Those with alltoall's."""
    alltoallv: _Experiments
    """Those with alltoallv's, by `senders` and `receivers` too."""
    storage: _Experiments
    """Those with the times of rounds to a shared file, by `writers` and `size`."""
    nodes: Text = "nodes"
    """An expression for the count of nodes, in the microbenchmarks too."""
    ranks: Text = "ranks"
    """An expression for the count of ranks, in the microbenchmarks too."""
    size: Text = "size"
    """An expression for the bytes that each rank writes."""
    aggregators: Text = "cb_nodes"
    """An expression for the count of aggregators."""
    buffer_size: Text = "cb_buffer_size"
    """An expression for the size of an aggregator's buffer."""

    def experiments_for(self, term: str) -> list[str]:
        return list(self.storage if term.endswith("_round") else getattr(self, term))


class Evaluation(Section):
    """Tunes from a few measured settings, and judges the choice by all that were measured."""

    training: Annotated[
        list[Annotated[int, Field(ge=0, strict=True)]], Field(min_length=1), _OneOrMore
    ] = [3, 2, 1]
    """How many settings of each problem to learn from. With 0, only other problems are seen."""
    repeats: Count = 10
    """How many random draws to make."""
    noise: Annotated[list[Annotated[float, Field(gt=0), OR_PERCENT]], _OneOrMore] = []
    """Relative standard deviations of noise to inject into the first `training` size."""
    against: str | None = None
    """Another experiment with the same factors, to judge by; by default the tuned one."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        return {} if short is True else short


class TuningSettings(Analysis):
    tune: Annotated[Names, Field(min_length=1)]
    """The factors to set. The others describe the problem."""
    metric: str | None = None
    """What to improve. By default the experiment's main metric."""
    statistic: Statistic = "mean"
    """`mean`, `median`, `std`, `cv`, `iqr`, `min`, `max`, or a quantile such as `p90`."""
    goal: Literal["min", "max"] | None = None
    """By default the metric's own direction, or `min` for a spread."""
    default: dict[str, Single] = {}
    """The settings to compare with: for each tuned factor a value, or an expression of the
    problem's factors. One that is left out takes its first level."""
    learners: Annotated[Names, Field(min_length=1)] = ["auto"]
    """Those that compete by cross-validation: `auto` (AutoMap), `linear`, `neural_network`, `svm`,
    `forest`, `nearest` and `cubist`, or `all` that are installed."""
    hybrid: Hybrid | None = None
    """Recommend by the model of two-phase collective I/O, and keep the black box to compare."""
    evaluate: Evaluation | None = None
    """Measure how well tuning works on these data. `true` takes every default."""

    report_section = "action"

    @field_validator("tune", "learners")
    @classmethod
    def _each_once(cls, names: list[str]) -> list[str]:
        return list(dict.fromkeys(names))

    @field_validator("learners")
    @classmethod
    def _known(cls, names: list[str]) -> list[str]:
        for name in names:
            if name not in (known := (*LEARNER_NAMES, "all")):
                raise InputError(unknown("learner", name, known))
        return names

    @field_validator("evaluate", mode="before")
    @classmethod
    def _switched_off(cls, written: Any) -> Any:
        return None if written is False else written

    def hybrid_terms(self) -> list[str]:
        """The operations whose times the hybrid model learns. None, if there is no such model."""
        return list(TERMS) if self.hybrid else []

    def competitors(self) -> list[str]:
        installed = [name for name in LEARNER_NAMES if name != "cubist" or find_spec(name)]
        if "cubist" in self.learners and "cubist" not in installed:
            raise InputError("cubist needs an extra: pip install 'varimap[cubist]'", key="learners")
        return installed if "all" in self.learners else self.learners

    def sign(self, schema: TableSchema) -> int:
        """1 where more is better, and -1 where less is."""
        if self.goal or self.statistic in SPREADS:
            return 1 if self.goal == "max" else -1
        metric = schema.metric(self.metric)
        if (better := schema.metrics[metric].better) is None:
            raise InputError(f"'{metric}' has no direction, so give `min` or `max`", key="goal")
        return 1 if better == "higher" else -1
