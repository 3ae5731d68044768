"""The steps before measuring: build, then plan a round."""

import math
from pathlib import Path

from varimap.design.base import Configuration
from varimap.design.jobs import Job
from varimap.errors import InputError
from varimap.measure.batch import Batch, Receipt, Task
from varimap.measure.conduct import CONDUCT
from varimap.measure.launchers import Shape
from varimap.measure.tasks import task_of
from varimap.run import rebuilding, sameness
from varimap.run.adaptive_rounds import ById
from varimap.run.digests import digest
from varimap.run.plans import Plan
from varimap.run.progress import ExperimentProgress
from varimap.run.session import JobOutline, Session
from varimap.run.verdict import HALTED_BY_CHANGE


def build(session: Session, experiment: str) -> None:
    """A failure halts this experiment, and leaves the rest of the study to go on."""
    progress = ExperimentProgress(session, experiment)
    _build(progress, list(progress.configurations.values()))
    if not session.paths.sources(experiment).exists():
        session.paths.sources(experiment).write_text("{}")


def _build(progress: ExperimentProgress, configurations: list[Configuration]) -> None:
    session, name = progress.session, progress.name
    try:
        rebuilding.build(progress, configurations)
    except InputError as error:
        _halt_file(session, name, None).write_text(str(error), encoding="utf-8")
        return
    built = progress.experiment.build and configurations
    if not built or not (found := sameness.changes(ExperimentProgress(session, name), due=True)):
        return
    if session.request.same:
        print(sameness.accept(session, found))
        return
    halt = _halt_file(session, name, None)
    for path in (halt, halt.with_name(HALTED_BY_CHANGE)):
        path.write_text(f"once built, {sameness.refusal(session, {name: found})}", encoding="utf-8")


def design(progress: ExperimentProgress, number: int) -> None:
    """Write the round's batches and its plan. An empty plan ends the experiment."""
    session, experiment = progress.session, progress.name
    folder = session.paths.round(experiment, number)
    folder.mkdir(parents=True, exist_ok=True)
    if number > 1 and progress.adaptive and progress.missing:
        _build_for(progress, progress.adaptive.fresh, after=progress.adaptive.settled)
    jobs = [job for job in progress.jobs if not _is_halted(session, experiment, job.shape)]
    plan = Plan(missing=digest(list(progress.missing.items())))
    if jobs and number > 1 and (cause := _reason_to_stop(session, experiment, number - 1, plan)):
        _halt_file(session, experiment, None).write_text(cause, encoding="utf-8")
        jobs = []
    tasks: dict[int, Task] = {}
    allowances = progress.spending.allowances(jobs) if progress.spending else []
    for position, job in enumerate(jobs, start=1):
        batch = _batch(progress, job, f"{session.id}/{experiment}/{number}/{position}", tasks)
        batch.allowance = allowances.pop(0) if allowances else None
        batch.save(folder / f"batch-{position}.json")
        plan.jobs.append(JobOutline.of(job))
    plan.save(folder)


def _build_for(progress: ExperimentProgress, new: ById, *, after: ById) -> None:
    """Make the builds that an adaptive design's new round is the first to need."""
    workload = progress.workload

    def needs(factors: Configuration) -> tuple[object, ...]:
        values = workload.launch_values(factors)
        return workload.fill("build", values), *workload.modules(values)

    built = set(map(needs, after.values())) if new else set()
    _build(progress, [each for each in new.values() if needs(each) not in built])


def _halt_file(session: Session, experiment: str, shape: Shape | None) -> Path:
    folder = session.paths.halts(experiment)
    folder.mkdir(parents=True, exist_ok=True)
    return folder / ("-".join(map(str, shape)) if shape else "all")


def _is_halted(session: Session, experiment: str, shape: Shape) -> bool:
    return any(_halt_file(session, experiment, which).exists() for which in (shape, None))


def _reason_to_stop(session: Session, experiment: str, last: int, plan: Plan) -> str | None:
    folder = session.paths.round(experiment, last)
    receipts = [Receipt.load(path) for path in folder.glob("receipt-*.json")]
    if not session.request.site.submits and any(r.ending == "out_of_time" for r in receipts):
        return "the allocation's time ran out; run the study again to go on"
    if Plan.load(folder).missing == plan.missing:
        return "a whole round recorded no run; the job's time limit may be too short"
    return None


def _batch(progress: ExperimentProgress, job: Job, name: str, tasks: dict[int, Task]) -> Batch:
    session, site, workload = progress.session, progress.site, progress.workload
    configurations = list(progress.configurations.values())
    places = sorted({place for _, order in job.passes for place in order.tolist()})
    for place in places:
        if place not in tasks:
            tasks[place] = task_of(workload, configurations[place])
            expected = float(progress.expected_seconds[place])
            tasks[place].expected_seconds = None if math.isnan(expected) else expected
            if progress.spending:
                tasks[place].rate = progress.spending.rate(configurations[place])
    renumbered = {place: index for index, place in enumerate(places)}
    rows, sources = progress.ledger.rows, rebuilding.recorded_sources(progress)
    placement = (
        "one machine" if site.one_machine else "own job" if site.submits else "shared allocation"
    )
    return Batch(
        journal=str(session.paths.journal),
        header={
            "experiment": progress.name,
            "recipe": workload.recipe,
            "system": site.system,
            "campaign": session.campaign,
            "invocation": session.id,
            "batch": name,
            "placement": placement,
            "conduct": CONDUCT,
            **session.git_state,
            "variables": site.variables,
            "variable_digests": workload.variable_digests(workload.variables),
            "launcher": workload.site_launcher,
            **({"sources": sources} if sources else {}),
            "definition": workload.definition,
            **({"design": progress.adaptive.rounds} if progress.adaptive else {}),
        },
        procedure=workload.procedure,
        tasks=[tasks[place] for place in places],
        block=job.block,
        passes=[(n, [renumbered[place] for place in order.tolist()]) for n, order in job.passes],
        halt_file=str(_halt_file(session, progress.name, job.shape)),
        retries=progress.experiment.retries,
        each_node=progress.experiment.each_node,
        proven=bool(
            (
                rows[".exited_well"]
                & (rows["system"] == site.system)
                & (rows["campaign"] == session.campaign)
            ).any()
        ),
        time_limit=site.time_limit,
        own_job=bool(site.submits),
    )
