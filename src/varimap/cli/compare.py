"""`varimap compare`: two commands or revisions, interleaved until the verdict is sure."""

import contextlib
import csv
import os
import random
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from varimap.cli.no_verdict import noting_failure
from varimap.cli.options import MarkdownOption, share
from varimap.cli.revisions import BuildOption, building, must_build
from varimap.cli.terminal import progress
from varimap.cli.timing import stop_unless_good
from varimap.counting import counted
from varimap.errors import InputError, under

if TYPE_CHECKING:
    from varimap.measure.process import Supervisor

_USUAL_SECONDS = 60.0


def compare(
    old: Annotated[
        str,
        typer.Argument(
            help="The baseline: a shell command. With --git, the only one.", show_default=False
        ),
    ],
    new: Annotated[
        str | None, typer.Argument(help="The command to judge.", show_default=False)
    ] = None,
    git: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="OLD NEW", help="Time the command in a copy of each revision."),
    ] = None,
    build: BuildOption = None,
    tolerance: Annotated[str, typer.Option(help="'No different' means within this.")] = "5%",
    max_runs: Annotated[int, typer.Option(min=1, help="The most runs of each command.")] = 2000,
    max_time: Annotated[
        str | None,
        typer.Option(
            help="Start no pair after this. Default: 1min, or 30 pairs if that is longer."
        ),
    ] = None,
    warmup: Annotated[int, typer.Option(min=0, help="Untimed runs of each command.")] = 1,
    save: Annotated[Path | None, typer.Option(help="Write each run to this new CSV file.")] = None,
    fail_if_worse: Annotated[
        bool, typer.Option("--fail-if-worse", help="Exit with 1 if the verdict is `worse`.")
    ] = False,
    markdown: MarkdownOption = None,
) -> None:
    """Time two commands in random order, until it is sure which is faster or that neither is."""
    from varimap.measure.process import Supervisor
    from varimap.measure.revisions import Repository
    from varimap.measure.shell import check_waits, plain_words
    from varimap.models.stats.sequential import PAIRS_FOR_A_VERDICT
    from varimap.study.units import amount

    within = share(tolerance, "--tolerance")
    with under("--max-time"):
        seconds = None if max_time is None else amount(max_time, "s")
    if (git is None) == (new is None):
        raise InputError("give two commands, or `--git OLD NEW` and one command in quotes")
    if build and not git:
        raise InputError("it builds revisions, so it needs `--git OLD NEW`", key="--build")
    new = old if new is None else new
    if not (old.strip() and new.strip()):
        raise InputError("a command is empty")
    for name, command in (("old", old), ("new", new)):
        with under(name):
            check_waits(command)
    if save and save.exists():
        raise InputError("it exists already; choose another name", file=save)
    names = [old, new]
    with noting_failure(markdown), contextlib.ExitStack() as stack:
        if git:
            repository = Repository(Path.cwd())
            commits = [repository.commit(revision) for revision in git]
            names = [f"{old} at {repository.title(commit)}" for commit in commits]
        stream = stack.enter_context(open(save or os.devnull, "w", newline="", buffering=1))  # noqa: PTH123
        table = csv.writer(stream)
        table.writerow(["command", "replicate", "seconds"])
        # If only one of them needed a shell, its start would count against that one.
        in_a_shell = not (plain_words(old) and plain_words(new))
        race = Race((old, new), stack.enter_context(Supervisor(always_a_shell=in_a_shell)))
        with contextlib.suppress(KeyboardInterrupt):
            if git:
                builds = stack.enter_context(building(repository, build, old, race.supervisor))
                for commit in dict.fromkeys(commits):
                    must_build(builds, commit)
                race.env, race.folders = builds.env, [str(builds.place(c)) for c in commits]
                race.places = [f" at {revision}" for revision in git]
            for _ in range(warmup):
                race.pair()
            race.vitals = ([], [])
            deadline = time.monotonic() + (_USUAL_SECONDS if seconds is None else seconds)
            fewest = PAIRS_FOR_A_VERDICT if seconds is None else 1
            while len(race.times) < max_runs and not race.is_settled(within):
                if len(race.times) >= fewest and time.monotonic() > deadline:
                    break
                race.times.append(pair := race.pair())
                number = len(race.times)
                table.writerows([["old", number, pair[0]], ["new", number, pair[1]]])
                progress(f"{counted(number, 'run')} of each")
    progress("")
    if race.times:
        from varimap.cli.race_summary import summary, write_markdown

        print("\n".join(summary(names, race.times, within, race.vitals)))
        if markdown:
            write_markdown(markdown, names, race.times, within)
    if race.supervisor.interrupted:
        raise typer.Exit(130)
    if fail_if_worse and race.verdict(within) == "worse":
        raise typer.Exit(1)


class Race:
    def __init__(self, commands: tuple[str, str], supervisor: "Supervisor") -> None:
        from varimap.measure.vitals.watch import Watch

        self.commands, self.supervisor = commands, supervisor
        self.times: list[tuple[float, float]] = []
        self.vitals: tuple[list[dict[str, Any]], ...] = ([], [])
        self.env, self.folders, self.places = dict(os.environ), [".", "."], ["", ""]
        self._watch = Watch.here()

    def pair(self) -> tuple[float, float]:
        """The order is a fresh toss of a coin: the stopping rule rests on that alone."""
        seconds = {}
        for side in random.sample((0, 1), 2):
            command, folder = self.commands[side], self.folders[side]
            outcome = self.supervisor.run(command, self.env, folder, None, self._watch)
            stop_unless_good(command, outcome, self.supervisor, self.places[side])
            seconds[side] = outcome.seconds
            self.vitals[side].append(outcome.vitals)
        return seconds[0], seconds[1]

    def verdict(self, tolerance: float) -> str:
        import numpy as np

        from varimap.models.stats import sequential

        return sequential.verdict(np.array(self.times), tolerance)

    def is_settled(self, tolerance: float) -> bool:
        count = len(self.times)
        # Later on it looks less often, which keeps the pauses between runs short.
        if not count or count % (1 + count // 25):
            return False
        return self.verdict(tolerance) != "too few runs"
