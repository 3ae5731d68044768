"""From the options of `varimap` to Snakemake's, and to a request."""

import os
from pathlib import Path

from varimap.run.paths import BUNDLE, SNAKEFILE
from varimap.run.request import Request, check_label, plain_request, read_request


def snakemake_arguments(extra: list[str]) -> list[str]:
    """The user's options, with the workflow's own and a bundled profile's place filled in."""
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
) -> Request:
    request = read_request(arguments) if arguments else plain_request()
    if campaign is not None:
        check_label(campaign, "--campaign")
        request.campaign = campaign
    request.retry_failed |= retry_failed
    return request


def looking_request(
    extra: list[str], campaign: str | None, *, retry_failed: bool = False
) -> Request:
    """For a command that changes nothing. With no options it need not load Snakemake."""
    arguments = snakemake_arguments(extra)
    needed = extra or "SNAKEMAKE_PROFILE" in os.environ
    request = request_for(arguments if needed else None, campaign, retry_failed=retry_failed)
    request.executes = False
    return request
