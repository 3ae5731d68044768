"""The study and its place, where another workflow imports ours with `module` or `include`."""

from pathlib import Path
from typing import Any, NamedTuple

from varimap.errors import InputError
from varimap.run.paths import BUNDLE
from varimap.run.request import Settings
from varimap.study.loading import StudyFile


class Embedding(NamedTuple):
    module: str
    """Its name in the importing workflow. Empty where ours is the workflow itself."""
    prefix: str

    @classmethod
    def of(cls, workflow: Any) -> "Embedding":
        modifier = workflow.modifier
        if modifier.is_main_snakefile():
            return cls("", "")
        if modifier.path_modifier.modifies_prefixes:
            raise InputError("it would part a study's files; use `prefix`", key="replace_prefix")
        prefix = modifier.path_modifier.replace_prefix("x").removesuffix("x")
        return cls(modifier.namespace, prefix)

    def __str__(self) -> str:
        return f"{self.module} {self.prefix}".strip()


def study_and_settings(workflow: Any, module: str) -> tuple[StudyFile, dict[str, Any] | None]:
    """The settings are None where the whole command line is ours."""
    config, files = dict(workflow.config), workflow.overwrite_configfiles
    given = config if module else config.keys() & {"name", "study"} and not files
    if not given:
        if module and not files:
            raise InputError("give it `config: {'study': 'study.yaml'}`", key=f"module {module}")
        if len(files or ()) > 1:
            raise InputError("give one study file to --configfile, and settings to --config")
        return StudyFile.read(Path(files[0] if files else BUNDLE / "config" / "config.yaml")), None
    settings = {key: config.pop(key) for key in Settings.model_fields if key in config}
    if "study" in config:
        return StudyFile.read(Path(config["study"])), settings
    name = Path(f"the config of {module or 'the workflow'}")
    return StudyFile.of_settings(name, config), settings
