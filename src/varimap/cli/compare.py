"""`varimap compare`: two commands, interleaved until the verdict is sure."""

import contextlib
import csv
import math
import os
import random
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from varimap.cli.options import share
from varimap.counting import counted
from varimap.errors import InputError, under

if TYPE_CHECKING:
    from varimap.measure.process import Outcome, Supervisor

_USUAL_SECONDS = 60.0
_PAIRS_WHATEVER_THE_TIME = 15


def compare(
    old: Annotated[str, typer.Argument(help="The baseline: a shell command.", show_default=False)],
    new: Annotated[str, typer.Argument(help="The command to judge.", show_default=False)],
    tolerance: Annotated[str, typer.Option(help="'No different' means within this.")] = "5%",
    max_runs: Annotated[int, typer.Option(min=1, help="The most runs of each command.")] = 2000,
    max_time: Annotated[
        str | None,
        typer.Option(
            help="Start no pair after this. Default: 1min, or 15 pairs if that is longer."
        ),
    ] = None,
    warmup: Annotated[int, typer.Option(min=0, help="Untimed runs of each command.")] = 1,
    save: Annotated[Path | None, typer.Option(help="Write each run to this new CSV file.")] = None,
) -> None:
    """Time two commands in random order, until it is sure which is faster or that neither is."""
    from varimap.measure.process import Supervisor
    from varimap.study.units import amount

    within = share(tolerance, "--tolerance")
    with under("--max-time"):
        seconds = None if max_time is None else amount(max_time, "s")
    if not (old.strip() and new.strip()):
        raise InputError("a command is empty")
    if save and save.exists():
        raise InputError("it exists already; choose another name", file=save)
    with contextlib.ExitStack() as stack:
        stream = stack.enter_context(open(save or os.devnull, "w", newline="", buffering=1))  # noqa: PTH123
        table = csv.writer(stream)
        table.writerow(["command", "replicate", "seconds"])
        race = Race((old, new), stack.enter_context(Supervisor()))
        with contextlib.suppress(KeyboardInterrupt):
            for _ in range(warmup):
                race.pair()
            deadline = time.monotonic() + (_USUAL_SECONDS if seconds is None else seconds)
            fewest = _PAIRS_WHATEVER_THE_TIME if seconds is None else 1
            while len(race.times) < max_runs and not race.is_settled(within):
                if len(race.times) >= fewest and time.monotonic() > deadline:
                    break
                race.times.append(pair := race.pair())
                number = len(race.times)
                table.writerows([["old", number, pair[0]], ["new", number, pair[1]]])
                _progress(f"{counted(number, 'run')} of each")
    _progress("")
    if race.times:
        print("\n".join(race.summary(within)))
    if race.supervisor.interrupted:
        raise typer.Exit(130)


class Race:
    def __init__(self, commands: tuple[str, str], supervisor: "Supervisor") -> None:
        self.commands, self.supervisor = commands, supervisor
        self.times: list[tuple[float, float]] = []

    def pair(self) -> tuple[float, float]:
        """The order is a fresh toss of a coin: the stopping rule rests on that alone."""
        seconds = {}
        for side in random.sample((0, 1), 2):
            outcome = self.supervisor.run(self.commands[side], os.environ, ".", None)
            if self.supervisor.interrupted:
                raise KeyboardInterrupt
            if outcome.ending != "exited" or outcome.exit:
                _progress("")
                print(f"varimap: {self.commands[side]!r} {_failure(outcome)}", file=sys.stderr)
                raise typer.Exit(1)
            seconds[side] = outcome.seconds
        return seconds[0], seconds[1]

    def is_settled(self, tolerance: float) -> bool:
        import numpy as np

        from varimap.models.stats import sequential

        count = len(self.times)
        # Later on it looks less often, which keeps the pauses between runs short.
        if count < sequential.FEWEST_PAIRS or count % (1 + count // 50):
            return False
        return sequential.is_settled(np.diff(np.log(self.times)).ravel(), tolerance)

    def summary(self, tolerance: float) -> list[str]:
        import numpy as np

        from varimap.models.stats import sequential
        from varimap.study.units import show

        times, count = np.array(self.times), len(self.times)
        gaps = np.diff(np.log(times)).ravel()
        ratio = sequential.typical_ratio(gaps, tolerance)
        lines = [
            f"{name}: median {show(np.median(each), 's')}, from {show(each.min(), 's')} to "
            f"{show(each.max(), 's')}: {' '.join(command.splitlines())}"
            for name, command, each in zip(("old", "new"), self.commands, times.T, strict=True)
        ]
        digits = 3 if ratio.upper - ratio.lower > 0.1 else 4
        value, lower, upper = (show(each, "", digits) for each in ratio)
        bounded = ratio.lower > 0 or math.isfinite(ratio.upper)
        interval = f"95% interval {lower} to {upper}" if bounded else "no interval yet"
        lines.append(f"ratio of times, new / old: {value} ({interval})")
        runs = f"{counted(count, 'run')} of each"
        if ratio.lower >= 1 - tolerance and ratio.upper <= 1 + tolerance:
            verdict = f"no different (within {100 * tolerance:g}%), after {runs}"
        elif ratio.lower > 1 or ratio.upper < 1:
            way = "worse (new is slower)" if ratio.lower > 1 else "better (new is faster)"
            verdict = f"{way}, after {runs}"
        else:
            needed = math.ceil(float(f"{sequential.pairs_needed(gaps, tolerance):.2g}"))
            cost = show(needed * times.mean(axis=0).sum(), "s", 2)
            verdict = (
                f"too few runs, after {runs}. It would take about {needed:,} ({cost}): "
                "raise --max-time, --max-runs or --tolerance"
            )
        lines.append(f"verdict: {verdict}")
        if np.median(times, axis=0).min() < 0.005:
            lines.append("These times include the start of a shell, which is much of them.")
        return lines


def _failure(outcome: "Outcome") -> str:
    if outcome.ending == "flooded":
        return "printed more than 64 MiB; send its output to /dev/null"
    code = outcome.exit
    cause = f"was killed by signal {-code}" if code < 0 else f"failed with exit status {code}"
    last = (outcome.stderr.strip() or outcome.stdout.strip()).rpartition("\n")[2][-200:]
    last = "".join(each if each.isprintable() else " " for each in last)
    return f"{cause}: {last}" if last else cause


def _progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)
