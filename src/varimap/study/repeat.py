"""How often each configuration is run."""

from typing import Any, Self

from pydantic import model_validator

from varimap.errors import InputError
from varimap.study.fields import Count, Section


class Repeat(Section):
    """How often each configuration runs. A number is short for `runs`."""

    runs: Count = 10
    """The total for each configuration. Raising it measures only the difference."""
    blocks: Count = 3
    """How many separate passes (on a cluster, allocations) share the runs; `runs`, if fewer."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        return {"runs": short}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if "blocks" in self.model_fields_set and self.blocks > self.runs:
            raise InputError(
                f"{self.blocks} blocks need at least {self.blocks} runs; `runs` is the total"
            )
        return self
