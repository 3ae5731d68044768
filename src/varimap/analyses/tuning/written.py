"""What an experiment's own keys say about a configuration, measured or not."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from varimap.benchmarks.registry import BENCHMARKS
from varimap.errors import InputError
from varimap.measure.identity import canonical_options
from varimap.measure.launchers import LAYOUT_NAMES, shape_of
from varimap.models.maps.scales import Flags
from varimap.study.expressions import Expression
from varimap.study.loading import StudyFile
from varimap.tables.runs import evaluated

_PARTS = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|[][(){}]|\b(?:and|or|if)\b""")


class WrittenExperiment:
    """`keys` is the experiment as the study writes it, or empty if only its table is known."""

    def __init__(self, keys: dict[str, Any], columns: Iterable[str]) -> None:
        self.keys, self.columns = keys, list(columns)
        self.measured = "benchmark" in keys or "command" in keys
        self.options: dict[str, Any] = canonical_options(keys.get("options", {}))
        name = keys.get("benchmark", "")
        self.benchmark = BENCHMARKS[name] if name in BENCHMARKS.built_in else None
        fields = self.benchmark.model_fields if self.benchmark else {}
        self._unset = {
            name: field.default
            for name, field in fields.items()
            if isinstance(field.default, int | float | str)
        }
        self.derived: dict[str, Expression] = {}
        for name, text in keys.get("derived", {}).items():
            # An import may derive from columns that only its runs have.
            with suppress(InputError):
                self.derived[name] = Expression(str(text), self.given)

    @classmethod
    def of(
        cls, source: StudyFile | None, experiment: str, columns: Iterable[str]
    ) -> "WrittenExperiment":
        return cls(source.written["experiments"][experiment] if source else {}, columns)

    @property
    def given(self) -> list[str]:
        """The names that the study sets."""
        return [*self.columns, *self.options, *self.derived]

    @property
    def names(self) -> list[str]:
        """`given`, and the names that follow from them or from the benchmark's defaults."""
        return [*self.given, *self._unset, *(LAYOUT_NAMES[:2] if self.measured else ())]

    def column(self, name: str, frame: pd.DataFrame) -> "pd.Series[Any]":
        """One of `names`, for each row of `frame`."""
        if name in frame:
            return frame[name]
        if name in self.derived:
            return self.evaluate(self.derived[name], frame)
        if name in self.options or name in self._unset:
            return pd.Series([(self._unset | self.options)[name]] * len(frame), index=frame.index)
        given = {key: self.column(key, frame) for key in LAYOUT_NAMES[:3] if key in self.given}
        rows = pd.DataFrame(given).astype(int).to_dict("records") or [{}] * len(frame)
        shapes = (shape_of({str(k): v for k, v in row.items()}, mpi=False) for row in rows)
        return pd.Series([getattr(shape, name) or 1 for shape in shapes], index=frame.index)

    def evaluate(self, expression: Expression, frame: pd.DataFrame) -> "pd.Series[Any]":
        columns = {name: self.column(name, frame) for name in expression.names}
        return evaluated(expression, pd.DataFrame(columns, index=frame.index))

    def allows(self, frame: pd.DataFrame, also: str | None) -> Flags:
        """Which rows meet `where` and `also`, as far as these speak of settings and not results."""
        allowed = np.ones(len(frame), dtype=bool)
        for text in filter(None, (self.keys.get("where"), also)):
            for condition in _conditions(str(text)):
                try:
                    expression = Expression(condition, self.given)
                except InputError:
                    continue
                if allowed.any():
                    allowed[allowed] = self.evaluate(expression, frame[allowed]).to_numpy(bool)
        return allowed


def _conditions(text: str) -> Iterator[str]:
    """The parts of `a and b and c`; any other expression, whole."""
    cuts: list[int] = []
    depth = 0
    for token in _PARTS.finditer(text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0 and token[0] in ("or", "if"):
            cuts = []
            break
        if depth == 0 and token[0] == "and":
            cuts += token.span()
    ends = [0, *cuts, len(text)]
    return (text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True))
