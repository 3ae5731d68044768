"""What the Snakefile asks of the library: the session, and each rule's paths and resources."""

import contextlib
import os
import shlex
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from varimap.errors import InputError
from varimap.measure import owner
from varimap.measure.environment import remember_job_values
from varimap.measure.launchers import Shape, job_resources
from varimap.pipeline.embedding import Embedding, study_and_settings
from varimap.pipeline.paths import Paths
from varimap.pipeline.plans import Plan
from varimap.pipeline.session import JobOutline, Session, announce

prepared: list[Session] = []
"""This process's sessions. `varimap run` starts its own, and leaves it here for the Snakefile."""

_finished_plan = cache(Plan.load)


def open_session(workflow: Any) -> Session:
    session = _session(workflow)
    if session.request.executes and shlex.quote(sys.executable) != sys.executable:
        # Snakemake starts scripts and cluster jobs with this path unquoted.
        stand_in = Path(".snakemake", "python")
        if workflow.is_main_process:
            stand_in.parent.mkdir(exist_ok=True)
            stand_in.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
            stand_in.chmod(0o755)
        sys.executable = str(stand_in)
    return session


def _session(workflow: Any) -> Session:
    try:
        embedding = Embedding.of(workflow)
        if not workflow.is_main_process:
            return _session_of_job(embedding)
        # Each `use rule` reads the Snakefile again.
        known = [each for each in prepared if each.embedding == str(embedding)]
        if not known:
            prepared.append(_started(workflow, embedding))
    except InputError as error:
        print(f"varimap: {error}", file=sys.stderr)
        sys.exit(2)
    announce(prepared)
    return known[0] if known else prepared[-1]


def _session_of_job(embedding: Embedding) -> Session:
    remember_job_values(os.environ)
    session = next(each for each in Session.announced() if each.embedding == str(embedding))
    # Left in the queue by a killed driver, it would overwrite its successor's results.
    if not owner.owner_file(session.paths.journal, session.id).exists():
        sys.exit("varimap: the invocation that planned this job has ended")
    return session


def _started(workflow: Any, embedding: Embedding) -> Session:
    from varimap.pipeline.driver import new_session, start
    from varimap.pipeline.request import read_request

    source, settings = study_and_settings(workflow, embedding.module)
    # With --directory, Snakemake has left the folder that a --profile is relative to.
    moved = any(word == "-d" or word.startswith("--dir") for word in sys.argv)
    with contextlib.chdir(os.environ.get("PWD", ".") if moved else "."):
        request = read_request(sys.argv[1:], settings)
    request.workdir, request.by_snakemake = Path(embedding.prefix).resolve(), True
    session = new_session(source, request)
    session.embedding = str(embedding)
    return start(session, lambda line: print(line, file=sys.stderr))


class Wiring:
    """Paths here are relative, and Snakemake puts a module's prefix before them."""

    def __init__(self, session: Session) -> None:
        self.session, self.outline = session, session.outline
        self.paths = Paths(Path(), session.name, session.id)

    @staticmethod
    def one_of(names: Iterable[str]) -> str:
        """A wildcard constraint. With no names it matches nothing."""
        return "|".join(name.replace(".", r"\.").replace("+", r"\+") for name in names) or "(?!)"

    @property
    def unmeasured(self) -> list[str]:
        """The experiments that lack their flag. Remade, a flag would remake all that follows."""
        graph, paths = self.session.request.draws_graph, self.session.paths
        names = self.outline.experiments
        return [name for name in names if graph or not paths.step(name, "measured").exists()]

    @property
    def threads(self) -> int:
        """All that there are, so that an importing workflow's rules keep clear of a measurement."""
        return 10**6 if self.session.embedding and not self.session.request.site.submits else 1

    def receipts(self, experiment: str, number: int, count: int) -> list[Path]:
        folder = self.paths.round(experiment, number)
        return [folder / f"receipt-{batch}.json" for batch in range(1, count + 1)]

    def before_round(self, wildcards: Any) -> list[Path]:
        name, number = wildcards.experiment, int(wildcards.round)
        if number > 1:
            plan = _finished_plan(self.session.paths.round(name, number - 1))
            return self.receipts(name, number - 1, len(plan.jobs))
        due = self.session.pending.get(name) or self.session.request.draws_graph
        return (
            [self.paths.rounds / name / "built"]
            if due and self.outline.experiments[name].builds
            else []
        )

    def all_rounds(self, checkpoints: Any) -> Callable[[Any], list[Path]]:
        """An input function that walks the rounds until a plan is empty."""
        request = self.session.request

        def walk(wildcards: Any) -> list[Path]:
            name = wildcards.experiment
            expected = len(self.session.pending.get(name, [])) or int(request.draws_graph)
            if not expected or not request.executes:
                # No plan will be made, so give the first round as it is expected to be.
                return self.receipts(name, 1, expected)
            number = 1
            while True:
                checkpoints.design.get(experiment=name, round=number)
                if not _finished_plan(self.session.paths.round(name, number)).jobs:
                    return [self.paths.round(name, number) / "plan.json"]
                number += 1

        return walk

    @staticmethod
    def batch(plan: str, wildcards: Any) -> str:
        return str(Path(plan).with_name(f"batch-{wildcards.batch}.json"))

    def _job(self, wildcards: Any) -> JobOutline:
        if self.session.request.executes:
            jobs = _finished_plan(
                self.session.paths.round(wildcards.experiment, wildcards.round)
            ).jobs
        else:
            jobs = self.session.pending.get(wildcards.experiment, [])
        return (
            jobs[int(wildcards.batch) - 1]
            if jobs
            else JobOutline(block=1, shape=Shape(), runs=0, seconds=None)
        )

    def resource(self, name: str) -> Callable[[Any], int | str | None]:
        return lambda wildcards: job_resources(self._job(wildcards).shape)[name]

    def priority(self, wildcards: Any) -> int:
        """Blocks in order, with the experiments taking turns, and all before any analysis."""
        return 10**9 - 10**5 * self._job(wildcards).block - int(wildcards.batch)

    def before_collect(self, wildcards: Any) -> list[Path]:
        name = wildcards.experiment
        steps = ["collect.stamp", *(["measured"] if self.outline.experiments[name].recipe else [])]
        return [self.paths.step(name, step) for step in steps]

    def before_part(self, wildcards: Any) -> list[Path]:
        analysis = self.outline.analyses[wildcards.analysis]
        return [
            self.paths.step(wildcards.analysis, "fit.stamp"),
            *map(self.paths.runs, analysis.experiments),
            *map(self.paths.findings, analysis.upstream),
        ]

    def before_fit(self, wildcards: Any) -> list[Path]:
        parts = range(self.outline.analyses[wildcards.analysis].parts)
        shares = [self.paths.step(wildcards.analysis, f"part-{part}.json") for part in parts]
        return [*self.before_part(wildcards), *shares]

    def before_cross_validate(self, wildcards: Any) -> list[Path]:
        return [self.paths.step(wildcards.analysis, "fit.json")]

    @staticmethod
    def attempt(wildcards: Any, attempt: int) -> int:
        return attempt

    def memory(self, wildcards: Any, attempt: int) -> int:
        """In MB, for a cluster's scheduler: a table takes some 20 times its file's size."""
        experiments = self.outline.analyses[wildcards.analysis].experiments
        tables = map(self.session.paths.runs, experiments)
        size = sum(path.stat().st_size for path in tables if path.exists())
        return (1500 + 20 * size // 2**20) * (2 if attempt == 2 else 1)

    def before_plot(self, wildcards: Any) -> list[Path]:
        name = wildcards.analysis
        last = "cross_validate" if self.outline.analyses[name].cross_validates else "fit"
        return [self.paths.step(name, "plot.stamp"), self.paths.step(name, f"{last}.json")]

    def before_report(self) -> list[Path]:
        return [
            self.paths.state / "report.stamp",
            *map(self.paths.runs, self.outline.experiments),
            *map(self.paths.findings, self.outline.analyses),
        ]
