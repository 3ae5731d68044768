"""How a value must be quoted at each place in a shell command, to arrive as one word of text.

Some text is read twice: by the shell, and again by an inner one, as in `sh -c '...'`. A place there
has a layer of quoting for each reading.
"""

import re
import shlex
from collections.abc import Callable, Iterator

from varimap.errors import InputError

Layers = tuple[str, ...]
"""Keys of `_QUOTING`, the innermost first."""
_Word = list[int]
"""The positions of the characters that are left when a word's quotes are taken off."""

_SHELL = re.compile(r"(?:.*/)?(?:(?:ba|da|z|k|a)?sh|su|runuser|flock)")
_SSH_OPTION_WITH_VALUE = re.compile(r"-[a-zA-Z46]*[BbcDEeFIiJLlmOoPpQRSWw]")
_HERE = re.compile(r"<<-?[ \t]*(['\"\\]?)(\w+)['\"]?")
_REDIRECT = re.compile(r"&>>?|[<>]+[&|]?")
_WHOLE_PLACEHOLDER = re.compile(r"\s*\{\w+\}\s*")


def _escaping(special: str) -> Callable[[str], str]:
    pattern = re.compile(f"[{re.escape(special)}]")
    return lambda value: pattern.sub(r"\\\g<0>", value)


def _in_arithmetic(value: str) -> str:
    if not re.fullmatch(r"[\w.+*/% -]*", value):
        raise InputError(f"the shell would run '{value}' as code inside $(( )); use a number there")
    return value


_QUOTING: dict[str, Callable[[str], str]] = {
    "bare": shlex.quote,
    "'": lambda value: value.replace("'", "'\\''"),
    "$'": _escaping("\\'"),
    '"': _escaping('\\$`"'),
    "`": _escaping("\\$`"),
    "((": _in_arithmetic,
    "#": lambda value: value.replace("\n", " "),
    "environment": lambda value: value.replace("$", "$$"),
}


def quoted(value: str, layers: Layers) -> str:
    for layer in layers:
        value = _QUOTING[layer](value)
    return value


def shell_layers(text: str) -> list[Layers]:
    """For each character."""
    reader = _Reader(text)
    reader.script()
    return reader.layers


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.layers: list[Layers] = [()] * len(text)

    def script(self, closer: str = "") -> None:
        words: list[_Word] = []
        documents: list[tuple[re.Match[str], list[_Word]]] = []
        while self.at < len(self.text) and not (closer and self._takes(closer)):
            if here := _HERE.match(self.text, self.at):
                self.at = here.end()
                documents.append((here, words))
            elif redirect := _REDIRECT.match(self.text, self.at):
                self.at = redirect.end()
                while self._takes(" "):
                    pass
                self._word()
            elif self._takes("#"):
                self._literally("\n", ("#",))
            elif self._takes("(("):
                self._arithmetic()
            elif self._takes("("):
                self.script(")")
            elif (character := self.text[self.at]) in " \t;&|)\n":
                self.at += 1
                if character not in " \t":
                    self._read_scripts_in(words)
                    words = []
                while character == "\n" and documents:
                    self._document(*documents.pop(0))
            elif word := self._word():
                words.append(word)
        self._read_scripts_in(words)

    def _takes(self, start: str) -> bool:
        found = self.text.startswith(start, self.at)
        self.at += found * len(start)
        return found

    def _keep(self, layers: Layers) -> _Word:
        if self.at >= len(self.text):
            return []
        self.layers[self.at] = layers
        self.at += 1
        return [self.at - 1]

    def _literally(self, closer: str, layers: Layers, escapable: str = "") -> _Word:
        """Up to `closer`, which is left to the caller."""
        kept = []
        while self.at < len(self.text) and not self.text.startswith(closer, self.at):
            self._skip_escape(escapable)
            kept += self._keep(layers)
        return kept

    def _skip_escape(self, escapable: str) -> bool:
        following = self.text[self.at + 1 : self.at + 2]
        return bool(following) and following in escapable and self._takes("\\")

    def _word(self) -> _Word:
        kept: _Word = []
        while self.at < len(self.text) and self.text[self.at] not in " \t\n;&|()<>":
            if self._takes("\\\n"):
                continue
            if self._takes("\\"):
                kept += self._keep(("bare",))
            elif quote := next(filter(self._takes, ("'", "$'")), ""):
                kept += self._literally("'", (quote,), "\\'" if quote == "$'" else "")
                self._takes("'")
            elif self._takes('"'):
                kept += self._expanding('"', lambda: self._takes('"'))
            else:
                kept += self._substitution("`") or self._keep(("bare",))
        return kept

    def _expanding(self, layer: str, ends: Callable[[], bool]) -> _Word:
        """In double quotes, or in a here-document, which is quoted as backticks are."""
        kept = []
        while self.at < len(self.text) and not ends():
            escaped = self._skip_escape("\\$`" + layer)
            kept += (not escaped and self._substitution(layer)) or self._keep((layer,))
        return kept

    def _substitution(self, layer_of_backticks: str) -> _Word:
        """What it gives is not known, so its first character stands for it."""
        start = self.at
        if self._takes("$(("):
            self._arithmetic()
        elif self._takes("$("):
            self.script(")")
        elif self._takes("`"):
            layer = layer_of_backticks
            self._read_again(self._literally("`", (layer,), "\\$`" + layer), whole_too=True)
            self._takes("`")
            return [self.at - 1] if self.text[self.at - 1] != "`" else [start, self.at - 1]
        return [start] if self.at > start else []

    def _arithmetic(self) -> None:
        depth = 2
        while depth and self.at < len(self.text):
            if not self._substitution("`"):
                depth += {"(": 1, ")": -1}.get(self.text[self.at], 0)
                self._keep(("((",))

    def _document(self, start: re.Match[str], command: list[_Word]) -> None:
        last = re.compile(rf"^[ \t]*{start[2]}$|\Z", re.MULTILINE).search(self.text, self.at)
        assert last
        if start[1]:
            body = list(range(self.at, last.start()))
        else:
            body = self._expanding("`", lambda: self.at >= last.start())
        self.at = last.end()
        if _runs_its_input([self._spelled(word) for word in command]):
            self._read_again(body)

    def _spelled(self, word: _Word) -> str:
        return "".join(self.text[position] for position in word)

    def _read_scripts_in(self, words: list[_Word]) -> None:
        if places := list(_scripts_among([self._spelled(word) for word in words])):
            self._read_again(*(words[place] for place in places))

    def _read_again(self, *words: _Word, whole_too: bool = False) -> None:
        inner = " ".join(map(self._spelled, words))
        # In `sh -c {script}` the level is the script, as the study's author means it to be.
        if _WHOLE_PLACEHOLDER.fullmatch(inner) and not whole_too:
            return
        positions = [position for word in words for position in (*word, None)]
        for position, layers in zip(positions, shell_layers(inner), strict=False):
            if position is not None:
                self.layers[position] = layers + self.layers[position]


def _scripts_among(words: list[str]) -> Iterator[int]:
    """The words of a command that a shell reads again."""
    for place, word in enumerate(words):
        later = range(place + 1, len(words))
        if word == "eval" and all(each in ("do", "then", "else", "{") for each in words[:place]):
            yield from later
            return
        if word == "ssh":
            yield from range(_after_host(words, place), len(words))
            return
        if _SHELL.fullmatch(word):
            for option in later:
                if re.fullmatch(r"-[a-z]*c[a-z]*", words[option]):
                    yield from range(option + 1, min(option + 2, len(words)))
                    return
                if "." in words[option] and "sh" in word:
                    break  # a script's file, whose own options follow


def _after_host(words: list[str], ssh: int) -> int:
    place = ssh + 1
    while place < len(words) and words[place].startswith("-"):
        place += 2 if _SSH_OPTION_WITH_VALUE.fullmatch(words[place]) else 1
    return place + 1


def _runs_its_input(words: list[str]) -> bool:
    """Whether the command ends with a shell that is given no script."""
    named = [word for word in words if not word.startswith("-")]
    if "ssh" in words and _after_host(words, words.index("ssh")) == len(words):
        return True
    return bool(named and (named[0] in ("sbatch", "qsub", "bsub") or _SHELL.fullmatch(named[-1])))
