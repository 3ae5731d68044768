"""Which columns are an import's factors and metrics, and which others should have been."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from varimap.counting import counted
from varimap.errors import InputError, under, unknown
from varimap.study.fields import Metric
from varimap.study.imports import ImportedExperiment, ImportedFactor, ImportedMetric
from varimap.study.units import to_base
from varimap.tables.importing.cells import as_integers, in_base_unit
from varimap.tables.importing.combining import as_labels
from varimap.tables.importing.headings import known_unit
from varimap.tables.importing.parts import MOST_LEVELS, TABLE, Named, Part, plain, some
from varimap.tables.importing.wide import RUN_WORDS
from varimap.tables.runs import FIXED_COLUMNS, Factor, TableSchema

UNSTATED = "unstated"
_COUNTERS = re.compile(rf"({'|'.join(RUN_WORDS)})(id|no|number|index)?|file|index|(job)?id")


def rename(table: Part, experiment: ImportedExperiment) -> None:
    """Give the study's columns the study's names."""
    names: dict[str, str] = {}
    for key, group in (("factors", experiment.factors), ("metrics", experiment.metrics)):
        for name, named in (group or {}).items():
            with under(key):
                column = table.find(named.column or name)
                if column is None and (named.column or name not in experiment.derived):
                    raise InputError(unknown("column", named.column or name, table.frame.columns))
                if column in names:
                    raise InputError(
                        f"'{names[column]}' and '{name}' are both the column '{column}'"
                    )
            if column is not None:
                names[column] = name
    displaced = [name for name in names.values() if name in table.frame and name not in names]
    table.rename(names | {name: f"imported_{name}" for name in displaced})


def metrics(
    table: Part, named: Mapping[str, ImportedMetric] | None, besides: Collection[str]
) -> dict[str, Metric]:
    found = {}
    for name, metric in (named or _default_metrics(table, besides)).items():
        values = table.frame[name]
        if values.isna().all() and not _silent(table).all():
            raise InputError(f"the column '{name}' is empty")
        if values.dtype.kind not in "iufb":
            raise InputError(
                f"the column '{name}' holds text, such as '{values.dropna().iloc[0]!s:.40}'"
            )
        table.frame[name] = values.astype("float64")
        unit = _unit(table, name, metric) or ("s" if name == "seconds" else "")
        if name == "seconds" and unit != "s":
            raise InputError(f"'seconds' is a time, not {unit}; give this metric another name")
        values = table.frame[name].astype("float64")
        if infinite := int(np.isinf(values).sum()):
            table.warnings.append(
                f"'{name}' has {counted(infinite, 'infinite value')}, now left empty."
            )
        table.frame[name] = values.mask(np.isinf(values))
        known = table.metrics.get(name, metric)
        found[name] = Metric(
            unit=unit, better=metric.better or known.better, fixed=metric.fixed or known.fixed
        )
    return found


def _default_metrics(table: Part, besides: Collection[str]) -> dict[str, ImportedMetric]:
    frame = table.frame
    names = [name for name in table.metrics if name not in besides and frame[name].notna().any()]
    names = names or (list(table.metrics) if _silent(table).all() else [])
    if not names:
        taken = {*besides, *FIXED_COLUMNS} - {"seconds"}
        names = [str(name) for name in frame.select_dtypes("number") if name not in taken]
        if len(names) != 1:
            raise InputError(
                f"name the columns that were measured; the table has {some(frame, 20)}"
            )
    return dict.fromkeys(names, ImportedMetric())


def _unit(table: Part, name: str, named: Named) -> str:
    """The column's base unit. Its numbers are converted, unless the reader has done so."""
    if known := table.units.get(name):
        if named.unit and to_base(known_unit(named.unit) or named.unit)[0] != known:
            raise InputError(f"the file gives it in {known}, not {named.unit}", key=f"{name}.unit")
        return known
    table.frame[name], unit = in_base_unit(table.frame[name], named.unit)
    return unit


def factors(
    table: Part, named: Mapping[str, ImportedFactor] | None, besides: Collection[str]
) -> dict[str, Factor]:
    # A run's several results are never one configuration, whatever the study names.
    chosen = [name for name in table.keys if _varies(table, name)]
    if named is None:
        chosen = _independent(table, chosen, [n for n in table.factors if n not in besides])
    found = {}
    for name in dict.fromkeys([*(named or ()), *chosen]):
        factor, values = (named or {}).get(name, ImportedFactor()), table.frame[name]
        if values.isna().all():
            raise InputError(f"the column '{name}' is empty")
        numeric = values.dtype.kind in "iuf"
        if factor.unit and not numeric:
            raise InputError(
                f"'{name}' has a unit, but holds text, such as '{not_a_number(values):.40}'"
            )
        # A setting that only some versions of a tool print must not cost the others' runs.
        if _stated(table, name).isna().any() and (not numeric or table.format != TABLE):
            table.frame[name], numeric = as_labels(values).fillna(UNSTATED), False
            rows = counted(int(values.isna().sum()), "row")
            table.warnings.append(f"'{name}' has no value in {rows}, where it is now '{UNSTATED}'.")
        if numeric:
            unit = _unit(table, name, factor)
            table.frame[name] = as_integers(table.frame[name].replace([np.inf, -np.inf], np.nan))
            found[name] = Factor(
                unit=unit, categorical=factor.categorical or name in table.categorical
            )
            continue
        if table.frame[name].dtype != bool:
            table.frame[name] = _one_spelling(as_labels(table.frame[name]), factor, table)
        found[name] = Factor(categorical=True)
    return found


def not_a_number(values: pd.Series) -> str:
    labels = as_labels(values).dropna().drop_duplicates()
    return str(next(iter(labels[pd.to_numeric(labels, errors="coerce").isna()]), labels.iloc[0]))


def _one_spelling(
    labels: "pd.Series[str]", factor: ImportedFactor, table: Part
) -> "pd.Series[str]":
    """`Write` and `write` are one level. `-C` and `-c` are not words, and stay apart."""
    if factor.categorical or table.format != TABLE:
        return labels
    commonest: dict[str, str] = {}
    respelt = {}
    for label in map(str, labels.value_counts().index):
        word = unicodedata.normalize("NFKC", label).casefold()
        if re.fullmatch(r"[^\W\d_]{3}[\w .]*", word) and commonest.setdefault(word, label) != label:
            respelt[label] = commonest[word]
    if respelt:
        pairs = some(f"'{label}' as '{usual}'" for label, usual in respelt.items())
        table.warnings.append(
            f"In '{labels.name}', read {pairs}; `categorical: true` keeps them apart."
        )
    return labels.replace(respelt) if respelt else labels


def _silent(table: Part) -> "pd.Series[bool]":
    """The rows of a tool's runs that failed before they measured anything."""
    frame = table.frame
    if table.format == TABLE or "status" not in frame:
        return pd.Series(False, frame.index)
    return frame["status"].eq("failed") & frame.filter(items=list(table.metrics)).isna().all(axis=1)


def _stated(table: Part, name: str) -> pd.Series:
    """A run that failed before it printed a setting does not give that another level."""
    values = table.frame[name]
    return values[values.notna() | ~_silent(table)] if values.hasnans else values


def _varies(table: Part, name: str) -> bool:
    return _stated(table, name).nunique(dropna=False) > 1


def numbered(frame: pd.DataFrame, names: list[str]) -> np.ndarray:
    """A number for each row's combination of values, from 0."""
    if not names:
        return np.zeros(len(frame), dtype=np.int64)
    return frame.groupby(names, dropna=False, sort=False).ngroup().to_numpy()


def _independent(table: Part, keys: list[str], settings: list[str]) -> list[str]:
    """The settings that vary, less those that follow from the rest, as tasks may from nodes."""
    frame = table.frame
    chosen = list(dict.fromkeys([*keys, *(name for name in settings if _varies(table, name))]))
    if table.format == TABLE:
        return chosen
    distinct = frame.loc[frame[chosen].notna().all(axis=1) | ~_silent(table), chosen]
    distinct = distinct.drop_duplicates()
    tied = []
    # Drop settings that follow from the others. Try first those that some runs lack, then from last
    # to first.
    for name in sorted(chosen[len(keys) :], key=lambda each: distinct[each].hasnans)[::-1]:
        others = [each for each in chosen if each != name]
        if numbered(distinct, others).max() + 1 == len(distinct):
            chosen = others
            tied.append(name)
    if products := [name for name in tied if _is_a_product(distinct[name], distinct[chosen])]:
        table.notes.append(f"Not factors, as they follow from the others: {some(products, 20)}.")
    if confounded := [name for name in tied if name not in products]:
        table.warnings.append(
            "These settings changed only together with the factors, so an effect may be theirs: "
            f"{some(confounded, 20)}."
        )
    return chosen


def _is_a_product(values: pd.Series, factors: pd.DataFrame) -> bool:
    """Whether a setting is in proportion to one factor, or to the product of two."""
    numbers = factors.select_dtypes("number").astype(float)
    if values.dtype.kind not in "iuf":
        return False
    groups = [list(group) for size in (1, 2) for group in combinations(numbers, size)]
    ratios = (values / numbers[group].prod(axis=1, skipna=False) for group in groups)
    return any(
        ratio.notna().all() and np.allclose(ratio, ratio.iloc[0], atol=0) for ratio in ratios
    )


def warn_of_pooling(table: Part, schema: TableSchema, configuration: np.ndarray) -> None:
    """Name each column that looks like a setting and varies within a configuration."""
    frame = table.frame
    known = {*schema.factors, *schema.metrics, *schema.signals, *table.metrics, *FIXED_COLUMNS}
    candidates = list(frame.columns) if table.format == TABLE else [*table.settings, "version"]
    for name in candidates:
        if name in known or name not in frame or _COUNTERS.fullmatch(plain(name)):
            continue
        values = frame[name]
        if not (_looks_set(values) if table.format == TABLE else _varies(table, name)):
            continue
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        if len(pd.unique(configuration * (codes.max() + 1) + codes)) > configuration.max() + 1:
            levels = some(
                f"{label:.30}" for label in as_labels(values.drop_duplicates()).fillna(UNSTATED)
            )
            table.warnings.append(
                f"'{name}' varies ({levels}) but is not a factor, so its values are pooled. "
                "If it is a setting, add it to `factors` or pick one value with `where`."
            )


def _looks_set(values: pd.Series) -> bool:
    """A setting has few values and repeats them; a measurement or an id does not."""
    if values.dtype.kind == "M" or values[:5000].nunique() > MOST_LEVELS:
        return False
    return 1 < values.nunique(dropna=False) <= min(MOST_LEVELS, values.count() / 2)
