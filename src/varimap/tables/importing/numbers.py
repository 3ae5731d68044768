"""Numbers as people write them: either decimal mark, grouped digits, and units."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from varimap.study.units import elapsed

_MISSING = r"(?i:n/?a|n\.a\.|[-+]?nan|null|<na>|--?|\?|–|—|#[A-Z/0]+[!?]?)"
_INFINITE = r"(?i:[-+]?(?:inf|infinity|∞))"
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_WITH_POINT = rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:,\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}$"
_WITH_COMMA = rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:\.\d{{3}})+)(?:,\d*)?|,\d+){_EXPONENT}$"
EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_SPACED = r"^[-+]?[1-9]\d{0,2}(?:[ '\x{2019}]\d{3})+(?:[.,]\d+)?$"
_PARTS = (
    r"^(?P<digits>[-+]?[.,]?\d(?:[\d.,'\x{2019}]| \d)*(?:[eEdD][-+]?\d+)?)"
    r"(?P<suffix> *(?:[\pL%°][\pL/]*)?)$"
)
_DATUM = re.compile(
    rf"[-+−]?[.,]?\d[\d.,:/+\-'\s]*(?:[eEdDT][-+]?[\d:.+-]+)?\s*(?:[^\W\d]|[/%]){{0,7}}"
    rf"|{_MISSING}|{_INFINITE}"
)


@lru_cache(maxsize=4096)
def is_datum(cell: str) -> bool:
    """Whether a cell is a number, a date or a missing number, and so not a column's name."""
    return len(cell) < 60 and _DATUM.fullmatch(cell) is not None


@dataclass
class Written:
    """Distinct cells of a column, taken apart. Each array has an entry for every cell."""

    digits: pa.Array
    suffixes: pa.Array
    missing: np.ndarray
    """Marks such as `n/a`."""
    infinite: np.ndarray
    point: np.ndarray
    """Whether the digits are a number if the decimal mark is a point."""
    comma: np.ndarray
    either: np.ndarray
    """Whether they are two different numbers, as 1,234 is."""

    @property
    def marks(self) -> set[str]:
        """The decimal marks that some cell cannot do without."""
        needs = {".": self.point & ~self.comma, ",": self.comma & ~self.point}
        return {mark for mark, cells in needs.items() if cells.any()}

    def plain_digits(self, mark: str, valid: np.ndarray) -> pa.Array:
        """The valid cells as programs write numbers. `mark` decides those that could be either."""
        as_comma = self.comma & (~self.point | (mark == ","))
        text = pc.if_else(valid, self.digits, None)
        if not as_comma.any():
            return pc.replace_substring(text, ",", "")
        swapped = pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
        if as_comma.all():
            return swapped
        return pc.if_else(as_comma, swapped, pc.replace_substring(text, ",", ""))


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return np.array(pc.match_substring_regex(cells, pattern).fill_null(False), dtype=bool)


def taken_apart(cells: pa.Array) -> Written:
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")
    digits, suffixes = cells, pa.repeat("", len(cells))
    missing = infinite = np.zeros(len(cells), dtype=bool)
    if pc.max(pc.binary_length(pc.ascii_trim(cells, "0123456789.,"))).as_py():
        missing, infinite = matches(cells, f"^{_MISSING}$"), matches(cells, f"^{_INFINITE}$")
        digits, suffixes = pc.extract_regex(cells, _PARTS).flatten()
        ungrouped = pc.replace_substring_regex(digits, r"[ '\x{2019}]", "")
        digits = pc.if_else(matches(digits, _SPACED), ungrouped, digits)
        # Fortran writes 1.0D+03.
        digits = pc.replace_substring_regex(digits, r"[dD]([-+])", r"e\1")
    point, comma = matches(digits, _WITH_POINT), matches(digits, _WITH_COMMA)
    either = point & comma
    either[either] = matches(digits.filter(either), EITHER_WAY)
    return Written(digits, suffixes.fill_null(""), missing, infinite, point, comma, either)


def durations(cells: pa.Array) -> np.ndarray | None:
    """Seconds, if all the cells are elapsed times, such as 1-02:03:04 or 1m2.5s."""
    seconds = []
    for cell in cells:
        if (found := elapsed(cell.as_py())) is None:
            return None
        seconds.append(found)
    return np.array(seconds, dtype=float)
