"""An experiment that was measured elsewhere: the `data:` form."""

import codecs
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from varimap.errors import InputError
from varimap.study.fields import Metric, Names, Section

_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class Reading(Section):
    """How a file is to be read. Each key is needed only where detection cannot settle it."""

    format: str | None = None
    """A tool (`ior`, `hyperfine`, ...); `csv`, `tsv`, `text`, `json`, `parquet` or `xlsx`; an
    installed format; or `file.py:Class`."""
    delimiter: str | None = None
    """The character between cells, `tab`, or `space` for aligned text."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other one is then taken to group thousands."""
    encoding: str | None = None
    """The text's encoding, such as `cp1251`."""
    dates: Literal["day_first", "month_first", "year_first"] | None = None
    """How to read a date such as 01/02/2024 or 24/03/01."""
    sheet: str | None = None
    """The name of a workbook's sheet."""
    header: Annotated[int, Field(ge=0, strict=True)] | None = None
    """The line that names the columns, counted from 1; 0 if there is none."""
    wide: Literal[False] | Names | dict[str, Names] | None = None
    """The columns that hold one run each, by name or pattern (`run *`), or such columns for each
    metric (`{throughput: 'run *'}`). `false` keeps numbered columns as they are."""
    time_unit: Literal["ns", "us", "ms", "s"] | None = None
    """Reads a table as a noise trace, of start and duration, whose bare numbers have this unit."""
    application: str | None = None
    """In an ftrace file, the name or pattern of the task that noise disturbs, or `none`."""

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, written: str | None) -> str | None:
        if written is None:
            return None
        delimiter = _DELIMITERS.get(written, written)
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
            raise InputError(f"expected one character, 'tab' or 'space', not {written!r}")
        return delimiter

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "ascii")
        except (LookupError, ValueError):
            raise InputError(f"unknown encoding '{name}'; try utf-8, utf-16 or cp1252") from None
        return name and codecs.lookup(name).name

    @field_validator("sheet", mode="before")
    @classmethod
    def _sheet_named_by_a_number(cls, name: Any) -> Any:
        return str(name) if isinstance(name, int) else name


class Source(Reading):
    """Where runs are kept. The short form is the path."""

    path: str | None = None
    """A file, glob, folder or archive, relative to the study file."""
    url: str | None = None
    """A file to download once, unless it is in the folder that `VARIMAP_DATA` names."""
    sha256: str | None = None
    """The file's SHA-256. Required with `url`, and for a pickle."""
    member: str | None = None
    """The path of the one file to take from the archive at `url`. `sha256` is then that file's."""
    save_as: Annotated[str, Field(pattern=r"^\w[\w .+-]*$")] | None = None
    """Another name for the `member`: in tables, and in the folder that `VARIMAP_DATA` names."""
    credit: str = ""
    """Who measured the data. The report shows it."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        return {"path": short}

    @field_validator("sha256")
    @classmethod
    def _is_a_digest(cls, written: str | None) -> str | None:
        digest = written and written.strip().lower()
        if digest is not None and (len(digest) != 64 or digest.strip("0123456789abcdef")):
            raise InputError("expected the 64 hexadecimal digits that `sha256sum` prints")
        return digest

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if bool(self.path) == bool(self.url):
            raise InputError("give either a path or a url")
        if self.path and self.path.startswith(("http://", "https://")):
            raise InputError("write a download as {url: ..., sha256: ...}")
        if self.url and not self.url.startswith(("http://", "https://")):
            raise InputError("expected an address that starts with https:// or http://", key="url")
        if self.url and not self.sha256:
            raise InputError("this key is required with a url", key="sha256")
        if self.member and not self.url:
            raise InputError("this needs a `url`; unpack an archive of your own", key="member")
        if self.save_as and not self.member:
            raise InputError("this needs a `member`", key="save_as")
        return self


class _Column(Section):
    column: str | None = None
    """The column's name in the file, where it differs."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        return {} if short is None else {"column": short}


class ImportedFactor(_Column):
    """A column that was set. The short form is its name in the file."""

    unit: str = ""
    """The unit of the numbers as written. Sizes, rates, times and frequencies are converted."""
    categorical: bool = False
    """Whether numbers are only labels, such as versions. Text is always categorical."""


class ImportedMetric(_Column, Metric):
    """A column that was measured. The short form is its name in the file."""

    expression: str | None = None
    """Computes it from other columns, which are in base units."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if self.expression is not None and self.column is not None:
            raise InputError("give either `column` or `expression`")
        return self


def _listed(written: object) -> object:
    return written if isinstance(written, list | tuple) else [written]


def _by_name(written: object) -> object:
    """A name, or a list of names and mappings, as one mapping."""
    if written is None or isinstance(written, Mapping):
        return written
    named: dict[object, object] = {}
    for entry in written if isinstance(written, list | tuple) else [written]:
        for name, meaning in (entry if isinstance(entry, Mapping) else {str(entry): None}).items():
            if name in named:
                raise InputError(f"'{name}' is listed twice")
            named[name] = meaning
    return named


_Factors = dict[str, ImportedFactor | str | None]
_Metrics = dict[str, ImportedMetric | str | None]


_Sources = Annotated[
    list[Source],
    Field(min_length=1),
    BeforeValidator(_listed, json_schema_input_type=str | Source | list[str | Source]),
]


class SignalTable(Section):
    """What a site's monitoring saw. A list of names is short for `columns`."""

    columns: Names = []
    """The signals. Without `data` they are columns of the imported runs. With it, by default all
    its columns of numbers."""
    data: _Sources | None = None
    """A table with a row for each sample, named as an experiment's `data` is."""
    time: str | None = None
    """Its column that says when. Left out: its only column of dates. Without a zone, UTC."""
    host: str | None = None
    """Its column that says on which node. Left out: `host` or `node`, if it has one."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        return {"columns": short}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.data and (self.time or self.host or not self.columns):
            raise InputError("name the columns, or give a table of monitoring as `data`")
        return self


class ImportedExperiment(Section):
    """Runs measured elsewhere."""

    data: _Sources
    """A file, glob, folder or archive, a long form with `path` or `url`, or a list of these."""
    factors: Annotated[
        dict[str, ImportedFactor] | None,
        BeforeValidator(_by_name, json_schema_input_type=str | list[str | _Factors] | _Factors),
    ] = None
    """The columns that were set. For a tool's output, by default the settings that vary."""
    metrics: Annotated[
        dict[str, ImportedMetric] | None,
        BeforeValidator(_by_name, json_schema_input_type=str | list[str | _Metrics] | _Metrics),
    ] = None
    """The columns that were measured, the main one first. A tool's output knows its own."""
    signals: SignalTable | None = None
    """Columns that say what else went on during each run, for `causes`; or a table of them."""
    derived: dict[str, str] = Field(default_factory=dict)
    """More columns, each an expression of the others, such as `block: (replicate - 1) // 10`."""
    where: str | None = None
    """Keeps the rows for which this is true. Values are in base units."""
    keep: str | None = None
    """Drop the results for which this expression does not hold, and count them."""

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        for name in self.metrics or {}:
            if name in (self.factors or {}):
                raise InputError(f"'{name}' is both a factor and a metric", key="metrics")
        return self
