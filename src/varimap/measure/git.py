"""Asks git about the user's repository, and never writes to it."""

import os
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from varimap.errors import InputError


@cache
def _about_one_repository() -> set[str]:
    listing = subprocess.run(["git", "rev-parse", "--local-env-vars"], capture_output=True)
    return {name for name in listing.stdout.decode().split() if not name.startswith("GIT_CONFIG_")}


def environment() -> dict[str, str]:
    """Without GIT_DIR and its like, which in a hook would lead git to the user's index."""
    return {k: v for k, v in os.environ.items() if k not in _about_one_repository()}


def git(folder: Path, *arguments: str, given: str = "") -> str:
    done = subprocess.run(
        ["git", "--no-optional-locks", "-c", f"core.hooksPath={os.devnull}", *arguments],
        cwd=folder,
        env=environment(),
        input=os.fsencode(given),
        capture_output=True,
        start_new_session=True,  # Ctrl-C is for varimap, which then cleans up
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise InputError(f"git: {cause.removeprefix('fatal: ')}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def is_dirty(folder: Path, besides: Sequence[Path] = ()) -> bool:
    """Whether a tracked file of the repository differs from its commit, outside those folders."""
    top = Path(git(folder, "rev-parse", "--show-toplevel"))
    entries = git(top, "status", "--porcelain", "-z", "--untracked-files=no", "--no-renames")
    changed = (top / entry[3:] for entry in entries.split("\0") if entry)
    ours = [each.resolve() for each in besides]
    return any(not any(map(path.is_relative_to, ours)) for path in changed)


def state(folder: Path, besides: Sequence[Path] = ()) -> dict[str, str | bool]:
    """The journal's `commit` and `dirty`. Nothing where there is no git, repository or commit."""
    try:
        commit = git(folder, "rev-parse", "--verify", "HEAD")
        return {"commit": commit, "dirty": is_dirty(folder, besides)}
    except (InputError, OSError):
        return {}
