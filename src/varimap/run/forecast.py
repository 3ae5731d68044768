"""What a study would measure, and at what cost, before anything runs."""

import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from varimap.counting import counted
from varimap.errors import InputError
from varimap.measure.submitting import submit_line
from varimap.measure.tasks import task_of
from varimap.run import steering
from varimap.run.checking import Checker
from varimap.run.driver import experiment_digests
from varimap.run.progress import ExperimentProgress
from varimap.run.session import JobOutline, Session
from varimap.study.units import show

_SAMPLES = 3
_LONGEST_SAMPLE = 600


@dataclass(repr=False)
class Forecast:
    """Printed, it is what `varimap plan` prints."""

    runs: int = 0
    """Those to measure now. Where results steer an experiment, more may follow."""
    jobs: int = 0
    seconds: float | None = None
    """Their expected time, once there are runs to judge by."""
    analyses: dict[str, str] = field(default_factory=dict)
    """Each one's method, by its name."""
    obstacle: InputError | None = None
    """Why it could not be run here, such as a missing program."""
    lines: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        return "\n".join(self.lines)


def forecast(session: Session) -> Forecast:
    checker, found = Checker(session), Forecast()
    outline, say = checker.outline("", experiment_digests(session)), found.lines.append
    say(f"{session.name}: system {session.request.site.system}, campaign {session.campaign}")
    for name, experiment in outline.experiments.items():
        schema = checker.schemas[name]
        if experiment.recipe is None:
            say(f"\n{name}: imported, {counted(schema.configurations, 'configuration')}")
            say(f"  factors: {', '.join(schema.factors) or 'none'}")
            say(f"  metrics: {', '.join(schema.metrics)}")
            found.lines += [f"  warning: {sentence}" for sentence in schema.warnings]
        else:
            jobs = session.pending[name] = checker.pending(name)
            say(f"\n{name}: " + "\n  ".join(_described(checker.progress(name), jobs)))
    jobs = [job for each in session.pending.values() for job in each]
    found.runs, found.jobs = sum(job.runs for job in jobs), len(jobs)
    if all(job.seconds is not None for job in jobs):
        found.seconds = sum(job.seconds or 0 for job in jobs)
    found.analyses = {name: each.settings["method"] for name, each in outline.analyses.items()}
    methods = (f"{name} ({method})" for name, method in found.analyses.items())
    say(f"\nAnalyses: {', '.join(methods) or 'none'}")
    say(f"To measure: {_runs_and_jobs(jobs)}")
    try:
        checker.check_sameness(session.pending, say)
        for name, pending in session.pending.items():
            checker.check_machine(name, pending)
    except InputError as error:
        found.obstacle = error
    return found


def _described(progress: ExperimentProgress, jobs: list[JobOutline]) -> Iterator[str]:
    configurations, current = list(progress.designed.values()), progress.current
    yield from steering.extent(progress)
    failed = int((current["status"] != "ok").sum())
    yield f"already measured: {len(current):,}" + (f" ({failed:,} failed)" if failed else "")
    yield progress.experiment.not_installed or f"to measure: {_runs_and_jobs(jobs)}"
    if jobs:
        yield f"expected time: {expected_time(jobs)}"
    yield from steering.outlook(progress)
    if jobs and progress.site.submits:
        yield from _submissions(progress, jobs)
    yield "sample commands:"
    last = len(configurations) - 1
    for place in dict.fromkeys(round(n * last / (_SAMPLES - 1)) for n in range(_SAMPLES)):
        command = task_of(progress.workload, configurations[place]).command
        command = progress.workload.mask(command).replace(
            f"{progress.session.request.workdir}/results/", "results/"
        )
        if len(command) > _LONGEST_SAMPLE:
            command = f"{command[:_LONGEST_SAMPLE]} ... ({len(command):,} characters)"
        yield "  " + command.replace("\n", "\n    ")


def _runs_and_jobs(jobs: list[JobOutline]) -> str:
    return f"{counted(sum(job.runs for job in jobs), 'run')} in {counted(len(jobs), 'job')}"


def expected_time(jobs: list[JobOutline]) -> str:
    if any(job.seconds is None for job in jobs):
        return "unknown until there are runs to judge by"
    return show(sum(job.seconds or 0 for job in jobs), "s", 2)


def _submissions(progress: ExperimentProgress, jobs: list[JobOutline]) -> Iterator[str]:
    site = progress.site
    hours = (
        sum((job.shape.nodes or 1) * (job.seconds or site.time_limit or 0) for job in jobs) / 3600
    )
    if all(job.seconds for job in jobs):
        yield f"node-hours: {hours:,.3g}, without waits in the queue"
    elif site.time_limit:
        yield f"node-hours: {hours:,.3g} if every job uses its whole time limit"
    if any(job.shape.nodes is None and job.shape.ranks > 1 for job in jobs):
        yield "with `ranks` alone the scheduler chooses the nodes; a job is counted here as one"
    shapes = Counter(job.shape for job in jobs)
    for shape, count in sorted(
        shapes.items(), key=lambda item: (item[0].nodes or 0, item[0].ranks)
    )[:12]:
        line = str(shape)
        if site.submits and site.submits != "other":
            line = shlex.join(submit_line(site.submits, shape, site.resources))
        yield f"{counted(count, 'job')}: {line}"
    if len(shapes) > 12:
        yield f"and jobs of {len(shapes) - 12} larger shapes"
