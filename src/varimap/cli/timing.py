"""What `compare` and `why` share as they time commands in the terminal."""

import sys
from typing import TYPE_CHECKING

import typer

from varimap.cli.terminal import progress

if TYPE_CHECKING:
    from varimap.measure.process import Outcome, Supervisor


def stop_unless_good(
    command: str, outcome: "Outcome", supervisor: "Supervisor", at: str = ""
) -> None:
    if supervisor.interrupted:
        raise KeyboardInterrupt
    if outcome.ending != "exited" or outcome.exit or outcome.unfinished:
        progress("")
        print(f"varimap: {command!r}{at} {failure(outcome)}", file=sys.stderr)
        raise typer.Exit(1)


def failure(outcome: "Outcome") -> str:
    if outcome.ending == "flooded":
        return "printed more than 64 MiB; send its output to /dev/null"
    if outcome.unfinished:
        return f"failed: {outcome.complaint_of_unfinished}"
    code = outcome.exit
    cause = f"was killed by signal {-code}" if code < 0 else f"failed with exit status {code}"
    last = (outcome.stderr.strip() or outcome.stdout.strip()).rpartition("\n")[2][-200:]
    last = "".join(each if each.isprintable() else " " for each in last)
    return f"{cause}: {last}" if last else cause
