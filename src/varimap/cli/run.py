"""`varimap run`: the workflow, with a progress bar in place of Snakemake's chatter."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from varimap.cli.options import (
    CampaignOption,
    RetryOption,
    StudyArgument,
)
from varimap.cli.terminal import say

if TYPE_CHECKING:
    from varimap.run.session import Session

_WARNINGS_SHOWN = 3


def run(
    context: typer.Context,
    study: StudyArgument,
    campaign: CampaignOption = None,
    retry_failed: RetryOption = False,
    no_measure: Annotated[
        bool, typer.Option("--no-measure", help="Report on the runs so far, and make none.")
    ] = False,
    same: Annotated[
        bool,
        typer.Option(
            "--same", help="Record that a changed program, input or machine is the same thing."
        ),
    ] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show Snakemake's messages.")] = False,
) -> None:
    """Measure what is missing, analyse it and write the report.

    Other options go to Snakemake, such as --profile slurm, --cores 4 or --dry-run.
    """
    from varimap.cli.progress import showing_progress
    from varimap.run import driver
    from varimap.run.command_line import request_for, snakemake_arguments

    arguments = snakemake_arguments(context.args)
    request = request_for(arguments, campaign, retry_failed=retry_failed)
    request.measure &= not no_measure
    request.same |= same
    session = driver.start(driver.new_session(study, request), _tell)
    if not request.executes:
        raise typer.Exit(_snakemake(arguments))
    if request.site.allocation and any(session.pending.values()):
        _tell("Measuring inside this allocation: its blocks will share nodes.")
    log = session.paths.logs / "snakemake.log"
    if verbose:
        status = _snakemake(arguments)
    else:
        with _output_to(log) as terminal, showing_progress(session, terminal):
            status = _snakemake(arguments)
    raise typer.Exit(_conclude(session, status, None if verbose else log))


def _tell(line: str) -> None:
    print(line, file=sys.stderr)


def _snakemake(arguments: list[str]) -> int:
    """In this process, so that killing `varimap run` leaves no driver behind."""
    from snakemake.cli import main

    try:
        main(arguments)
    except SystemExit as ending:
        return int(ending.code or 0)
    except KeyboardInterrupt:
        return 1
    return 0


@contextlib.contextmanager
def _output_to(log: Path) -> Iterator[TextIO]:
    """Redirect this process and its jobs, and give a stream that still reaches the terminal."""
    log.parent.mkdir(parents=True, exist_ok=True)
    kept = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with log.open("wb") as stream, open(kept[2], "w", closefd=False) as terminal:
        try:
            for descriptor in kept:
                os.dup2(stream.fileno(), descriptor)
            yield terminal
        finally:
            for buffered in (sys.stdout, sys.stderr):
                with contextlib.suppress(OSError):
                    buffered.flush()
            for descriptor, original in kept.items():
                os.dup2(original, descriptor)


def _conclude(session: "Session", status: int, log: Path | None) -> int:
    from varimap.measure import owner
    from varimap.run.staleness import Collected, is_reported
    from varimap.run.verdict import is_halted_by_change, problems

    if not owner.owner_file(session.paths.journal, session.id).exists():
        _tell("Stopped. Finished runs are kept, and the same command goes on from here.")
        return 130
    if not is_reported(session):
        if status:
            _tell(f"varimap: {_cause(session, log)}")
        return status
    _print_answers(session)
    for name in session.outline.experiments:
        for line in Collected.of(session, name).damage:
            _tell(f"varimap: {name}: {line}")
    found = list(problems(session))
    for line in found:
        _tell(f"varimap: {line}")
    if any(Collected.of(session, name).failures for name in session.outline.experiments):
        _tell("Failed runs count as done. To try them again, add --retry-failed.")
    print(f"Report: {_shown(session.paths.report)}")
    return 2 if is_halted_by_change(session) else 1 if found else status


def _print_answers(session: "Session") -> None:
    from varimap.report.first_screen import FirstScreen
    from varimap.report.terms import Glossary

    screen = FirstScreen.load(session.paths.first_screen)
    if terms := Glossary().line_for(" ".join(each.text for each in screen.findings)):
        say(f"({terms})")
    for heading, findings in groupby(screen.findings, lambda each: each.heading):
        print(heading)
        for finding in findings:
            say(finding.sentence, "  ")
    for caution in screen.cautions[:_WARNINGS_SHOWN]:
        say(f"Warning: {caution}")
    left = screen.model_copy(update={"cautions": screen.cautions[_WARNINGS_SHOWN:]})
    if left.rest:
        print(f"(The report has {left.rest} besides.)")
    sys.stdout.flush()


def _shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _cause(session: "Session", log: Path | None) -> str:
    """The last words of the job that failed, or else of Snakemake."""
    if log is None:
        return "the workflow failed; finished runs are kept"
    chatter = log.read_text(errors="replace")
    for name in reversed(
        re.findall(r"^\s+log: (\S+?\.log)", chatter.rpartition("Error in rule")[2], re.M)[:1]
    ):
        with contextlib.suppress(OSError, IndexError):
            last = (session.request.workdir / name).read_text(errors="replace").splitlines()[-1]
            return f"{last.removeprefix('varimap: ')} (see {name}); finished runs are kept"
    errors = re.findall(r"^.*(?:error:|Error:?$|Exception).*(?:\n.+)?", chatter, re.M | re.I)
    first = " ".join(errors[0].split())[:300] if errors else "the workflow failed"
    return f"{first} (see {_shown(log)}); finished runs are kept"
