"""A factor as the study writes it: a list of levels, or a range."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, PlainValidator, model_validator

from varimap.errors import InputError
from varimap.study.fields import Count, Section
from varimap.study.units import KINDS, Quantity, Value, amount, canonical, has_unit, quantity

MOST_LEVELS = 1_000_000


def _single(written: object) -> Value:
    if isinstance(written, dict):
        raise InputError("expected a single value; put quotes round text that starts with {")
    if not isinstance(written, bool | int | float | str):
        raise InputError(f"expected a number or text, not {written!r:.60}")
    if isinstance(written, float) and not math.isfinite(written):
        raise InputError(f"{written} is not a finite number")
    return written


Single = Annotated[Value, PlainValidator(_single, json_schema_input_type=Value)]


def level(written: Value) -> Value:
    """The canonical form of a value: 1MiB, 1024KiB and 1048576.0 are all 1048576."""
    if isinstance(written, str):
        return found.value if (found := _as_quantity(written)) else written
    return written if isinstance(written, bool) else canonical(written)


def _as_quantity(text: str) -> Quantity | None:
    """As a setting, `2d` and `3d` are dimensions and not days."""
    return None if text.rstrip().endswith("d") else quantity(text)


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def shared_unit(written: Iterable[Value]) -> str:
    """The base unit of the values that have one. They must agree."""
    texts = [value for value in written if isinstance(value, str) and has_unit(value)]
    unit = next((found.unit for found in map(_as_quantity, texts) if found), "")
    if unit:
        for text in texts:
            amount(text, unit)
            if _as_quantity(text) is None:
                raise InputError(f"as a level, '{text}' would be text; write days in hours")
    return unit


class Interval(NamedTuple):
    """Every real number between two ends."""

    low: float
    high: float


class FactorSpec(Section):
    """A factor. A list is short for `levels`, and one value for a list of one."""

    levels: list[Single] | None = None
    """The values to measure: numbers, quantities such as `4KiB`, or text."""
    start: Single | None = Field(None, alias="from")
    """A range's first value. With only `to`, it has every whole number, or if 0.5 or 1s, any."""
    to: Single | None = None
    """A range's last value, included if the steps reach it."""
    step: Single | None = None
    """Add this from one level to the next."""
    times: float | None = Field(None, gt=1)
    """Multiply by this from one level to the next."""
    count: Count | None = None
    """Take this many evenly spaced levels, rounded if both ends are whole."""
    log: bool = False
    """Space `count` levels, or a design's samples, evenly on a logarithmic scale."""
    unit: str | None = None
    """A label for plain numbers, which are passed on as written."""
    categorical: bool = False
    """Treat numbers as labels, with nothing between them."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        return {"levels": short if isinstance(short, list) else [short]}

    @model_validator(mode="after")
    def _check(self) -> Self:
        spacings = [key for key in ("step", "times", "count") if getattr(self, key) is not None]
        ends = [end for end in (self.start, self.to) if end is not None]
        if (self.levels is None and len(ends) < 2) or (self.levels is not None and ends + spacings):
            raise InputError("give either `levels`, or a range with both `from` and `to`")
        if len(spacings) > 1:
            raise InputError(f"give only one of `{'` and `'.join(spacings)}`")
        if self.unit and self.base_unit not in ("", self.unit):
            raise InputError(f"the levels are a {KINDS[self.base_unit]} already; leave `unit` out")
        _ = self.base_unit, self.values
        return self

    @cached_property
    def base_unit(self) -> str:
        ends = [end for end in (self.start, self.to, self.step) if end is not None]
        return shared_unit(self.levels or ends)

    @cached_property
    def values(self) -> Sequence[Value] | Interval:
        if self.levels is None:
            return self._range()
        if not self.levels:
            raise InputError("there are no levels")
        seen: dict[tuple[bool, Value], Value] = {}
        for written in self.levels:
            key = (isinstance(written, bool), level(written))
            if key in seen:
                hint = "; quote a version such as '1.10'" if isinstance(written, float) else ""
                raise InputError(f"{seen[key]} and {written} are the same level{hint}")
            seen[key] = written
        return [value for _, value in seen]

    def _range(self) -> Sequence[Value] | Interval:
        low, high = _number(self.start, "from"), _number(self.to, "to")
        if high < low:
            raise InputError(f"`to` ({self.to}) is below `from` ({self.start})")
        if (self.log or self.times) and low <= 0:
            raise InputError("a range that multiplies must start above zero")
        # 0.0 to 1.0, or 1s to 2s, is an interval, though its ends are whole numbers.
        whole = self.base_unit != "s" and all(
            not isinstance(end, float) and isinstance(level(end or 0), int)
            for end in (self.start, self.to)
        )
        if self.step is not None:
            return _stepped(low, high, _number(self.step, "step"))
        if self.times:
            count = _limited(math.floor(math.log(high / low, self.times) + 1e-9) + 1)
            return [_tidy(low * self.times**power) for power in range(count)]
        if self.count:
            shares = [n / max(self.count - 1, 1) for n in range(_limited(self.count))]
            spread = [between(low, high, share, log=self.log) for share in shares]
            return list(dict.fromkeys(round(value) if whole else value for value in spread))
        return range(int(low), int(high) + 1) if whole else Interval(low, high)


def between(low: float, high: float, share: float, *, log: bool) -> int | float:
    """The value that lies `share` of the way from `low` to `high`."""
    return _tidy(low * (high / low) ** share if log else low + (high - low) * share)


def _number(written: Value | None, key: str) -> int | float:
    value = level("" if written is None else written)
    if isinstance(value, str | bool):
        raise InputError(f"'{written}' is not a number or a quantity such as 4KiB", key=key)
    return value


def _stepped(low: int | float, high: int | float, step: int | float) -> Sequence[Value]:
    if step <= 0:
        raise InputError("expected a step above zero", key="step")
    if isinstance(low, int) and isinstance(step, int):
        return range(low, math.floor(high) + 1, step)
    first, last, size = (Decimal(repr(value)) for value in (low, high, step))
    return [canonical(first + n * size) for n in range(_limited(int((last - first) / size) + 1))]


def _tidy(value: float) -> int | float:
    """Without the last digits, which differ between maths libraries and would change its hash."""
    return canonical(value if value == round(value) else float(f"{value:.12g}"))


def _limited(count: int) -> int:
    if count > MOST_LEVELS:
        raise InputError(f"the range has {count:,} levels; the limit is {MOST_LEVELS:,}")
    return count
