"""What `compare --git` and `bisect` share: revisions, built apart from the user's checkout."""

import contextlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from varimap.cli.terminal import progress
from varimap.cli.timing import failure
from varimap.errors import InputError

if TYPE_CHECKING:
    from varimap.measure.process import Supervisor
    from varimap.measure.revisions import Builds, Repository

BuildOption = Annotated[
    str | None, typer.Option(help="A shell command that builds a revision, in its own copy.")
]
_LOG_LINES = 20


@contextlib.contextmanager
def building(
    repository: "Repository", build: str | None, command: str, supervisor: "Supervisor"
) -> Iterator["Builds"]:
    """Open it within the supervisor, so that a second Ctrl-C cannot cut the clean-up short."""
    from varimap.measure.git import is_dirty
    from varimap.measure.revisions import Builds

    if is_dirty(repository.top):
        print("varimap: your uncommitted changes are in no revision", file=sys.stderr)
    if f"{repository.top}/" in f"{command} {build}/":
        print(
            f"varimap: a path into {repository.top} is the same file for every revision; "
            "name what differs by a relative path",
            file=sys.stderr,
        )
    with tempfile.TemporaryDirectory(prefix="varimap-", ignore_cleanup_errors=True) as folder:
        yield Builds(repository, build, Path(folder), supervisor)


def must_build(builds: "Builds", commit: str) -> None:
    title = builds.repository.title(commit)
    progress(f"building {title:.60}")
    outcome = builds.make(commit)
    progress("")
    if outcome:
        for line in outcome.stderr.splitlines()[-_LOG_LINES:]:
            print("".join(each if each.isprintable() else " " for each in line), file=sys.stderr)
        raise InputError(f"{title} does not build: {builds.command!r} {failure(outcome)}")
