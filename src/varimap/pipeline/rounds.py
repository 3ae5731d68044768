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
from varimap.pipeline import rebuilding, sameness
from varimap.pipeline.course import ById
from varimap.pipeline.digests import digest
from varimap.pipeline.measured import Measured
from varimap.pipeline.plans import Plan
from varimap.pipeline.session import JobOutline, Session
from varimap.pipeline.verdict import HALTED_BY_CHANGE


def build(session: Session, experiment: str) -> None:
    """A failure halts this experiment, and leaves the rest of the study to go on."""
    measured = Measured(session, experiment)
    _build(measured, list(measured.configurations.values()))
    if not session.paths.sources(experiment).exists():
        session.paths.sources(experiment).write_text("{}")


def _build(measured: Measured, configurations: list[Configuration]) -> None:
    session, name = measured.session, measured.name
    try:
        rebuilding.build(measured, configurations)
    except InputError as error:
        _halt_file(session, name, None).write_text(str(error), encoding="utf-8")
        return
    built = measured.experiment.build and configurations
    if not built or not (found := sameness.changes(Measured(session, name), due=True)):
        return
    if session.request.same:
        print(sameness.accept(session, found))
        return
    halt = _halt_file(session, name, None)
    for path in (halt, halt.with_name(HALTED_BY_CHANGE)):
        path.write_text(f"once built, {sameness.refusal(session, {name: found})}", encoding="utf-8")


def design(measured: Measured, number: int) -> None:
    """Write the round's batches and its plan. An empty plan ends the experiment."""
    session, experiment = measured.session, measured.name
    folder = session.paths.round(experiment, number)
    folder.mkdir(parents=True, exist_ok=True)
    if number > 1 and measured.course and measured.missing:
        _build_for(measured, measured.course.fresh, after=measured.course.settled)
    jobs = [job for job in measured.jobs if not _is_halted(session, experiment, job.shape)]
    plan = Plan(missing=digest(list(measured.missing.items())))
    if jobs and number > 1 and (cause := _reason_to_stop(session, experiment, number - 1, plan)):
        _halt_file(session, experiment, None).write_text(cause, encoding="utf-8")
        jobs = []
    tasks: dict[int, Task] = {}
    allowances = measured.spending.allowances(jobs) if measured.spending else []
    for position, job in enumerate(jobs, start=1):
        batch = _batch(measured, job, f"{session.id}/{experiment}/{number}/{position}", tasks)
        batch.allowance = allowances.pop(0) if allowances else None
        batch.save(folder / f"batch-{position}.json")
        plan.jobs.append(JobOutline.of(job))
    plan.save(folder)


def _build_for(measured: Measured, new: ById, *, after: ById) -> None:
    """Make the builds that an adaptive design's new round is the first to need."""
    workload = measured.workload

    def needs(factors: Configuration) -> tuple[object, ...]:
        values = workload.launch_values(factors)
        return workload.fill("build", values), *workload.modules(values)

    built = set(map(needs, after.values())) if new else set()
    _build(measured, [each for each in new.values() if needs(each) not in built])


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


def _batch(measured: Measured, job: Job, name: str, tasks: dict[int, Task]) -> Batch:
    session, site, workload = measured.session, measured.site, measured.workload
    configurations = list(measured.configurations.values())
    places = sorted({place for _, order in job.passes for place in order.tolist()})
    for place in places:
        if place not in tasks:
            tasks[place] = task_of(workload, configurations[place])
            expected = float(measured.expected_seconds[place])
            tasks[place].expected_seconds = None if math.isnan(expected) else expected
            if measured.spending:
                tasks[place].rate = measured.spending.rate(configurations[place])
    renumbered = {place: index for index, place in enumerate(places)}
    rows, sources = measured.ledger.rows, rebuilding.recorded_sources(measured)
    placement = (
        "one machine" if site.one_machine else "own job" if site.submits else "shared allocation"
    )
    return Batch(
        journal=str(session.paths.journal),
        header={
            "experiment": measured.name,
            "recipe": workload.recipe,
            "system": site.system,
            "campaign": session.campaign,
            "invocation": session.id,
            "batch": name,
            "placement": placement,
            "conduct": CONDUCT,
            "variables": site.variables,
            "variable_digests": workload.variable_digests(workload.variables),
            "launcher": workload.site_launcher,
            **({"sources": sources} if sources else {}),
            "definition": workload.definition,
            **({"design": measured.course.rounds} if measured.course else {}),
        },
        procedure=workload.procedure,
        tasks=[tasks[place] for place in places],
        block=job.block,
        passes=[(n, [renumbered[place] for place in order.tolist()]) for n, order in job.passes],
        halt_file=str(_halt_file(session, measured.name, job.shape)),
        retries=measured.experiment.retries,
        each_node=measured.experiment.each_node,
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
