"""Names that a study may use, each loaded only when it is asked for."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import Generic, TypeVar, cast

from varimap.errors import InputError, unknown

T = TypeVar("T")


class Registry(Generic[T]):
    """Maps a name to a class, given as `module:Class`."""

    def __init__(self, kind: str, homes: Mapping[str, str]) -> None:
        self.kind, self.homes = kind, homes

    def __iter__(self) -> Iterator[str]:
        return iter(self.homes)

    def __getitem__(self, name: str) -> type[T]:
        if name not in self.homes:
            raise InputError(unknown(self.kind, name, self.homes))
        return cast(type[T], resolve_name(self.homes[name]))
