"""Where an analysis gets its noise: an experiment's traces, synthetic profiles, or both."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import group_numbers
from varimap.analyses.result import Result
from varimap.counting import counted
from varimap.errors import InputError, unknown
from varimap.figures.labels import setting_text
from varimap.formats.recording import DETOURS
from varimap.models.noise.profiles import PROFILES, Periodic, Poisson, space_shared_stretch
from varimap.models.noise.trace import Trace, joined
from varimap.study.fields import Duration, Section, as_list
from varimap.study.units import show
from varimap.tables.runs import TableSchema

_MOST_CAUTIONS = 5


@dataclass(frozen=True)
class Noise:
    """One configuration's traces, or one profile."""

    label: str
    parts: list[Trace]
    """A trace for each run and CPU."""
    synthetic: bool = False
    stretch: float = 1.0
    """How many times as long all work takes when space sharing gives some of the cores away."""
    tasks: pd.DataFrame | None = None
    """`task`, `detours`, `total` and `longest`, where the traces name tasks."""
    cautions: list[str] = field(default_factory=list)

    @property
    def trace(self) -> Trace:
        return joined(self.parts)


class Profile(Section):
    """Synthetic noise. The short form is the kind."""

    kind: str = "periodic"
    """`gaussian`, `checkpoint`, `analytics`, `predata`, `bonds`, `volta`, `chester`, `redsky` or
    `muzia`; or `periodic`, which needs `duration` and `period`."""
    duration: Annotated[Duration, Field(gt=0)] | None = None
    """How much of the core each burst takes."""
    period: Annotated[Duration, Field(gt=0)] | None = None
    """The time from one burst's start to the next."""
    duration_sd: Duration | None = None
    """The standard deviation of the duration."""
    period_sd: Duration | None = None
    """The standard deviation of the period."""
    space_shared: Annotated[int, Field(ge=2, strict=True)] | None = None
    """Give the interfering work one core in this many, instead of a share of each core's time."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        return {"kind": short}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind not in (kinds := [*PROFILES, "periodic"]):
            raise InputError(unknown("profile", self.kind, kinds))
        if self.kind == "periodic" and not (self.duration and self.period):
            raise InputError("a periodic profile needs `duration` and `period`")
        if isinstance(PROFILES.get(self.kind), Poisson) and {*self._changes} - {
            "duration",
            "period",
        }:
            raise InputError(f"'{self.kind}' has exponential times, so it takes no deviations")
        share = self.model.duration / self.model.period
        if share > 0.9:
            raise InputError("`duration` must be at most 90% of `period`", key="duration")
        if self.space_shared and share * (self.space_shared - 1) > 1:
            cause = f"one core cannot do {share:.1%} of the work of {self.space_shared - 1} others"
            raise InputError(cause, key="space_shared")
        return self

    @property
    def _changes(self) -> dict[str, Any]:
        return self.model_dump(exclude={"kind", "space_shared"}, exclude_none=True)

    @property
    def model(self) -> Periodic | Poisson:
        return dataclasses.replace(PROFILES.get(self.kind, Periodic(0, 0)), **self._changes)

    @property
    def label(self) -> str:
        said = [f"{name} {show(value, 's')}" for name, value in self._changes.items()]
        said += [f"on 1 core in {self.space_shared}"] if self.space_shared else []
        return ", ".join([self.kind, *said])

    def noise(self, seed: int) -> Noise:
        trace, stretch = self.model.trace(np.random.default_rng(seed)), 1.0
        if self.space_shared:
            trace = Trace(np.empty(0), np.empty(0), trace.span)
            stretch = space_shared_stretch(self.space_shared)
        return Noise(self.label, [trace], synthetic=True, stretch=stretch)


class NoiseAnalysis(Analysis):
    """The base of analyses that read noise."""

    profile: Annotated[
        list[Profile],
        BeforeValidator(as_list, json_schema_input_type=str | Profile | list[str | Profile]),
    ] = Field(default_factory=list)
    """Synthetic noise, or a list of such. With it, `experiment` is read only if it is given."""

    def experiments(self) -> dict[str, str]:
        return {} if self.profile and not self.experiment else super().experiments()

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        if not self.experiment:
            if self.where:
                raise InputError("a profile has no rows to choose from", key="where")
            return
        super().check(schemas)
        if DETOURS not in schemas[self.experiment].traces:
            raise InputError(
                f"'{self.experiment}' has no noise trace; measure one with `benchmark: detour`, "
                "import one with `data`, or give a `profile`",
                key="experiment",
            )

    def noises(self, inputs: Inputs) -> list[Noise]:
        found = list(_measured(inputs, self.experiment)) if self.experiment else []
        found += {each.label: each.noise(inputs.seed) for each in self.profile}.values()
        return found


def labelled(sentences: list[str], noise: Noise, among: list[Noise]) -> list[str]:
    """Sentences about one noise, which start with its label if there are several."""
    return [f"{noise.label}: {each}" if len(among) > 1 else each for each in sentences]


def new_result(noises: list[Noise]) -> Result:
    """A result that warns of what was mended or assumed in the traces, and has nothing else yet."""
    cautions = [each for noise in noises for each in labelled(noise.cautions, noise, noises)]
    # None lets the runs decide, as a measured noise may be paired with a simulated application.
    synthetic = True if any(noise.synthetic for noise in noises) else None
    result = Result(synthetic=synthetic, warnings=cautions[:_MOST_CAUTIONS])
    if (more := len(cautions) - _MOST_CAUTIONS) > 0:
        result.warn(f"The traces have {more:,} more cautions of this kind.")
    return result


def traces_by_configuration(
    inputs: Inputs, kind: str, role: str = "experiment"
) -> Iterator[tuple[str, list[pd.DataFrame]]]:
    """Each configuration's label, and the traces of its good runs."""
    runs, name = inputs.runs(role), inputs.analysis.experiments()[role]
    stored, factors = inputs.tables[name].traces, runs.schema.factors
    if kind == DETOURS and runs.schema.measured:
        # A parallel job runs on many nodes at once, so the nodes' traces are pooled.
        factors = {name: factor for name, factor in factors.items() if name != "node"}
    rows = runs.frame[[(kind, run) in stored for run in runs.frame["run"]]]
    if rows.empty:
        raise NotEnoughData(f"No run of '{name}' gave a trace of {kind}.")
    for _, group in rows.groupby(group_numbers(rows, list(factors))):
        setting = {n: group[n].iloc[0] for n in factors if rows[n].nunique(dropna=False) > 1}
        frames = [stored[kind, run] for run in group["run"].unique()]
        label = (
            str(setting["file"]) if list(setting) == ["file"] else setting_text(setting, factors)
        )
        if "node" in runs.schema.factors and "node" not in factors:
            label = f"{label or name}, over {counted(group['node'].nunique(), 'node')}"
        yield label or name, frames


def _measured(inputs: Inputs, experiment: str) -> Iterator[Noise]:
    for label, frames in traces_by_configuration(inputs, DETOURS):
        said = (sentence for frame in frames for sentence in frame.attrs.get("cautions", ()))
        yield Noise(
            label,
            [trace for frame in frames for trace in _of_each_cpu(frame)],
            synthetic=inputs.tables[experiment].schema.synthetic,
            tasks=_tasks(frames),
            cautions=list(dict.fromkeys(said)),
        )


def _of_each_cpu(frame: pd.DataFrame) -> Iterator[Trace]:
    starts, durations = frame["start"].to_numpy(), frame["duration"].to_numpy()
    for cpu in frame.attrs.get("cpus") or [None]:
        rows = slice(None) if cpu is None else frame["cpu"].to_numpy() == cpu
        yield Trace(starts[rows], durations[rows], frame.attrs["span"])


def _tasks(frames: list[pd.DataFrame]) -> pd.DataFrame | None:
    named = [frame[["task", "duration"]] for frame in frames if "task" in frame]
    if not named:
        return None
    by_task = pd.concat(named).groupby("task")["duration"]
    tasks = by_task.agg(detours="size", total="sum", longest="max").reset_index()
    return tasks.sort_values("total", ascending=False, kind="stable", ignore_index=True)
