"""Units as people write them in headings and cells."""

import re
import unicodedata

from varimap.study.units import UNITS

_SPELT = {
    "s": "sec secs second seconds",
    "ms": "msec msecs millisecond milliseconds",
    "us": "usec usecs microsecond microseconds \u03bcs \u03bcsec",
    "ns": "nsec nsecs nanosecond nanoseconds",
    "min": "mins minute minutes",
    "h": "hr hrs hour hours",
    "d": "day days",
    "B": "byte bytes",
}
# Only spellings whose case does not matter: `mb` could be megabits, and `mib` is never mebibits.
_ANY_CASE = {word: unit for unit, words in _SPELT.items() for word in words.split()}
_ANY_CASE |= {unit.lower(): unit for unit in UNITS if unit.endswith(("iB", "Hz"))}
_ANY_CASE |= {unit: unit for unit in ("ms", "us", "ns", "s")}
_BRACKETED = re.compile(r"(.*?)\s*[(\[\uff08]\s*([^()\[\]]*?)\s*[)\]\uff09]")
_OTHER_UNITS = re.compile(r"%|[kMGT]?(W|J|(?i:flop/?s|iops))|°[CF]|\w+/(s|sec)")


def known_unit(written: str) -> str | None:
    """Our name for a unit that can be converted."""
    written = unicodedata.normalize("NFKC", written).replace(" ", "")
    if written in UNITS:
        return written
    if rate := re.fullmatch(r"(\w+?)(?:/(?i:s|sec|second)|ps)", written):
        size = f"{known_unit(rate[1])}/s"
        return size if size in UNITS else None
    return _ANY_CASE.get(written.lower())


def any_unit(written: str) -> str | None:
    """A unit that can be converted, or else one that is plainly a unit."""
    return known_unit(written) or (written if _OTHER_UNITS.fullmatch(written) else None)


def name_and_unit(heading: str) -> tuple[str, str]:
    """`bandwidth (MiB/s)` as its name and its unit. Other brackets are part of the name."""
    match = _BRACKETED.fullmatch(heading) if len(heading) < 500 else None
    # `Node(s)` and `Thread(s)` are plurals.
    plural = re.search(r"(?i)\b(node|thread|core|socket|cpu|rank|task|host|file)\(s\)$", heading)
    unit = any_unit(match[2]) if match and match[1] and not plural else None
    return (match[1], unit) if match and unit else (heading, "")


def unit_cell(cell: str) -> str | None:
    """The unit in a cell from a row of units: empty for none, and None if it is something else."""
    inner = cell.strip("()[] ")
    if inner in ("", "-", "#"):
        return ""
    return any_unit(inner) or (inner if cell[0] in "([" else None)
