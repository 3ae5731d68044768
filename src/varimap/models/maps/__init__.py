"""Regressors that map factors to a statistic. They, and scikit-learn, load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from varimap.models.maps.auto import AutoMap
    from varimap.models.maps.delaunay import Delaunay
    from varimap.models.maps.mars import MARS
    from varimap.models.maps.shepard import LinearShepard

__all__ = ["MARS", "AutoMap", "Delaunay", "LinearShepard"]

_MODULES = {"AutoMap": "auto", "Delaunay": "delaunay", "LinearShepard": "shepard", "MARS": "mars"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
