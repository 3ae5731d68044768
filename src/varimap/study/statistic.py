"""The `statistic` key: one number that describes a configuration's runs."""

import re
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from varimap.errors import InputError, unknown
from varimap.study.fields import as_list, from_percent

_NAMES = {
    "mean": "mean",
    "median": "median",
    "std": "standard deviation",
    "cv": "coefficient of variation",
    "min": "minimum",
    "max": "maximum",
    "iqr": "interquartile range",
}
_ORDER = {"min": 0.0, "median": 0.5, "max": 1.0}
_QUANTILE = re.compile(r"([qp])(\d+\.?\d*|\.\d+)")
SPREADS = ("std", "cv", "iqr")
"""The statistics of variability, which need two runs or more."""


def canonical_statistic(written: str) -> str:
    if written in _NAMES:
        return written
    match = _QUANTILE.fullmatch(written)
    if not match:
        raise InputError(unknown("statistic", written, [*_NAMES, "q0.9", "p90"]))
    level = Decimal(match[2]) / (100 if match[1] == "p" else 1)
    if not 0 < level < 1:
        raise InputError(f"'{written}' is not a quantile strictly inside q0 to q1, or p0 to p100")
    return f"q{level.normalize():f}"


Statistic = Annotated[str, AfterValidator(canonical_statistic)]
"""`mean`, `median`, `std`, `cv`, `min`, `max`, `iqr` or a quantile. `p90` is read as `q0.9`."""


def quantile_level(statistic: str) -> float | None:
    """The share of runs below the statistic, if it is a quantile (as `min` and `median` are)."""
    return float(statistic[1:]) if statistic.startswith("q") else _ORDER.get(statistic)


def _as_level(written: object) -> object:
    if isinstance(written, str) and (written == "median" or _QUANTILE.fullmatch(written)):
        return quantile_level(canonical_statistic(written))
    return from_percent(written)


_Level = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_as_level)]
Quantiles = Annotated[
    list[_Level], BeforeValidator(as_list, json_schema_input_type=float | str | list[float | str])
]
"""One level or several, each as `0.9`, `90%`, or as a `Statistic` has it: `p90`."""


def statistic_name(statistic: str) -> str:
    """For a sentence: `standard deviation`, `90th percentile`."""
    if statistic in _NAMES:
        return _NAMES[statistic]
    rank = f"{(Decimal(statistic[1:]) * 100).normalize():f}"
    regular = "." in rank or rank in ("11", "12", "13")
    ending = "th" if regular else {"1": "st", "2": "nd", "3": "rd"}.get(rank[-1], "th")
    return f"{rank}{ending} percentile"


def statistic_unit(statistic: str, unit: str) -> str:
    """Its unit, for a metric in `unit`. `%` marks a share, which is shown as a percentage."""
    return "%" if statistic == "cv" else unit
