"""The commands, and how an expected error ends them."""

import os
import sys
from typing import Annotated

import typer

from varimap.cli.acknowledge import acknowledge
from varimap.cli.bisect import bisect
from varimap.cli.check import check
from varimap.cli.compare import compare
from varimap.cli.init import init
from varimap.cli.plan import plan
from varimap.cli.predict import predict
from varimap.cli.read import read
from varimap.cli.run import run
from varimap.cli.schedule import schedule
from varimap.cli.schema import schema
from varimap.cli.status import status
from varimap.cli.why import why
from varimap.errors import InputError
from varimap.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_TAKES_SNAKEMAKE_OPTIONS = {"allow_extra_args": True, "ignore_unknown_options": True}

app.command()(init)
for command in (plan, run, status, check, acknowledge, schedule):
    app.command(context_settings=_TAKES_SNAKEMAKE_OPTIONS)(command)
app.command()(compare)
app.command()(bisect)
app.command()(why)
app.command()(read)
app.command()(predict)
app.command()(schema)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"varimap {__version__}")
        raise typer.Exit


@app.callback()
def varimap(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Measure, explain and predict performance variability."""


def main() -> None:
    try:
        app(prog_name="varimap")
    except InputError as error:
        print(f"varimap: {error}", file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"varimap: {place}{error.strerror or error}", file=sys.stderr)
        sys.exit(1)
