"""The slices through a map that its figures show, and the predictions on them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from varimap.analyses.configurations import group_numbers
from varimap.analyses.variability_map.model import MapModel
from varimap.figures.labels import is_geometric, levels_of
from varimap.figures.prediction import Slice
from varimap.figures.views import Surface, View, is_continuous, spread_out, varying
from varimap.models.maps.scales import Floats


def along_one_factor(model: MapModel, name: str, unit: str) -> Slice | None:
    """Predictions along the factor that matters most, at a few levels of the next two."""
    x, rest = _by_importance(model)
    shown = {key: _some_levels(model, key, n) for key, n in zip(rest, (4, 3), strict=False)}
    grid, answers = _predicted(model, {x: _sweep(model, x, 40), **shown})
    # A line that is all extrapolation is often a setting that cannot exist, so leave it out.
    useful = _share_inside(grid, answers, list(shown)) > 0
    useful |= not useful.any()
    measured = Surface(model.points, model.factors, model.values, name, unit)
    return _slice(measured, [x, *shown], grid[useful], answers[useful])


def over_two_factors(model: MapModel, name: str, unit: str) -> Slice | None:
    """Predictions over the two numeric factors that matter most, at a few levels of a third."""
    x, rest = _by_importance(model)
    if not (others := [key for key in rest if key in model.numeric]):
        return None
    y = max(others, key=lambda key: model.points[key].nunique() > 2)
    shown = {key: _some_levels(model, key, 3) for key in [n for n in rest if n != y][:1]}
    grid, answers = _predicted(model, {x: _sweep(model, x, 25), y: _sweep(model, y, 25), **shown})
    useful = _share_inside(grid, answers, list(shown)) > 0.1
    measured = Surface(model.points, model.factors, model.values, name, unit)
    return _slice(measured, [x, y, *shown], grid[useful], answers[useful])


def _slice(
    measured: Surface, axes: list[str], grid: pd.DataFrame, answers: pd.DataFrame
) -> Slice | None:
    """`axes` has the factor that runs across, then those of the lines or rows, and the panels."""
    known = answers["prediction"].notna()
    if not known.any():
        return None
    grid, answers = grid[known].reset_index(drop=True), answers[known]
    values, lower, upper = (answers[key].to_numpy() for key in ("prediction", "lower", "upper"))
    predicted = Surface(grid, measured.factors, values, measured.name, measured.unit, lower, upper)
    y, panel = [*axes, None, None][1:3]
    held = {key: grid[key].iloc[0] for key in grid.columns if key not in axes}
    view = View(axes[0], y, panel, held)
    return Slice(predicted, answers["extrapolated"].to_numpy(), measured, view)


def _by_importance(model: MapModel) -> tuple[str, list[str]]:
    """The factor that runs across, and the others with the most important first."""
    order = varying(Surface(model.points, model.factors, model.values, ""))
    numeric = [name for name in order if name in model.numeric]
    x = max(numeric[:2], key=lambda name: model.points[name].nunique())
    return x, [name for name in order if name != x]


def _predicted(
    model: MapModel, axes: Mapping[str, Sequence[Any]]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    grid = pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(index=False)
    held = [factor for factor in (*model.numeric, *model.categorical) if factor not in axes]
    for name, level in _typical(model, held).items():
        grid[name] = level
    return grid, model.predict(grid, strict=False)


def _share_inside(grid: pd.DataFrame, answers: pd.DataFrame, by: list[str]) -> Floats:
    """For each row, the share of its line or panel that is no extrapolation."""
    inside = ~answers["extrapolated"]
    return np.asarray(inside.groupby(group_numbers(grid, by)).transform("mean"), dtype=np.float64)


def _sweep(model: MapModel, name: str, steps: int) -> list[float]:
    levels = np.unique(model.points[name].to_numpy(dtype=float))
    if name in model.jagged and len(levels) <= 4 * steps:  # even steps would miss its cliffs
        return list(levels)
    spaced = np.geomspace if is_geometric(levels) else np.linspace
    return list(spaced(levels[0], levels[-1], steps))


def _some_levels(model: MapModel, name: str, most: int) -> list[Any]:
    column = model.points[name]
    levels = levels_of(column)
    if is_continuous(column, model.factors[name]):
        # The very ends of a scattered factor are nearly all extrapolation.
        return [float(f"{level:.3g}") for level in column.quantile([0.2, 0.5, 0.8])]
    return spread_out(levels, most)


def _typical(model: MapModel, names: list[str]) -> dict[str, Any]:
    """For each factor, the level that was measured most often. Of several, the middle one."""
    points = model.points
    setting: dict[str, Any] = {}
    for name in names:
        column = model.points[name]
        if is_continuous(column, model.factors[name]):
            setting[name] = float(f"{column.median():.3g}")
        elif levels := levels_of(points[name].mode()):
            setting[name] = levels[len(levels) // 2]
            points = points[points[name] == setting[name]]
        else:
            setting[name] = None
    return setting
