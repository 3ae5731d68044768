"""What a noise trace holds: how much, how long, how regular, and whose."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from varimap.analyses.base import Inputs
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.noise import trace_figures
from varimap.analyses.noise.sources import Noise, NoiseAnalysis
from varimap.analyses.wording import listed, percent
from varimap.benchmarks.recording import DETOURS
from varimap.counting import counted
from varimap.models.noise.periods import periodic_parts
from varimap.study.units import show
from varimap.tables.runs import Layout

_DURATIONS = ["mean_duration", "sd_duration", "median_duration", "p99_duration", "max_duration"]
_GAPS = ["mean_interarrival", "sd_interarrival"]
_MOST_SAID, _NEGLIGIBLE = 4, 0.01


class NoiseDescription(NoiseAnalysis):
    """The overhead and statistics of noise, its periodic parts, and the tasks to blame."""

    @classmethod
    def defaults(cls, layout: Layout) -> dict[str, dict[str, Any]]:
        return {"noise": {}} if DETOURS in layout.traces else {}

    def fit(self, inputs: Inputs, folder: Folder) -> None:
        noises = self.noises(inputs, folder)
        folder.write("noise", pd.DataFrame(map(_statistics, noises)))
        periods = [
            {"noise": noise.label, **asdict(part)}
            for noise in noises
            for part in periodic_parts(noise.trace)
            if part.share >= _NEGLIGIBLE
        ]
        columns = ["noise", "period", "duration", "count", "share"]
        folder.write("periods", pd.DataFrame(periods, columns=columns))
        if tasks := [_tasks(n.label, n.tasks) for n in noises if n.tasks is not None]:
            folder.write("tasks", pd.concat(tasks, ignore_index=True))
        noisiest = sorted(noises, key=lambda noise: -noise.trace.overhead)
        trace_figures.keep_points(folder, [noise for noise in noisiest if len(noise.trace)])

    def plot(self, folder: Folder, findings: Findings) -> None:
        self.state_sources(folder, findings)
        table, periods = folder.read("noise"), folder.read("periods")
        tasks = folder.read("tasks") if folder.has("tasks") else None
        for _, row in table.nlargest(_MOST_SAID, "overhead").iterrows():
            sentences = [_overhead(row), _periods(periods[periods["noise"] == row["noise"]])]
            sentences += [] if tasks is None else [_blame(tasks[tasks["noise"] == row["noise"]])]
            findings.say(" ".join(filter(None, sentences)))
        trace_figures.draw(folder, findings, int((table["detours"] > 0).sum()))
        times = ["observed", *_DURATIONS, *_GAPS, "period", "duration", "total", "longest"]
        units = dict.fromkeys(times, "s") | {"overhead": "%", "share": "%"}
        findings.table("noise", "The detours, and the times from one's start to the next.", units)
        if len(periods):
            findings.table("periods", "Periodic parts, and their share of the noise.", units)
        if tasks is not None and len(tasks):
            findings.table("tasks", "The tasks that took the core, the worst first.", units)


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
        # From the count, since the gaps that a run's ends cut off are the long ones.
        "mean_interarrival": trace.span / len(trace) if len(trace) else np.nan,
        "sd_interarrival": gaps.std(),
    }


def _tasks(label: str, tasks: pd.DataFrame) -> pd.DataFrame:
    table = tasks.assign(noise=label, share=tasks["total"] / tasks["total"].sum())
    return table[["noise", "task", "share", "total", "detours", "longest"]]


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
