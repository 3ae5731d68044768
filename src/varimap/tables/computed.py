"""Metrics that are expressions, and the `keep` filter: the same for measured and imported runs.

Both are applied as the table is collected, so changing them costs no runs.
"""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import pandas as pd

from varimap.errors import InputError, under, unknown
from varimap.study.experiment import MeasuredExperiment
from varimap.study.expressions import Expression
from varimap.study.imports import ImportedExperiment
from varimap.study.units import to_base
from varimap.tables.moments import with_moments

_EXTREME = re.compile(r"(?<![\w`])(highest|lowest)\(\s*(`[^`]+`|\w+)\s*\)")


class Outcome(NamedTuple):
    metrics: dict[str, "pd.Series[float]"]
    """In base units. Empty in rows that failed or were dropped."""
    dropped: "pd.Series[bool]"
    notes: list[str]
    warnings: list[str]


class _RowExpression:
    """An expression of a row. `highest(x)` and `lowest(x)` range over its configuration."""

    def __init__(self, text: str, known: Collection[str]) -> None:
        self.text = text
        self._extremes: dict[str, tuple[str, Literal["min", "max"]]] = {}

        def as_name(call: re.Match[str]) -> str:
            if (column := call[2].strip("`")) not in known:
                raise InputError(unknown("name", column, known))
            name = f"{call[1]} {column}"
            self._extremes[name] = column, "max" if call[1] == "highest" else "min"
            return f"`{name}`"

        plain = _EXTREME.sub(as_name, text)
        if re.search(r"\b(highest|lowest)\(", plain):
            raise InputError("`highest` and `lowest` take one name, as in highest(bandwidth)")
        self._expression = Expression(plain, [*known, *self._extremes])
        self.looks_across = bool(self._extremes)
        self.names = [self._extremes.get(n, (n,))[0] for n in self._expression.names]

    def __call__(self, rows: pd.DataFrame, within: Sequence[str]) -> tuple[pd.Series, str]:
        """The value in each row, or NaN, and the first reason why one had none."""
        used = rows.reindex(columns=self._expression.names)
        for name, (column, how) in self._extremes.items():
            used[name] = rows.groupby(list(within), dropna=False)[column].transform(how)
        used = with_moments(used.dropna())
        answers: list[Any] = []
        fault = ""
        for _, *row in used.itertuples(name=None):
            try:
                answer = self._expression(dict(zip(self._expression.names, row, strict=True)))
            except InputError as error:  # one run's division by zero must not cost the others
                answer, fault = math.nan, fault or error.cause
            if isinstance(answer, str):
                raise InputError(f"'{self.text}' gives text, such as '{answer:.40}'")
            answers.append(answer)
        values = pd.Series(answers, index=used.index, dtype="float64").reindex(rows.index)
        return values.where(values.abs() < math.inf), fault


class Computation:
    """An experiment's expressions. Making it checks them against the `known` names."""

    def __init__(
        self, experiment: MeasuredExperiment | ImportedExperiment, known: Collection[str]
    ) -> None:
        self._metrics: dict[str, tuple[_RowExpression, float]] = {}
        written: Mapping[str, Any] = experiment.metrics or {}
        for name, metric in written.items():
            if metric.expression is not None:
                with under(f"metrics.{name}.expression"):
                    expression = _RowExpression(metric.expression, [*known, *self._metrics])
                self._metrics[name] = expression, to_base(metric.unit)[1]
        expressions = [expression for expression, _ in self._metrics.values()]
        self._keep = None
        if experiment.keep is not None:
            with under("keep"):
                self._keep = _RowExpression(experiment.keep, [*known, *self._metrics])
            expressions.append(self._keep)
        self.idle = not expressions
        self.names = list(dict.fromkeys(name for each in expressions for name in each.names))
        """The columns that it reads."""

    def __call__(self, frame: pd.DataFrame, configuration: Sequence[str]) -> Outcome:
        """`configuration` names the columns that tell configurations apart."""
        within = list(dict.fromkeys([*configuration, "system", "campaign"]))
        good = frame[frame["status"] == "ok"].reindex(
            columns=list(dict.fromkeys([*within, *self.names]))
        )
        rows, faults = self._with_metrics(good, within)
        notes, warnings = [], []
        if self._keep and len(good):
            with under("keep"):
                verdicts, fault = self._keep(rows, within)
            kept = verdicts.fillna(0) != 0
            rows = rows[kept]
            if not kept.all() and any(each.looks_across for each, _ in self._metrics.values()):
                rows, faults = self._with_metrics(good[kept], within)
            notes.append(
                f"Dropped {(~kept).sum():,} of {len(kept):,} results, which do not have "
                f"{self._keep.text}."
            )
            if undecided := int(verdicts.isna().sum()):
                why = fault or "a value that it needs is missing"
                warnings.append(f"`keep` has no answer for {undecided:,} results, dropped: {why}.")
            if lost := len(good[within].drop_duplicates()) - len(rows[within].drop_duplicates()):
                warnings.append(f"`keep` drops every result of {lost:,} of the configurations.")
        for name, fault in faults.items():
            if empty := int(rows[name].isna().sum()):
                warnings.append(
                    f"'{name}' is empty in {empty:,} of {len(rows):,} results: {fault}."
                )
        dropped = pd.Series(frame.index.isin(good.index.difference(rows.index)), index=frame.index)
        metrics = {name: rows[name].reindex(frame.index) for name in self._metrics}
        return Outcome(metrics, dropped, notes, warnings)

    def _with_metrics(
        self, good: pd.DataFrame, within: Sequence[str]
    ) -> tuple[pd.DataFrame, dict[str, str]]:
        rows, faults = good.copy(), {}
        for name, (expression, size) in self._metrics.items():
            with under(f"metrics.{name}.expression"):
                values, fault = expression(rows, within)
            rows[name] = values * size
            if fault:
                faults[name] = fault
        return rows, faults
