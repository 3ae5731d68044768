"""Users' text and files, as the page refers to them."""

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote


class Link(NamedTuple):
    text: str
    href: str


def link_to(path: Path, beside: Path) -> Link:
    """A link from a page in the folder `beside`, which still works when both are moved."""
    relative = os.path.relpath(path, beside)
    return Link(relative, "./" + quote(os.fsencode(relative)))


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}… ({len(text) - most:,} more characters)"


def ending(file: Path, most: int = 1500) -> str:
    with file.open("rb") as stream:
        start = stream.seek(max(file.stat().st_size - most, 0))
        return ("…" if start else "") + stream.read().decode("utf-8", errors="replace").strip()
