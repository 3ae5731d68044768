"""A round's plan, as the rules read it."""

from functools import cache
from pathlib import Path

from pydantic import BaseModel

from varimap.measure.launchers import Shape
from varimap.run.session import JobOutline, Session


class Plan(BaseModel):
    missing: str
    """A digest of the slots that were open. A round that leaves it unchanged achieved nothing."""
    jobs: list[JobOutline] = []

    def save(self, folder: Path) -> None:
        (folder / "plan.json").write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Plan":
        return cls.model_validate_json((folder / "plan.json").read_bytes())


_finished_plan = cache(Plan.load)


def planned_jobs(session: Session, experiment: str, number: int) -> list[JobOutline]:
    """A round's jobs. Where no plan is made, as in a dry run, those that are expected."""
    if session.request.executes and session.pending.get(experiment):
        return _finished_plan(session.paths.round(experiment, number)).jobs
    example = JobOutline(block=1, shape=Shape(), runs=0, seconds=None)
    return session.pending.get(experiment) or [example] * session.request.draws_graph


def planned_job(session: Session, experiment: str, number: int, batch: int) -> JobOutline:
    return planned_jobs(session, experiment, number)[batch - 1]
