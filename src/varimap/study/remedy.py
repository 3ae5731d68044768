"""A remedy, switched on in some runs to test a cause."""

from typing import Any, Self

from pydantic import model_validator

from varimap.errors import InputError
from varimap.study.fields import Count, Names, Section

SWITCH = "remedied"


class Remedy(Section):
    """What is done where the factor `remedied` is true. Bare text is short for `command`."""

    command: str | None = None
    """Your own command, run after `before_run`. It is not timed."""
    warm: Names = []
    """Files to read into the file cache."""
    evict: Names = []
    """Files of your own to drop from the file cache."""
    pin: Count | None = None
    """Keep the run on this many CPUs: those that are idlest just before it."""
    fixed_layout: bool = False
    """Give the run the same addresses each time."""
    no_huge_pages: bool = False
    """Turn transparent huge pages off for the run."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        return {"command": short}

    @model_validator(mode="after")
    def _just_one(self) -> Self:
        if len(self.model_dump(exclude_defaults=True)) != 1:
            raise InputError(f"give one of {', '.join(type(self).model_fields)}")
        return self
