"""What `plan`, `run` and `status` share: the study, the campaign, and Snakemake's options."""

import contextlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from varimap.errors import InputError
from varimap.pipeline.paths import BUNDLE, SNAKEFILE

if TYPE_CHECKING:
    from varimap.pipeline.request import Request

StudyArgument = Annotated[Path, typer.Argument(help="The study file.", show_default=False)]
CampaignOption = Annotated[
    str | None, typer.Option(help="The label of this pass over the study. Default: the latest.")
]
RetryOption = Annotated[
    bool, typer.Option("--retry-failed", help="Give failed and timed-out runs another try.")
]


def snakemake_arguments(study: Path, extra: list[str]) -> list[str]:
    """The user's options, with the workflow's own and a bundled profile's place filled in."""
    if str(study).startswith("-"):
        raise InputError(f"put the study file first, and options such as {study} after it")
    words = [
        part
        for word in extra
        for part in (word.split("=", 1) if word.startswith("--profile=") else [word])
    ]
    for position, word in enumerate(words[1:], start=1):
        bundled = BUNDLE / "profiles" / word.removeprefix("profiles/")
        if words[position - 1] == "--profile" and not Path(word).exists():
            edited = Path("profiles", word)
            words[position] = str(next(filter(Path.is_dir, (edited, bundled)), word))
    ours = ["--snakefile", SNAKEFILE]
    ours += ["--workflow-profile", str(BUNDLE / "profiles" / "default" / "config.yaml")]
    return [*ours, *words]


def request_for(
    arguments: list[str] | None, campaign: str | None, *, retry_failed: bool = False
) -> "Request":
    from varimap.pipeline.request import check_label, plain_request, read_request

    request = read_request(arguments) if arguments else plain_request()
    if campaign is not None:
        check_label(campaign, "--campaign")
        request.campaign = campaign
    request.retry_failed |= retry_failed
    return request


def looking_request(
    study: Path, extra: list[str], campaign: str | None, *, retry_failed: bool = False
) -> "Request":
    """For a command that changes nothing. With no options it need not load Snakemake."""
    arguments = snakemake_arguments(study, extra)
    needed = extra or "SNAKEMAKE_PROFILE" in os.environ
    request = request_for(arguments if needed else None, campaign, retry_failed=retry_failed)
    request.executes = False
    return request


def share(text: str, option: str) -> float:
    """`5%` or `0.05`."""
    with contextlib.suppress(ValueError):
        value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        if 0 <= value < 1:
            return value
    raise InputError(f"'{text}' is not a share below 100%, such as 5% or 0.05", key=option)
