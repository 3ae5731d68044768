"""Where the times of a run's iterations or phases are found."""

import re
from typing import Any, Self

from pydantic import model_validator

from varimap.errors import InputError
from varimap.study.fields import Section
from varimap.study.units import to_base


class SeriesSource(Section):
    """A time that a run prints again and again. Bare text is short for `pattern`."""

    pattern: str
    """A regular expression with a group round the time. A group before that one names the phase."""
    unit: str = "s"
    """The unit of the times as written."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        return {"pattern": short}

    @model_validator(mode="after")
    def _check(self) -> Self:
        try:
            groups = re.compile(self.pattern).groups
        except re.error as error:
            raise InputError(f"'{self.pattern}' is not a valid pattern: {error}") from None
        if groups not in (1, 2):
            raise InputError(
                f"'{self.pattern}' has {groups} groups; put brackets round the time, and round "
                "the phase's name if there is one"
            )
        if to_base(self.unit)[0] != "s":
            raise InputError(f"expected a unit of time, such as ms, not '{self.unit}'", key="unit")
        return self
