"""The best model along the scale, at a few settings of the other factors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from varimap.analyses.model_search.fitting import Fit
from varimap.errors import InputError
from varimap.figures.labels import setting_text
from varimap.models.search.space import Floats

_MOST_CURVES = 4


@dataclass(frozen=True)
class Curve:
    scale: str
    setting: str
    """The other factors that vary, in words."""
    grid: Floats
    """Values of the scale, from the smallest measured to twice the largest."""
    answers: pd.DataFrame
    """`prediction`, `lower`, `upper` and `extrapolated` at each of `grid`."""
    levels: Floats
    """The values of the scale at which this setting was measured."""
    measured: Floats
    ticks: Floats


def curves(fit: Fit, group: int) -> Iterator[Curve]:
    """For settings that were measured at the largest scale, from the highest mean to the lowest."""
    model, scale = fit.model, fit.model.formulas.scale
    if scale is None or scale not in model.features.reads:
        return
    rows = fit.tested.loc[fit.tested["group"] == group, "row"].unique()
    points = fit.points.iloc[rows]
    levels = points[scale].to_numpy(dtype=float)
    if levels.min() <= 0:
        return
    others = [name for name in fit.points if name != scale]
    categories = model.formulas.groups[group].categories
    named = [name for name in others if fit.points[name].nunique() > 1 and name not in categories]
    largest = rows[levels == levels.max()]
    largest = largest[np.argsort(-fit.means[largest], kind="stable")]
    picks = np.linspace(0, len(largest) - 1, min(_MOST_CURVES, len(largest))).astype(int)
    grid = np.geomspace(levels.min(), 2 * levels.max(), 41)
    ticks = np.unique([*levels, 2 * levels.max()])
    for row in largest[picks]:
        setting = fit.points.iloc[[row] * len(grid)].reset_index(drop=True)
        try:
            answers = model.estimate(setting.assign(**{scale: grid}))
        except InputError:  # a feature may be defined only for whole numbers, or small ones
            continue
        same = (points[others] == fit.points.loc[row, others]).all(axis=1).to_numpy()
        text = setting_text({name: setting[name].iloc[0] for name in named}, model.factors)
        yield Curve(scale, text, grid, answers, levels[same], fit.means[rows[same]], ticks)
