"""What is checked of a `tuning` analysis before anything is measured."""

from collections.abc import Mapping
from pathlib import Path

from varimap.analyses.tuning.hybrid_inputs import check_inputs
from varimap.analyses.tuning.problem import default_expression
from varimap.analyses.tuning.settings import TuningSettings
from varimap.design.configurations import Choice
from varimap.errors import InputError, under, unknown
from varimap.study.experiment import MeasuredExperiment
from varimap.study.factors import level
from varimap.study.loading import StudyFile
from varimap.study.statistic import SPREADS, statistic_name
from varimap.study.templates import as_text
from varimap.study.units import KINDS, amount, has_unit
from varimap.tables.runs import TableSchema


def check_settings(settings: TuningSettings, schemas: Mapping[str, TableSchema]) -> None:
    schema = schemas[settings.experiment]
    metric = schema.metric(settings.metric)
    for name in settings.tune:
        if name not in schema.factors:
            raise InputError(unknown("factor", name, schema.factors), key="tune")
    settings.sign(schema)
    settings.competitors()
    if settings.statistic in SPREADS and schema.runs == 1:
        cause = (
            f"the {statistic_name(settings.statistic)} needs two runs or more of a configuration"
        )
        raise InputError(cause, key="statistic")
    _check_defaults(settings, schema)
    is_time = schema.metrics[metric].unit == "s" and settings.statistic in ("mean", "median")
    if settings.hybrid and not (is_time and settings.sign(schema) < 0):
        cause = "the hybrid model minimises a mean or median time; choose one as `metric`"
        raise InputError(cause, key="hybrid")
    if settings.evaluate and (against := settings.evaluate.against):
        other = schemas[against]
        if other.factors.keys() != schema.factors.keys() or metric not in other.metrics:
            cause = (
                f"'{against}' must have the same factors as '{settings.experiment}', and {metric}"
            )
            raise InputError(cause, key="evaluate.against")


def _check_defaults(settings: TuningSettings, schema: TableSchema) -> None:
    describing = [name for name in schema.factors if name not in settings.tune]
    for name, given in settings.default.items():
        if name not in settings.tune:
            raise InputError(unknown("tuned factor", name, settings.tune), key="default")
        factor = schema.factors[name]
        if factor.categorical:
            continue
        with under(f"default.{name}"):
            if isinstance(given, str) and has_unit(given):
                if factor.unit not in KINDS:
                    raise InputError(f"'{name}' holds plain numbers, so leave the unit out")
                amount(given, factor.unit)
            default_expression(given, describing)


def check_written(
    settings: TuningSettings, source: StudyFile, schemas: Mapping[str, TableSchema]
) -> None:
    experiment = source.study.experiments[settings.experiment]
    if isinstance(experiment, MeasuredExperiment):
        _check_measured(settings, experiment, source.folder, schemas[settings.experiment])
    if settings.hybrid:
        check_inputs(settings.hybrid, settings.experiment, source, schemas)


def _check_measured(
    settings: TuningSettings, experiment: MeasuredExperiment, folder: Path, schema: TableSchema
) -> None:
    settable = Choice(experiment, 0, folder).names
    for name in settings.tune:
        if name not in settable:
            raise InputError(f"'{name}' is not among the factors that the study sets", key="tune")
    for name, given in settings.default.items():
        spec = experiment.factors.get(name)
        if schema.factors[name].categorical and spec and spec.levels:
            levels = [as_text(level(each)) for each in spec.levels]
            if (text := as_text(level(given))) not in levels:
                raise InputError(unknown("level", text, levels), key=f"default.{name}")
