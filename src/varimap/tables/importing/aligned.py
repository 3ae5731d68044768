"""The ways in which columns lined up with spaces can be told apart. Each keeps every line."""

import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise

SEPARATOR = "\x1f"


def ways(sample: str) -> list[tuple[str, Callable[[bytes], bytes]]]:
    """Pairs of a delimiter and what puts it between the cells, the likeliest first."""
    found: list[tuple[str, Callable[[bytes], bytes]]] = [(" ", _at_any_space)]
    if "  " in sample:
        found.append((SEPARATOR, _at_wide_spaces))
        if cuts := _gutters(sample):
            found.append((SEPARATOR, partial(_at_gutters, cuts)))
    return found


def _at_any_space(text: bytes) -> bytes:
    # Plain replacement is many times faster than a pattern.
    text = text.replace(b"\t", b" ")
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    return text.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")


def _at_wide_spaces(text: bytes) -> bytes:
    """For names and cells that hold single spaces."""
    gap = re.compile(rb"[ \t]{2,}|\t")
    return b"\n".join(gap.sub(SEPARATOR.encode(), line.strip()) for line in text.split(b"\n"))


def _gutters(sample: str) -> list[int]:
    """Where a column starts after positions that are blank in every line of the last block."""
    block = re.split(r"\n\s*\n", sample.strip("\n"))[-1].split("\n")
    inked = {at for line in block for at, mark in enumerate(line[:2000]) if mark != " "}
    return [at for at in sorted(inked) if at - 1 not in inked][1:]


def _at_gutters(cuts: list[int], text: bytes) -> bytes:
    """For tables with empty cells."""

    def cut(line: str) -> str:
        if any(line[at - 1 : at].strip() for at in cuts):
            return line
        return SEPARATOR.join(line[start:end] for start, end in pairwise([0, *cuts, None]))

    return "\n".join(line and cut(line) for line in text.decode().split("\n")).encode()
