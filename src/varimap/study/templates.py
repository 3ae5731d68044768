"""Fills `{name}` into commands and input files, and leaves the shell's own braces alone."""

import re
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Literal

from varimap.errors import InputError, unknown

Language = Literal["shell", "text", "environment"]

_PLACEHOLDER = re.compile(r"\{\{(?P<literal>[^\W\d]\w*)\}\}|(?<!\$)\{(?P<name>[^\W\d]\w*)\}")
_FORMATTED = re.compile(r"(?<![$%{])\{([^\W\d]\w*):(\d*(?:\.\d+)?[defg])\}")
_AWK_STATEMENTS = {"print", "next", "nextfile", "exit", "getline", "break", "continue", "return"}
_HERE_DOCUMENT = re.compile(r"(?<!<)<<-?\s*(['\"\\]?)(\w+)[^\n]*\n(.*?)^\s*\2$", re.S | re.M)

_QUOTING: dict[str, Callable[[str], str]] = {
    "bare": shlex.quote,
    "'": lambda value: value.replace("'", "'\\''"),
    '"': lambda value: re.sub(r'([\\$`"])', r"\\\1", value),
    "here": lambda value: re.sub(r"([\\$`])", r"\\\1", value),
    "text": lambda value: value,
    "environment": lambda value: value.replace("$", "$$"),
}


class Verbatim(str):
    """Shell text that is filled in without quotes."""


def as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


class Template:
    """Text with placeholders. `{{name}}` gives a literal `{name}`."""

    def __init__(self, text: str, known: Collection[str], language: Language = "shell") -> None:
        self.text = text
        contexts = list(_shell_contexts(text)) if language == "shell" else None
        self._quoting: dict[int, Callable[[str], str]] = {}
        self.names: set[str] = set()
        for found in _FORMATTED.finditer(text):
            if found[1] in known:
                example = f"""`derived: {{padded: '"%{found[2]}" % {found[1]}'}}`"""
                raise InputError(f"{found[0]} would not be filled in; format it with {example}")
        for found in _PLACEHOLDER.finditer(text):
            name, start = found["name"], found.start()
            if name in known:
                self.names.add(name)
                self._quoting[start] = _QUOTING[contexts[start] if contexts else language]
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
            return self._quoting[found.start()](as_text(value))

        return _PLACEHOLDER.sub(replacement, self.text)


def _shell_contexts(text: str) -> Iterator[str]:
    """For each character, the kind of quoting that surrounds it."""
    documents = {
        position: "text" if found[1] else "here"
        for found in _HERE_DOCUMENT.finditer(text)
        for position in range(*found.span(3))
    }
    stack, escaped, comment = ["bare"], False, False
    for position, character in enumerate(text):
        inside, previous = stack[-1], text[position - 1] if position else "\n"
        yield documents.get(position, inside)
        if position in documents or escaped or comment:
            escaped, comment = False, comment and character != "\n"
        elif character == inside:
            stack.pop()
        elif inside == "'":
            continue
        elif character == "\\":
            escaped = True
        elif character == "(" and (inside == "bare" or previous == "$"):
            stack.append("bare")
        elif inside == "bare":
            comment = character == "#" and previous.isspace()
            if character in "'\"":
                stack.append(character)
            elif character == ")" and len(stack) > 1:
                stack.pop()
