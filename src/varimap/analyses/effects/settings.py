"""Which factors are one setting, and which settings make runs fail or time out."""

import numpy as np
import pandas as pd

from varimap.analyses.configurations import Configurations, group_numbers
from varimap.figures.labels import level_text
from varimap.figures.views import is_continuous
from varimap.models.stats.excess import bunching, chance_of_more
from varimap.tables.runs import Runs, TableSchema

_RISK = 0.02


def varying(points: pd.DataFrame) -> list[str]:
    return [str(name) for name in points if points[name].nunique(dropna=False) > 1]


def is_curve(points: pd.DataFrame, name: str, schema: TableSchema) -> bool:
    column, factor = points[name], schema.factors[name]
    if factor.categorical or column.isna().any():
        return False
    scattered = len(varying(points)) > 1 and column.nunique() > max(4, 0.6 * len(points))
    return scattered or is_continuous(column, factor)


def one_setting(points: pd.DataFrame, schema: TableSchema) -> dict[str, list[str]]:
    """The factors that vary, each with the result keys it sets, as fio's `rw` sets `operation`.

    A key follows a factor even if some levels, such as `randrw`, give several results. A factor
    that is no result key stays apart even if it follows another, as either may be the cause.
    """
    names = sorted(varying(points), key=lambda name: name in schema.result_keys)
    settings: dict[str, list[str]] = {name: [] for name in names}
    for key in (name for name in reversed(names) if name in schema.result_keys):
        for leader in settings:
            if leader == key or is_curve(points, leader, schema):
                continue
            levels = points.groupby(leader, dropna=False, observed=True)[key].nunique(dropna=False)
            categorical = schema.factors[key].categorical
            if levels.max() == 1 or (categorical and _sets_in_part(points, leader, key)):
                settings[leader] += [key, *settings.pop(key)]
                break
    return {name: settings[name] for name in varying(points) if name in settings}


def _sets_in_part(points: pd.DataFrame, leader: str, key: str) -> bool:
    """Whether the leader alone says which results a run gives, and some level gives only one."""
    others = [str(name) for name in points if name != key]
    results = points.groupby(others, dropna=False, observed=True)[key].agg(frozenset)
    sets = results.groupby(level=leader, dropna=False).nunique()
    return bool(sets.max() == 1 and results.map(len).min() == 1)


def failing_levels(tries: Runs) -> pd.DataFrame:
    """The levels at which more runs fail or time out than at the factor's others, surest first."""
    columns = ["term", "level", "tried", "failed", "timed_out", "other_tried", "other_bad", "p"]
    configurations = Configurations(tries)
    points, rows = configurations.points, list[tuple[object, ...]]()
    if configurations.bad.any():
        block = group_numbers(tries.frame, ["system", "campaign", "block"])
        for name in one_setting(points, tries.schema):
            level, labels = _levels(points, name, tries.schema)
            tried, failed, late = (np.bincount(level, n).astype(int) for n in configurations.tally)
            bad, of_run = failed + late, level[configurations.of_run]
            others = tried.sum() - tried, bad.sum() - bad
            # All the runs of a job that dies fail together, so they are not independent evidence.
            keys, job = np.unique(block * len(labels) + of_run, return_inverse=True)
            counts = np.bincount(job, configurations.bad).astype(int), np.bincount(job)
            at_once = bunching(*counts, keys % len(labels))
            chance = chance_of_more(bad, tried, others[1], others[0], at_once)
            terms = [name] * len(labels)
            rows += zip(terms, labels, tried, failed, late, *others, chance, strict=True)
    table = pd.DataFrame(rows, columns=columns)
    return table[table["p"] * len(table) < _RISK].sort_values("p", kind="stable")


def _levels(points: pd.DataFrame, name: str, schema: TableSchema) -> tuple[np.ndarray, list[str]]:
    """Each configuration's level, and the levels' names. A continuous factor has four ranges."""
    column, unit = points[name], schema.factors[name].unit
    if not is_curve(points, name, schema):
        level, values = pd.factorize(column, use_na_sentinel=False)
        return level, [level_text(value, unit) for value in values]
    level = pd.factorize(pd.qcut(column, 4, duplicates="drop"))[0]
    ends = column.groupby(level).agg(["min", "max"]).to_numpy()
    return level, [" to ".join(level_text(end, unit) for end in pair) for pair in ends]
