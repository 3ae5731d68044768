"""`varimap schedule`: a line or a script that runs a study again and again. It installs nothing."""

import math
import os
import re
import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from varimap.cli.options import StudyArgument
from varimap.errors import InputError, under

# cron gives a job almost no environment. These find programs, libraries, modules and Slurm.
_CARRIED = (
    *("PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "SLURM_CONF", "SNAKEMAKE_PROFILE"),
    *("MODULEPATH", "MODULESHOME", "MODULES_CMD", "LMOD_CMD", "SCRATCH"),
)
_LONGEST_CRON_COMMAND = 990


class Kind(StrEnum):
    CRON = "cron"
    SCRONTAB = "scrontab"
    SLURM = "slurm"
    SCRIPT = "script"


class Every(StrEnum):
    HOUR = "hour"
    DAY = "day"
    WEEK = "week"


def schedule(
    context: typer.Context,
    study: StudyArgument,
    kind: Annotated[
        Kind,
        typer.Option(
            help="A crontab line, a scrontab entry, a Slurm script that resubmits itself, "
            "or a plain script for one campaign."
        ),
    ] = Kind.CRON,
    every: Annotated[Every, typer.Option(help="How often. A week begins on Sunday.")] = Every.DAY,
    at: Annotated[str, typer.Option(help="The local time. Hourly, only its minute.")] = "02:00",
    time_limit: Annotated[
        str, typer.Option(help="For each Slurm job that drives a campaign.")
    ] = "4h",
) -> None:
    """Print what runs a new campaign and checks it, on a schedule. It installs nothing.

    Other options, such as --profile slurm, are passed to `run` and `check`.
    """
    from varimap.run.command_line import looking_request
    from varimap.run.driver import new_session
    from varimap.study.units import amount

    clock = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", at)
    if not clock:
        raise InputError(f"'{at}' is not a time of day, such as 02:30", key="--at")
    hour, minute = map(int, clock.groups())
    with under("--time-limit"):
        minutes = math.ceil(amount(time_limit, "s") / 60)
        if minutes < 1:
            raise InputError("it must be more than nothing")
    request = looking_request(context.args, None)
    if request.campaign is not None:
        raise InputError("a schedule labels each campaign with its date; leave `campaign` out")
    name = f"varimap-{new_session(study, request).name}"
    steps = _steps([str(study), *context.args])
    when = {
        Every.HOUR: f"{minute} * * * *",
        Every.DAY: f"{minute} {hour} * * *",
        Every.WEEK: f"{minute} {hour} * * 0",
    }[every]
    job = [f"--job-name={name}", f"--time={minutes}", "--mail-type=FAIL", "--dependency=singleton"]
    if kind is Kind.SLURM:
        print(_slurm_script(name, job, every, hour, minute, steps))
    elif kind is Kind.SCRIPT:
        print("\n".join(["#!/bin/sh", *steps]))
    elif kind is Kind.SCRONTAB:
        output = [f"--output={name}.log", "--open-mode=append"]
        print(*(f"#SCRON {option}" for option in job + output), f"{when} {_line(steps)}", sep="\n")
    else:
        print(when, _line(steps))


def _steps(arguments: list[str]) -> list[str]:
    """Silent unless something is wrong. The check is told the label, so a lost night is noticed."""
    carried = {name: os.environ[name] for name in _CARRIED if os.environ.get(name)}
    folders = dict.fromkeys(carried.get("PATH", os.defpath).split(os.pathsep))
    carried["PATH"] = os.pathsep.join(each for each in folders if each and Path(each).is_dir())
    words = " ".join(map(_quoted, arguments))
    # -P, or a folder called varimap beside the study would stand in for the package.
    program = f"{_quoted(sys.executable)} -P -m varimap"
    return [
        f"cd {_quoted(str(Path.cwd()))} || exit",
        "export " + " ".join(f"{name}={_quoted(value)}" for name, value in carried.items()),
        r"label=$(date +\%F-\%H\%M\%S)",
        f'said=$({program} run {words} --campaign "$label" 2>&1); ran=$?',
        '[ $ran = 0 ] || echo "$said"',
        f'{program} check {words} --campaign "$label" && [ $ran = 0 ]',
    ]


def _quoted(word: str) -> str:
    r"""cron ends a command at a bare `%`. Outside quotes, `\%` suits both cron and a shell."""
    if "\n" in word or "\\%" in word:
        raise InputError(f"{word!r} cannot be written in a crontab")
    return r"\%".join(shlex.quote(part) if part else "" for part in word.split("%")) or "''"


def _line(steps: list[str]) -> str:
    line = "; ".join(steps)
    if len(line.encode()) > _LONGEST_CRON_COMMAND:
        raise InputError(
            "the line would be too long for cron; shorten PATH, or save the output of "
            "`--kind script` and name that file in the crontab"
        )
    return line


def _slurm_script(
    name: str, job: list[str], every: Every, hour: int, minute: int, steps: list[str]
) -> str:
    clock = f"{hour:02}:{minute:02}"
    soon, later = {
        Every.HOUR: (f"$(date +%H):{minute:02}", f"$(date +%H):{minute:02} today 1 hour"),
        Every.DAY: (clock, f"tomorrow {clock}"),
        Every.WEEK: (f"sunday {clock}", f"next sunday {clock}"),
    }[every]
    # A job that Slurm started again would schedule the next one twice.
    options = [*job, "--no-requeue", f"--output={name}-%j.log"]
    return "\n".join(
        [
            "#!/bin/sh",
            *(f"#SBATCH {option}" for option in options),
            "# Add your account and partition above: options to sbatch reach only one job.",
            f"# Start with `sbatch THIS_FILE`, and stop with `scancel --name={name}`.",
            "",
            "# The next job is booked first, so a failed or killed one does not end the chain.",
            f'next=$(date -d "{soon}" +%s) && [ "$next" -gt "$(date +%s)" ] ||',
            f'    next=$(date -d "{later}" +%s)',
            "for pause in 10 60 300 0; do",
            '    sbatch --begin="$(date -d "@$next" +%FT%T)" "$0" && booked=yes && break',
            '    sleep "$pause"',
            "done",
            "",
            *steps[:-1],
            f'{steps[-1]} && [ "$booked" = yes ]',
        ]
    )
