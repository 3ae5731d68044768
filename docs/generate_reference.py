"""Prints docs/reference.md from the models that check a study. `make docs` runs it."""

import inspect
import json
import typing

from pydantic import BaseModel

from varimap.analyses.base import Analysis
from varimap.analyses.registry import ANALYSES
from varimap.benchmarks.registry import BENCHMARKS
from varimap.design.registry import DESIGNS
from varimap.run.request import Settings
from varimap.study.experiment import DesignChoice, MeasuredExperiment
from varimap.study.imports import ImportedExperiment
from varimap.study.model import Study
from varimap.study.units import show
from varimap.study.vitals import VITALS

INTRODUCTION = """# Study reference

Every key, generated from the models that check a study. [Writing a study](study.md) explains how
they work together. For completion and checks in an editor, save `varimap schema` to a file and
start the study with `# yaml-language-server: $schema=FILE`.
"""


def inner_types(annotation):
    yield annotation
    for argument in typing.get_args(annotation):
        yield from inner_types(argument)


def is_model(annotation):
    return (
        typing.get_origin(annotation) is None
        and inspect.isclass(annotation)
        and issubclass(annotation, BaseModel)
    )


def default_of(field, unit):
    if field.is_required():
        return "required"
    default = field.get_default(call_default_factory=True)
    if default is None or isinstance(default, BaseModel) or default in ("", [], {}, ()):
        return ""
    if unit and isinstance(default, int | float):
        return f"`{show(default, unit).replace(' ', '')}`"
    return f"`{default if isinstance(default, str) else json.dumps(default)}`"


def meaning_of(field):
    text = " ".join((field.description or "").split()).replace("|", "\\|")
    choices = [
        choice
        for inner in inner_types(field.annotation)
        if typing.get_origin(inner) is typing.Literal
        for choice in typing.get_args(inner)
        if isinstance(choice, str)
    ]
    if any(f"`{choice}`" not in text for choice in choices):
        text += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
    return text


class Page:
    def __init__(self):
        # These have sections of their own.
        self.shown = {MeasuredExperiment, ImportedExperiment, DesignChoice}

    def section(self, title, model, skip=(), level="###"):
        self.shown.add(model)
        summary = " ".join(inspect.getdoc(model).partition("\n\n")[0].split())
        print(f"{level} {title}\n\n{summary}\n")
        fields = {name: field for name, field in model.model_fields.items() if name not in skip}
        if fields:
            print("| key | default | meaning |\n|---|---|---|")
            for name, field in fields.items():
                default = default_of(field, getattr(model, "units", {}).get(name))
                print(f"| `{field.alias or name}` | {default} | {meaning_of(field)} |")
            print()
        for name, field in fields.items():
            for inner in filter(is_model, inner_types(field.annotation)):
                if inner not in self.shown:
                    self.section(f"Under `{field.alias or name}`", inner, level="####")

    def benchmark(self, name):
        benchmark = BENCHMARKS[name]
        self.section(f"`{name}`", benchmark)
        metrics = [
            f"`{metric}`" + (f" ({meaning.unit})" if meaning.unit else "")
            for metric, meaning in benchmark.declared_metrics().items()
        ]
        keys = ", ".join(f"`{key}`" for key in benchmark.keys)
        rows = f" A run gives a row for each {keys}." if keys else ""
        print(f"Metrics of `{name}`: {', '.join(metrics) or 'only `seconds`'}.{rows}\n")


def main():
    page = Page()
    print(INTRODUCTION)
    page.section("The study", Study, level="##")
    page.section("A measured experiment", MeasuredExperiment, level="##")
    page.section("An imported experiment", ImportedExperiment, level="##")
    print("## Designs\n\nThe value of `design`: a name, or `{kind: NAME, ...}`.\n")
    for kind in DESIGNS:
        page.section(f"`{kind}`", DESIGNS[kind], skip={"kind"})
    print("## Benchmarks\n\nEach key is given under `options` or under `factors`.\n")
    for name in BENCHMARKS:
        page.benchmark(name)
    print("## Analyses\n")
    page.section("Keys of every analysis", Analysis)
    for method in ANALYSES:
        page.section(f"`{method}`", ANALYSES[method], skip=Analysis.model_fields)
    page.section("Settings outside the study", Settings, level="##")
    print("## Vitals\n\nThe columns of [`vitals.parquet`](vitals.md).\n")
    print("| vital | unit | meaning | over nodes |\n|---|---|---|---|")
    for name, vital in VITALS.items():
        print(f"| `{name}` | {vital.unit} | {vital.meaning} | {vital.over_nodes} |")


if __name__ == "__main__":
    main()
