"""Measure, explain and predict performance variability.

The names in `__all__` are the public interface. Every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from varimap.version import __version__ as __version__

if TYPE_CHECKING:
    from varimap.analyses.base import Analysis, Inputs, NotEnoughData
    from varimap.analyses.model import Model
    from varimap.analyses.result import Result
    from varimap.api.analysis import analyse
    from varimap.api.study import Study
    from varimap.benchmarks.base import Benchmark
    from varimap.design.base import Design, Space
    from varimap.errors import InputError
    from varimap.formats.base import Format, ToolRun
    from varimap.models.changes.steps import find_changes
    from varimap.models.distribution_map.model import DistributionMap
    from varimap.models.distributions.gev import fit_gev
    from varimap.models.distributions.mixture import Mixture
    from varimap.models.distributions.mixture_fit import fit_mixture
    from varimap.models.maps import MARS, AutoMap, Delaunay, LinearShepard
    from varimap.run.paths import SNAKEFILE
    from varimap.tables.importing.reading import read_runs

# Loaded on first use, so that the runner and `varimap --help` start at once.
_MODULES = {
    "analyses.base": ("Analysis", "Inputs", "NotEnoughData"),
    "analyses.model": ("Model",),
    "analyses.result": ("Result",),
    "api.analysis": ("analyse",),
    "api.study": ("Study",),
    "benchmarks.base": ("Benchmark",),
    "design.base": ("Design", "Space"),
    "errors": ("InputError",),
    "formats.base": ("Format", "ToolRun"),
    "models.changes.steps": ("find_changes",),
    "models.distribution_map.model": ("DistributionMap",),
    "models.distributions.gev": ("fit_gev",),
    "models.distributions.mixture": ("Mixture",),
    "models.distributions.mixture_fit": ("fit_mixture",),
    "models.maps": ("MARS", "AutoMap", "Delaunay", "LinearShepard"),
    "run.paths": ("SNAKEFILE",),
    "tables.importing.reading": ("read_runs",),
}

__all__ = [
    "MARS",
    "SNAKEFILE",
    "Analysis",
    "AutoMap",
    "Benchmark",
    "Delaunay",
    "Design",
    "DistributionMap",
    "Format",
    "InputError",
    "Inputs",
    "LinearShepard",
    "Mixture",
    "Model",
    "NotEnoughData",
    "Result",
    "Space",
    "Study",
    "ToolRun",
    "analyse",
    "find_changes",
    "fit_gev",
    "fit_mixture",
    "read_runs",
]


def _public(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"varimap.{module}"), name)
    raise AttributeError(f"module 'varimap' has no attribute {name!r}")


if not TYPE_CHECKING:  # a type checker would take any misspelt name for an object
    __getattr__ = _public


def __dir__() -> list[str]:
    return __all__
