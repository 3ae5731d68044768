"""An experiment's configurations with their statistics, as a `summary` gives them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from varimap.analyses.configurations import Configurations
from varimap.analyses.result import Result
from varimap.analyses.selection import selected
from varimap.analyses.wording import listed, spoken
from varimap.figures.views import Surface, varying
from varimap.report.explore import columns
from varimap.report.explore.pack import Json, NoRoom, Pack
from varimap.report.explore.runs import SingleRuns
from varimap.study.statistic import SPREADS, statistic_name, statistic_unit
from varimap.tables.runs import Runs

_MOST_METRICS = 24
_FOR_STATISTICS = 0.6
"""Their share of the room. The single runs have the rest."""
_MAIN = ["mean", "median", "cv", "std", "long_run"]
_COUNTS = {"runs": ("finished runs", ""), "tries": ("tries", "")}
_COUNTS |= {"failed_share": ("failed", "%"), "timed_out_share": ("timed out", "%")}
_MEANINGS = {
    "mean": "The mean is the average of the finished runs.",
    "median": "Half of the finished runs lie below the median.",
    "std": "The standard deviation is how far a run typically lies from the mean.",
    "cv": "The coefficient of variation is how far a run typically lies from the mean, "
    "as a share of the mean.",
    "long_run": "The long run is what many runs give in all, the slow and failed ones included.",
    "min": "The minimum is the lowest of the finished runs.",
    "max": "The maximum is the highest of the finished runs.",
}


class Source:
    """What `summary` lacks, or all if there is none, is worked out by that method's own code."""

    def __init__(self, name: str, folder: Path, summary: Result | None) -> None:
        self._name, self._folder, self._summary = name, folder, summary
        self._settings = summary.settings if summary else {}
        self._table = Runs.load(folder / "runs.parquet")
        self._tries, self._notes = selected(
            self._table,
            campaign=self._settings.get("campaign", "latest"),
            where=self._settings.get("where"),
            with_bad=True,
        )
        self._numbers: dict[str, pd.DataFrame] = {}
        if summary:
            self._numbers = {
                str(k): v for k, v in summary.table("summary").groupby("metric", sort=False)
            }

    @cached_property
    def _configurations(self) -> Configurations:
        return Configurations(self._tries)

    def packed(self, pack: Pack) -> Json | None:
        """None if no run gave a value."""
        frame, schema = self._tries.frame, self._tries.schema
        good = frame["status"] == "ok"
        # In a large table, a metric that nobody asked for would crowd out the runs of the others.
        unasked = [name for name in schema.metrics if name not in self._numbers]
        if self._numbers and unasked and schema.is_large:
            self._notes.append(f"The summary leaves out {listed([spoken(n) for n in unasked])}.")
            unasked = []
        names = [
            name
            for name in [*self._numbers, *unasked]
            if np.isfinite(frame[name][good].to_numpy(float, na_value=np.nan)).any()
        ]
        if not names:
            return None
        points = self._configurations.points
        factors = [columns.factor(pack, n, points[n], about) for n, about in schema.factors.items()]
        with pack.share(_FOR_STATISTICS):
            metrics = self._metrics(pack, names)
        singles = SingleRuns(self._table, self._tries, self._configurations, list(metrics))
        means = self._of(names[0])["mean"].to_numpy()
        if where := self._settings.get("where"):
            self._notes.append(f"Only the runs where {where} are analysed.")
        if (campaign := self._settings.get("campaign", "all")) not in ("all", "latest"):
            self._notes.append(f"Only the campaign '{campaign}' is analysed.")
        return {
            "name": self._name,
            "experiment": self._folder.name,
            "synthetic": schema.synthetic,
            "size": len(points),
            "factors": factors,
            "weightiest": varying(Surface(points, schema.factors, means, "")),
            "metrics": list(metrics.values()),
            "runs": singles.packed(pack, self._folder / "failed"),
            "notes": self._notes,
        }

    def _metrics(self, pack: Pack, names: list[str]) -> dict[str, Json]:
        """Where room is short, the main statistics of every metric go before any percentile."""
        metrics: dict[str, Json] = {}
        for name in names[:_MOST_METRICS]:
            try:
                with pack.share(1):
                    metrics[name] = self._metric(pack, name)
            except NoRoom:
                if not metrics:
                    raise
                break
        lacking = [spoken(name) for name in names if name not in metrics]
        whole = []
        with suppress(NoRoom):
            for name, metric in metrics.items():
                with pack.share(1):
                    quantiles = [
                        n for n in self._of(name).columns if re.fullmatch(r"q[\d.e-]*\d", n)
                    ]
                    further = self._statistics(pack, name, [*quantiles, "min", "max"])
                    metric["statistics"] += list(further)
                whole.append(name)
        if short := [spoken(name) for name in metrics if name not in whole]:
            lacking.append(f"the percentiles of {listed(short)}")
        if lacking:
            self._notes.append(f"The page has no room for {listed(lacking)}.")
        return metrics

    def _metric(self, pack: Pack, name: str) -> Json:
        numbers, about = self._of(name), self._tries.schema.metrics[name]
        return {
            "key": name,
            "name": spoken(name),
            "better": about.better,
            "statistics": list(self._statistics(pack, name, _MAIN)),
            "counts": [
                columns.numbers(pack, numbers, shown, count, unit=unit)
                for count, (shown, unit) in _COUNTS.items()
            ],
        }

    def _statistics(self, pack: Pack, metric: str, names: list[str]) -> Iterator[Json]:
        numbers, unit = self._of(metric), self._tries.schema.metrics[metric].unit
        for name in names:
            if name != "mean" and not numbers[name].count():
                continue
            bounds = [end for end in (f"{name}_lower", f"{name}_upper") if end in numbers]
            shown = "long run" if name == "long_run" else statistic_name(name)
            yield columns.numbers(
                pack, numbers, shown, name, *bounds, unit=statistic_unit(name, unit)
            ) | {
                "meaning": _MEANINGS.get(name)
                or f"{float(name[1:]) * 100:.10g}% of the finished runs lie below the {shown}.",
                "spread": name in SPREADS,
            }

    def _of(self, metric: str) -> pd.DataFrame:
        """The metric's rows of `summary.csv`, which are in the order of the configurations."""
        if metric not in self._numbers:
            from varimap.analyses.summary.analysis import Summary
            from varimap.analyses.summary.metric import summarise

            quantiles = self._settings.get("quantiles", Summary.model_fields["quantiles"].default)
            self._numbers[metric] = summarise(self._tries, [metric], quantiles)[0].numbers
        if len(self._numbers[metric]) != len(self._configurations):
            raise ValueError("its summary is of other runs")
        return self._numbers[metric]


def summaries_of(experiment: str, results: Mapping[str, Result]) -> dict[str, Result | None]:
    """By the name under which the page offers each."""
    own = {
        name: result
        for name, result in results.items()
        if (result.method, result.status, result.experiments) == ("summary", "ok", [experiment])
    }
    if len(own) > 1:
        return {f"{experiment} ({name})": result for name, result in own.items()}
    return {experiment: next(iter(own.values()), None)}
