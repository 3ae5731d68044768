"""Fills `{name}` into commands and input files, and leaves the shell's own braces alone."""

import re
from collections.abc import Collection, Mapping
from typing import Literal

from varimap.errors import InputError, unknown
from varimap.study.quoting import Layers, quoted, shell_layers

Language = Literal["shell", "text", "environment"]

_PLACEHOLDER = re.compile(r"\{\{(?P<literal>[^\W\d]\w*)\}\}|(?<!\$)\{(?P<name>[^\W\d]\w*)\}")
_FORMATTED = re.compile(r"(?<![$%{])\{([^\W\d]\w*):(\d*(?:\.\d+)?[defg])\}")
_AWK_STATEMENTS = {"print", "next", "nextfile", "exit", "getline", "break", "continue", "return"}


class Verbatim(str):
    """Shell text that is filled in without quotes."""


def as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


class Template:
    """Text with placeholders. `{{name}}` gives a literal `{name}`."""

    def __init__(self, text: str, known: Collection[str], language: Language = "shell") -> None:
        self.text = text
        layers = shell_layers(text) if language == "shell" else None
        plain = () if language == "text" else (language,)
        self._quoting: dict[int, Layers] = {}
        self.names: set[str] = set()
        self.read_twice: set[str] = set()
        """The names that stand where an inner shell reads them."""
        for found in _FORMATTED.finditer(text):
            if found[1] in known:
                example = f"""`derived: {{padded: '"%{found[2]}" % {found[1]}'}}`"""
                raise InputError(f"{found[0]} would not be filled in; format it with {example}")
        for found in _PLACEHOLDER.finditer(text):
            name, start = found["name"], found.start()
            if name in known:
                self.names.add(name)
                self._quoting[start] = layers[start] if layers else plain
                if len(self._quoting[start]) > 1:
                    self.read_twice.add(name)
            # curl's %{time_total} and awk's {print} are not ours.
            elif name and name not in _AWK_STATEMENTS and text[start - 1 : start] != "%":
                cause = unknown("factor", name, known)
                raise InputError(f"{cause} (for literal braces write {{{{{name}}}}})")

    def fill(self, values: Mapping[str, object]) -> str:
        def replacement(found: re.Match[str]) -> str:
            if found["literal"]:
                return f"{{{found['literal']}}}"
            if found.start() not in self._quoting:
                return found[0]
            value = values[found["name"]]
            if isinstance(value, Verbatim):
                return value
            return quoted(as_text(value), self._quoting[found.start()])

        return _PLACEHOLDER.sub(replacement, self.text)
