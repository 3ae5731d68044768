"""The analyses that a study can name with `method`."""

from typing import TYPE_CHECKING

from varimap.registry import Registry

if TYPE_CHECKING:
    from varimap.analyses.base import Analysis

ANALYSES: "Registry[Analysis]" = Registry(
    "method",
    {
        "summary": "varimap.analyses.summary:Summary",
        "effects": "varimap.analyses.effects:Effects",
        "nodes": "varimap.analyses.nodes:Nodes",
        "variability_map": "varimap.analyses.variability_map:VariabilityMap",
    },
)
