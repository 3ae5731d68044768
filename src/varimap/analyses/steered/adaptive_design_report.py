"""The sentences and figures of an adaptive design's report."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.steered.base import metric_of, settings_of
from varimap.analyses.wording import percent, spoken
from varimap.counting import counted
from varimap.design.adaptive import FEWEST_TO_VALIDATE, Adaptive
from varimap.design.registry import find_design
from varimap.figures.axes import level_axis, levels_of, setting_text, shown, shown_apart, value_axis
from varimap.figures.grids import panels
from varimap.figures.style import COLOURS, GREY
from varimap.study.statistic import statistic_name, statistic_unit

_MOST_PANELS = 9
_MOST_LEVELS = 16


class Report:
    def __init__(self, folder: Folder, findings: Findings) -> None:
        self.folder, self.findings, self.layout = folder, findings, folder.layout
        settings = settings_of(self.layout)
        design = find_design(settings.design)
        assert isinstance(design, Adaptive)
        self.design, self.names = design, list(settings.factors)
        metric = metric_of(self.layout, design.metric)
        self.name = f"{statistic_name(design.statistic)} of {spoken(metric)}"
        self.unit = statistic_unit(design.statistic, self.layout.metrics[metric].unit)
        self.rounds = folder.read("rounds")
        self.cost = (
            f"{counted(self.rounds['configurations'].iloc[-1], 'configuration')} in "
            f"{counted(len(self.rounds), 'round')}, and "
            f"{shown(self.rounds['seconds'].iloc[-1], 's')} of runs"
        )

    def write(self) -> None:
        self._search() if self.design.goal else self._map()
        if failed := self.rounds["failed"].iloc[-1]:
            avoided = self.folder.facts("avoided") if self.folder.has("unsure") else 0
            self.findings.warn(
                f"{counted(failed, 'configuration')} gave no {self.name}."
                + (f" The design avoids {avoided:,} more that are like them." if avoided else "")
            )
        units = {"seconds": "s", "error": "%", "best": self.unit}
        self.findings.table("rounds", "The totals at the end of each round.", units)
        if self.folder.has("unsure"):
            first = "the most promising" if self.design.goal else "the least sure"
            caption = f"Settings not measured, {first} first, with the map's 90% interval."
            units = dict.fromkeys(("prediction", "lower", "upper"), self.unit) | {"doubt": "%"}
            self.findings.table("unsure", caption, units)

    def _map(self) -> None:
        error, aim = self.rounds["error"].iloc[-1], self.design.error
        if np.isnan(error):
            self.findings.warn(
                f"The map's error is unknown: it takes {FEWEST_TO_VALIDATE} configurations with "
                f"a {self.name}, not all zero."
            )
            return
        self.findings.say(
            f"After {self.cost}, the map of the {self.name} has a cross-validated average "
            f"relative error of {percent(error)}."
        )
        if aim and error > aim:
            self.findings.warn(f"That is more than the {100 * aim:g}% asked for.")
        caption = (
            f"The cross-validated error of the {self.name} after each round, labelled with the "
            "configurations so far. The design favours settings that are hard to predict, so the "
            "error elsewhere tends to be lower."
        )
        figure = self._progress("error", "cross-validated error", "%")
        self.findings.figure("progress", figure, caption)
        if self.folder.has("unsure") and (doubt := self.folder.read("unsure")["doubt"]).any():
            points = self.folder.read("unsure-points")
            self.findings.say(
                f"It is least sure at {self._setting(points)}, where its 90% interval is "
                f"±{percent(doubt.iloc[0])}; the median is ±{percent(doubt.median())}."
            )
            caption = (
                "Half the width of the map's 90% interval, as a share of the prediction, at the "
                "settings not measured: its median and its greatest at each level of a factor."
            )
            self.findings.figure("unsure", self._doubts(points, doubt), caption)

    def _search(self) -> None:
        chosen, goal = self.folder.read("chosen"), self.design.extreme
        best = chosen["measured"].iloc[0]
        self._passed_over(chosen)
        luck = "Being the best of several, it may owe something to luck"
        if self.folder.has("again"):
            value, low, high = shown_apart(self.folder.facts("again"), self.unit)
            luck += f": run again, expect {value}" + f" ({low} to {high})" * (low != high)
        self.findings.say(
            f"After {self.cost}, the {goal} {self.name} is {shown(best, self.unit)}, at "
            f"{self._setting(chosen)}. {luck}."
        )
        if self.folder.has("unsure"):
            unsure = self.folder.read("unsure")
            rivals = (unsure["upper"] > best if goal == "highest" else unsure["lower"] < best).sum()
            self.findings.say(
                f"By the map's 90% intervals, {rivals:,} of the {counted(len(unsure), 'setting')} "
                "not measured could still beat it."
            )
        caption = f"The {goal} {self.name} after each round, with the configurations so far."
        self.findings.figure("progress", self._progress("best", self.name, self.unit), caption)
        units = {"measured": self.unit, "long_run": self.unit, "failure_risk": "%"}
        self.findings.table("chosen", "The settings measured, best first.", units)

    def _passed_over(self, chosen: pd.DataFrame) -> None:
        looks = chosen["measured"] * (1 if self.design.goal == "max" else -1)
        rival = chosen.iloc[[int(looks.argmax())]]
        risk, least = rival["failure_risk"].item(), chosen["failure_risk"].iloc[0]
        if looks.max() > looks.iloc[0]:
            overall = shown(rival["long_run"].item(), self.unit)
            why = (
                f"about {percent(risk)} of its runs fail or time out"
                if risk > least
                else f"its bad or slow runs bring that to {overall}"
            )
            self.findings.say(
                f"The setting {self._setting(rival)} is passed over: the {self.name} of its "
                f"finished runs is {shown(rival['measured'].item(), self.unit)}, but {why}."
            )
        if least:
            self.findings.say(
                f"Even at the best setting, {percent(least)} of runs fail or time out."
            )

    def _setting(self, table: pd.DataFrame) -> str:
        """Of its first row. The factors come first, though a clash may have renamed them."""
        values = [table.iloc[0, column] for column in range(len(self.names))]
        return setting_text(dict(zip(self.names, values, strict=True)), self.layout.factors)

    def _progress(self, column: str, label: str, unit: str) -> Figure:
        rounds, figure = self.rounds.dropna(subset=column), Figure(figsize=(6.4, 3.8))
        plot = figure.subplots()
        plot.plot(rounds["seconds"], rounds[column], "o-")
        for x, y, count in rounds[["seconds", column, "configurations"]].itertuples(index=False):
            plot.annotate(f"{count:,}", (x, y), xytext=(4, 5), textcoords="offset points")
        if self.design.error:
            plot.axhline(self.design.error, color=GREY, linestyle="--", linewidth=1, label="aim")
            plot.legend()
        value_axis(plot.xaxis, "machine time", "s", rounds["seconds"], log=False)
        value_axis(plot.yaxis, label, unit, rounds[column])
        plot.set_xlim(0, 1.08 * rounds["seconds"].max() or None)
        plot.margins(y=0.12)
        if column == "error" and plot.get_yscale() == "linear":
            plot.set_ylim(0, 1.15 * max(rounds[column].max(), self.design.error or 0) or None)
        return figure

    def _doubts(self, points: pd.DataFrame, doubt: "pd.Series[float]") -> Figure:
        names = [name for name in self.names if points[name].nunique() > 1] or self.names
        figure, plots = panels(min(len(names), _MOST_PANELS), share_x=False)
        peaks = [self._doubt(plot, points[n], doubt) for plot, n in zip(plots, names, strict=False)]
        for plot in plots:
            value_axis(plot.yaxis, "half the 90% interval", "%", peaks, log=False)
            plot.yaxis.label.set_visible(plot.get_subplotspec().is_first_col())  # type: ignore[union-attr]
        plots[0].set_ylim(0, 1.08 * max(peaks))
        figure.legend(*plots[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
        return figure

    def _doubt(self, plot: Axes, column: pd.Series, doubt: "pd.Series[float]") -> float:
        factor, levels = self.layout.factors[str(column.name)], levels_of(column)
        places = level_axis(plot.xaxis, str(column.name), factor, levels)
        x = column.map(dict(zip(levels, places, strict=True)))
        if not factor.categorical and len(levels) > _MOST_LEVELS:
            x = x.groupby(pd.qcut(x, 10, duplicates="drop"), observed=True).transform("median")
        by_level, line = doubt.groupby(x).agg(["max", "median"]), "" if factor.categorical else "-"
        plot.plot(by_level["max"], f"s{line}", color=COLOURS[1], label="greatest")
        plot.plot(by_level["median"], f"o{line}", color=COLOURS[0], label="median")
        plot.margins(x=0.25 if factor.categorical else 0.05)
        return float(by_level["max"].max())
