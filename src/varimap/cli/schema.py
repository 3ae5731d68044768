"""`varimap schema`: the study file's JSON schema, made from the models that check it."""

import json
from typing import Any

Schema = dict[str, Any]
_IN_A_FILE = {"type": "string", "pattern": r"\.py:\w+$"}


def schema() -> None:
    """Print the study file's JSON schema, for an editor's completion and checks."""
    print(json.dumps(study_schema(), indent=1))


def study_schema() -> Schema:
    from pydantic.json_schema import models_json_schema

    from varimap.analyses.registry import ANALYSES
    from varimap.benchmarks.registry import BENCHMARKS
    from varimap.design.registry import DESIGNS
    from varimap.study.model import Study

    designs = {kind: DESIGNS[kind] for kind in DESIGNS}
    methods = {method: ANALYSES[method] for method in ANALYSES}
    models: list[Any] = [Study, *designs.values(), *methods.values()]
    places, whole = models_json_schema([(model, "validation") for model in models])
    definitions = whole["$defs"]

    def choices(key: str, classes: dict[str, Any]) -> list[Schema]:
        references = {name: places[model, "validation"] for name, model in classes.items()}
        for name, reference in references.items():
            definitions[reference["$ref"].rpartition("/")[2]]["properties"][key] = {"const": name}
        return list(references.values())

    def plugged_in(key: str) -> Schema:
        return {"type": "object", "properties": {key: _IN_A_FILE}, "required": [key]}

    bare = [{"enum": list(designs)}, _IN_A_FILE, {"type": "array"}]
    definitions["DesignChoice"] = {"anyOf": [*bare, *choices("kind", designs), plugged_in("kind")]}
    definitions["MeasuredExperiment"]["properties"]["benchmark"]["examples"] = list(BENCHMARKS)
    study = definitions.pop("Study")
    analyses = study["properties"]["analyses"]["anyOf"][0]
    analyses["additionalProperties"] = {
        "anyOf": [*choices("method", methods), plugged_in("method")]
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **study,
        "$defs": definitions,
    }
