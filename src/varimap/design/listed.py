"""An explicit list of configurations."""

from collections.abc import Iterator, Mapping
from typing import Self

from pydantic import PrivateAttr, model_validator

from varimap.design.base import Configuration, Design, Space
from varimap.design.factorial import grid
from varimap.errors import InputError, under
from varimap.study.factors import Single, level, shared_unit
from varimap.study.imports import ImportedExperiment
from varimap.study.units import Value


class Listed(Design):
    """The configurations that you give. Factors that the list does not name are crossed with it."""

    configurations: list[dict[str, Single]] | None = None
    """Each configuration's values, by factor. These factors need no entry in `factors`."""
    table: ImportedExperiment | None = None
    """A file with a row for each configuration: `data` and `factors`, as for imported runs."""

    _rows: list[Mapping[str, Value]] | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.configurations is None) == (self.table is None):
            raise InputError("give either `configurations` or `table`")
        for number, row in enumerate(self.configurations or [], start=1):
            if row.keys() != (first := (self.configurations or [])[0].keys()):
                raise InputError(
                    f"it names {', '.join(row)}, but the first names {', '.join(first)}",
                    key=f"configurations.{number}",
                )
        return self

    def _listed(self, space: Space) -> list[Mapping[str, Value]]:
        if self._rows is None and self.table is not None:
            from varimap.tables.importing.experiment import import_factors

            with under("table"):
                table = import_factors(self.table, space.folder)
            space.units.update(table.schema.units)
            self._rows = [
                {str(k): v for k, v in row.items()} for row in table.frame.to_dict("records")
            ]
        elif self._rows is None:
            self._rows = list(self.configurations or [])
            for name in self._rows[0] if self._rows else ():
                with under(f"configurations.{name}"):
                    space.units[name] = shared_unit(row[name] for row in self._rows)
        return self._rows

    def tables(self) -> list[ImportedExperiment]:
        return [self.table] if self.table else []

    def factor_names(self, space: Space) -> list[str]:
        return list({**space.factors, **next(iter(self._listed(space)), {})})

    def choose(self, space: Space) -> Iterator[Configuration]:
        rows = self._listed(space)
        others = {
            name: spec for name, spec in space.factors.items() if rows and name not in rows[0]
        }
        rest = list(grid(Space(others, lambda _: True, space.seed, space.folder)))
        for row in rows:
            listed = {name: level(value) for name, value in row.items()}
            yield from filter(space.allows, (listed | other for other in rest))
