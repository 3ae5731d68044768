"""The analyses that a study can name with `method`."""

from typing import Any

from varimap.registry import Registry

ANALYSES: Registry[Any] = Registry(
    "method",
    "varimap.analyses.base:Analysis",
    {
        "summary": "varimap.analyses.summary.analysis:Summary",
        "effects": "varimap.analyses.effects.analysis:Effects",
        "causes": "varimap.analyses.causes.analysis:Causes",
        "series": "varimap.analyses.series.analysis:Series",
        "changes": "varimap.analyses.watch.changes:Changes",
        "bad_days": "varimap.analyses.bad_days.analysis:BadDays",
        "compare": "varimap.analyses.compare.analysis:Compare",
        "requirements": "varimap.analyses.requirements.analysis:Requirements",
        "nodes": "varimap.analyses.nodes.analysis:Nodes",
        "mixtures": "varimap.analyses.mixtures.shapes:Mixtures",
        "sample_size": "varimap.analyses.mixtures.sample_size:SampleSize",
        "model_search": "varimap.analyses.model_search.analysis:ModelSearch",
        "tuning": "varimap.analyses.tuning.analysis:Tuning",
        "stopping": "varimap.analyses.steered.stopping:Stopping",
        "adaptive_design": "varimap.analyses.steered.adaptive_design:AdaptiveDesign",
        "noise": "varimap.analyses.noise.description:NoiseDescription",
        "interference": "varimap.analyses.noise.interference:Interference",
        "interval_scaling": "varimap.analyses.noise.interval_scaling:IntervalScaling",
        "mitigation": "varimap.analyses.noise.mitigation:Mitigation",
        "paper": "varimap.papers.analysis:PaperAnalysis",
        "variability_map": "varimap.analyses.variability_map.analysis:VariabilityMap",
        "distribution_map": "varimap.analyses.distribution_map.analysis:DistributionMapAnalysis",
        "convergence": "varimap.analyses.convergence.analysis:Convergence",
    },
    required=["run"],
)
