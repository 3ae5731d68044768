"""Users' tables and tools' output, made into runs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from varimap.tables.importing.experiment import import_experiment
    from varimap.tables.importing.reading import read_runs
    from varimap.tables.importing.sources import source_files

# Loaded on first use: the workflow lists a study's files without importing pandas.
_HOMES = {"import_experiment": "experiment", "read_runs": "reading", "source_files": "sources"}

__all__ = ["import_experiment", "read_runs", "source_files"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
