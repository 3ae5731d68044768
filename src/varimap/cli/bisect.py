"""`varimap bisect`: the commit that made a command slower."""

import contextlib
import csv
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from varimap.cli.options import share
from varimap.cli.revisions import BuildOption, building, must_build
from varimap.cli.terminal import progress
from varimap.cli.timing import failure, stop_unless_good
from varimap.counting import counted
from varimap.errors import InputError

if TYPE_CHECKING:
    from varimap.measure.process import Supervisor
    from varimap.measure.revisions import Builds
    from varimap.models.changes.bisection import Finding

_MOST_LISTED = 20
_HUNG_TIMES, _HUNG_SECONDS = 20, 10.0


def bisect(
    good: Annotated[str, typer.Argument(help="A revision that is fast.", show_default=False)],
    bad: Annotated[str, typer.Argument(help="A later one that is slow.", show_default=False)],
    command: Annotated[str, typer.Argument(help="The shell command to time.", show_default=False)],
    build: BuildOption = None,
    tolerance: Annotated[str, typer.Option(help="'No step' means within this.")] = "2%",
    max_runs: Annotated[int, typer.Option(min=200, help="The most timed runs in all.")] = 3000,
    warmup: Annotated[int, typer.Option(min=0, help="Untimed runs of each commit.")] = 1,
    save: Annotated[Path | None, typer.Option(help="Write each run to this new CSV file.")] = None,
) -> None:
    """Find the commit that made a command slower, and print it as the last line.

    It exits with 1 if there is no step, or if it cannot name one commit.
    """
    import numpy as np

    from varimap.measure.process import Supervisor
    from varimap.measure.revisions import Repository
    from varimap.measure.shell import check_waits
    from varimap.models.changes.bisection import Bisection

    within = share(tolerance, "--tolerance")
    if not command.strip():
        raise InputError("the command is empty")
    check_waits(command)
    if save and save.exists():
        raise InputError("it exists already; choose another name", file=save)
    repository = Repository(Path.cwd())
    ends = repository.commit(good), repository.commit(bad)
    if not (suspects := repository.between(*ends)):
        raise InputError(f"'{bad}' has no commit that '{good}' lacks; give the older one first")
    # The first commit of a history that was merged in has no parent to be set against.
    suspects = {commit: own or [ends[0]] for commit, own in suspects.items()}
    outside = {ends[0], *(each for own in suspects.values() for each in own)} - suspects.keys()
    commits = [*sorted(outside), *suspects]
    numbers = {commit: number for number, commit in enumerate(commits)}
    parents = [[numbers[each] for each in suspects.get(commit, ())] for commit in commits]
    print(f"{counted(len(suspects), 'commit')} to search", flush=True)
    with contextlib.ExitStack() as stack:
        stream = stack.enter_context(open(save or os.devnull, "w", newline="", buffering=1))  # noqa: PTH123
        supervisor = stack.enter_context(Supervisor())
        builds = stack.enter_context(building(repository, build, command, supervisor))
        timer = _Timer(command, commits, builds, supervisor, warmup, csv.writer(stream).writerow)
        places = numbers[ends[0]], numbers[ends[1]]
        search = Bisection(parents, places, timer.seconds, np.random.default_rng(), max_runs)
        try:
            timer.start_with(places)
            finding = search.run(within)
        except KeyboardInterrupt:
            raise typer.Exit(130) from None
        finally:
            progress("")
    print(f"{counted(timer.runs, 'run')} of {counted(len(timer.ready), 'commit')}")
    named = [commits[number] for number in finding.commits]
    print("\n".join(_conclusion(finding, named, repository.title, within)))
    if finding.ending != "found" or len(named) > 1:
        raise typer.Exit(1)


class _Timer:
    def __init__(
        self,
        command: str,
        commits: list[str],
        builds: "Builds",
        supervisor: "Supervisor",
        warmup: int,
        record: Callable[[list[object]], object],
    ) -> None:
        self._command, self._commits, self._builds = command, commits, builds
        self._supervisor, self._warmup, self._record = supervisor, warmup, record
        self._ends: tuple[int, ...] = ()
        self._longest = 0.0
        self.ready: set[int] = set()
        self.runs = 0
        record(["commit", "seconds"])

    def start_with(self, ends: tuple[int, int]) -> None:
        self._ends = ends
        for number in ends:
            must_build(self._builds, self._commits[number])
            self._warm(number)

    def seconds(self, number: int) -> float:
        commit = self._commits[number]
        if number not in self.ready:
            progress(f"building {commit[:10]}")
            if outcome := self._builds.make(commit):
                raise self._skip(number, f"its build {failure(outcome)}")
            self._warm(number)
        seconds = self._run(number)
        self.runs += 1
        self._record([commit, seconds])
        progress(f"{counted(self.runs, 'run')} of {counted(len(self.ready), 'commit')}")
        return seconds

    def _warm(self, number: int) -> None:
        for _ in range(self._warmup):
            self._run(number)
        self.ready.add(number)

    def _run(self, number: int) -> float:
        place, is_end = str(self._builds.place(self._commits[number])), number in self._ends
        limit = None if is_end else _HUNG_TIMES * self._longest + _HUNG_SECONDS
        outcome = self._supervisor.run(self._command, self._builds.env, place, limit)
        if is_end or self._supervisor.interrupted:
            at = f" at {self._commits[number][:10]}"
            stop_unless_good(self._command, outcome, self._supervisor, at)
            self._longest = max(self._longest, outcome.seconds)
        elif outcome.ending == "timeout":
            raise self._skip(number, f"its run had not ended after {limit:.0f} s")
        elif outcome.ending != "exited" or outcome.exit or outcome.unfinished:
            raise self._skip(number, f"its run {failure(outcome)}")
        return outcome.seconds

    def _skip(self, number: int, why: str) -> Exception:
        from varimap.models.changes.bisection import Unusable

        progress("")
        print(f"skipped {self._builds.repository.title(self._commits[number])}: {why}", flush=True)
        return Unusable(number)


def _conclusion(
    finding: "Finding", commits: list[str], title: Callable[[str], str], tolerance: float
) -> Iterator[str]:
    from varimap.cli.race_summary import ratio_text

    yield f"ratio of times, bad / good: {ratio_text(finding.whole)}"
    if finding.step:
        yield f"ratio of times, after / before the step: {ratio_text(finding.step)}"
        if finding.step.upper < finding.whole.lower:
            yield "That is only part of the slowdown: bisect before and after it for the rest."
    if finding.step and len(commits) == 1:
        yield f"made slower by {title(commits[0])}"
        yield commits[0]
        return
    yield from (f"  {title(commit)}" for commit in commits[:_MOST_LISTED])
    yield {
        "found": f"skipped commits hide which of these made it slower: {' '.join(commits)}",
        "unsure": f"not sure: the runs ran out with {counted(len(commits), 'likely commit')} left. "
        "Raise --max-runs; or it may have slowed little by little",
        "no different": f"no step: the two ends are no different (within {100 * tolerance:g}%)",
        "better": "no step for the worse: the bad end is the faster",
        "too few runs": "no step was found, but the runs were too few to rule one out: "
        "raise --max-runs or --tolerance",
        "rare": "no step in the usual run: the bad end is slower only through a few slow runs",
        "spread": "no step: no commit that was suspected is slower than its parent",
    }[finding.ending]
