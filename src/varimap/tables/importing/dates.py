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
_YEAR_LAST = rf"^\d{{1,2}}[-/.]\d{{1,2}}[-/.](?:19|2\d)\d\d{_TIME}"
# Two digits are a year only among slashes or before a time of day: 3.1.12 is a version.
_SHORT_YEAR = rf"^\d\d?/\d\d?/\d\d{_TIME}|^\d\d?[-.]\d\d?[-.]\d\d[T ,_]+\d\d?:\d\d"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_IN_WORDS = (
    rf"(?i)^(?:[a-z]{{3,9}},? )?(?:\d{{1,2}}[ -]{_MONTH}[ ,-]+\d\d|{_MONTH} +\d{{1,2}}\b.*\d{{4}})"
)
_ANY = f"{_YEAR_FIRST}|{_YEAR_LAST}|{_SHORT_YEAR}|{_IN_WORDS}"
_NAMED_OFFSET = re.compile(
    r"(?<![a-z/])(?:UTC?|GMT) ?([-+\N{MINUS SIGN}]) ?(\d\d?)(?:[:.]?(\d\d))?\b(?: \(.*\))?",
    re.IGNORECASE,
)
# pandas's own `dayfirst` is only a preference: it would read 13/02 and 02/13 in one column.
_ORDERS = {"day_first": "%d/%m/%y", "month_first": "%m/%d/%y", "year_first": "%y/%m/%d"}


class AmbiguousDates(Ambiguous):
    """Dates that can be read in more than one order."""


def as_dates(cells: pa.Array, order: str | None) -> "pd.Series[pd.Timestamp] | None":
    """The distinct cells of a column as dates, or None if they are not all dates."""
    if not matches(cells[:1], _ANY).all():
        return None
    for zone in (None, "UTC"):
        # Arrow parses ISO dates many times faster than pandas, but is slow to fail. So try it on
        # 100 cells first.
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(pa.timestamp("us", zone))
            exact: pd.Series[pd.Timestamp] = cells.cast(pa.timestamp("us", zone)).to_pandas()
            return pd.to_datetime(exact, utc=True, cache=False)
    if not matches(cells, _ANY).all():
        return None
    text: pd.Series[str] = cells.to_pandas()
    if (unordered := matches(cells, f"{_YEAR_LAST}|{_SHORT_YEAR}")).any():
        text[unordered] = _year_first(text[unordered], order)
    # pandas takes UTC+1 as POSIX does, for an hour behind UTC. People mean an hour ahead.
    if (named := matches(cells, "(?i)UT|GMT")).any():
        text[named] = text[named].str.replace(_NAMED_OFFSET, _bare_offset, regex=True)
    for spelling in ("ISO8601", "mixed"):
        with warnings.catch_warnings():
            # pandas only warns of a zone that it does not know, and then leaves it out.
            warnings.simplefilter("error")
            try:
                return pd.to_datetime(text, format=spelling, utc=True).dt.as_unit("us")
            except (ValueError, OverflowError, Warning):
                continue
    return None


def _bare_offset(zone: re.Match[str]) -> str:
    return f"{'+' if zone[1] == '+' else '-'}{zone[2]:0>2}:{zone[3] or '00'}"


def _year_first(text: "pd.Series[str]", order: str | None) -> "pd.Series[str]":
    """The one way in which all of `text` are dates, unless the `order` is stated."""
    parts = text.str.extract(r"^(?P<day>\d+[-/.]\d+[-/.]\d+)(?P<time>.*)$", flags=re.DOTALL)
    written = parts["day"].str.replace(r"[-.]", "/", regex=True)
    orders = ["day_first"] if text.str.match(r"\d+\.").all() else ["day_first", "month_first"]
    may_lead = written.str.fullmatch(r"\d\d/\d+/\d\d").all()
    orders += ["year_first"] if may_lead else []
    if order and (order != "year_first" or may_lead):
        orders = [order]
    readings = {name: _days(written, _ORDERS[name]) for name in orders}
    possible = {name: days for name, days in readings.items() if days.notna().all()}
    # No run was made in a year that is yet to come.
    this_year = pd.Timestamp.now("UTC").year
    past = {name: days for name, days in possible.items() if days.max().year <= this_year}
    if not (possible := past or possible):
        return pd.Series("?", index=text.index)
    days, *others = possible.values()
    for other in others:
        if (differs := days != other).any():
            row = int(differs.to_numpy().argmax())
            could_be = dict.fromkeys(f"{each.iloc[row]:%Y-%m-%d}" for each in possible.values())
            raise AmbiguousDates(
                f"'{text.iloc[row]}' could be {' or '.join(could_be)}; "
                f"set `dates` to {' or '.join(possible)}"
            )
    return days.dt.strftime("%Y-%m-%d") + parts["time"]


def _days(written: "pd.Series[str]", spelling: str) -> "pd.Series[pd.Timestamp]":
    """The dates in that spelling, with years of two digits or four. The others are missing."""
    short = pd.to_datetime(written, format=spelling, errors="coerce")
    return short.fillna(pd.to_datetime(written, format=spelling.replace("y", "Y"), errors="coerce"))
