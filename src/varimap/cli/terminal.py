"""Lines for the person at the terminal."""

import shutil
import sys
import textwrap


def progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


def say(sentence: str, indent: str = "") -> None:
    """Wrapped in a terminal. A name from a user's file must not steer the terminal."""
    plain = "".join(each if each.isprintable() else " " for each in sentence)
    wrapped = textwrap.fill(
        plain,
        min(shutil.get_terminal_size((100, 0)).columns, 100),
        initial_indent=indent,
        subsequent_indent=f"{indent}  ",
        break_on_hyphens=False,
        break_long_words=False,
    )
    print(wrapped if sys.stdout.isatty() else f"{indent}{plain}", flush=True)
