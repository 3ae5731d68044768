"""From the runs to the formulas, and to their predictions of samples that they never saw."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from varimap.analyses.base import NotEnoughData
from varimap.analyses.configurations import Configurations, group_numbers
from varimap.analyses.model_search.features import shift_of
from varimap.analyses.model_search.model import FormulaModel, Formulas, Group
from varimap.analyses.model_search.settings import SearchSettings
from varimap.analyses.model_search.training import Samples, Trained
from varimap.analyses.unfinished import BadRuns, with_bad_runs_charged
from varimap.analyses.wording import listed
from varimap.counting import counted
from varimap.errors import under
from varimap.figures.labels import setting_text
from varimap.models.search.intervals import Flags, smaller_parts
from varimap.models.search.space import Floats
from varimap.study.expressions import Expression
from varimap.tables.points import level_texts
from varimap.tables.runs import Runs, TableSchema, evaluated

NESTED, UNTRAINED = "cross-validation", "untrained"
_MOST_SCALES = 6


@dataclass(frozen=True)
class Fit:
    model: FormulaModel
    points: pd.DataFrame
    means: Floats
    tested: pd.DataFrame
    """A row for each held-out prediction, by the `model` of a `group`, of a `row` of `points`.

    `test` is `NESTED` or `UNTRAINED`. Where the untrained points have few values of the scale,
    `scale` holds the value and `tested_on` says it in words.
    """
    warnings: list[str]


def fit_formulas(settings: SearchSettings, tries: Runs, seed: int) -> Fit:
    """A search for each combination of the categories that no feature reads."""
    metric, warnings = tries.schema.metric(settings.metric), []
    configurations = Configurations(with_bad_runs_charged(tries, metric))
    means = configurations.statistic(metric, "mean")
    usable = (means > 0) & configurations.points.notna().all(axis=1).to_numpy()
    if not usable.any():
        raise NotEnoughData(f"No configuration has a positive mean {metric} to model.")
    if not usable.all():
        warnings.append(
            f"The search leaves out {(~usable).sum():,} of {len(usable):,} configurations, "
            f"which lack a factor or a positive mean {metric}."
        )
    points, means = configurations.points[usable].reset_index(drop=True), means[usable]
    noise = (configurations.statistic(metric, "cv") ** 2 / configurations.tally.tried)[usable]
    formulas = _without_groups(settings, points, tries.schema)
    model = FormulaModel(settings, formulas, tries.schema, BadRuns.of(tries))
    reads = model.features.reads
    if idle := [f"'{n}'" for n in formulas.shifts if n not in (*reads, *formulas.constants)]:
        warnings.append(f"No feature depends on {listed(idle)}, which the runs vary.")
    trains = np.ones(len(points), dtype=bool)
    if settings.test is not None:
        with under("test"):
            trains = ~evaluated(Expression(settings.test, model.factors), points).to_numpy(bool)
        if trains.all():
            warnings.append(f"No configuration has {settings.test}, so all are trained on.")

    apart = [n for n, levels in formulas.levels.items() if len(levels) > 1 and n not in reads]
    numbers, y = group_numbers(points, apart), 1 / means if formulas.reciprocal else means
    # Before any search, so that a feature which cannot be computed costs none.
    columns, asked = model.features.columns(points), _application_columns(model)
    tested, refused = [], dict[str, list[str]]()
    for number in range(numbers.max() + 1):
        rows = np.flatnonzero(numbers == number)
        own = points.iloc[rows]
        categories = {name: level_texts(own[name].head(1))[0] for name in apart}
        samples = Samples(
            points=own,
            y=y[rows],
            noise=noise[rows],
            places=model.places(own),
            features=model.features,
            columns=columns[rows],
            usable=np.isfinite(np.vstack([columns[rows], *asked])).all(axis=0),
            loss=settings.loss,
            seed=seed,
            is_rate=formulas.reciprocal,
            scale=formulas.scale,
        )
        try:
            group, held_out = _fit_group(model, categories, samples, trains[rows], warnings)
        except NotEnoughData as reason:
            refused.setdefault(str(reason), []).append(setting_text(categories, model.factors))
            continue
        tested.append(held_out.assign(row=rows[held_out["row"]], group=len(formulas.groups)))
        formulas.groups.append(group)
    if not formulas.groups:
        raise NotEnoughData(next(iter(refused)))
    for cause, groups in refused.items():
        warnings.append(f"There is no model for {listed(groups, 3)}. {cause}")
    table = _with_errors(pd.concat(tested, ignore_index=True), model, points, means)
    return Fit(model, points, means, table, list(dict.fromkeys(warnings)))


def _application_columns(model: FormulaModel) -> list[Floats]:
    columns, application = [], model.settings.application
    for name, write in application.writes.items() if application else ():
        with under(f"application.writes.{name}"):
            columns.append(model.features.columns(model.completed(write.point(model.factors))))
    return columns


def _without_groups(
    settings: SearchSettings, points: pd.DataFrame, schema: TableSchema
) -> Formulas:
    metric, features_given = schema.metric(settings.metric), settings.features or settings.lustre
    numeric = {
        name: points[name].to_numpy(dtype=float)
        for name, factor in schema.factors.items()
        if not factor.categorical
    }
    constants = {name: x[0] for name, x in numeric.items() if np.ptp(x) == 0}
    if not features_given and len(constants) == len(numeric):
        raise NotEnoughData("No numeric factor varies, so there is nothing to model.")
    declared = schema.metrics[metric]
    is_rate = declared.unit.endswith("/s") or (declared.better == "higher" and declared.unit != "s")
    return Formulas(
        metric=metric,
        # The formula is a sum of costs. Times add up and rates do not, so a rate is inverted.
        reciprocal=not features_given and is_rate,
        scale=settings.scale_in(schema),
        shifts={name: shift_of(values) for name, values in numeric.items()},
        constants=constants,
        levels={
            name: sorted(set(level_texts(points[name])))
            for name in schema.factors
            if name not in numeric
        },
    )


def _fit_group(
    model: FormulaModel,
    categories: dict[str, str],
    samples: Samples,
    trains: Flags,
    warnings: list[str],
) -> tuple[Group, pd.DataFrame]:
    """Also gives the held-out predictions, each with its `row` in `samples`. Adds to `warnings`."""

    def answers(name: str, values: Floats, by: Trained, rows: Flags, test: str) -> pd.DataFrame:
        found = {"prediction": model.answers(values)}
        if name == "best":
            found = model.bounded(values, by, samples.columns[rows], samples.places[rows])
        return pd.DataFrame({"model": name, **found, "row": np.flatnonzero(rows), "test": test})

    if trains.sum() >= samples.needed:
        warnings.extend(samples.feature_warnings(trains))
    final = samples.trained(trains)
    tested = [answers(name, values, final, trains, NESTED) for name, values in final.nested.items()]
    small, seen = final, trains
    if trains.all() and (part := _below_largest_scale(model.formulas, samples)) is not None:
        small, seen = samples.trained(part), part
    for name, each in small.models.items() if not seen.all() else ():
        tested.append(answers(name, each.predict(samples.columns[~seen]), small, ~seen, UNTRAINED))
    best = final.models["best"]
    if below := int((best.formula(samples.columns) <= 0).sum()):
        hint = " `loss: relative` fits small values better." * (samples.loss == "squared")
        warnings.append(
            f"The best formula gives zero or less for {counted(below, 'configuration')}, "
            f"where the smallest value trained on is predicted in its place.{hint}"
        )
    errors = np.log(best.predict(samples.columns) / samples.y)
    group = Group(
        categories=categories,
        models=final.models,
        widths=final.widths.widened(errors[~trains], samples.places[~trains]),
        rivals=final.rivals,
        space=final.space,
        enumerated=final.enumerated,
        samples=int(trains.sum()),
    )
    return group, pd.concat(tested, ignore_index=True)


def _below_largest_scale(formulas: Formulas, samples: Samples) -> Flags | None:
    """If `test` sets nothing aside, a second search trains on these and is tested on the rest."""
    if formulas.scale is None:
        return None
    place = samples.places[:, list(formulas.shifts).index(formulas.scale)]
    part = next(smaller_parts(place), None)
    return part if part is not None and part.sum() >= samples.needed else None


def _with_errors(
    tested: pd.DataFrame, model: FormulaModel, points: pd.DataFrame, means: Floats
) -> pd.DataFrame:
    points, scale = points.iloc[tested["row"]].reset_index(drop=True), model.formulas.scale
    tested = tested.assign(measured=means[tested["row"]])
    tested["error"] = tested["prediction"] / tested["measured"] - 1
    tested["tested_on"], tested["scale"] = tested["test"], np.nan
    untrained = tested["test"] == UNTRAINED
    if scale and (levels := points.loc[untrained, scale]).nunique() <= _MOST_SCALES:
        tested["scale"] = points[scale].astype(float).where(untrained)
        texts = {level: setting_text({scale: level}, model.factors) for level in set(levels)}
        tested.loc[untrained, "tested_on"] = [texts[level] for level in levels]
    return tested
