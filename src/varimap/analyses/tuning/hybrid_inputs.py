"""What the hybrid model reads from the microbenchmarks and from the application's settings."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from varimap.analyses.base import Inputs
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.settings import BLACK_BOX, Hybrid, TuningSettings
from varimap.analyses.tuning.written import WrittenExperiment
from varimap.analyses.wording import listed
from varimap.errors import InputError, under
from varimap.models.collective.cache import Rounds, split_at_full_cache
from varimap.models.collective.two_phase import TERMS, Writes
from varimap.models.maps.scales import Floats
from varimap.study.expressions import Expression
from varimap.study.loading import StudyFile
from varimap.tables.runs import TableSchema

_REPORTED = ("writers", "partial_writers")  # the probes report these if the study does not set them


def metric_of(term: str) -> str:
    return f"{term}_time" if term.endswith("_round") else "latency"


def _key_of(term: str) -> str:
    return "hybrid.storage" if term.endswith("_round") else f"hybrid.{term}"


def check_inputs(
    hybrid: Hybrid, application: str, source: StudyFile, schemas: Mapping[str, TableSchema]
) -> None:
    names = WrittenExperiment.of(source, application, schemas[application].factors).names
    for key in Writes._fields:
        with under(f"hybrid.{key}"):
            Expression(getattr(hybrid, key), names)
    for term in TERMS:
        for name in hybrid.experiments_for(term):
            with under(_key_of(term)):
                if metric_of(term) not in schemas[name].metrics:
                    raise InputError(f"'{name}' has no metric '{metric_of(term)}'")
                written = WrittenExperiment.of(source, name, [*schemas[name].factors, *_REPORTED])
                _arguments(hybrid, written, term, name)
                if "operation" in written.names and "operation" not in schemas[name].factors:
                    _of_operation(written, pd.DataFrame(index=[0]), term, name)


def _arguments(
    hybrid: Hybrid, written: WrittenExperiment, term: str, name: str
) -> dict[str, Expression]:
    texts = {"nodes": hybrid.nodes, "ranks": hybrid.ranks}
    try:
        return {key: Expression(texts.get(key, key), written.names) for key in TERMS[term]}
    except InputError as error:
        cause = f"'{name}' must set {listed(TERMS[term])}: {error.cause}"
        raise InputError(cause) from None


def _of_operation(
    written: WrittenExperiment, frame: pd.DataFrame, term: str, name: str
) -> pd.DataFrame:
    if term.endswith("_round") or "operation" not in written.names:
        return frame
    operations = written.column("operation", frame).astype(str).str.lower()
    if not (operations == term).any():
        raise InputError(f"'{name}' measures {listed(list(operations.unique()))}, not {term}")
    return frame[operations == term]


def read_terms(
    settings: TuningSettings, inputs: Inputs, terms: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """The microbenchmarks' times for those of `terms` that belong to the hybrid model."""
    if not (hybrid := settings.hybrid):
        return {}
    found: dict[str, pd.DataFrame] = {}
    for term in (term for term in terms if term != BLACK_BOX):
        means = _read_runs(hybrid, inputs, term).groupby(list(TERMS[term])).mean()
        found |= {
            name: means[name].dropna().rename("seconds").reset_index() for name in means.columns
        }
    return found


def _read_runs(hybrid: Hybrid, inputs: Inputs, term: str) -> pd.DataFrame:
    """The term's arguments and then its time, a row for each run."""
    tables, metric = [], metric_of(term)
    for name in hybrid.experiments_for(term):
        runs = inputs.runs(f"hybrid.{name}")
        written = WrittenExperiment.of(inputs.source, name, runs.frame.columns)
        with under(_key_of(term)):
            frame = _of_operation(written, runs.frame, term, name)
            frame = frame[frame[metric] > 0]
            if frame.empty:
                continue
            actual = {key: frame.get(f"actual_{key}") for key in _REPORTED if key not in frame}
            frame = frame.assign(**{key: each for key, each in actual.items() if each is not None})
            arguments = _arguments(hybrid, written, term, name).items()
            table = pd.DataFrame({key: _positive(written, each, frame) for key, each in arguments})
            tables.append(table.assign(**_times(frame, term)))
        categories = [key for key, factor in runs.schema.factors.items() if factor.categorical]
        if pooled := [key for key in categories if frame[key].nunique() > 1]:
            sentence = f"The hybrid model averages '{name}' over {listed(pooled)}."
            inputs.warnings += [sentence] * (sentence not in inputs.warnings)
    if not tables:
        return pd.DataFrame(columns=[*TERMS[term], term], dtype=float)
    return pd.concat(tables)


def _times(frame: pd.DataFrame, term: str) -> dict[str, Floats]:
    """Where every round's time was kept, full rounds also tell of the cache."""
    if term != "full_round" or "round_times" not in frame:
        return {term: frame[metric_of(term)].to_numpy()}
    try:
        rounds = [split_at_full_cache(np.array(json.loads(t))[1:-1]) for t in frame["round_times"]]
    except (ValueError, TypeError, IndexError):
        raise InputError("`round_times` must list each round's seconds, as in [3, 1, 2]") from None
    return dict(zip(Rounds._fields, np.array(rounds).T, strict=True))


def writes_of(problem: Problem, points: pd.DataFrame) -> Writes:
    columns = []
    for key in Writes._fields:
        with under(f"hybrid.{key}"):
            expression = Expression(getattr(problem.settings.hybrid, key), problem.written.names)
            columns.append(_positive(problem.written, expression, points))
    return Writes(*columns)


def _positive(written: WrittenExperiment, expression: Expression, frame: pd.DataFrame) -> Floats:
    values = written.evaluate(expression, frame)
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if not (good := numbers > 0).all():
        found = values.iloc[int(good.argmin())]
        raise InputError(f"'{expression.text}' must be a number above zero, not {found}")
    return numbers
