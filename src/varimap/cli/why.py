"""`varimap why`: one command, run many times, and the causes of its spread."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from varimap.errors import InputError

_FEWEST_RUNS = 8


def why(
    command: Annotated[str, typer.Argument(help="A shell command.", show_default=False)],
    runs: Annotated[int, typer.Option(help="How often to run it, before any remedy.")] = 40,
    warmup: Annotated[int, typer.Option(min=0, help="Untimed runs before those.")] = 1,
    confirm: Annotated[
        bool, typer.Option(help="Test the leading cause by a remedy, in up to 100 more runs.")
    ] = True,
    remedy: Annotated[
        str | None, typer.Option(help="Your own remedy: a command to run before a run.")
    ] = None,
    before_run: Annotated[
        str | None, typer.Option(help="A command to run before every run. It is not timed.")
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(help="Write the causes to this new CSV file, and the runs to NAME-runs.csv."),
    ] = None,
) -> None:
    """Say why a command's time varies, and prove it by experiment."""
    from varimap.cli.why_inquiry import Inquiry
    from varimap.cli.why_runs import Bench
    from varimap.measure.process import Supervisor
    from varimap.measure.shell import check_waits

    if not command.strip():
        raise InputError("the command is empty")
    check_waits(command)
    if runs < _FEWEST_RUNS:
        raise InputError(f"it takes {_FEWEST_RUNS} at least to say why runs vary", key="--runs")
    if remedy and not confirm:
        raise InputError("with --no-confirm no remedy is tried", key="--remedy")
    log = save and save.with_name(f"{save.stem}-runs.csv")
    for path in filter(None, (save, log)):
        if path.exists():
            raise InputError("it exists already; choose another name", file=path)
    with Supervisor() as supervisor, Bench.open(command, before_run, supervisor, log) as bench:
        with contextlib.suppress(KeyboardInterrupt):
            bench.repeat(runs, warmup)
        if len(bench.rows) >= _FEWEST_RUNS:
            inquiry = Inquiry(bench, save)
            inquiry.tell()
            with contextlib.suppress(KeyboardInterrupt):
                if confirm and not supervisor.interrupted:
                    inquiry.confirm(remedy)
    if supervisor.interrupted:
        raise typer.Exit(130)
