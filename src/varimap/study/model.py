"""The study file as a whole."""

import re
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, model_validator

from varimap.errors import InputError, unknown
from varimap.study.experiment import MeasuredExperiment
from varimap.study.fields import Section, validated
from varimap.study.imports import ImportedExperiment

NAME = r"\w[\w.+-]*"
Experiment = MeasuredExperiment | ImportedExperiment


def check_name(name: str, key: str) -> None:
    """Names become folders, so they must be plain."""
    if not re.fullmatch(NAME, name) or len(name) > 80:
        raise InputError(
            f"'{name}' cannot be a name; use up to 80 letters, digits and _ . + -", key=key
        )


def _experiment(written: object) -> Experiment:
    if isinstance(written, dict) and not {"benchmark", "command"} & written.keys():
        if "data" in written:
            return validated(ImportedExperiment, written)
        # The experiment has none of the keys that say what it is, so look for a misspelling of
        # each.
        known = [*MeasuredExperiment.model_fields, *ImportedExperiment.model_fields]
        if strange := [key for key in written if key not in known]:
            raise InputError(unknown("key", str(strange[0]), known))
        raise InputError("give exactly one of `benchmark`, `command` and `data`")
    return validated(MeasuredExperiment, written)


class Study(Section):
    """What to measure, and how to analyse it."""

    name: str
    """Names the folders `measurements/NAME` and `results/NAME`."""
    seed: int = Field(0, ge=0, lt=2**32, strict=True)
    """Seeds the designs, the order of the runs and the analyses."""
    folder: str = "."
    """Where paths and commands start from, relative to this file."""
    experiments: dict[
        str, Annotated[Experiment, PlainValidator(_experiment, json_schema_input_type=Experiment)]
    ] = Field(default_factory=dict)
    """The experiments, by name. A study that only analyses synthetic noise needs none."""
    analyses: dict[str, dict[str, Any]] | None = None
    """The analyses, by name. Left out, every experiment gets those that suit it."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_name(self.name, "name")
        if not self.experiments and not any("profile" in a for a in (self.analyses or {}).values()):
            raise InputError(
                "this key is required, with at least one experiment", key="experiments"
            )
        # Compared without case, as on a laptop's file system.
        taken = {"report.html": "the report", "logs": "the logs"}
        for section, names in (("experiments", self.experiments), ("analyses", self.analyses)):
            for name in names or ():
                check_name(name, section)
                if name.lower() in taken:
                    raise InputError(
                        f"this name is taken by {taken[name.lower()]}, in the same results folder",
                        key=f"{section}.{name}",
                    )
                taken[name.lower()] = f"{section}.{name}"
        return self
