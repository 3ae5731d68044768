"""What a noise trace holds: how much, how long, how regular, and whose."""

from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from varimap.analyses.base import Inputs
from varimap.analyses.noise.sources import Noise, NoiseAnalysis, new_result
from varimap.analyses.result import Result
from varimap.analyses.wording import listed, percent
from varimap.counting import counted
from varimap.formats.recording import DETOURS
from varimap.models.noise.periods import periodic_parts
from varimap.study.units import show
from varimap.tables.runs import TableSchema

_DURATIONS = ["mean_duration", "sd_duration", "median_duration", "p99_duration", "max_duration"]
_GAPS = ["mean_interarrival", "sd_interarrival"]
_TIMES = ["observed", *_DURATIONS, *_GAPS, "period", "duration", "total", "longest"]
_UNITS = dict.fromkeys(_TIMES, "s") | {"overhead": "%", "share": "%"}
_MOST_SAID, _NEGLIGIBLE = 4, 0.01


class NoiseDescription(NoiseAnalysis):
    """The overhead and statistics of noise, its periodic parts, and the tasks to blame."""

    reads_traces: ClassVar[bool] = True

    report_section = "speed"

    @classmethod
    def defaults(cls, schema: TableSchema) -> dict[str, dict[str, Any]]:
        return {"noise": {}} if DETOURS in schema.traces else {}

    def run(self, inputs: Inputs) -> Result:
        # Matplotlib loads only now, not when a study is checked.
        from varimap.analyses.noise.trace_figures import add_figures

        noises = self.noises(inputs)
        table = pd.DataFrame(map(_statistics, noises))
        periods, tasks = _periodic_parts(noises), _task_shares(noises)

        result = new_result(noises)
        for _, row in table.nlargest(_MOST_SAID, "overhead").iterrows():
            sentences = [_overhead(row), _periods(periods[periods["noise"] == row["noise"]])]
            sentences += [] if tasks is None else [_blame(tasks[tasks["noise"] == row["noise"]])]
            result.say(" ".join(filter(None, sentences)))
        caption = "The detours, and the times from one's start to the next."
        result.add_table("noise", table, caption, _UNITS)
        caption = "Periodic parts, and their share of the noise."
        result.add_table("periods", periods, caption if len(periods) else "", _UNITS)
        if tasks is not None:
            caption = "The tasks that took the core, the worst first."
            result.add_table("tasks", tasks, caption if len(tasks) else "", _UNITS)
        add_figures(result, noises, tasks)
        return result


def _statistics(noise: Noise) -> dict[str, object]:
    trace = noise.trace
    lengths = pd.Series(trace.durations)
    gaps = pd.Series(np.concatenate([np.diff(part.starts) for part in noise.parts]))
    spread = lengths.mean(), lengths.std(), lengths.median(), lengths.quantile(0.99), lengths.max()
    return {
        "noise": noise.label,
        "overhead": trace.overhead,
        "detours": len(trace),
        "observed": trace.span,
        **dict(zip(_DURATIONS, spread, strict=True)),
        # The mean of `gaps` would be too low: a run's start and end tend to cut off long gaps.
        "mean_interarrival": trace.span / len(trace) if len(trace) else np.nan,
        "sd_interarrival": gaps.std(),
    }


def _periodic_parts(noises: list[Noise]) -> pd.DataFrame:
    rows = [
        {"noise": noise.label, **asdict(part)}
        for noise in noises
        for part in periodic_parts(noise.trace)
        if part.share >= _NEGLIGIBLE
    ]
    return pd.DataFrame(rows, columns=["noise", "period", "duration", "count", "share"])


def _task_shares(noises: list[Noise]) -> pd.DataFrame | None:
    """Each task's share of its noise, or None if no trace names tasks."""
    tables = [
        noise.tasks.assign(noise=noise.label, share=lambda own: own["total"] / own["total"].sum())
        for noise in noises
        if noise.tasks is not None
    ]
    columns = ["noise", "task", "share", "total", "detours", "longest"]
    return pd.concat(tables, ignore_index=True)[columns] if tables else None


def _overhead(row: "pd.Series[Any]") -> str:
    watched = f"{show(row['observed'], 's')} of core time"
    if not row["detours"]:
        return f"{row['noise']}: there is no detour in {watched}."
    return (
        f"{row['noise']}: noise takes {percent(row['overhead'])} of {watched}, in "
        f"{counted(row['detours'], 'detour')} of {show(row['mean_duration'], 's')} on average, one "
        f"every {show(row['mean_interarrival'], 's')}. The longest is "
        f"{show(row['max_duration'], 's')}."
    )


def _periods(periods: pd.DataFrame) -> str:
    parts = [
        f"{show(part.duration, 's')} every {show(part.period, 's')} ({percent(part.share)})"
        for part in periods.head(3).to_records()
    ]
    return f"Periodic, with its share of the noise: {listed(parts)}." if parts else ""


def _blame(tasks: pd.DataFrame) -> str:
    worst = tasks.head(3)
    names = [f"{n} ({percent(s)})" for n, s in zip(worst["task"], worst["share"], strict=True)]
    return f"Most to blame: {listed(names)}." if names else ""
