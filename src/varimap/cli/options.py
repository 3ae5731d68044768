"""What `plan`, `run` and `status` share: the study and the campaign."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from varimap.errors import InputError


def _not_an_option(study: Path) -> Path:
    if str(study).startswith("-"):
        raise InputError(f"put the study file first, and options such as {study} after it")
    return study


StudyArgument = Annotated[
    Path, typer.Argument(help="The study file.", callback=_not_an_option, show_default=False)
]
CampaignOption = Annotated[
    str | None, typer.Option(help="The label of this pass over the study. Default: the latest.")
]
MarkdownOption = Annotated[
    Path | None, typer.Option(help="Write a table for a pull request to this file.")
]
RetryOption = Annotated[
    bool, typer.Option("--retry-failed", help="Give failed and timed-out runs another try.")
]


def share(text: str, option: str) -> float:
    """`5%` or `0.05`."""
    with contextlib.suppress(ValueError):
        value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        if 0 <= value < 1:
            return value
    raise InputError(f"'{text}' is not a share below 100%, such as 5% or 0.05", key=option)
