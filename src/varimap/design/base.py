"""The base of every design."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from varimap.errors import InputError
from varimap.study.factors import FactorSpec, Interval
from varimap.study.fields import Section
from varimap.study.imports import ImportedExperiment
from varimap.study.units import Value

MOST_CONFIGURATIONS = 2_000_000
MOST_COMBINATIONS = 20_000_000
Configuration = dict[str, Value]


@dataclass(frozen=True)
class Space:
    """What a design chooses from."""

    factors: Mapping[str, FactorSpec]
    allows: Callable[[Configuration], bool]
    """The experiment's `where`."""
    seed: int
    folder: Path
    units: dict[str, str] = field(default_factory=dict)
    """The base units of factors that the design itself brings."""
    constrained: Collection[str] | None = None
    """The factors that `allows` looks at, where that is known."""

    def levels(self, name: str) -> Sequence[Value]:
        values = self.factors[name].values
        if isinstance(values, Interval):
            raise InputError(
                f"the range of '{name}' needs `step`, `times` or `count` for this design"
            )
        return values


class Design(Section):
    """A way to choose configurations. The same seed gives the same choice."""

    kind: str
    """The kind of design."""

    def tables(self) -> list[ImportedExperiment]:
        """The files that it reads, so that a change in them is noticed."""
        return []

    def factor_names(self, space: Space) -> list[str]:
        return list(space.factors)

    def choose(self, space: Space) -> Iterable[Configuration]:
        """Configurations that `space` allows. Duplicates are dropped afterwards."""
        raise NotImplementedError
