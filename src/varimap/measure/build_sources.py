"""The files that a `build` starts from, as far as its command and they themselves say."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from varimap.measure.fingerprints import version
from varimap.measure.named_files import Finder, Named
from varimap.measure.programs import words

_CODE = {
    *(".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".cu", ".cuh", ".hip", ".s"),
    *(".f", ".for", ".f77", ".f90", ".f95", ".f03", ".f08", ".inc", ".rs", ".go", ".java", ".pyx"),
}
_RULES = {".mk", ".cmake", ".sh"}
_RULE_FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "cmake": ("CMakeLists.txt",),
    "cargo": ("Cargo.toml", "src/*.rs"),
    "go": ("go.mod", "*.go"),
    "meson": ("meson.build",),
}
_INCLUDE = re.compile(r"""^\s*#?\s*include\s*["']([^"'\n]+)["']""", re.MULTILINE | re.IGNORECASE)
_MOST_FILES, _LARGEST_TEXT = 500, 2**20


def sources(command: str, finder: Finder) -> dict[str, str]:
    """Their paths, by label. What the build writes may be among them."""
    found: dict[str, str] = {}
    due = [each for each in finder.in_line(command) if not each.written]
    due += _rule_files(command, finder, "")
    while due and len(found) < _MOST_FILES:
        named = due.pop(0)
        if named.label not in found and version(named.path):
            found[named.label] = named.path
            due += _named_in(named, finder)
    return found


def _rule_files(command: str, finder: Finder, place: str) -> Iterator[Named]:
    """A Makefile or its like: here, and in each folder that the command names."""
    said = [re.sub(r"^(-[CS]|--\S+=)", "", word) for _, word in words(command) if word]
    folders = [word for word in said if word and os.path.isdir(Path(finder.folder, place, word))]  # noqa: PTH112
    for tool in _RULE_FILES.keys() & {word.rpartition("/")[2] for word in said}:
        for folder in ("", *folders):
            for name in _RULE_FILES[tool]:
                yield from finder.in_word(str(Path(place, folder, name)))


def _named_in(named: Named, finder: Finder) -> Iterator[Named]:
    path, place = Path(named.path), str(Path(named.label).parent)
    is_code = path.suffix.lower() in _CODE
    has_rules = path.suffix in _RULES or any(path.name in each for each in _RULE_FILES.values())
    if not (is_code or has_rules) or path.stat().st_size > _LARGEST_TEXT:
        return
    text = path.read_text(errors="replace")
    if is_code:
        for name in _INCLUDE.findall(text):
            yield from finder.in_word(name, place)
        return
    text = re.sub(r"(?m)#.*", "", text)
    yield from _rule_files(text, finder, place)
    beside: dict[str, list[str]] = {}
    for each in sorted(path.parent.iterdir()):
        beside.setdefault(each.stem, []).append(each.name)
    # Rules also name logs, results and other programs, so only code counts.
    for word in dict.fromkeys(re.findall(r"[\w./*+-]+", text)):
        for name in (word, *beside.get(word.removesuffix(".o"), ())):
            if Path(name).suffix.lower() in _CODE | _RULES:
                yield from finder.in_word(name, place)
