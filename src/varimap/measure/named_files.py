"""Finds the files that a shell command names, so that an edit to one is noticed."""

import glob
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from string import Template
from typing import NamedTuple

from varimap.measure.environment import with_variables
from varimap.measure.fingerprints import version
from varimap.measure.programs import words_and_targets

_LIKE_A_PATH = re.compile(r"[^\s=,:]*(/[^\s=,:]+|[^\s=,:]\.[A-Za-z]\w*)")
_NOT_FILES = ("/dev/", "/proc/", "/sys/")
_MOST_MATCHES = 200
_HERE = re.compile(r"(\$PWD|\$\{PWD\}|\$\(pwd\)|`pwd`)(?=\"?/)")
# Not the `*` of `$((n * 2))` or of a script's `2*x`, which would match any file.
_PATTERN_OF_NAMES = re.compile(r"\S*(/|[^\W\d]{2}|\.[^\W\d])\S*")
_OF_THE_NODE = re.compile(r"(/(usr|s?bin|lib\w*|etc|tmp|var|run|local\w*|dev/shm)|\$\{?TMPDIR\}?)/")


class Named(NamedTuple):
    label: str
    """Its name in the journal: as it was written, less the study's folder."""
    path: str
    written: bool
    """Whether the shell sends output to it."""


def is_of_the_node(path: str) -> bool:
    """Whether each node of a cluster is likely to have a file of its own there."""
    return bool(_OF_THE_NODE.match(path))


def inputs_named(command: str, folder: str, env: Mapping[str, str]) -> list[str]:
    """The labels of the existing files that a command names and does not write."""
    named = list(Finder(folder, env, {}).in_line(command))
    written = {each.path for each in named if each.written}
    return list({e.label: None for e in named if e.path not in written and version(e.path)})


class Finder:
    def __init__(self, folder: str, env: Mapping[str, str], own: Mapping[str, str]) -> None:
        """`own` is the study's `env`, which may name another file at each level."""
        self.folder, self.env, self.own = folder, with_variables(env, own), own

    def in_line(self, line: str, place: str | None = "") -> Iterator[Named]:
        """`place` is where the line starts, from the study's folder. None is an empty folder."""
        previous, left = "", place
        outside: list[str | None] = []
        for found in words_and_targets(_HERE.sub(".", line)):
            if found["end"] == "(":
                outside.append(place)
            elif found["end"] == ")" and outside:
                place = outside.pop()
            if found["end"]:
                previous = ""
                continue
            text = shlex.split(found["word"])[0].strip("`")
            if previous in ("cd", "pushd"):
                place, left = left if text == "-" else self._joined(place, text), place
            elif text == "popd":
                place = left
            elif ">" in (found["redirect"] or ""):
                yield from (each._replace(written=True) for each in self.in_word(text, place))
            else:
                yield from self.in_word(text, place)
                if previous == "-m":
                    for ending in (".py", "/__main__.py"):
                        yield from self._existing(text.replace(".", "/") + ending, place)
                if text != found["word"] and re.search(r"[\s(]", text):  # a script of its own
                    yield from self.in_line(text, place)
            previous = text

    def in_word(self, text: str, place: str | None = "") -> Iterator[Named]:
        """The word itself, or the parts of such as `--mesh=a.in,b.in`, `-fdeck` and `@list`."""
        for name in (text, text.partition("=")[2]):
            if whole := list(self._existing(name, place)):
                yield from whole
                return
        for part in re.split(r"[=,:]", text) if "://" not in text else ():
            part = re.sub(r"^(-\w|@)", "", part)
            if found := list(self._existing(part, place)):
                yield from found
            elif _LIKE_A_PATH.fullmatch(part) and (named := self._named(part, place)):
                # The file does not exist yet. It is watched all the same, to learn whether the runs
                # make it.
                yield from [] if glob.has_magic(part) or os.path.isdir(named.path) else [named]  # noqa: PTH112

    def _existing(self, text: str, place: str | None) -> Iterator[Named]:
        if not (named := self._named(text, place)):
            return
        if version(named.path):
            yield named
        elif glob.has_magic(text) and _PATTERN_OF_NAMES.fullmatch(text):
            for path in sorted(glob.glob(named.path))[:_MOST_MATCHES]:  # noqa: PTH207
                yield from [Named(self._label(path), path, False)] if version(path) else []

    def _named(self, text: str, place: str | None) -> Named | None:
        if not text or len(text) > 1000 or (name := self._joined(place, text)) is None:
            return None
        path = os.path.normpath(os.path.join(self.folder, self._expanded(name)))  # noqa: PTH118
        if "$" in path or (path.startswith(_NOT_FILES) and not path.startswith("/dev/shm/")):
            return None
        return Named(self._label(name), path, False)

    def _joined(self, place: str | None, text: str) -> str | None:
        if self._expanded(text).startswith("/"):
            return text
        return None if place is None else os.path.join(place, text)  # noqa: PTH118

    def _expanded(self, text: str) -> str:
        text = Template(text).safe_substitute(self.env) if "$" in text else text
        return os.path.expanduser(text)  # noqa: PTH111

    def _label(self, name: str) -> str:
        name = Template(name).safe_substitute(self.own) if "$" in name else name
        label = os.path.normpath(name.removeprefix(f"{self.folder}/"))
        return os.fsencode(label).decode(errors="backslashreplace")
