"""What a reader is asked for, and what it gives back."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import pandas as pd

from varimap.errors import InputError
from varimap.formats.base import Format
from varimap.study.fields import Metric
from varimap.study.imports import ImportedFactor, ImportedMetric, Reading
from varimap.tables.runs import FIXED_COLUMNS
from varimap.tables.traces import Key

Named = ImportedFactor | ImportedMetric
TABLE = "table"
MOST_LEVELS = 64
"""A column with more values than this is not taken for a setting unasked."""


class Ambiguous(InputError):
    """A file that can be read in two ways. The message names the key that settles it."""


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without what differs between two savings of a table: case, spaces, underscores."""
    return re.sub(r"[\s_.-]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def some(names: Iterable[object], most: int = 4) -> str:
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


@dataclass(frozen=True)
class Request:
    """How to read a file, and what a study says about its columns."""

    reading: Reading = field(default_factory=Reading)
    named: Mapping[str, Named] = field(default_factory=dict)
    expressions: str = ""
    """The study's `where` and `derived`, which may use further columns."""
    verified: bool = False
    """Whether the file matched a SHA-256."""
    may_be_trace: bool = False
    """Whether a table of starts and durations is a noise trace: the study names no columns."""
    tools: dict[str, Format] = field(default_factory=dict)
    """The formats of tools' output to look for, by name."""

    @cached_property
    def _by_column(self) -> dict[str, Named]:
        return {plain(named.column or name): named for name, named in self.named.items()}

    @property
    def metrics(self) -> list[str]:
        """The columns that the study takes as metrics."""
        return [m.column or n for n, m in self.named.items() if isinstance(m, ImportedMetric)]

    def about(self, *spellings: str) -> Named | None:
        """What the study says of the column that goes by any of these names."""
        return next(filter(None, (self._by_column.get(plain(name)) for name in spellings)), None)

    def uses(self, *spellings: str) -> bool:
        """Whether the column matters. Doubt about one that does not must not stop an import."""
        return (
            not self.named
            or self.about(*spellings) is not None
            or any(
                plain(n) in FIXED_COLUMNS or plain(n) in plain(self.expressions) for n in spellings
            )
        )


@dataclass
class Part:
    """Rows from one file or several, in base units, and what is known about their columns."""

    frame: pd.DataFrame
    format: str = TABLE
    units: dict[str, str] = field(default_factory=dict)
    headings: dict[str, str] = field(default_factory=dict)
    """Each heading that stated a unit, and its column's name without it."""
    metrics: dict[str, Metric] = field(default_factory=dict)
    keys: list[str] = field(default_factory=list)
    """What tells one run's rows apart."""
    factors: list[str] = field(default_factory=list)
    """The settings that make good factors, where they vary."""
    settings: list[str] = field(default_factory=list)
    """All that a tool says was set."""
    categorical: list[str] = field(default_factory=list)
    written: dict[str, pd.Categorical] = field(default_factory=dict)
    """The text of the numbers that may be levels, until all files are read."""
    synthetic: bool = False
    traces: dict[Key, pd.DataFrame] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def find(self, wanted: str) -> str | None:
        """The column that a study means by `wanted`."""
        names = self.headings | {str(name): str(name) for name in self.frame.columns}
        if wanted in names:
            return names[wanted]
        alike = {column for name, column in names.items() if plain(name) == plain(wanted)}
        if len(alike) > 1:
            raise InputError(f"'{wanted}' could be any of the columns {some(sorted(alike))}")
        return alike.pop() if alike else None

    def rename(self, names: Mapping[str, str]) -> None:
        self.frame = self.frame.rename(columns=dict(names))
        self.units = {names.get(name, name): unit for name, unit in self.units.items()}
        self.metrics = {names.get(name, name): metric for name, metric in self.metrics.items()}
        self.written = {names.get(name, name): texts for name, texts in self.written.items()}
        self.headings = {heading: names.get(name, name) for heading, name in self.headings.items()}
        for role in (self.keys, self.factors, self.settings, self.categorical):
            role[:] = [names.get(name, name) for name in role]
