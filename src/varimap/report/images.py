"""Figures inside the page, within a limit on its size."""

import base64
import io
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from PIL import Image

from varimap.report.text import Link

_MARKUP = 3000
"""More than an `img` tag takes besides its data."""


@dataclass
class Picture:
    path: Path
    caption: str
    png: Link
    pdf: Link | None
    data: str = ""
    """The PNG in base 64; empty if there was no room for it."""
    width: int = 0
    height: int = 0


def embed(by_analysis: list[list[Picture]], room: int) -> None:
    """Fill in the pictures' data. The analyses take turns, so that none loses all of its own."""
    pictures = [picture for turn in zip_longest(*by_analysis) for picture in turn if picture]
    crowded = sum(p.path.stat().st_size * 4 / 3 + _MARKUP for p in pictures) > room
    for picture in pictures:
        try:
            content = picture.path.read_bytes()
            with Image.open(io.BytesIO(content)) as image:
                picture.width, picture.height = image.size
                content = min(content, _with_palette(image), key=len) if crowded else content
        except OSError:
            continue
        data = base64.b64encode(content).decode()
        if len(data) + _MARKUP <= room:
            picture.data, room = data, room - len(data) - _MARKUP


def _with_palette(image: Image.Image) -> bytes:
    """A third of the size. A plot has few colours, so it looks the same."""
    smaller = io.BytesIO()
    image.convert("RGB").quantize(256, dither=Image.Dither.NONE).save(smaller, "PNG")
    return smaller.getvalue()
