"""Quantities such as `4KiB` and `5min`: read into base units, and shown again."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from varimap.errors import InputError, unknown

Value = bool | int | float | str

_DECIMAL = {"k": 10**3, "M": 10**6, "G": 10**9, "T": 10**12, "P": 10**15}
_BINARY = {"Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40, "Pi": 2**50}
_SIZES = {f"{prefix}B": n for prefix, n in {"": 1, "K": 1000, **_DECIMAL, **_BINARY}.items()}
_TIMES = {"ns": "1e-9", "us": "1e-6", "µs": "1e-6", "ms": "1e-3", "s": "1"}
_TIMES |= {"min": "60", "h": "3600", "d": "86400"}
_FREQUENCIES = {"Hz": 1, "kHz": 10**3, "MHz": 10**6, "GHz": 10**9}

# Each unit's base unit, and its size in that. Decimals, so that 100ms is exactly 0.1s.
UNITS: dict[str, tuple[str, Decimal]] = {
    **{unit: ("B", Decimal(n)) for unit, n in _SIZES.items()},
    **{f"{unit}/s": ("B/s", Decimal(n)) for unit, n in _SIZES.items()},
    **{unit: ("s", Decimal(n)) for unit, n in _TIMES.items()},
    **{unit: ("Hz", Decimal(n)) for unit, n in _FREQUENCIES.items()},
}
KINDS = {"B": "size", "B/s": "rate", "s": "time", "Hz": "frequency"}
_EXAMPLES = {"B": "4KiB", "B/s": "100MiB/s", "s": "5min", "Hz": "2GHz"}
SHOWN = {
    "B": ["B", "KiB", "MiB", "GiB", "TiB", "PiB"],
    "B/s": ["B/s", "KiB/s", "MiB/s", "GiB/s", "TiB/s"],
    "s": ["ns", "µs", "ms", "s", "min", "h"],
    "Hz": ["Hz", "kHz", "MHz", "GHz"],
}

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?"
_QUANTITY = re.compile(rf"\s*({NUMBER})\s*([A-Za-zµ/]+)\s*")
_CLOCK = re.compile(r"(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_MINUTES = re.compile(r"(\d+):([0-5]\d)")
_PARTS = re.compile(r"(?:(\d+)d ?)?(?:(\d+)h ?)?(?:(\d+)m(?:in)? ?)?(?:(\d+(?:\.\d+)?)s)?")
# Units for which the suggestion by spelling would be wrong or missing.
_MEANT = {"m": "min", "sec": "s", "secs": "s", "seconds": "s", "hour": "h", "hours": "h"}
_MEANT |= {"day": "d", "days": "d", "k": "KiB", "K": "KiB", "M": "MiB", "G": "GiB", "g": "GiB"}


class Quantity(NamedTuple):
    value: int | float
    unit: str


def canonical(number: int | float | Decimal) -> int | float:
    """One form for equal numbers, so that 2.0 and 2 are the same level."""
    return int(number) if math.isfinite(number) and number == int(number) else float(number)


def quantity(text: str) -> Quantity | None:
    """`text` in its base unit, or None if it is not a number with a known unit."""
    match = _QUANTITY.fullmatch(text)
    if not match or match[2] not in UNITS:
        return None
    base, size = UNITS[match[2]]
    return Quantity(canonical(Decimal(match[1]) * size), base)


def elapsed(text: str, *, from_slurm: bool = False) -> int | float | None:
    """The seconds in `1:30:00`, Slurm's `2-12:00:00`, `1h30min`, or `1m2.5s` as `time` prints it.

    `10:00` is minutes to Slurm and hours to others, so it is read only `from_slurm`.
    """
    spellings = (_CLOCK, _PARTS, _MINUTES) if from_slurm else (_CLOCK, _PARTS)
    match = next(filter(None, (each.fullmatch(text.strip()) for each in spellings)), None)
    if not match or sum(part is not None for part in match.groups()) < 2:
        return None
    parts = zip(reversed(match.groups("0")), (1, 60, 3600, 86400), strict=False)
    return canonical(sum((Decimal(part) * size for part, size in parts), Decimal(0)))


def has_unit(text: str) -> bool:
    """Whether `text` is a number followed by letters, known as a unit or not."""
    return _QUANTITY.fullmatch(text) is not None


def amount(value: object, base: str) -> int | float:
    """A plain number, or a quantity of the given base unit, as a number in that unit."""
    if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value):
        return canonical(value)
    text = str(value)
    if re.fullmatch(NUMBER, text.strip()):
        return canonical(Decimal(text))
    found = quantity(text)
    if found and found.unit == base:
        return found.value
    if base == "s" and (seconds := elapsed(text)) is not None:
        return seconds
    if found is None and (match := _QUANTITY.fullmatch(text)):
        fitting = [unit for unit, (its_base, _) in UNITS.items() if its_base == base]
        if (meant := _MEANT.get(match[2])) in fitting:
            raise InputError(f"in '{text}', unknown unit '{match[2]}'; did you mean '{meant}'?")
        raise InputError(f"in '{text}', {unknown('unit', match[2], fitting)}")
    raise InputError(f"'{text}' is not a {KINDS[base]}, such as {_EXAMPLES[base]}")


def to_base(unit: str) -> tuple[str, float]:
    """The base of `unit` and the multiplier into it. An unknown unit is its own base."""
    base, size = UNITS.get(unit, (unit, Decimal(1)))
    return base, float(size)


def readable_unit(typical: float, base: str) -> tuple[str, float]:
    """The unit in which `typical` reads best, and that unit's size in `base`."""
    if base not in SHOWN or not math.isfinite(typical) or typical == 0:
        return base, 1.0
    sizes = [(unit, float(UNITS[unit][1])) for unit in SHOWN[base]]
    # Minutes and hours only from two up: 90 s reads better than 1.5 min.
    fits = [(u, n) for u, n in sizes if abs(typical) >= n * (2 if u in ("min", "h") else 1)]
    return fits[-1] if fits else sizes[0]


def show(value: object, unit: str = "", digits: int = 3) -> str:
    """A value for people to read: `show(4096, "B")` is `4 KiB`."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) or not hasattr(value, "__float__"):
        return str(value)
    number = float(value)
    if math.isnan(number):
        return "n/a"
    unit, size = readable_unit(number, unit)
    number /= size
    whole = 10 ** (digits - 1) <= abs(number) < 1e15
    text = f"{number:,.0f}" if whole else f"{number:.{digits}g}"
    return text + unit[1:] if unit.startswith("1/") else f"{text} {unit}".strip()


def digits_apart(values: Iterable[float], unit: str = "") -> int:
    """The digits that it takes to tell an estimate and its bounds apart: three at least."""
    known = {float(value) for value in values if math.isfinite(value)}
    enough = (n for n in range(3, 9) if len({show(v, unit, n) for v in known}) == len(known))
    return next(enough, 9)
