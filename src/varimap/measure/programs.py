"""Finds the programs that a shell command starts."""

import os
import re
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path

_WORD = re.compile(
    r"""(?P<comment>(?<!\S)\#[^\n]*)|(?P<redirect>(?:&|\d*)[<>]+[&|]?\s*)?"""
    r"""(?P<word>(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\s;&|()<>'"\\])+)"""
    r"""|(?P<end>&&|\|&|[;&|()\n])""",
    re.DOTALL,
)
_INTERPRETER = re.compile(r"(python|pypy|perl|ruby|julia|node|Rscript|(ba|da|z|k)?sh)[\d.]*")
_PREFIXES = {"exec", "time", "command", "!", "{"}
_WRAPPERS = {
    *("env", "time", "timeout", "nice", "ionice", "chrt", "taskset", "numactl", "stdbuf", "nohup"),
    *("mpirun", "mpiexec", "srun", "aprun", "jsrun", "perf", "likwid-pin", "hwloc-bind"),
}
SHELL_WORDS = {
    *("for", "while", "until", "if", "case", "cd", ".", ":", "set", "unset", "export", "exit"),
    *("eval", "trap", "ulimit", "umask", "read", "wait", "echo", "printf", "test", "[", "true"),
    *("false", "kill", "pwd", "type", "alias", "hash", "readonly", "times", "source", "[["),
    *("declare", "typeset", "let", "pushd", "shopt", "function", "mapfile", "builtin", "select"),
}


def words(command: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each argument with its text, or '' where only the shell can tell. None come after `<<`."""
    for found in _WORD.finditer(command):
        if "<<" in (found["redirect"] or ""):
            return
        if found["end"]:
            yield found, ""
        elif found["word"] and not found["redirect"]:
            plain = not re.search(r"[$`*?~]", found["word"])
            yield found, shlex.split(found["word"])[0] if plain else ""


def words_and_targets(command: str) -> Iterator[re.Match[str]]:
    """Like `words`, with each file that the shell is to read or write, but no here-document."""
    command = re.sub(r"""(?ms)<<-?\s*["'\\]?(\w+)["']?([^\n]*\n).*?^\s*\1$""", r"\2", command)
    return (found for found in _WORD.finditer(command) if not found["comment"])


def on_the_path(command: str) -> list[str]:
    """The names that the command may look up: what it starts, and what a wrapper is given."""
    names, starts, wrapped = [], True, False
    for found, word in words(command):
        if found["end"]:
            starts, wrapped = True, False
        elif word not in _PREFIXES | {"do", "then", "else"} and not re.match(r"\w+=", found[0]):
            is_name = re.fullmatch(r"[^\W\d][\w.+-]*", word) and word not in SHELL_WORDS
            names += [word] if is_name and (starts or wrapped) else []
            wrapped |= starts and word.rpartition("/")[2] in _WRAPPERS
            starts = False
    return list(dict.fromkeys(names))


def first_program(command: str) -> str | None:
    """What the command starts with, if that is surely a program."""
    for found, word in words(command.strip()):
        if word in _PREFIXES or re.match(r"\w+=", found[0]):
            if "PATH=" in found[0] or "$" in found[0] or "`" in found[0]:
                return None
            continue
        defines_function = command.strip()[found.end() :].lstrip().startswith("(")
        return (
            None if not word or word in SHELL_WORDS or word[0] == "-" or defines_function else word
        )
    return None


def local_programs(
    command: str, folder: Path, own_files: Collection[str]
) -> Iterator[tuple[re.Match[str], Path]]:
    """The words that name a program or a script in `folder`, or by an absolute path."""
    script_due, starts = False, True
    for found, word in words(command):
        name = os.path.normpath(word)
        if word and name not in own_files and len(word) < 250 and os.path.isfile(folder / word):  # noqa: PTH113
            executable = "/" in word and os.access(folder / word, os.X_OK)
            if script_due or executable or (starts and "/" in word):
                yield found, Path(os.path.normpath(folder / word))
        starts = bool(found["end"])
        if not word.startswith("-"):
            script_due = word == "." or bool(_INTERPRETER.fullmatch(word.rpartition("/")[2]))


def anchored(command: str, folder: Path, own_files: Collection[str]) -> str:
    """The command with those programs' paths made absolute, so that it can start elsewhere."""
    for found, path in reversed(list(local_programs(command, folder, own_files))):
        command = command[: found.start()] + shlex.quote(str(path)) + command[found.end() :]
    return command
