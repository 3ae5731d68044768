"""The error that users are meant to see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message is one line that names the cause; the command exits with 2."""

    def __init__(self, cause: str, *, key: str = "", file: object = "") -> None:
        super().__init__(cause)
        self.cause, self.key, self.file = cause, key, str(file)

    def __str__(self) -> str:
        line = ": ".join(part for part in (self.file, self.key, self.cause) if part)
        return " ".join(line.splitlines())


@contextmanager
def under(key: str = "", *, file: object = "") -> Iterator[None]:
    """Place any `InputError` from the block under a study key, or in a file."""
    try:
        yield
    except InputError as error:
        if error.file and (key or file):
            # A fault in a data file becomes the cause at the key that named the file.
            error.cause, error.key, error.file = str(error), "", ""
        error.key = ".".join(part for part in (key, error.key) if part)
        error.file = str(file) or error.file
        raise


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not known, and offer the nearest name or else the choices."""
    choices = {choice.lower(): choice for choice in known}
    if near := get_close_matches(name.lower(), choices, n=1):
        return f"unknown {kind} '{name}'; did you mean '{choices[near[0]]}'?"
    if starts := [start for start in choices if len(start) > 2 and name.lower().startswith(start)]:
        return f"unknown {kind} '{name}'; did you mean '{choices[max(starts, key=len)]}'?"
    if not choices:
        return f"unknown {kind} '{name}'; there are none"
    listed = list(choices.values())
    more = ", ..." if len(listed) > 20 else ""
    return f"unknown {kind} '{name}'; choose from {', '.join(listed[:20])}{more}"
