"""The tables of a model search."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from varimap.analyses.configurations import beside
from varimap.analyses.folder import Folder
from varimap.analyses.model_search.fitting import NESTED, UNTRAINED, Fitting
from varimap.analyses.model_search.model import Predictor
from varimap.errors import InputError
from varimap.figures.axes import setting_text
from varimap.models.search.space import CONSTANT, TRANSFORMS, term_of

LONG_SECONDS = 5
ALL, LONG = "all", f"{LONG_SECONDS} s or more"
_MOST_SCALES = 6
_MOST_CURVES = 4


def write_tables(fitting: Fitting, tested: pd.DataFrame, folder: Folder) -> None:
    predictor, saved = fitting.predictor, fitting.predictor.saved
    points = fitting.points.iloc[tested["row"]].reset_index(drop=True)
    tested = tested.assign(measured=fitting.means[tested["row"]])
    tested["error"] = tested["prediction"] / tested["measured"] - 1
    tested["tested_on"], tested["scale"] = tested["test"], np.nan
    untrained = tested["test"] == UNTRAINED
    if saved.scale and points.loc[untrained, saved.scale].nunique() <= _MOST_SCALES:
        tested["scale"] = points[saved.scale].astype(float).where(untrained)
        tested.loc[untrained, "tested_on"] = [
            setting_text({saved.scale: level}, predictor.factors)
            for level in points.loc[untrained, saved.scale]
        ]
    folder.keep("tested", tested)
    shown = ["tested_on", "model", "measured", "prediction", "lower", "upper", "error"]
    folder.write("held_out", beside(points, tested[shown]))
    is_a_time = folder.layout.metrics[saved.metric].unit == "s"
    for name, rows in (
        ("errors", _errors(tested, is_a_time=is_a_time)),
        ("models", _models(predictor)),
        ("terms", _terms(predictor)),
    ):
        table = pd.DataFrame(rows)
        folder.keep(f"{name}_by_group", table)
        categories = pd.DataFrame([saved.groups[group].categories for group in table["group"]])
        folder.write(name, beside(categories, table.drop(columns="group")))
    scale = saved.scale if saved.scale in predictor.features.reads else None
    folder.keep_facts("curves", list(_curves(fitting, tested, scale)) if scale else [])


def scored(rows: pd.DataFrame) -> dict[str, float]:
    size = rows["error"].abs()
    # The widths were set by the cross-validation's errors, so only other tests can check them.
    checks = rows[rows["lower"].notna() & (rows["test"] == UNTRAINED)]
    covered = checks["measured"].between(checks["lower"], checks["upper"])
    return {
        "samples": len(rows),
        "median_error": rows["error"].median(),
        "within_20": (size <= 0.2).mean(),
        "within_30": (size <= 0.3).mean(),
        "coverage": covered.mean(),
    }


def _errors(tested: pd.DataFrame, *, is_a_time: bool) -> Iterator[dict[str, Any]]:
    for (group, model), rows in tested.groupby(["group", "model"], sort=False):
        untrained = rows[rows["test"] == UNTRAINED].sort_values("scale", kind="stable")
        tests = {str(name): part for name, part in untrained.groupby("tested_on", sort=False)}
        tests |= {UNTRAINED: untrained} if len(tests) > 1 else {}
        for name, part in (tests | {NESTED: rows[rows["test"] == NESTED]}).items():
            long = part[(part["measured"] >= LONG_SECONDS) & is_a_time]
            for which, some in ((ALL, part), (LONG, long)):
                if len(some):
                    labels = {"group": group, "model": model, "tested_on": name, "subset": which}
                    yield labels | scored(some)


def _models(predictor: Predictor) -> Iterator[dict[str, Any]]:
    for number, group in enumerate(predictor.saved.groups):
        for name, model in group.models.items():
            yield {"group": number, "model": name, "formula": predictor.formula(model)}


def _terms(predictor: Predictor) -> Iterator[dict[str, Any]]:
    features = list(predictor.features.meanings.items())
    for number, group in enumerate(predictor.saved.groups):
        for name, model in group.models.items():
            for column, coefficient in zip(model.columns, model.coefficients, strict=True):
                (feature, meaning), transform = ("constant", "1"), "1"
                if column != CONSTANT:
                    index, form = term_of(column)
                    (feature, meaning), transform = features[index], TRANSFORMS[form]
                term = {"feature": feature, "meaning": meaning, "transform": transform}
                yield {"group": number, "model": name, **term, "coefficient": coefficient}


def _curves(fitting: Fitting, tested: pd.DataFrame, scale: str) -> Iterator[dict[str, Any]]:
    """For a few of the settings that were measured largest, the model up to twice that scale."""
    predictor = fitting.predictor
    others = [name for name in fitting.points if name != scale]
    varying = [name for name in others if fitting.points[name].nunique() > 1]
    for group, rows in tested.groupby("group")["row"].unique().items():
        points = fitting.points.iloc[rows]
        levels = points[scale].to_numpy(dtype=float)
        if levels.min() <= 0:
            continue
        largest = rows[levels == levels.max()]
        largest = largest[np.argsort(-fitting.means[largest], kind="stable")]
        picks = np.linspace(0, len(largest) - 1, min(_MOST_CURVES, len(largest))).astype(int)
        grid = np.geomspace(levels.min(), 2 * levels.max(), 41)
        for row in largest[picks]:
            setting = fitting.points.iloc[[row] * len(grid)].reset_index(drop=True)
            try:
                answers = predictor.predict(setting.assign(**{scale: grid}))
            except InputError:  # a feature may be defined only for whole numbers, or small ones
                continue
            same = (points[others] == fitting.points.loc[row, others]).all(axis=1).to_numpy()
            apart = predictor.saved.groups[int(str(group))].categories
            named = {name: setting[name].iloc[0] for name in varying if name not in apart}
            yield {
                "group": group,
                "setting": setting_text(named, predictor.factors),
                "grid": grid,
                "ticks": np.unique([*levels, 2 * levels.max()]),
                **{str(name): answers[name].to_numpy() for name in answers},
                "levels": levels[same],
                "measured": fitting.means[rows[same]],
            }
