"""Levels that are equal as numbers and differ as written, such as Python 3.1 and 3.10."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from varimap.study.imports import ImportedFactor
from varimap.tables.importing.parts import MOST_LEVELS, TABLE, Part, Request, plain

# What may be a version, such as 3.10. Not 3.01 or 2.0, which are taken as numbers.
_VERSION = re.compile(r"(\d+)[.,]([1-9]\d*)")
_IDS = ("run", "system", "jobid", "jobidraw")


def keep_apart(parts: list[Part], request: Request) -> list[str]:
    """Put back as text each column whose numbers would merge levels, and say what was done."""
    columns: dict[str, list[tuple[Part, str]]] = defaultdict(list)
    for part in parts:
        for name in map(str, part.frame.columns):
            columns[plain(name)].append((part, name))
    said = [_settled(places, request) for places in columns.values()]
    for part in parts:
        part.written = {}
    return list(filter(None, said))


def _settled(places: list[tuple[Part, str]], request: Request) -> str | None:
    numeric = [(part, name) for part, name in places if name in part.written]
    if not numeric:
        return None
    name = numeric[0][1]
    spellings: dict[float, list[str]] = defaultdict(list)
    for part, own in numeric:
        for number, text in _distinct(part, own):
            if text not in spellings[number]:
                spellings[number].append(text)
    named = request.about(name)
    if isinstance(named, ImportedFactor) and "categorical" in named.model_fields_set:
        return None
    clashes = [texts for texts in spellings.values() if len(texts) > 1]
    if any(part.frame[own].dtype == "str" for part, own in places):
        _as_written(numeric)  # another file has words in this column
        return None
    rows = sum(len(part.frame) for part, _ in numeric)
    is_of_tool = any(part.format != TABLE for part, _ in numeric)
    is_id = plain(name) in _IDS
    is_set = named or is_of_tool or len(spellings) <= min(MOST_LEVELS, rows / 2)
    apart = clashes[0] if clashes and (is_of_tool or is_id) else _versions(spellings)
    if is_id and (apart or any("." in text for texts in spellings.values() for text in texts)):
        _as_written(numeric)
    elif apart and is_set:
        _as_written(numeric)
        if request.uses(name):
            return (
                f"'{name}' has {apart[0]} and {apart[1]}, so it is read as labels, as versions "
                "are. For numbers, give the factor `categorical: false`."
            )
    elif clashes and request.uses(name):
        return (
            f"In '{name}', {clashes[0][0]} and {clashes[0][1]} are read as one number. To keep "
            "them apart, give the factor `categorical: true`."
        )
    return None


def _distinct(part: Part, name: str) -> list[tuple[float, str]]:
    written = part.written[name]
    numbers = np.full(len(written.categories) + 1, np.nan)  # the last is for empty cells
    numbers[written.codes] = part.frame[name].to_numpy(dtype=float, na_value=np.nan)
    pairs = zip(numbers.tolist(), written.categories, strict=False)
    return [(number, text) for number, text in pairs if not np.isnan(number)]


def _versions(spellings: dict[float, list[str]]) -> list[str] | None:
    """Two spellings that show the column to hold versions: 3.1 and 3.10, or 3.9 and 3.10."""
    single: dict[str, str] = {}
    tens: dict[str, str] = {}
    for texts in spellings.values():
        found = [match for text in texts if (match := _VERSION.fullmatch(text))]
        if len({match[2] for match in found}) > 1:
            return [match[0] for match in found]
        for match in found:
            if match[1] != "0" and re.fullmatch(r"\d0?", match[2]):
                (single if len(match[2]) == 1 else tens)[match[1]] = match[0]
    return next(([single[major], tens[major]] for major in tens if major in single), None)


def _as_written(places: list[tuple[Part, str]]) -> None:
    for part, name in places:
        labels = pd.Series(part.written[name], index=part.frame.index).astype("str")
        part.frame[name] = labels.where(part.frame[name].notna())
