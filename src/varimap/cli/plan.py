"""`varimap plan`: counts and cost, before anything runs."""

import shlex
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from varimap.cli.options import CampaignOption, RetryOption, StudyArgument, looking_request
from varimap.counting import counted
from varimap.errors import InputError

if TYPE_CHECKING:
    from varimap.pipeline.measured import Measured
    from varimap.pipeline.session import JobOutline

_SAMPLES = 3
_LONGEST_SAMPLE = 600


def plan(
    context: typer.Context,
    study: StudyArgument,
    campaign: CampaignOption = None,
    retry_failed: RetryOption = False,
) -> None:
    """Check a study, and print what `run` would measure. Changes nothing.

    Give it the Snakemake options that `run` will get, such as --profile slurm.
    """
    from varimap.pipeline.checking import Checker
    from varimap.pipeline.driver import experiment_digests, new_session

    session = new_session(
        study, looking_request(study, context.args, campaign, retry_failed=retry_failed)
    )
    checker = Checker(session)
    outline = checker.outline("", experiment_digests(session))
    print(f"{session.name}: system {session.request.site.system}, campaign {session.campaign}")
    everything, lacking = [], None
    for name, experiment in outline.experiments.items():
        layout = checker.layouts[name]
        if experiment.recipe is None:
            print(f"\n{name}: imported, {counted(layout.configurations, 'configuration')}")
            print(f"  factors: {', '.join(layout.factors) or 'none'}")
            print(f"  metrics: {', '.join(layout.metrics)}")
            for sentence in layout.warnings:
                print(f"  warning: {sentence}")
            continue
        jobs = session.pending[name] = checker.pending(name)
        everything += jobs
        print(f"\n{name}: " + "\n  ".join(_described(checker.measured(name), jobs)))
        try:
            checker.check_machine(name, jobs)
        except InputError as error:
            lacking = lacking or error
    methods = (f"{name} ({each.settings['method']})" for name, each in outline.analyses.items())
    print(f"\nAnalyses: {', '.join(methods) or 'none'}")
    print(f"To measure: {_runs_and_jobs(everything)}")
    # The counts come first: a study is often planned on a laptop that lacks its programs.
    checker.check_sameness(session.pending, print)
    if lacking:
        raise lacking


def _described(measured: "Measured", jobs: list["JobOutline"]) -> Iterator[str]:
    from varimap.measure.tasks import task_of
    from varimap.pipeline import steering

    configurations, current = list(measured.designed.values()), measured.current
    yield from steering.extent(measured)
    failed = int((current["status"] != "ok").sum())
    yield f"already measured: {len(current):,}" + (f" ({failed:,} failed)" if failed else "")
    yield measured.experiment.not_installed or f"to measure: {_runs_and_jobs(jobs)}"
    if jobs:
        yield f"expected time: {expected_time(jobs)}"
    yield from steering.outlook(measured)
    if jobs and measured.site.submits:
        yield from _submissions(measured, jobs)
    yield "sample commands:"
    last = len(configurations) - 1
    for place in dict.fromkeys(round(n * last / (_SAMPLES - 1)) for n in range(_SAMPLES)):
        command = task_of(measured.workload, configurations[place]).command
        command = measured.workload.mask(command).replace(
            f"{measured.session.request.workdir}/results/", "results/"
        )
        if len(command) > _LONGEST_SAMPLE:
            command = f"{command[:_LONGEST_SAMPLE]} ... ({len(command):,} characters)"
        yield "  " + command.replace("\n", "\n    ")


def _runs_and_jobs(jobs: list["JobOutline"]) -> str:
    return f"{counted(sum(job.runs for job in jobs), 'run')} in {counted(len(jobs), 'job')}"


def expected_time(jobs: list["JobOutline"]) -> str:
    from varimap.study.units import show

    if any(job.seconds is None for job in jobs):
        return "unknown until there are runs to judge by"
    return show(sum(job.seconds or 0 for job in jobs), "s", 2)


def _submissions(measured: "Measured", jobs: list["JobOutline"]) -> Iterator[str]:
    from varimap.measure.submitting import submit_line

    site = measured.site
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
