"""What the adapters of outside tools share."""

import shlex
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from varimap.benchmarks.base import Benchmark
from varimap.errors import InputError
from varimap.formats.base import Format, ToolRun
from varimap.study.units import Value


def _joined(written: object) -> object:
    return shlex.join(map(str, written)) if isinstance(written, list) else written


def _splittable(flags: str) -> str:
    try:
        shlex.split(flags)
    except ValueError as error:
        raise InputError(f"cannot split {flags!r} into flags: {str(error).lower()}") from None
    return flags


Flags = Annotated[
    str,
    AfterValidator(_splittable),
    BeforeValidator(_joined, json_schema_input_type=str | list[str]),
]


class Tool(Benchmark):
    """An adapter of a program that the site provides."""

    flags: Flags = ""
    """Any more of the tool's flags, written as in a shell. They may hold a `{factor}`."""

    def _line(self, *words: object) -> str:
        """A line for the shell, with the user's flags after ours so that theirs win."""
        return shlex.join([*map(str, words), *shlex.split(self.flags)])


def switches(**flags: object) -> list[str]:
    """The one-letter flags whose values are true."""
    return [f"-{letter}" for letter, wanted in flags.items() if wanted]


def only_run(reader: Format, output: str) -> ToolRun:
    """The run in a launch's output. Raises `ValueError` unless it is whole and alone."""
    found = reader.read(output)
    if not all(run.complete and not run.failure for run in found.runs):
        raise ValueError(found.skipped[0])
    if len(found.runs) > 1:
        raise ValueError(
            f"{reader.name} ran {len(found.runs)} tests at once; make their differences factors"
        )
    return found.runs[0]


def without(rows: Iterable[dict[str, Value]], *names: str) -> list[dict[str, Value]]:
    return [{name: value for name, value in row.items() if name not in names} for row in rows]
