"""Measure, explain and predict performance variability.

The names in `__all__` are the public interface. Every other module is internal.
"""

from importlib import import_module

__version__ = "0.1.0"

# Loaded on first use, so that the runner and `varimap --help` start at once.
_HOMES = {
    "AutoMap": "varimap.models.maps",
    "Benchmark": "varimap.benchmarks.base",
    "Delaunay": "varimap.models.maps",
    "DistributionMap": "varimap.models.distribution_map.model",
    "LinearShepard": "varimap.models.maps",
    "MARS": "varimap.models.maps",
    "Mixture": "varimap.models.distributions.mixture",
    "SNAKEFILE": "varimap.pipeline.paths",
    "fit_gev": "varimap.models.distributions.gev",
    "find_changes": "varimap.models.changes.steps",
    "fit_mixture": "varimap.models.distributions.mixture_fit",
    "read_runs": "varimap.tables.importing",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'varimap' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
