"""The most machine time that an experiment may take."""

import re
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from varimap.errors import InputError
from varimap.study.fields import Duration, Section
from varimap.study.units import NUMBER, has_unit, show


class Budget(Section):
    """A limit on measuring, for each system and campaign. Short forms: `2h`, `50 node-hours`."""

    time: Annotated[Duration, Field(gt=0)] | None = None
    """Wall time spent measuring, set-up and failed tries included. Waits in the queue are free."""
    node_hours: float | None = Field(None, gt=0, allow_inf_nan=False, strict=True)
    """The same time in hours, with each run counted once for each of its nodes."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        if match := re.fullmatch(rf"\s*({NUMBER})\s*node[-_ ]?h(ours?)?\s*", str(short)):
            return {"node_hours": float(match[1])}
        return {"time": short} if has_unit(str(short)) else {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.time is None) == (self.node_hours is None):
            raise InputError("give either a time, such as 2h, or node-hours, such as 50 node-hours")
        return self

    @property
    def seconds(self) -> float:
        """In seconds, or in node-seconds."""
        return self.time or 3600 * (self.node_hours or 0)

    def shown(self, seconds: float) -> str:
        return show(seconds, "s") if self.time else show(seconds / 3600, "node-hours")
