"""What makes two runs runs of the same thing: a hash of what the user wrote.

Changing how these hashes are made would orphan every stored run.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from varimap.study.experiment import MeasuredExperiment
from varimap.study.factors import level
from varimap.study.units import Value

_DEFINING_KEYS = {
    *("benchmark", "command", "options", "derived", "env", "modules", "build", "warmup"),
    *("setup", "teardown", "before_run", "after_run"),
    *("launcher", "launcher_args", "each_node", "container", "record_mpi", "remedy"),
}
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def canonical_options(written: Any) -> Any:
    if isinstance(written, dict):
        return {key: canonical_options(value) for key, value in written.items()}
    if isinstance(written, list):
        return [canonical_options(value) for value in written]
    return None if written is None else level(written)


def definition(experiment: MeasuredExperiment, templates: Mapping[str, str]) -> dict[str, Any]:
    """Everything but the factors' values. A key left at its default is left out."""
    written = experiment.model_dump(include=_DEFINING_KEYS, exclude_defaults=True)
    if experiment.options:
        written["options"] = canonical_options(experiment.options)
    if experiment.files:
        written["files"] = {name: templates[name] for name in experiment.files}
    return {
        key: value.strip() if isinstance(value, str) else value for key, value in written.items()
    }


def recipe_id(definition: Mapping[str, Any]) -> str:
    return hashlib.sha256(_ENCODER.encode(definition).encode()).hexdigest()[:12]


def configuration_id(recipe: str, factors: Mapping[str, Value]) -> str:
    return hashlib.sha256(f"{recipe}{_ENCODER.encode(factors)}".encode()).hexdigest()[:16]
