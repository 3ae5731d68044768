"""Semi-random sampling (Xie et al., HPDC 2017, section 4.2): random settings at set scales."""

import bisect
import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import Field

from varimap.design.base import MOST_COMBINATIONS, Configuration, Design, Space
from varimap.design.space_filling import value_at
from varimap.errors import InputError, under, unknown
from varimap.study.factors import FactorSpec, Interval, Single, is_number, level
from varimap.study.fields import Count, Section
from varimap.study.units import Value


class Draw(Section):
    """Random values of one factor. A number is short for `count`, and a list for `ranges`."""

    count: Count = 1
    """How many distinct values to draw from each range."""
    ranges: list[tuple[Single, Single]] | None = None
    """Pairs of lowest and highest value. Left out, the factor's whole range is the one range."""

    @classmethod
    def long_form(cls, short: Any) -> Any:
        return {"ranges" if isinstance(short, list) else "count": short}


class Template(Section):
    """One family of configurations. A factor that it does not name is crossed at all its levels."""

    scales: dict[str, FactorSpec] = {}
    """Levels that are crossed, with the random values drawn afresh at each combination."""
    paired: list[dict[str, Single]] = []
    """Values of several factors that go together. Each entry gets fresh draws too."""
    cross: dict[str, FactorSpec] = {}
    """Levels that are crossed, and share their scale's draws."""
    draw: dict[str, Draw] = {}
    """The factors that take random values, from among their own levels."""


class SemiRandom(Design):
    """The union of templates that each cross fixed levels with random ones."""

    templates: list[Template] = Field(min_length=1)
    """The families of configurations."""

    def choose(self, space: Space) -> Iterator[Configuration]:
        for number, template in enumerate(self.templates, start=1):
            with under(f"templates.{number}"):
                yield from filter(space.allows, _expanded(template, space))


def _expanded(template: Template, space: Space) -> Iterator[Configuration]:
    pairs = [{name: level(value) for name, value in pair.items()} for pair in template.paired] or [
        {}
    ]
    if any(pair.keys() != pairs[0].keys() for pair in pairs):
        raise InputError("every entry must name the same factors", key="paired")
    named = [*template.scales, *pairs[0], *template.cross, *template.draw]
    for name in named:
        if name not in space.factors:
            raise InputError(unknown("factor", name, space.factors))
        if named.count(name) > 1:
            raise InputError(f"'{name}' is given twice")
    crossed = {name: space.levels(name) for name in space.factors if name not in named}
    crossed |= _levels(template.cross)
    for scale, pair in itertools.product(_crossing(_levels(template.scales)), pairs):
        fixed = scale | pair
        drawn = {}
        for name, draw in template.draw.items():
            # Seeded by the scale, so that adding a scale leaves the others' draws as they were.
            rng = random.Random(repr((space.seed, name, sorted(fixed.items()), draw.ranges)))
            with under(f"draw.{name}"):
                drawn[name] = _drawn(space.factors[name], draw, rng)
        yield from (fixed | rest for rest in _crossing(crossed | drawn))


def _levels(specs: Mapping[str, FactorSpec]) -> dict[str, Sequence[Value]]:
    if any(isinstance(spec.values, Interval) for spec in specs.values()):
        raise InputError("a range that is crossed needs `step`, `times` or `count`")
    return {name: spec.values for name, spec in specs.items()}


def _crossing(levels: Mapping[str, Sequence[Value]]) -> Iterator[Configuration]:
    if math.prod(map(len, levels.values())) > MOST_COMBINATIONS:
        raise InputError(f"it crosses over {MOST_COMBINATIONS:,} combinations; draw some factors")
    return (dict(zip(levels, row, strict=True)) for row in itertools.product(*levels.values()))


def _drawn(factor: FactorSpec, draw: Draw, rng: random.Random) -> list[Value]:
    taken: list[Value] = []
    ranges: Sequence[tuple[Value, Value] | None] = draw.ranges or (None,)
    for ends in ranges:
        part = factor if ends is None else _narrowed(factor, *ends)
        if not isinstance(part.values, Interval):
            free = len(part.values) - sum(value in part.values for value in taken)
            if free < draw.count:
                place = "the factor" if ends is None else f"{ends[0]} to {ends[1]}"
                raise InputError(f"{place} has {free} values to draw from, not {draw.count}")
        wanted = len(taken) + draw.count
        for _ in range(10_000 * draw.count):
            # Only `random()` is promised to give the same numbers in every Python.
            if (value := value_at(part, rng.random())) not in taken:
                taken.append(value)
            if len(taken) == wanted:
                break
        else:
            raise InputError(f"the range is too narrow for {draw.count} distinct values")
    return taken


def _narrowed(factor: FactorSpec, first: Value, last: Value) -> FactorSpec:
    low, high, values = level(first), level(last), factor.values
    if isinstance(low, str) or isinstance(high, str) or high < low:
        raise InputError(f"[{first}, {last}] is not a range from a lower number to a higher")
    narrowed = factor.model_copy()
    if isinstance(values, Interval):
        values = Interval(low, high)
    elif isinstance(values, range):
        values = values[bisect.bisect_left(values, low) : bisect.bisect_right(values, high)]
    else:
        values = [v for v in values if is_number(v) and low <= float(v) <= high]
    vars(narrowed)["values"] = values
    return narrowed
