"""MOANA's section 4: configurations of sizes that no model was trained on."""

import math
from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from varimap.analyses.base import NotEnoughData
from varimap.analyses.variability_map.analysis import VariabilityMap
from varimap.analyses.variability_map.model import NAMES
from varimap.figures.axes import level_axis, value_axis
from varimap.figures.labels import level_text, levels_of, shown
from varimap.figures.style import COLOURS, GREY
from varimap.papers.page import Page
from varimap.tables.runs import TableSchema

_SIZES = ["file_size", "record_size"]
_LSP, _MARS = "authors' linear Shepard", "authors' MARS"
_UNLIKE = (
    "The authors trained each of 117 maps on its own 810 configurations, which are not all "
    "public. Ours is trained on the grid's sizes at the same frequency and thread count."
)


def _tested(page: Page) -> pd.DataFrame:
    tables = page.result("unseen").tables
    if "test" not in tables:
        raise NotEnoughData("The map has no `test` configurations.")
    return tables["test"]


def _schema(page: Page) -> TableSchema:
    schema = page.result("unseen").schema
    assert schema
    return schema


class _Predictions:
    """The authors' two sets of predictions and ours, a row each, with their relative errors."""

    def __init__(self, page: Page) -> None:
        schema, authors = _schema(page), page.runs("authors").frame
        analysis = VariabilityMap.model_validate(page.result("unseen").settings)
        self.ours = f"our {NAMES[analysis.model]}"
        self.unit = schema.metrics[schema.metric(None)].unit
        parts = {
            _LSP: authors.assign(prediction=authors["shepard"]),
            _MARS: authors.assign(prediction=authors["mars"]),
            self.ours: _tested(page),
        }
        columns = ["mode", *_SIZES, "measured", "prediction"]
        table = pd.concat(part[columns].assign(by=by) for by, part in parts.items())
        self.table = table.assign(error=(table["prediction"] / table["measured"] - 1).abs())

    def errors(self, by: str) -> pd.DataFrame:
        """A row for each level of a factor, and a column for each set."""
        return self.table.pivot_table("error", by, "by")

    def panels(self, groups: dict[str, pd.DataFrame], columns: int, size: float) -> Figure:
        rows = math.ceil(len(groups) / columns)
        figure = Figure(figsize=(size * columns, size * rows), layout="constrained")
        for index, (title, table) in enumerate(groups.items(), start=1):
            plot = figure.add_subplot(rows, columns, index, title=title)
            self._scatter(plot, table, named=len(groups) == 1)
        if len(groups) > 1:
            handles = plot.get_legend_handles_labels()[0]
            labels = [_LSP, _MARS, self.ours]
            figure.legend(handles, labels, loc="outside lower center", ncols=3, markerscale=1.5)
        return figure

    def _scatter(self, plot: Axes, table: pd.DataFrame, *, named: bool) -> None:
        for by, marker, colour in zip((_LSP, _MARS, self.ours), "o+.", (4, 2, 0), strict=True):
            part = table[table["by"] == by]
            error = shown(part["error"].mean(), "%")
            style: dict[str, Any] = {"color": COLOURS[colour], "mew": 0.7}
            style["fillstyle"] = "none" if marker == "o" else "full"
            label = f"{by}: {error}" if named else error
            plot.plot(part["measured"], part["prediction"], marker, label=label, **style)
        both = table[["measured", "prediction"]].to_numpy()
        limits = np.array([min(both.min(), 0), 1.05 * both.max()])
        plot.plot(limits, limits, color=GREY, lw=0.8, zorder=0)
        for axis, name in ((plot.xaxis, "measured"), (plot.yaxis, "predicted")):
            label = f"{name} standard deviation" if named else name
            value_axis(axis, label, self.unit, both, log=False, ticks=4)
        plot.set(xlim=limits, ylim=limits)
        plot.legend(frameon=True, handlelength=1, handletextpad=0.3, labelspacing=0.2, fontsize=8)


_SCATTER = "The standard deviation of throughput, with each model's average relative error."


def sizes(page: Page) -> None:
    sets = {"training": page.result("unseen").tables["map"][_SIZES], "test": _tested(page)[_SIZES]}
    caption = "The pairs of sizes that are trained on, and those that are predicted."
    page.figure(partial(_draw_sizes, sets, _schema(page)), caption)


def _draw_sizes(sets: dict[str, pd.DataFrame], schema: TableSchema) -> Figure:
    figure = Figure(figsize=(5.6, 3.8), layout="constrained")
    plot = figure.subplots()
    for (label, pairs), marker in zip(sets.items(), "oD", strict=True):
        plot.plot(*pairs.drop_duplicates().to_numpy().T, marker, ms=7, label=label)
    for axis, name in zip((plot.xaxis, plot.yaxis), _SIZES, strict=True):
        levels = levels_of(pd.concat(sets.values())[name])
        level_axis(axis, name, schema.factors[name], levels)
    figure.legend(loc="outside right center")
    return figure


def configurations(page: Page) -> None:
    tested = _tested(page)
    table = tested.groupby(_SIZES).size().reset_index(name="configurations")
    caption = "The configurations that are predicted: each scheduler and mode at these sizes."
    page.table(table, caption, dict.fromkeys(_SIZES, "B"))
    page.compare("unseen configurations", 585, len(tested))


def overall(page: Page) -> None:
    found = _Predictions(page)
    page.figure(partial(found.panels, {"": found.table}, 1, 5.2), f"{_SCATTER} {_UNLIKE}")
    errors = found.table.groupby("by")["error"].mean()
    note = "Ours is recomputed from the authors' file of predictions."
    page.compare("error of linear Shepard", 0.4007, errors[_LSP], "%", note)
    page.compare("error of MARS", 0.2975, errors[_MARS], "%", note)
    note = f"The paper's MARS against {found.ours}, which pools the schedulers and modes."
    page.compare("error of the best model", 0.2975, errors[found.ours], "%", note)
    page.say(
        f"{found.ours} predicts the standard deviation at {len(_tested(page)):,} unseen "
        f"configurations with an average error of {errors[found.ours]:.1%}; the paper's best "
        "model has 29.75%."
    )


def by_mode(page: Page) -> None:
    found = _Predictions(page)
    groups = {str(mode): table for mode, table in found.table.groupby("mode")}
    page.figure(partial(found.panels, groups, min(len(groups), 4), 2.8), _SCATTER)
    errors = found.errors("mode")
    worse = errors.index[(errors[_LSP] > 0.4007) & (errors[_MARS] > 0.2975)]
    page.compare(
        "modes in which both models do worse than overall",
        "Fread, Fwrite, Initial write",
        ", ".join(worse) or "none",
        note="From the authors' file of predictions.",
    )


def by_sizes(page: Page) -> None:
    found = _Predictions(page)
    groups = {_pair_text(pair): table for pair, table in found.table.groupby(_SIZES)}
    page.figure(partial(found.panels, groups, min(len(groups), 3), 3.3), _SCATTER)
    errors = found.errors("file_size")
    for size, published in ((512 * 2**10, 0.294), (768 * 2**10, 0.3023)):
        if size in errors.index:
            quantity = f"error of the best model on {level_text(size, 'B')} files"
            note = f"MARS ({errors[_MARS][size]:.2%} in the authors' file) against {found.ours}."
            page.compare(quantity, published, errors[found.ours][size], "%", note)


def _pair_text(pair: tuple[Hashable, ...]) -> str:
    return f"{level_text(pair[0], 'B')} files, {level_text(pair[1], 'B')} records"
