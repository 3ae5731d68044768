"""A search's features: the user's expressions, Lustre's write path, or products of the factors."""

from collections.abc import Collection, Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from varimap.errors import InputError, under
from varimap.figures.labels import setting_text
from varimap.models.search import lustre
from varimap.models.search.costs import Law
from varimap.models.search.space import Floats, transformed
from varimap.study.experiment import Text
from varimap.study.expressions import Expression
from varimap.study.fields import Count, Section
from varimap.study.units import canonical
from varimap.tables.runs import Factor, evaluated

WrittenFeature = Text | list[Text | dict[str, Text] | None]


class Lustre(Section):
    """A Lustre file system, and a burst in which each rank writes a file of its own."""

    servers: Count
    """How many object storage servers (OSS) it has."""
    targets: Count
    """How many object storage targets (OST) it has."""
    nodes: Text = "nodes"
    """How many nodes write. Like the keys below, an expression of the factors."""
    ranks_per_node: Text = "ranks_per_node"
    """How many ranks write on each node."""
    size: Text = "size"
    """How much each rank writes."""
    stripe_count: Text = "stripe_count"
    """How many targets each file is striped over; -1 for all."""
    stripe_size: Text = "1MiB"
    """The size of a stripe."""


class Features:
    """The features that a study gives. Creating them checks their expressions."""

    def __init__(
        self,
        written: Mapping[str, WrittenFeature],
        system: Lustre | None,
        factors: Mapping[str, Factor],
    ) -> None:
        self._system, self._factors = system, factors
        self.meanings: dict[str, str] = {}
        """What each feature is, by name."""
        self._expressions: dict[str, Expression] = {}
        self._burst: dict[str, Expression] = {}
        stages = list(lustre.STAGES) if system else []
        if system:
            self.meanings |= lustre.MEANINGS
            for key in ("nodes", "ranks_per_node", "size", "stripe_count", "stripe_size"):
                with under(f"lustre.{key}"):
                    self._burst[key] = Expression(getattr(system, key), factors)
        for name, entry in written.items():
            with under(f"features.{name}"):
                stages.append([self._added(each) for each in _alternatives(name, entry)])
        number = {name: index for index, name in enumerate(self.meanings)}
        self.stages = [[[number[name] for name in each] for each in stage] for stage in stages]
        every = [*self._burst.values(), *self._expressions.values()]
        self.reads = [name for name in factors if any(name in each.names for each in every)]
        """The factors that they depend on."""

    def _added(self, features: Mapping[str, str]) -> list[str]:
        for name, text in features.items():
            if self.meanings.setdefault(name, text) != text:
                raise InputError(f"another feature is called '{name}' already")
            self._expressions[name] = Expression(text, self._factors)
        return list(features)

    def values(self, points: pd.DataFrame) -> Floats:
        """Points x features."""
        found = {}
        if system := self._system:
            burst = {
                key: _numbers(each, points, f"lustre.{key}") for key, each in self._burst.items()
            }
            for key, values in burst.items():
                if (bad := (values <= 0) & ((values != -1) | (key != "stripe_count"))).any():
                    at = self.place(points, bad, self._burst[key].names)
                    raise InputError(f"it must be above zero, and is not{at}", key=f"lustre.{key}")
            nodes, per_node, size, width, stripe = burst.values()
            counts = system.servers, system.targets
            used = lustre.striping(nodes * per_node, size, stripe, width, *counts)
            found = lustre.write_path(nodes, per_node, size, used)
        for name, expression in self._expressions.items():
            found[name] = _numbers(expression, points, f"features.{name}")
        return np.column_stack([found[name] for name in self.meanings])

    def check(self, points: pd.DataFrame) -> None:
        """Computes each expression whose factors are all among `points`."""
        for name, expression in self._expressions.items():
            if len(points) and set(expression.names) <= set(points):
                _numbers(expression, points, f"features.{name}")

    def columns(self, points: pd.DataFrame) -> Floats:
        """What a model takes."""
        return transformed(self.values(points))

    def place(self, points: pd.DataFrame, rows: Any, names: Collection[str] | None = None) -> str:
        """` at nodes = 4`, for the first of the marked rows."""
        first = points[list(self.reads if names is None else names)][rows].head(1)
        settings = first.to_dict("records")
        return f" at {setting_text(settings[0], self._factors)}" if settings else ""


class Products(Features):
    """The numeric factors themselves, each raised by its `shift` so that it is positive."""

    def __init__(self, shifts: Mapping[str, float], factors: Mapping[str, Factor]) -> None:
        super().__init__({}, None, factors)
        self.reads, self._shifts = list(shifts), np.array(list(shifts.values()))
        self._spelt = [
            f"({quoted(name)} + {canonical(shift)})" if shift else quoted(name)
            for name, shift in shifts.items()
        ]

    def columns(self, points: pd.DataFrame) -> Floats:
        X = points[self.reads].to_numpy(dtype=float) + self._shifts
        if (bad := (X <= 0).any(axis=1)).any():
            raise InputError(f"the features are undefined{self.place(points, bad)}")
        return np.asarray(X)

    def written(self, law: Law) -> str:
        above, below = list[str](), list[str]()
        for name, power, log in zip(self._spelt, *law, strict=True):
            if power:
                (above if power > 0 else below).append(_raised(name, abs(power)))
            if log:
                above.append(_raised(f"log({name})", log))
        return "/".join(["*".join(above) or "1", *below])


def _raised(name: str, power: float) -> str:
    exact = Fraction(power).limit_denominator(12)
    general = f"{name}**{exact}" if exact.denominator == 1 else f"{name}**({exact})"
    return {1: name, 0.5: f"sqrt({name})"}.get(power, general)


def shift_of(levels: Floats) -> float:
    """What to add to a factor so that its smallest level is as far above zero as below the next."""
    ordered = np.unique(levels)
    step = ordered[1] - ordered[0] if len(ordered) > 1 else 1
    return 0.0 if ordered[0] > 0 else float(step - ordered[0])


def quoted(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"


def _alternatives(name: str, entry: WrittenFeature) -> Iterator[dict[str, str]]:
    options = entry if isinstance(entry, list) else [entry]
    if not any(options):
        raise InputError("expected an expression, or a list of alternatives")
    several = sum(isinstance(option, str) for option in options) > 1
    for number, option in enumerate(options, start=1):
        if isinstance(option, str):
            yield {f"{name}_{number}" if several else name: option}
        else:
            yield option or {}


def _numbers(expression: Expression, points: pd.DataFrame, key: str) -> Floats:
    with under(key):
        values = evaluated(expression, points)
        if values.map(lambda value: isinstance(value, str)).any():
            raise InputError(f"'{expression.text}' gives text, not a number")
        if not np.isfinite(numbers := np.asarray(values, dtype=float)).all():
            raise InputError(f"'{expression.text}' is not finite everywhere")
        return numbers
