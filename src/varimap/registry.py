"""Finds the class that a study names: a built-in one, one in a file, or an installed one."""

import hashlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Generic, TypeVar, cast

from varimap.errors import InputError, unknown

T = TypeVar("T")


class Registry(Generic[T]):
    """The classes of one kind. Each is imported only when it is asked for.

    A name is one of `built_in`, `file.py:Class`, or an entry point of the group `varimap.KINDs`.
    A class is given as `module:Class`. It must subclass `base` and define the `required` methods.
    """

    def __init__(
        self, kind: str, base: str, built_in: Mapping[str, str], required: Sequence[str] = ()
    ) -> None:
        self.kind, self.built_in = kind, built_in
        self._base, self._required = base, required

    def __iter__(self) -> Iterator[str]:
        return iter(self.built_in)

    def __getitem__(self, name: str) -> type[T]:
        return self.find(name, Path())

    def installed(self) -> dict[str, str]:
        from importlib.metadata import entry_points

        return {each.name: each.value for each in entry_points(group=f"varimap.{self.kind}s")}

    def find(self, name: str, folder: Path) -> type[T]:
        """`folder` is where a file's path starts from."""
        if path := plugin_file(name, folder):
            found = _class_in_file(path, name.rpartition(":")[2] if ":" in name else None)
        elif home := self.built_in.get(name) or self.installed().get(name):
            try:
                found = resolve_name(home)
            except (ImportError, AttributeError) as error:
                raise InputError(f"'{name}' fails to load: {error}") from None
        else:
            raise InputError(unknown(self.kind, name, [*self.built_in, *self.installed()]))
        base = resolve_name(self._base)
        if not (isinstance(found, type) and issubclass(found, base)):
            raise InputError(f"'{name}' is not a subclass of varimap.{base.__name__}")
        for method in self._required:
            if getattr(found, method) is getattr(base, method):
                raise InputError(f"'{name}' has no `{method}` method")
        return cast(type[T], found)

    def source_digest(self, name: str, folder: Path) -> str:
        """Changes when a plug-in's own file does. Empty for a built-in class or an unknown name."""
        if name in self.built_in:
            return ""
        if (path := plugin_file(name, folder)) is None and name in self.installed():
            path = Path(sys.modules[self.find(name, folder).__module__].__file__ or "")
        return hashlib.sha256(path.read_bytes()).hexdigest() if path and path.is_file() else ""


def plugin_file(name: str, folder: Path) -> Path | None:
    """The file that a name of the form `file.py:Class` points to."""
    file = name.rsplit(":", 1)[0]
    return folder / file if file.endswith(".py") else None


def _class_in_file(path: Path, name: str | None) -> object:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    module = _module(path.resolve(), path.read_bytes())
    classes = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == module.__name__
    }
    if name is None:
        raise InputError(f"name the class too, as in {path.name}:{next(iter(classes), 'Class')}")
    if name not in classes:
        raise InputError(unknown("class", name, classes))
    return classes[name]


@cache
def _module(path: Path, source: bytes) -> ModuleType:
    """Run once for each version of the file, so that an edit reaches a running notebook."""
    spec = spec_from_file_location(f"varimap_plugin_{path.stem}", path)
    assert spec
    # Pydantic resolves a class's annotations through sys.modules.
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        raise InputError(f"{path.name} fails to load: {type(error).__name__}: {error}") from None
    return module
