"""A command's results, read by the format that its experiment names."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from varimap.benchmarks.command import as_shown
from varimap.errors import InputError
from varimap.formats.base import Format, Remark
from varimap.formats.registry import blamed
from varimap.tables.runs import ACTUAL

FIXED = ".fixed"
"""Holds whether a run's rates are of fixed work or duration, where its output says."""


def key_columns(reader: type[Format], own: Collection[str]) -> dict[str, str]:
    """The column of each key. A factor of the study's `own` may mean something else by the name."""
    return {name: ACTUAL + name if name in own else name for name in (*reader.tests, *reader.keys)}


def results(reader: Format, texts: list[str], own: Collection[str]) -> list[dict[str, Any]]:
    """From the first text that has any. Raises `ValueError` unless all is whole and valid."""
    texts = [as_shown(text) for text in texts]
    own_text = None
    try:
        with blamed(reader):
            own_text = next(filter(reader.recognises, texts), None)
            output = reader.read(own_text or texts[0])
    except InputError as fault:
        if own_text is None and type(reader).recognises is not Format.recognises:
            hint = "if it writes to a file, name that as `format.file`"
            raise ValueError(f"the run gave no {reader.name} output; {hint}") from None
        raise ValueError(fault.cause) from None
    rows = [
        row | ({FIXED: run.fixed} if run.fixed else {}) for run in output.runs for row in run.rows()
    ]
    faults = [row.get("reason", "it failed") for row in rows if row.get("status", "ok") != "ok"]
    faults += [each for each in output.skipped if not isinstance(each, Remark)]
    faults += ["the output is incomplete" for run in output.runs if not run.complete]
    if faults:
        raise ValueError(faults[0])
    settings: dict[tuple[object, ...], Mapping[str, object]] = {}
    for run in output.runs:
        test = tuple(run.settings.get(name) for name in reader.tests)
        if settings.setdefault(test, run.settings) != run.settings:
            raise ValueError(f"{reader.name} ran unlike tests; make their differences factors")
    _number_repeats(rows, [*reader.tests, *reader.keys])
    return [
        {ACTUAL + name if name in own else name: v for name, v in row.items() if name != "status"}
        for row in rows
    ]


def _number_repeats(rows: list[dict[str, Any]], keys: list[str]) -> None:
    """What a launch repeats are iterations of one run."""
    places = [tuple(row.get(name) for name in keys) for row in rows]
    if len(set(places)) < len(rows):
        seen: Counter[tuple[object, ...]] = Counter()
        for row, place in zip(rows, places, strict=True):
            row.setdefault("iteration", seen[place])
            seen[place] += 1
