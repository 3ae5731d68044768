"""MOANA's Figures 1 to 5: slices through the measured grid."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from varimap.analyses.base import NotEnoughData
from varimap.analyses.wording import listed
from varimap.figures.axes import level_axis, value_axis
from varimap.figures.grids import colour_bar, colour_scale
from varimap.figures.labels import level_text, levels_of, setting_text
from varimap.figures.style import COLOURS, DIVERGING, MARKERS
from varimap.papers.page import Page

_KIB, _GHZ = 2**10, 10**9
# The paper's three modes, by their names in the public files and in our benchmarks.
_MODES = {"fread": "fread", "fwrite": "fwrite"}
_MODES |= {"initialwrite": "initial write", "write": "initial write"}
_SCHEDULERS = {"host_scheduler": "cfq", "vm_scheduler": "noop"}
_LINES = [1.5 * _GHZ, 2 * _GHZ, 2.5 * _GHZ, 3 * _GHZ]
_SPREAD = "standard deviation"

_THREADS = {"file_size": 1024 * _KIB, "record_size": 32 * _KIB}
_FILE_SIZE = {"record_size": 32 * _KIB, "threads": 256}
_RECORD_SIZE = {"file_size": 1024 * _KIB, "threads": 256}


class _Grid:
    """The runs in the paper's three modes, under its schedulers."""

    def __init__(self, page: Page) -> None:
        runs = page.runs("grid")
        frame, self.factors = runs.frame, runs.schema.factors
        wanted = ["frequency", "threads", "file_size", "record_size", "mode"]
        if missing := [name for name in wanted if name not in self.factors]:
            raise NotEnoughData(f"The runs have no factor {listed(missing)}.")
        if others := [name for name in self.factors if name not in (*wanted, *_SCHEDULERS)]:
            raise NotEnoughData(f"The paper has no place for the factor {listed(others)}.")
        self.unit = runs.schema.metrics[runs.schema.metric("throughput")].unit
        self.caveat = ""
        for name, level in _SCHEDULERS.items():
            if name in self.factors:
                levels = {str(each).lower(): each for each in levels_of(frame[name])}
                chosen = levels.get(level, next(iter(levels.values())))
                frame = frame[frame[name] == chosen]
                self.caveat += f" The {name.replace('_', ' ').replace('vm', 'VM')} is {chosen}."
        self.frame = frame.assign(mode=frame["mode"].str.lower().map(_MODES))
        self.modes = levels_of(self.frame["mode"])
        if not self.modes:
            raise NotEnoughData("The runs have none of the modes fread, fwrite and initial write.")

    def at(self, mode: str, held: Mapping[str, float]) -> pd.DataFrame:
        rows = self.frame[self.frame["mode"] == mode]
        for name, level in held.items():
            rows = rows[rows[name] == level]
        if rows.empty:
            raise NotEnoughData(f"There are no {mode} runs at {self.text(held)}.")
        return rows

    def cells(self, mode: str, x: str, held: Mapping[str, float], statistic: str) -> pd.DataFrame:
        """A row for each frequency, and a column for each level of `x`."""
        return self.at(mode, held).groupby(["frequency", x])["throughput"].agg(statistic).unstack()

    def paint(self, plot: Axes, cells: pd.DataFrame, colours: ScalarMappable) -> None:
        plot.patch.set(hatch="////", edgecolor="#C8C8C8")
        edges = (np.arange(n + 1) - 0.5 for n in cells.shape[::-1])
        style: dict[str, Any] = {"norm": colours.norm, "cmap": colours.cmap}
        plot.pcolormesh(*edges, cells.to_numpy(), **style)
        for axis, levels in ((plot.xaxis, cells.columns), (plot.yaxis, cells.index)):
            name = str(levels.name)
            level_axis(axis, name, self.factors[name], list(levels), evenly=True)

    def text(self, held: Mapping[str, float]) -> str:
        return setting_text(held, self.factors)

    def absent(self) -> str:
        others = [mode for mode in dict.fromkeys(_MODES.values()) if mode not in self.modes]
        return f" The paper also shows {listed(others)}, which these runs lack." if others else ""


def by_threads(page: Page) -> None:
    _effect(page, "threads", _THREADS)


def by_file_size(page: Page) -> None:
    _effect(page, "file_size", _FILE_SIZE)


def by_record_size(page: Page) -> None:
    _effect(page, "record_size", _RECORD_SIZE)


def _effect(page: Page, x: str, held: Mapping[str, float]) -> None:
    grid = _Grid(page)
    cells = [[grid.cells(mode, x, held, each) for each in ("mean", "std")] for mode in grid.modes]
    caption = f"Throughput and its {_SPREAD} over {x} and frequency, at {grid.text(held)}."
    page.figure(partial(_draw_effect, grid, x, cells), caption + grid.caveat + grid.absent())


def _draw_effect(grid: _Grid, x: str, cells: list[list[pd.DataFrame]]) -> Figure:
    figure = Figure(figsize=(9.6, 3.5 * len(grid.modes)), layout="constrained")
    figure.set_layout_engine("constrained", wspace=0.05)
    rows = figure.subplots(len(grid.modes), 2, squeeze=False)
    for (lines, heat), mode, (means, spreads) in zip(rows, grid.modes, cells, strict=True):
        shown = means.loc[[level for level in means.index if level in _LINES] or means.index[:4]]
        places = level_axis(lines.xaxis, x, grid.factors[x], list(means.columns))
        for (level, row), marker in zip(shown.iterrows(), MARKERS, strict=False):
            label = level_text(level, grid.factors["frequency"].unit)
            lines.plot(places, row, marker=marker, lw=1.2, label=label)
        value_axis(lines.yaxis, "mean throughput", grid.unit, shown)
        lines.legend(title="frequency")
        colours = colour_scale(spreads.to_numpy())
        grid.paint(heat, spreads, colours)
        colour_bar(figure, [heat], colours, _SPREAD, grid.unit, spreads.to_numpy())
        for plot in (lines, heat):
            plot.set_title(mode)
    return figure


def changes(page: Page) -> None:
    grid = _Grid(page)
    mode = "fwrite" if "fwrite" in grid.modes else grid.modes[0]
    if mode != "fwrite":
        page.stands_in(f"The paper shows fwrite, for which {mode} stands in.")
    moves = [
        ("file_size", _FILE_SIZE, "threads", 64),
        ("record_size", _RECORD_SIZE, "threads", 64),
        ("threads", _THREADS, "file_size", 64 * _KIB),
    ]
    panels = {}
    for x, held, moved, level in moves:
        before, after = (grid.cells(mode, x, at, "std") for at in (held, {**held, moved: level}))
        start, end = (level_text(each, grid.factors[moved].unit) for each in (held[moved], level))
        fixed = grid.text({name: value for name, value in held.items() if name != moved})
        panels[f"{moved}: {start} → {end}\n{fixed}"] = after - before
    caption = f"How the {_SPREAD} of {mode} throughput changes: red is a rise and blue a fall."
    page.figure(partial(_draw_changes, grid, panels), caption + grid.caveat)


def _draw_changes(grid: _Grid, panels: dict[str, pd.DataFrame]) -> Figure:
    figure = Figure(figsize=(12.6, 3.8), layout="constrained")
    figure.set_layout_engine("constrained", wspace=0.06)
    for plot, (title, cells) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        change = cells.to_numpy()
        reach = float(np.nanmax(np.abs(change)))
        colours = ScalarMappable(Normalize(-reach, reach), DIVERGING)
        grid.paint(plot, cells, colours)
        colour_bar(figure, [plot], colours, f"change in {_SPREAD}", grid.unit, change)
        plot.set_title(title)
    return figure


def per_thread(page: Page) -> None:
    grid = _Grid(page)
    sides: list[dict[str, float]] = [
        {"frequency": 1.2 * _GHZ, "file_size": 64 * _KIB},
        {"frequency": 3 * _GHZ, "file_size": 1024 * _KIB},
    ]
    panels = {
        f"{mode}, {grid.text(side)}": grid.at(mode, {**side, "record_size": 32 * _KIB})
        for mode in grid.modes
        for side in sides
    }
    caption = "The runs' throughput per thread, with 32 KiB records. Boxes span the quartiles."
    page.figure(partial(_draw_per_thread, grid, panels), caption + grid.caveat + grid.absent())


def _draw_per_thread(grid: _Grid, panels: dict[str, pd.DataFrame]) -> Figure:
    figure = Figure(figsize=(9.6, 3.2 * len(grid.modes)), layout="constrained")
    plots = figure.subplots(len(grid.modes), 2, squeeze=False).flat
    for plot, (title, runs) in zip(plots, panels.items(), strict=True):
        each, levels = runs["throughput"] / runs["threads"], levels_of(runs["threads"])
        style: dict[str, Any] = {"medianprops": {"color": COLOURS[1]}, "sym": "."}
        boxes = [each[runs["threads"] == level] for level in levels]
        plot.boxplot(boxes, positions=range(len(levels)), **style)
        level_axis(plot.xaxis, "threads", grid.factors["threads"], levels, evenly=True)
        value_axis(plot.yaxis, "throughput per thread", grid.unit, each, log=False)
        plot.set_title(title)
    return figure
