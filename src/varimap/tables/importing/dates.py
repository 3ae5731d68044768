"""Dates in their many spellings, as UTC. One without a time zone is taken as it stands."""

import re
import warnings
from contextlib import suppress

import pandas as pd
import pyarrow as pa

from varimap.tables.importing.numbers import matches
from varimap.tables.importing.parts import Ambiguous

_TIME = r"(?:[T ,_]+\d{1,2}:\d\d.*| ?Z)?$"
_YEAR_FIRST = rf"^(?:19|2\d)\d\d[-/.]\d{{1,2}}[-/.]\d{{1,2}}{_TIME}"
# Two digits are a year only after slashes: 3.1.12 is a version.
_YEAR_LAST = rf"^\d{{1,2}}(?:[-/.]\d{{1,2}}[-/.](?:19|2\d)\d\d|/\d{{1,2}}/\d\d){_TIME}"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_IN_WORDS = (
    rf"(?i)^(?:[a-z]{{3,9}},? )?(?:\d{{1,2}}[ -]{_MONTH}[ ,-]+\d\d|{_MONTH} +\d{{1,2}}\b.*\d{{4}})"
)
_ANY = f"{_YEAR_FIRST}|{_YEAR_LAST}|{_IN_WORDS}"


def as_dates(cells: pa.Array, order: str | None) -> "pd.Series[pd.Timestamp] | None":
    """The distinct cells of a column as dates, or None if they are not all dates."""
    if not matches(cells[:1], _ANY).all():
        return None
    for zone in (None, "UTC"):
        # Arrow is strict, and many times faster. It is slow to refuse, so it gets a taste first.
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(pa.timestamp("us", zone))
            exact: pd.Series[pd.Timestamp] = cells.cast(pa.timestamp("us", zone)).to_pandas()
            return pd.to_datetime(exact, utc=True, cache=False)
    if not matches(cells, _ANY).all():
        return None
    text: pd.Series[str] = cells.to_pandas()
    if (year_last := matches(cells, _YEAR_LAST)).any():
        text[year_last] = _year_first(text[year_last], order)
    for spelling in ("ISO8601", "mixed"):
        with warnings.catch_warnings():
            # pandas only warns of a zone that it does not know, and then leaves it out.
            warnings.simplefilter("error")
            try:
                return pd.to_datetime(text, format=spelling, utc=True).dt.as_unit("us")
            except (ValueError, OverflowError, Warning):
                continue
    return None


def _year_first(text: "pd.Series[str]", order: str | None) -> "pd.Series[str]":
    parts = text.str.extract(r"^(\d+)[-/.](\d+)[-/.](\d+)(.*)$", flags=re.DOTALL)
    first, second = parts[0].astype(int), parts[1].astype(int)
    if order is None:
        if (first > 12).any() or text.str.match(r"\d+\.").all():
            order = "day_first"
        elif (second > 12).any() or (first == second).all():
            order = "month_first"
        else:
            raise Ambiguous(
                f"'{text[first != second].iloc[0]}' could have its day or its month first; "
                "set `dates` to day_first or month_first"
            )
    day, month = (parts[0], parts[1]) if order == "day_first" else (parts[1], parts[0])
    year = parts[2].mask(parts[2].str.len() == 2, "20" + parts[2])
    # With both numbers over 12, a lenient parser would swap them in some rows only.
    valid = month.astype(int) <= 12
    return (year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + parts[3]).where(valid, "?")
