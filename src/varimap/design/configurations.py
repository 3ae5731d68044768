"""An experiment's configurations: its design, applied to its factors."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from varimap.design.base import MOST_CONFIGURATIONS, Configuration, Space
from varimap.design.registry import find_design
from varimap.errors import InputError, under
from varimap.measure.identity import canonical_options, configuration_id
from varimap.measure.workload import derivations
from varimap.study.experiment import MeasuredExperiment
from varimap.study.expressions import Expression
from varimap.study.templates import as_text
from varimap.tables.runs import Factor


class Choice:
    """The design of one experiment, and the space that it chooses from."""

    def __init__(self, experiment: MeasuredExperiment, seed: int, folder: Path) -> None:
        self.experiment = experiment
        with under("design"):
            self.design = find_design(experiment.design, folder)
            unbound = Space(experiment.factors, lambda _: True, seed, folder)
            self.names = self.design.factor_names(unbound)
        allows, constrained = _constraint(experiment, self.names)
        self.space = Space(experiment.factors, allows, seed, folder, unbound.units, constrained)

    def configurations(self, recipe: str) -> dict[str, Configuration]:
        """By id, in the design's order."""
        chosen = {}
        try:
            with under("design"):
                for values in self.design.choose(self.space):
                    chosen[configuration_id(recipe, values)] = {n: values[n] for n in self.names}
                    if len(chosen) > MOST_CONFIGURATIONS:
                        raise InputError(f"it has over {MOST_CONFIGURATIONS:,} configurations")
        except _ConstraintFault as fault:
            raise fault.error from None
        if not chosen:
            where = self.experiment.where
            cause = f"no configuration meets '{where}', so " if where else ""
            raise InputError(f"{cause}the design is empty", key="where" if where else "design")
        return chosen

    def columns(
        self, configurations: dict[str, Configuration]
    ) -> tuple[pd.DataFrame, dict[str, Factor]]:
        """The factors as table columns, indexed by id, and how to read each."""
        frame, factors = pd.DataFrame(index=pd.Index(list(configurations), dtype="str")), {}
        for name in self.names:
            values = [configuration[name] for configuration in configurations.values()]
            spec = self.experiment.factors.get(name)
            kinds = set(map(type, values))
            numeric = kinds <= {int, float}
            frame[name] = values if numeric or kinds == {bool} else list(map(as_text, values))
            unit = (spec and (spec.base_unit or spec.unit)) or self.space.units.get(name, "")
            factors[name] = Factor(
                unit=unit if numeric else "",
                categorical=not numeric or bool(spec and spec.categorical),
            )
        return frame, factors


class _ConstraintFault(Exception):
    """Carries a fault in `where` past the design that was asking."""

    def __init__(self, error: InputError) -> None:
        self.error = error


def _constraint(
    experiment: MeasuredExperiment, names: Sequence[str]
) -> tuple[Callable[[Configuration], bool], set[str]]:
    """Whether `where` allows a configuration, and the names that this depends on."""
    if experiment.where is None:
        return (lambda _: True), set()
    options, derived = canonical_options(experiment.options), derivations(experiment, names)
    with under("where"):
        where = Expression(experiment.where, [*options, *names, *derived])
    # Only the derived values that `where` uses are computed. Another may be undefined for exactly
    # the configurations that `where` excludes.
    needed = set(where.names)
    for name in reversed(derived):
        needed.update(derived[name].names if name in needed else ())

    def allows(configuration: Configuration) -> bool:
        values = options | configuration
        try:
            for name in (name for name in derived if name in needed):
                values[name] = derived[name](values)
            return bool(where(values))
        except InputError as error:
            raise _ConstraintFault(InputError(error.cause, key="where")) from None

    return allows, needed
