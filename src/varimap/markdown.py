"""Markdown in which whatever users wrote stays text."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

_MARKUP = re.compile(r"[\\`*_\[\]|~$]")
# A forge makes links and notifications of these even when they are escaped, but not in code.
_LINKED = re.compile(r"(\S*(?:[@<>&]|#\d|!\d|://|www\.|:[\w+-]+:)\S*)")


def _one_line(words: str) -> str:
    return "".join(each if each.isprintable() else " " for each in words)


def code(words: str) -> str:
    """For a table's cell."""
    fence = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    space = " " * ("`" in words)
    return f"{fence}{space}{_one_line(words)}{space}{fence}".replace("|", r"\|")


def text(words: str) -> str:
    parts = _LINKED.split(_one_line(words))
    return "".join(code(p) if n % 2 else _MARKUP.sub(r"\\\g<0>", p) for n, p in enumerate(parts))


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Of cells that are Markdown already."""
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def write(path: Path, *paragraphs: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n\n".join(filter(None, paragraphs)) + "\n", encoding="utf-8")
