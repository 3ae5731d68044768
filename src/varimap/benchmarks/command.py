"""Takes the metrics that a study describes out of a program's output."""

import json
import math
import re
import statistics
from collections.abc import Callable, Iterator, Sequence

from varimap.study.metrics import MetricSource
from varimap.study.units import NUMBER, Quantity, elapsed, quantity, to_base

_CHOICES: dict[str, Callable[[list[float]], float]] = {
    "min": min,
    "max": max,
    "sum": math.fsum,
    "mean": statistics.fmean,
    "median": statistics.median,
}
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
# Commas are dropped only where they must group thousands. In 1,234 one could be a decimal mark.
_GROUPED = re.compile(r"[-+]?\d{1,3}(?:(?:,\d{3})+\.\d+|(?:,\d{3}){2,})")
_JSON_START = re.compile(r"^\s*[\[{]", re.MULTILINE)


def extract(source: MetricSource, texts: Sequence[str]) -> float:
    """The metric in its base unit, from the first text that has it. Raises `ValueError`."""
    for text in texts:
        found: list[object]
        if source.pattern is not None:
            found = re.findall(source.pattern, as_shown(text), re.MULTILINE)
        else:
            found = list(_at_path(text, source.path or ""))
        if found and source.match in ("first", "last"):
            return as_number(found[0 if source.match == "first" else -1], source.unit)
        if found:
            return _CHOICES[source.match]([as_number(value, source.unit) for value in found])
    place = source.file or "the output"
    if source.pattern is not None:
        raise ValueError(f"the pattern '{source.pattern}' matches nothing in {place}")
    raise ValueError(f"{place} has no JSON with '{source.path}'")


def as_shown(text: str) -> str:
    """Without colours, and with one kind of line ending."""
    return _COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n")


def as_number(found: object, unit: str) -> float:
    base, size = to_base(unit)
    # `(\S+)` also takes what ends the number in a sentence. Fortran writes 1.5D-3.
    text = str(found).strip().rstrip(",;)").removesuffix(".")
    text = re.sub(r"(?<=[\d.])[dD](?=[-+]?\d+$)", "e", text)
    if base in ("", "%"):
        text = text.removesuffix("%").rstrip()
    if _GROUPED.fullmatch(text):
        text = text.replace(",", "")
    if re.fullmatch(NUMBER, text) and math.isfinite(float(text)):
        return float(text) * size
    seconds = elapsed(text)
    if written := quantity(text) if seconds is None else Quantity(seconds, "s"):
        if written.unit == base:
            return float(written.value)
        raise ValueError(f"'{text}' has a unit; give the metric `unit: {written.unit}`")
    if re.fullmatch(r"[-+]?\d+,\d+", text):
        raise ValueError(f"the comma in '{text}' could be decimal or not; set `env: {{LC_ALL: C}}`")
    raise ValueError(f"'{found!s:.40}' is not a finite number")


def _at_path(text: str, path: str) -> Iterator[object]:
    steps = re.findall(r"[^.\[\]]+", path.removeprefix("$"))
    for value in _documents(text):
        for step in steps:
            if isinstance(value, list) and re.fullmatch(r"-?\d+", step):
                value = value[int(step)] if -len(value) <= int(step) < len(value) else None
            else:
                value = value.get(step) if isinstance(value, dict) else None
        if isinstance(value, list):
            yield from value
        elif value is not None:
            yield value


def _documents(text: str) -> Iterator[object]:
    """Each JSON value that starts a line, whatever else is printed round it."""
    decoder, position = json.JSONDecoder(), 0
    text = text.removeprefix("\ufeff")
    while start := _JSON_START.search(text, position):
        try:
            document, position = decoder.raw_decode(text, start.end() - 1)
            yield document
        except (ValueError, RecursionError):
            position = start.end()
