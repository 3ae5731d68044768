"""Where a program's metric is found."""

import re
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from varimap.errors import InputError, unknown
from varimap.study.fields import Metric
from varimap.study.vitals import VITALS


class MetricSource(Metric):
    """A number in a run's output. Bare text is short for `pattern`."""

    pattern: str | None = None
    """A regular expression with one group round the number. `^` and `$` match at each line."""
    path: str | None = Field(None, alias="json")
    """The way to the number in JSON, such as `jobs.0.write.bw`."""
    darshan: str | None = None
    """A figure of the Darshan log that `file` names, such as `bandwidth` or `io_time`."""
    vital: str | None = None
    """One of the run's vitals, such as `max_rss`. It has its own unit."""
    expression: str | None = None
    """Computes it from the run's settings and other metrics, which are in base units."""
    file: str | None = None
    """Look in this file, which the run writes, and not in its output. The journal keeps it."""
    match: Literal["last", "first", "min", "max", "mean", "median", "sum"] = "last"
    """What counts when the number is there several times."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        return {"pattern": short} if isinstance(short, str) else short

    @model_validator(mode="after")
    def _check(self) -> Self:
        ways = (self.pattern, self.path, self.darshan, self.vital, self.expression)
        if sum(way is not None for way in ways) != 1:
            raise InputError("give one of `pattern`, `json`, `darshan`, `vital` and `expression`")
        if self.expression is not None and (others := {"file", "match"} & self.model_fields_set):
            raise InputError("an `expression` reads no output", key=min(others))
        if self.vital is not None and self.vital not in VITALS:
            raise InputError(unknown("vital", self.vital, VITALS), key="vital")
        if self.vital and (others := {"file", "match", "unit"} & self.model_fields_set):
            raise InputError("a `vital` reads no output, and has its own unit", key=min(others))
        if self.darshan and not self.file:
            raise InputError("name the log, as you do in DARSHAN_LOGFILE", key="file")
        if "*" in (self.file or ""):
            # Refused now, because the runs would not keep the file, and would have to be made
            # again.
            cause = "it names one file, without wildcards; end the command with `&& mv` or `&& cat`"
            raise InputError(cause, key="file")
        if self.pattern is not None:
            try:
                groups = re.compile(self.pattern).groups
            except re.error as error:
                raise InputError(f"'{self.pattern}' is not a valid pattern: {error}") from None
            if groups != 1:
                raise InputError(
                    f"'{self.pattern}' has {groups} groups; put one pair of brackets round the "
                    "number, and write any other as (?:...)"
                )
        return self
