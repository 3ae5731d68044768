"""The shell that runs users' commands: bash, as people write it and as Snakemake runs it."""

import re
import shlex
import shutil
import subprocess
from functools import cache, lru_cache
from typing import Literal

from varimap.errors import InputError
from varimap.measure.programs import SHELL_WORDS, words

_DO_NO_WORK = {"echo", "printf", "disown", "true", ":", "exit", "done", "fi", "}"}
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?P<double>(?:\\.|[^"\\])*)\"""", re.DOTALL)
_PLAIN = re.compile(
    r"""\s*(?:[\w@%+=:,./-]|'[^']*'|"[^"$`\\]*")(?:[\w@%+=:,./ -]|'[^']*'|"[^"$`\\]*")*\n?"""
)
# What dash runs without complaint, or without ending the command, but not as bash does.
_BASH_ONLY = re.compile(
    r"""&>|\[\[|(?<!\$)\(\(|\$'|(?<!\$)\{[^\s{}]*(,|\.\.)[^\s{}]*\}|\s==\s|\becho\s+-n?[eE]"""
    r"""|\$\{?(RANDOM|SECONDS|HOSTNAME|E?UID|OSTYPE|PIPESTATUS|BASH\w*|EPOCH\w+)\b|\w\+="""
    r"""|(^|[;&|(\n])\s*(source|declare|typeset|let|pushd|popd|shopt|mapfile|module|disown)\s"""
)


@cache
def _bash() -> str | None:
    return shutil.which("bash")


def arguments(command: str) -> list[str]:
    """Those that run the command. A system with no bash has only its own shell to offer."""
    if bash := _bash():
        # Started in POSIX mode it reads neither .bashrc nor $BASH_ENV, which would be timed.
        return [bash, "--posix", "-c", f"set +o posix\n{command}", "bash"]
    return ["/bin/sh", "-c", command]


@lru_cache(maxsize=1024)
def plain_words(command: str) -> tuple[str, ...]:
    """The program and its arguments, if a shell would only start it. Otherwise nothing."""
    if not _PLAIN.fullmatch(command):
        return ()
    words = tuple(shlex.split(command))
    return () if "=" in words[0] or words[0] in _builtins() else words


@cache
def _builtins() -> set[str]:
    """Bash's own commands and keywords, but for two whose programs do the very same."""
    listing = subprocess.run(arguments("compgen -bk"), capture_output=True, text=True)
    return {*listing.stdout.split(), *SHELL_WORDS} - {"true", "false"}


def in_image(command: str) -> str:
    """A line that runs the command in a container, which may have no bash."""
    choice = 'command -v bash >/dev/null && exec bash --norc -c "$0"; exec /bin/sh -c "$0"'
    return shlex.join(["/bin/sh", "-c", choice, command])


def _expansions(quoted: re.Match[str]) -> str:
    """All that the shell reads of a quoted text."""
    inside = re.findall(r"\$\{?\w+|(?<=\$)\((?!\()[^)]*", quoted["double"] or "")
    return "''" if quoted[0].startswith("'") else f'"{" ".join(inside)}"'


@lru_cache(maxsize=1024)
def needs_bash(command: str) -> bool:
    """Whether dash would do something else than bash, and might still exit 0."""
    unquoted = _QUOTED.sub(_expansions, command)
    return bool(_BASH_ONLY.search(unquoted) or re.search(r"\becho\b[^;|&\n]*\\[nt\\]", command))


def background(command: str) -> Literal["none", "beside", "last"]:
    """Whether it starts something with `&`, and if so whether any work or a `wait` follows."""
    use: Literal["none", "beside", "last"] = "none"
    starts = True
    for found, word in words(command):
        if found["end"] == "&":
            use = "last"
        elif use == "last" and starts and not found["end"]:
            if re.match(r"\w+=", found[0]):
                continue
            use = "last" if word in _DO_NO_WORK else "beside"
        starts = bool(found["end"])
    return use


def check_waits(command: str) -> None:
    if background(command) == "last" and "<<" not in command:
        raise InputError(
            "the command would end as soon as its work has started in the background, so nothing "
            "would be timed; take the `&` out, or end with `wait`"
        )
