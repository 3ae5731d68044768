"""Dates as expressions see them."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache

import pandas as pd

from varimap.errors import InputError

_SHOWN = "%Y-%m-%d %H:%M:%S"
_WRITTEN = re.compile(r"\d{4}(?:[-/.]\d\d?){0,2}(?:[T ]\d\d?(?::[\d:.]+)? ?(?:Z|UTC|[-+][\d:]+)?)?")


def _comparison(holds: Callable[[str, str], bool]) -> Callable[["Moment", object], bool]:
    def compare(moment: "Moment", other: object) -> bool:
        theirs = str(other) if isinstance(other, Moment) else _in_utc(other)
        return bool(moment and theirs) and holds(str(moment), theirs)

    return compare


class Moment(str):
    """Text in UTC, so that `started[:7]` is the month, which compares as a time does.

    An unknown time is empty, and is neither before nor after any other.
    """

    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__ = _comparison(operator.eq)
    __hash__ = str.__hash__

    def __ne__(self, other: object) -> bool:
        return not self == other


@lru_cache(maxsize=256)
def _in_utc(written: object) -> str:
    if written == "":
        return ""
    try:
        if isinstance(written, str) and _WRITTEN.fullmatch(written):
            return pd.to_datetime(written, format="ISO8601", utc=True).strftime(_SHOWN)
    except ValueError:
        pass
    raise InputError(f"{written!r} is not a date in quotes, such as '2024-03-01 14:30'")


def with_moments(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` with each of its dates as a `Moment`."""
    dates = {
        str(name): pd.Series(
            list(map(Moment, values.dt.strftime(_SHOWN).fillna(""))), frame.index, dtype=object
        )
        for name, values in frame.select_dtypes("datetimetz").items()
    }
    return frame.assign(**dates)
