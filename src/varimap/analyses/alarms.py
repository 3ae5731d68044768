"""A slowdown of one series, as `check` raised it and as a user may have acknowledged it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd


class Alarm(NamedTuple):
    system: str
    metric: str
    factors: dict[str, str]
    since: str
    """The first campaign that showed it."""
    until: str
    """The campaign that was checked."""
    why: str = ""
    """The reason for which it was acknowledged."""

    def is_about(self, system: str, metric: str, setting: Mapping[Any, Any]) -> bool:
        return (self.system, self.metric, self.factors) == (system, metric, factor_texts(setting))


def factor_texts(setting: Mapping[Any, Any]) -> dict[str, str]:
    """The same whether a column holds 4 or, once a fraction has joined it, 4.0."""
    return {
        name: "" if pd.isna(value) else str(value).removesuffix(".0")
        for name, value in setting.items()
        if name != "system"
    }


class Case(NamedTuple):
    name: str
    state: str
    """`passed`, `failed` or `skipped`."""
    message: str
    doubtful: bool = False
    """Whether it was skipped although it looks worse."""
    since: str | None = None
    """The first campaign that showed a slowdown."""
    alarm: Alarm | None = None
    """That slowdown, as it would be acknowledged."""
