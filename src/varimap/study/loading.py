"""Reads a study file, and the templates that it names."""

import re
from collections.abc import Hashable, Mapping
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from varimap.errors import InputError, under
from varimap.study.encodings import decoded
from varimap.study.experiment import MeasuredExperiment
from varimap.study.fields import validated
from varimap.study.model import Study


class _Loader(yaml.SafeLoader):
    """YAML 1.2's scalars: `no`, `on`, `1:30`, `007` and dates stay text, and 1e3 is a number."""

    yaml_implicit_resolvers: dict[Any, Any] = {}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(problem="expected a key", problem_mark=key.start_mark)
            if key.value in seen:
                problem = f"the key '{key.value}' is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
            if key.value != "<<":
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9_]*)",
    "float": r"[-+]?(?:(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


class _Dumper(yaml.SafeDumper):
    yaml_implicit_resolvers = _Loader.yaml_implicit_resolvers


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | range):
        return list(map(_plain, value))
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    return str(value) if isinstance(value, Path | date) else value


def parse_yaml(text: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        line = [*text.split("\n"), ""][number]
        hint = ""
        if "\t" in line:
            hint = "; indent with spaces, not tabs"
        elif "\xa0" in text:
            hint = "; the file has no-break spaces, as text copied from a web page may"
        elif "escape" in (error.problem or "") or re.search(r":\s+\{\w+\}|: .*: ", line):
            hint = "; put single quotes round a command or a pattern"
        raise InputError(f"{error.problem}{hint}", key=f"line {number + 1}") from None
    except yaml.YAMLError as error:
        raise InputError(f"this is not YAML: {str(error).splitlines()[0]}") from None


def read_text(path: Path) -> str:
    """A text file with Unix line ends, whichever way an editor saved it."""
    try:
        text, _ = decoded(path.read_bytes())
    except OSError as error:
        raise InputError(error.strerror or "cannot be read", file=path) from None
    if "\0" in text:
        raise InputError("this is not a text file", file=path)
    return text.replace("\r\n", "\n").replace("\r", "\n")


class StudyFile(BaseModel):
    """A study's text and its templates' text, so that edits never reach a run in progress."""

    path: Path
    text: str
    templates: dict[str, str] = {}

    @classmethod
    def read(cls, path: Path) -> "StudyFile":
        return cls.of_text(path, read_text(path))

    @classmethod
    def of_settings(cls, path: Path, settings: Mapping[str, Any]) -> "StudyFile":
        """As if they were written in a file at `path`."""
        return cls.of_text(path, cls.text_of(settings))

    @staticmethod
    def text_of(settings: Mapping[str, Any]) -> str:
        try:
            return yaml.dump(_plain(settings), Dumper=_Dumper, sort_keys=False, allow_unicode=True)
        except yaml.representer.RepresenterError as error:
            raise InputError(f"a study cannot hold {error.args[-1]!r}") from None

    @classmethod
    def of_text(cls, path: Path, text: str) -> "StudyFile":
        source = cls(path=path.absolute(), text=text)
        if not source.folder.is_dir():
            raise InputError(f"there is no folder {source.folder}", key="folder", file=source.shown)
        for name, experiment in source.study.experiments.items():
            if isinstance(experiment, MeasuredExperiment):
                with under(f"experiments.{name}.files", file=source.shown):
                    for template in experiment.files:
                        source.templates[template] = read_text(source.folder / template)
        return source

    @property
    def folder(self) -> Path:
        elsewhere = self.study.folder
        return self.path.parent if elsewhere == "." else (self.path.parent / elsewhere).resolve()

    @property
    def shown(self) -> Path:
        """The path as messages give it."""
        here = Path.cwd()
        return self.path.relative_to(here) if self.path.is_relative_to(here) else self.path

    @cached_property
    def written(self) -> dict[str, Any]:
        """The study as plain data."""
        with under(file=self.shown):
            written = parse_yaml(self.text)
            if not isinstance(written, dict):
                raise InputError("a study is a YAML mapping with `name` and `experiments`")
        if isinstance(written.get("name"), int):
            written["name"] = str(written["name"])
        return written

    @cached_property
    def study(self) -> Study:
        written = self.written
        with under(file=self.shown):
            return validated(Study, written)
