"""What `--markdown` holds when a gate ends without a verdict."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import typer

from varimap import markdown
from varimap.errors import InputError


@contextlib.contextmanager
def noting_failure(path: Path | None) -> Iterator[None]:
    """Or CI would post the table that an earlier job left there."""
    try:
        yield
    except (InputError, typer.Exit) as error:
        if path:
            cause = str(error) if isinstance(error, InputError) else "a run failed; see the log"
            markdown.write(path, f"**no verdict:** {markdown.text(cause)}")
        raise
